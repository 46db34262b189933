"""Checks that a column of times is even, and takes the step and the segments from it."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hissgear.recordings.refusals import MAX_SEGMENTS, Refusal
from hissgear.recordings.trace import Numbers
from hissgear.recordings.vocabulary import rate_from_step
from hissgear.units import hertz

MIN_SEGMENT_SAMPLES = 16
RAMP_SAMPLES = 2048
# Instruments add up their times in single precision, so steps wander by this much.
STEP_SLACK = 0.01
DRIFT_SLACK = 0.001
MAX_DIGITS = 15


def is_ramp(values: Numbers) -> bool:
    """Whether a column starts by climbing as a clock does, even one that is rounded or skips."""
    with np.errstate(all="ignore"):
        values = np.asarray(values[:RAMP_SAMPLES], np.float64)
        steps = np.diff(values[np.isfinite(values)])
        if len(steps) < 2:
            return False
        step = np.median(steps)
        even_share = np.mean(np.abs(steps - step) < STEP_SLACK * step)
    climbs = steps.min() >= 0 and np.count_nonzero(steps) >= MIN_SEGMENT_SAMPLES
    return bool(climbs or even_share > 0.9)


def is_count(values: Numbers) -> bool:
    """Whether a column starts by climbing in equal steps, which no slow signal does."""
    with np.errstate(all="ignore"):
        steps = np.diff(np.asarray(values[:RAMP_SAMPLES], np.float64))
        return len(steps) > 1 and bool(np.all(np.abs(steps - steps[0]) < 1e-6 * steps[0]))


def _rounding(times: Numbers, largest: float) -> Numbers:
    """How coarsely each time was printed or stored, judged by the digits that the times use."""
    sample = np.abs(np.concatenate([times[:64], times[-64:]]))
    printed = [f"{time:.{MAX_DIGITS - 1}e}".split("e") for time in sample if time] or [["1", "0"]]
    digits = [len(mantissa.replace(".", "").rstrip("0")) for mantissa, _ in printed]
    last_place = min(
        int(power) - used + 1 for (_, power), used in zip(printed, digits, strict=True)
    )

    def last_digit(values: Numbers) -> Numbers:
        places = np.floor(np.log10(np.abs(values)) + 1e-12) - max(digits) + 1
        quanta: Numbers = 10.0 ** np.maximum(places, last_place)
        return quanta

    single_error = np.abs(sample - sample.astype(np.float32))
    was_single = np.all(single_error <= 0.51 * last_digit(sample))
    # Times near zero are worked out from the record's start, and carry its error.
    stored = np.spacing(np.float32(largest) if was_single else largest)
    rounding: Numbers = last_digit(times) + 2 * stored
    return rounding


def _first_uneven(times: Numbers, largest: float) -> tuple[int | None, float]:
    """Where the steps stray by more than rounding explains, and how large that rounding is."""
    steps = np.diff(times)
    step = (times[-1] - times[0]) / len(steps)
    strays = np.abs(steps - step)
    if strays.max() <= STEP_SLACK * step and len(steps) > 1 / DRIFT_SLACK:
        return None, STEP_SLACK * step
    rounding = _rounding(times, largest)
    coarsest = float(rounding.max())
    step_rounding = np.maximum(rounding[1:], rounding[:-1])
    allowed = step_rounding + STEP_SLACK * step + coarsest / len(steps)
    # Where the last digit is one step, a lost row could pass for rounding; but rounding is regular.
    leaps = (strays > step / 2) & (step_rounding < 1.5 * step)
    lost_rows = (
        0 < np.count_nonzero(leaps) <= max(3, STEP_SLACK * len(steps))
        and abs(np.sum(steps[leaps] - step)) > step / 2
    )
    drift = np.abs(times - times[0] - step * np.arange(len(times)))
    if lost_rows or np.any(strays > allowed):
        return int(np.argmax(strays)) + 1, coarsest
    if drift.max() > coarsest + step * (STEP_SLACK + DRIFT_SLACK * len(steps)):
        return int(np.argmax(drift)), coarsest
    return None, coarsest


def _uneven(sample: int, time: float) -> Refusal:
    return Refusal(
        f"has uneven time steps near sample {sample + 1:,} (time {time:g}): rows are missing, "
        "out of order or unevenly sampled.\nExport one whole record, at a fixed rate."
    )


@dataclass(frozen=True)
class _Run:
    first_sample: int
    first_time: float
    steps: int
    span: float
    rounding: float
    spread: float


@dataclass(frozen=True)
class Step:
    """In the column's own unit; zero if the times never move. `doubt` is a share of it."""

    size: float
    doubt: float


class Clock:
    """Takes a column of times piece by piece. Times that start again begin a new segment."""

    def __init__(self, *, segment_samples: int | None = None) -> None:
        self._segment_samples = segment_samples
        self._runs: list[_Run] = []
        self._restarts: list[tuple[int, float]] = []
        self._last: Numbers = np.empty(0)
        self._count = 0
        self._largest = 0.0

    def add(self, piece: Numbers) -> None:
        with np.errstate(all="ignore"):
            times = np.concatenate([self._last, piece], dtype=np.float64)
            first = self._count - len(self._last)
            if not (finite := np.abs(times) < 1e30).all():
                raise _uneven(first + int(np.argmin(finite)), math.nan)
            cuts = self._cuts(times, first)
            self._restarts += [(first + cut, times[cut]) for cut in cuts[:MAX_SEGMENTS]]
            if len(self._restarts) * MIN_SEGMENT_SAMPLES > first + len(times):
                raise _uneven(*self._restarts[0])
            for start, stop in pairwise([0, *cuts, len(times)]):
                if stop - start > 1:
                    self._add_run(times[start:stop], first + start)
        self._count += len(piece)
        self._last = times[-1:].copy()

    def _cuts(self, times: Numbers, first: int) -> list[int]:
        if size := self._segment_samples:
            return list(range(size - first % size, len(times), size))
        return [int(index) + 1 for index in np.flatnonzero(times[1:] < times[:-1])]

    def _add_run(self, times: Numbers, first: int) -> None:
        self._largest = max(self._largest, abs(times[0]), abs(times[-1]))
        uneven, rounding = _first_uneven(times, self._largest)
        if uneven is not None:
            raise _uneven(first + uneven, times[uneven])
        steps, span = np.diff(times), times[-1] - times[0]
        self._runs.append(_Run(first, times[0], len(steps), span, rounding, np.ptp(steps)))

    def segment_lengths(self) -> tuple[int, ...]:
        edges = [0, *(sample for sample, _ in self._restarts), self._count]
        lengths = tuple(stop - start for start, stop in pairwise(edges))
        if len(set(lengths)) > 1:  # an instrument's segments are all as long
            raise _uneven(*self._restarts[0])
        return lengths

    def step(self) -> Step:
        span = sum(run.span for run in self._runs)
        step = span / max(1, sum(run.steps for run in self._runs))
        for run in self._runs:
            slack = 2 * run.rounding + step * (STEP_SLACK + DRIFT_SLACK * run.steps)
            if abs(run.span - step * run.steps) > slack:
                raise _uneven(run.first_sample, run.first_time)
        spread = max((run.spread for run in self._runs), default=0.0)
        return Step(float(step), float(spread / span) if span > 0 else 0.0)


@dataclass(frozen=True)
class Rate:
    hz: float | None
    assumes_seconds: bool = False
    notes: tuple[str, ...] = ()


def settle_rate(step: Step, *, unit_s: float | None, header_hz: float | None) -> Rate:
    """From the step of a time column, its unit in seconds if it has one, and any stated rate."""
    is_row_number = unit_s is None and step.size > 1 - STEP_SLACK
    if is_row_number or (header_hz and step.size <= 0):
        return Rate(header_hz)
    if step.size <= 0 or (header_hz is None and step.doubt > STEP_SLACK):
        return Rate(None, notes=("its times have too few digits to give the rate.",))
    column_hz = rate_from_step(step.size * (unit_s or 1.0))
    if header_hz is None:
        return Rate(column_hz, assumes_seconds=unit_s is None)
    units = [1.0] if unit_s else [1.0, 1e3, 1e6, 1e9]
    mismatch = min(abs(column_hz * unit / header_hz - 1) for unit in units)
    if mismatch < step.doubt + (DRIFT_SLACK if unit_s else STEP_SLACK):
        return Rate(header_hz)
    if mismatch < STEP_SLACK:  # the header is rounded
        return Rate(column_hz)
    note = f"its times give {hertz(column_hz)}, which is used; its header says {hertz(header_hz)}."
    return Rate(column_hz, assumes_seconds=unit_s is None, notes=(note,))
