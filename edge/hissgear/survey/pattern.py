"""What the plots show, boiled down far enough to be stored with a measurement."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hissgear.arrays import Band, Floats, Indices, Samples
from hissgear.diagnosis import Diagnosis
from hissgear.survey.phase import mean_cycle, relative_clocks, synced_clock
from hissgear.survey.trace import Trace, can_trace, trace_of

FLIGHT_BINS = 80
FLIGHT_SPANS_MS = (40, 80, 160, 320)
TRACE_S = 0.5
"""Long enough to track the mains, short enough to follow its drift."""

Cells = Sequence[Sequence[int]]
"""A sparse histogram: column, row and count of each cell that is not empty."""


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """Levels are in dB over one of the signal's units. They are also the rows of the cells."""

    duration_s: float
    true_phase: bool
    phase_cells: Cells
    cycle_db: Sequence[float]
    flight_span_ms: int
    flight_cells: Cells
    spectrum_db: Sequence[float]
    top_hz: float
    band_hz: Band
    neuron_cells: Cells


def pattern_of(traces: Sequence[Trace], diagnoses: Iterable[Diagnosis]) -> Pattern | None:
    """The traces share one rate and band. None when there are none."""
    if not traces:
        return None
    synced = [(trace, clock) for trace in traces if (clock := synced_clock(trace))]
    true_phase = 2 * len(synced) > len(traces)
    phased = synced if true_phase else list(zip(traces, relative_clocks(traces), strict=True))
    phases = np.concatenate([clock.bins(trace.pulses.times_s) for trace, clock in phased])
    flights_ms = np.concatenate(list(_flights_ms(traces)))
    span_ms = _flight_span_ms(flights_ms[flights_ms >= 0])
    shown = (flights_ms >= 0) & (flights_ms < span_ms)
    flights = (flights_ms[shown] * FLIGHT_BINS / span_ms).astype(np.intp)
    neurons = Counter(diagnosis.neuron for diagnosis in diagnoses if diagnosis.neuron)
    return Pattern(
        duration_s=sum(trace.duration_s for trace in traces),
        true_phase=true_phase,
        phase_cells=_cells(phases, _amplitudes(trace for trace, _ in phased)),
        cycle_db=_decibels(mean_cycle(*zip(*phased, strict=True))).round(1).tolist(),
        flight_span_ms=span_ms,
        flight_cells=_cells(flights, _amplitudes(traces)[shown]),
        spectrum_db=_decibels(np.sqrt(np.mean([t.densities for t in traces], 0))).round(1).tolist(),
        top_hz=traces[0].top_hz,
        band_hz=traces[0].band_hz,
        neuron_cells=[(column, row, count) for (row, column), count in neurons.items()],
    )


def traces_of_run(
    samples: Samples,
    *,
    rate_hz: float,
    band_hz: Band,
    mains_hz: float | None,
    zero_crossings: Indices,
    follows: bool = False,
) -> list[Trace]:
    """Cuts unbroken samples into traces, leaving out the parts that are flat or not numbers."""
    count = max(1, round(len(samples) / rate_hz / TRACE_S))
    traces = []
    for start, stop in pairwise(np.linspace(0, len(samples), count + 1).astype(int)):
        if is_usable := can_trace(samples[start:stop]):
            crossings = zero_crossings[(zero_crossings >= start) & (zero_crossings < stop)]
            trace = trace_of(
                samples[start:stop],
                rate_hz=rate_hz,
                band_hz=band_hz,
                mains_hz=mains_hz,
                zero_crossings=crossings - start,
                follows=follows,
            )
            traces.append(trace)
        follows = is_usable
    return traces


def _flights_ms(traces: Sequence[Trace]) -> Iterator[Floats]:
    """The time since the pulse before, for each pulse. NaN for the first after a gap."""
    last_pulse_s = np.nan
    for trace in traces:
        times_s = np.append(last_pulse_s if trace.follows else np.nan, trace.pulses.times_s)
        yield np.diff(times_s) * 1e3
        last_pulse_s = times_s[-1] - trace.duration_s


def _flight_span_ms(flights_ms: Floats) -> int:
    most_ms = np.quantile(flights_ms, 0.97) if len(flights_ms) else 0.0
    return next((span for span in FLIGHT_SPANS_MS if span > most_ms), FLIGHT_SPANS_MS[-1])


def _amplitudes(traces: Iterable[Trace]) -> Floats:
    return np.concatenate([trace.pulses.amplitudes for trace in traces])


def _decibels(amplitudes: Floats) -> Floats:
    return 20 * np.log10(np.maximum(amplitudes, 1e-20, dtype=float))


def _cells(columns: Indices, amplitudes: Floats) -> Cells:
    rows = np.floor(_decibels(amplitudes)).astype(int)
    counts = Counter(zip(columns.tolist(), rows.tolist(), strict=True))
    return [(column, row, count) for (column, row), count in sorted(counts.items())]
