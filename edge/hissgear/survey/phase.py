"""Where in the mains cycle each moment of a trace falls, in turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.features.mains import find_mains
from hissgear.survey.trace import Trace

PHASE_BINS = 72
CYCLES_S = (1 / 66, 1 / 45)
MAX_SYNC_ERROR_TURNS = 0.05
SEARCH_RATE_HZ = 1500.0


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
    steady_hz = None if all(trace.mains_is_heard for trace in traces) else _steady_mains_hz(traces)
    mains_hz, turns = steady_hz or traces[0].mains_hz, 0.0
    for trace in traces:
        if trace.mains_is_heard:
            mains_hz = steady_hz or trace.mains_hz
            cycle = mean_cycle([trace], [Clock(mains_hz, 0.0)])
            match = np.fft.irfft(np.fft.rfft(template) * np.fft.rfft(cycle).conj(), PHASE_BINS)
            shift = int(match.argmax())
            if not template.any():  # the first goes to 90 degrees, and takes those before it along
                shift = PHASE_BINS // 4 - int(cycle.argmax())
                change = shift / PHASE_BINS - turns
                clocks = [Clock(clock.mains_hz, clock.start_turns + change) for clock in clocks]
            template += np.roll(cycle - cycle.mean(), shift)
            turns = shift / PHASE_BINS
        clocks.append(Clock(mains_hz, turns))
        turns += mains_hz * trace.duration_s
    return clocks


def _steady_mains_hz(traces: Sequence[Trace]) -> float | None:
    """From the longest unbroken run, which can show a pattern too faint for any one trace."""
    starts = [at for at, trace in enumerate(traces) if not (at and trace.follows)]
    run = max((traces[a:b] for a, b in pairwise([*starts, len(traces)])), key=len)
    offsets_s = accumulate((trace.duration_s for trace in run[:-1]), initial=0.0)
    times_s = np.concatenate([t.frame_times_s + at for t, at in zip(run, offsets_s, strict=True)])
    # Logarithms, so that a few large pulses do not drown the many small ones.
    swings = [np.log(trace.envelope + 1e-20) for trace in run]
    weights = np.concatenate([swing - swing.mean() for swing in swings])
    gridded = np.bincount((times_s * SEARCH_RATE_HZ).astype(np.intp), weights).astype(np.float32)
    mains = find_mains(gridded, rate_hz=SEARCH_RATE_HZ)
    return mains.tracked_hz if mains.found else None


def mean_cycle(traces: Sequence[Trace], clocks: Sequence[Clock]) -> Floats:
    """The envelope's mean in each of PHASE_BINS parts of the cycle."""
    sums, counts = np.zeros(PHASE_BINS), np.zeros(PHASE_BINS)
    for trace, clock in zip(traces, clocks, strict=True):
        bins = clock.bins(trace.frame_times_s)
        sums += np.bincount(bins, trace.envelope, PHASE_BINS)
        counts += np.bincount(bins, minlength=PHASE_BINS)
    filled = counts.nonzero()[0]
    return np.interp(
        np.arange(PHASE_BINS), filled, sums[filled] / counts[filled], period=PHASE_BINS
    )
