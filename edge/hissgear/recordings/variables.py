"""Finds the signals and their rate among named variables, as NumPy and MATLAB files hold them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from hissgear.recordings import vocabulary as words
from hissgear.recordings.packed import integer_limits
from hissgear.recordings.refusals import MAX_CHANNELS, Refusal, iq_record, not_a_waveform
from hissgear.recordings.timebase import Clock, Rate, Step, is_count, is_ramp, settle_rate
from hissgear.recordings.trace import Channels, Numbers, Trace, in_pieces

UNIT_KEYS = ("verticalunits", "yunits", "yunit", "units", "unit")
TIME_UNIT_KEYS = ("horizontalunits", "xunits", "xunit", "timeunits", "timeunit")
MAX_SHAFT_RATE = 999
SIGNAL_NAMES = {"data", "signal", "samples", "waveform", "voltage", "volts"}


class NoSignal(Refusal):
    """None of the variables could be a signal."""


@dataclass(frozen=True)
class Array:
    """Samples run along the longer axis. `column(n)` yields the nth signal in pieces."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    column: Callable[[int], Iterator[Numbers]]

    @property
    def length(self) -> int:
        return max(self.shape, default=1) if all(self.shape) else 0

    @property
    def is_stack(self) -> bool:
        return sum(size > 1 for size in self.shape) > 2

    @property
    def columns(self) -> int:
        return math.prod(self.shape) // self.length if self.length else 1


Variables = dict[str, Array | str]
"""By name, with dots for a structure's fields. Single numbers are kept as text."""


def column_of(values: Numbers, index: int) -> Numbers:
    matrix = np.atleast_2d(values.squeeze())
    return np.asarray(matrix[:, index] if len(matrix) >= matrix.shape[1] else matrix[index])


def loaded(name: str, values: Numbers) -> Variables:
    """A variable that is already in memory; nothing if it is neither numbers nor text."""
    if values.size == 1 and values.dtype.kind in "iufU":
        return {name: str(values.item())}
    if values.size > 1 and values.dtype.kind in "iufc":
        return {name: Array(values.shape, values.dtype, lambda n: in_pieces(column_of(values, n)))}
    return {}


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    variable: str
    array: Array = field(repr=False)
    index: int

    def pieces(self) -> Iterator[Numbers]:
        return self.array.column(self.index)

    @cached_property
    def time_unit(self) -> str | None:
        """Empty for a time whose name gives no unit, and None if the name is not a time's."""
        if self.array.columns > 1:
            return None
        leaf = _leaf(self.variable)
        unit = words.name_and_suffix(leaf, words.TIME, words.SECONDS)
        unit = leaf if leaf in ("ms", "us", "sec", "seconds") else unit
        # `ts` may be seconds, or a time series.
        return None if unit and len(leaf) <= 2 and not self.starts_like(is_ramp) else unit

    def starts_like(self, test: Callable[[Numbers], bool]) -> bool:
        at_an_edge = self.index in (0, 1, self.array.columns - 1)
        if self.array.dtype.kind == "c" or self.array.is_stack or not at_an_edge:
            return False
        return test(next(self.pieces(), np.empty(0)))


def _leaf(name: str) -> str:
    return words.squeeze(name.rpartition(".")[2])


def _columns(variables: Variables) -> list[_Column]:
    arrays = {name: item for name, item in variables.items() if isinstance(item, Array)}
    if (count := sum(array.columns for array in arrays.values())) > MAX_CHANNELS:
        raise Refusal(
            f"holds {count:,} rows of samples; the limit is {MAX_CHANNELS:,}.\n"
            "Save each recording in a file of its own."
        )
    return [
        _Column(_column_name(name, array, index), name, array, index)
        for name, array in arrays.items()
        for index in range(array.columns)
    ]


def _column_name(variable: str, array: Array, index: int) -> str:
    if not variable:
        return str(index + 1)
    return variable if array.columns == 1 else f"{variable}.{index + 1}"


def find_channels(variables: Variables) -> Channels:
    columns = _columns(variables)
    axes = [column for column in columns if column.time_unit is not None]
    signals = [column for column in columns if column.time_unit is None]
    if len(signals) > 1:
        has_time = bool(axes)
        climbing = [
            column
            for column in signals
            if column.starts_like(is_count if has_time or column.index > 1 else is_ramp)
        ][: len(signals) - 1]  # a signal may climb too
        axes += climbing
        signals = [column for column in signals if column not in climbing]
    if not signals:
        raise NoSignal("holds no array of samples.\nSave the signal as a vector of numbers.")
    # Short vectors beside a signal are its settings.
    long_enough = max(column.array.length for column in signals) / 10
    signals.sort(key=lambda c: (c.array.length < long_enough, _leaf(c.name) not in SIGNAL_NAMES))
    return {signal.name: partial(_trace, signal, axes, variables) for signal in signals}


def _shared_depth(name: str, other: str) -> tuple[int, int]:
    """Higher for a variable that is nearer in the tree of structures."""
    ours, theirs = name.split(".")[:-1], other.split(".")[:-1]
    shared = max(depth for depth in range(len(ours) + 1) if ours[:depth] == theirs[:depth])
    return shared, shared - len(theirs)


def _nearest(signal: _Column, found: dict[str, Any]) -> list[Any]:
    """The different values of those variables that lie nearest to the signal."""
    depths = {name: _shared_depth(signal.variable, name) for name in found}
    best = max(depths.values(), default=None)
    return list(dict.fromkeys(found[name] for name in found if depths[name] == best))


def _setting(signal: _Column, variables: Variables, keys: tuple[str, ...]) -> str:
    found = {n: item for n, item in variables.items() if isinstance(item, str) and _leaf(n) in keys}
    return str(next(iter(_nearest(signal, found)), ""))


def _stated_rates_hz(signal: _Column, variables: Variables) -> list[float]:
    settings = {name: item for name, item in variables.items() if isinstance(item, str)}
    # A bare `rate` may be a shaft's, so it counts only if it is high and nothing else states one.
    for prefix, lowest_hz in (("", 0), ("sample", MAX_SHAFT_RATE)):
        rates = {n: words.stated_rate_hz(prefix + _leaf(n), text) for n, text in settings.items()}
        credible = {name: rate for name, rate in rates.items() if rate and rate > lowest_hz}
        if found := _nearest(signal, credible):
            return found
    return []


def _rate(signal: _Column, axes: list[_Column], variables: Variables) -> Rate:
    stated = _stated_rates_hz(signal, variables)
    agreed = stated and math.isclose(min(stated), max(stated), rel_tol=1e-3)
    header_hz = stated[0] if agreed else None
    unit = words.squeeze(_setting(signal, variables, TIME_UNIT_KEYS))
    if unit in words.HERTZ:
        raise not_a_waveform("a spectrum")
    rates = []
    fitting = [axis for axis in axes if axis.array.length == signal.array.length]
    nearest = _nearest(signal, {axis.name: axis.name for axis in fitting})
    for axis in (axis for axis in fitting if axis.name in nearest):
        if words.FREQUENCY.fullmatch(_leaf(axis.name)):
            raise not_a_waveform("a spectrum")
        unit_s = words.SECONDS.get(axis.time_unit or unit)
        rates.append(settle_rate(_step(axis), unit_s=unit_s, header_hz=header_hz))
    clash = f"its variables state different rates ({stated}), so none is used."
    fallback = Rate(header_hz, notes=(clash,) if stated and not agreed else ())
    return next((rate for rate in rates if rate.hz or rate.notes), fallback)


def _step(axis: _Column) -> Step:
    if axis.array.dtype.kind == "c":
        raise iq_record()
    clock = Clock()
    for piece in axis.pieces():
        clock.add(piece)
    if len(clock.segment_lengths()) > 1:
        raise Refusal(
            f"joins separate records: the times in {axis.name} start again.\n"
            "Save each record as a variable or a file of its own."
        )
    return clock.step()


def _trace(signal: _Column, axes: list[_Column], variables: Variables) -> Trace:
    array = signal.array
    if array.dtype.kind == "c":
        raise iq_record()
    if array.is_stack:
        raise not_a_waveform(f"an array of shape {array.shape}")
    rate = _rate(signal, axes, variables)
    unit = _setting(signal, variables, UNIT_KEYS) or words.UNIT_NAMES.get(_leaf(signal.name), "")
    return Trace(
        segment_lengths=(array.length,),
        pieces=lambda _: signal.pieces(),
        rate_hz=rate.hz,
        rate_assumes_seconds=rate.assumes_seconds,
        unit=words.tidy_unit(unit),
        clip_levels=integer_limits(array.dtype),
        notes=rate.notes,
    )
