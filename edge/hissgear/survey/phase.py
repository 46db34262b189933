"""Where in the mains cycle each moment of a trace falls, in turns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.survey.trace import Trace

PHASE_BINS = 72
CYCLES_S = (1 / 66, 1 / 45)
MAX_SYNC_ERROR_TURNS = 0.05


@dataclass(frozen=True)
class Clock:
    mains_hz: float
    start_turns: float

    def bins(self, times_s: Floats) -> Indices:
        turns = self.start_turns + self.mains_hz * times_s
        bins: Indices = np.floor(turns * PHASE_BINS).astype(np.intp) % PHASE_BINS
        return bins


def synced_clock(trace: Trace) -> Clock | None:
    """From the sync input. None without one, or when its crossings are not those of the mains."""
    crossings_s = trace.zero_crossings_s
    if not len(crossings_s):
        return None
    if len(crossings_s) == 1:
        is_short = trace.duration_s < 2 * CYCLES_S[1]
        return Clock(trace.mains_hz, -trace.mains_hz * crossings_s[0]) if is_short else None
    cycle_s = np.median(np.diff(crossings_s))
    if not CYCLES_S[0] < cycle_s < CYCLES_S[1]:
        return None
    turns = np.round((crossings_s - crossings_s[0]) / cycle_s)  # a crossing may be missing
    mains_hz, start_turns = np.polyfit(crossings_s, turns, 1)
    errors = np.abs(start_turns + mains_hz * crossings_s - turns)
    return Clock(mains_hz, start_turns) if np.median(errors) < MAX_SYNC_ERROR_TURNS else None


def relative_clocks(traces: Sequence[Trace]) -> list[Clock]:
    """Without a sync input, each trace is turned to match those before it.

    Only a trace that shows the mains by itself is turned: matching noise would invent a pattern.
    The others run on from their predecessor.
    """
    clocks: list[Clock] = []
    template = np.zeros(PHASE_BINS)
    mains_hz, turns = traces[0].mains_hz, 0.0
    for trace in traces:
        if trace.mains_is_heard:
            mains_hz = trace.mains_hz
            cycle = mean_cycle([trace], [Clock(mains_hz, 0.0)])
            match = np.fft.irfft(np.fft.rfft(template) * np.fft.rfft(cycle).conj(), PHASE_BINS)
            shift = int(match.argmax()) if template.any() else PHASE_BINS // 4 - int(cycle.argmax())
            template += np.roll(cycle - cycle.mean(), shift)
            turns = shift / PHASE_BINS
        clocks.append(Clock(mains_hz, turns))
        turns += mains_hz * trace.duration_s
    return clocks


def mean_cycle(traces: Sequence[Trace], clocks: Sequence[Clock]) -> Floats:
    """The envelope's mean in each of PHASE_BINS parts of the cycle."""
    sums, counts = np.zeros(PHASE_BINS), np.zeros(PHASE_BINS)
    for trace, clock in zip(traces, clocks, strict=True):
        bins = clock.bins(np.arange(1, len(trace.envelope) + 1) / trace.envelope_rate_hz)
        sums += np.bincount(bins, trace.envelope, PHASE_BINS)
        counts += np.bincount(bins, minlength=PHASE_BINS)
    filled = counts.nonzero()[0]
    return np.interp(
        np.arange(PHASE_BINS), filled, sums[filled] / counts[filled], period=PHASE_BINS
    )
