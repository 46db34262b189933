"""Tells a table's signals from its times, and reads one of them."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from hissgear.recordings import vocabulary as words
from hissgear.recordings.refusals import (
    Refusal,
    iq_record,
    not_a_waveform,
    peak_detect,
    require_loadable,
    truncated,
)
from hissgear.recordings.text.dialect import OVER_RANGE
from hissgear.recordings.text.layout import SAMPLE_ROWS, Column, Layout, find_layout
from hissgear.recordings.text.rows import Rows
from hissgear.recordings.text.settings import Settings
from hissgear.recordings.timebase import (
    MIN_SEGMENT_SAMPLES,
    Clock,
    Rate,
    is_count,
    is_ramp,
    settle_rate,
)
from hissgear.recordings.trace import Channels, Numbers, Trace, unused_name

MAX_TEXT_BYTES = 8 * 1024**3
LENGTH_KEYS = "recordlength|points|numberof(data)?points"
SEGMENT_KEYS = "segment(size|length)|points(per)?segment"


def _open(path: Path) -> IO[str]:
    # Numbers are ASCII, so a title in another encoding does no harm.
    return path.open(encoding="utf-8-sig", errors="replace")


def _is_named_time(column: Column) -> bool:
    name, unit = words.squeeze(column.name), words.squeeze(column.unit)
    if words.TIME.fullmatch(name):
        return True
    return unit in words.SECONDS and (column.position == 0 or is_ramp(column.first_values))


def _has_fractions(column: Column) -> bool:
    return bool(np.any(column.first_values != np.round(column.first_values)))


def _is_axis(column: Column, *, is_alone: bool, time_is_known: bool) -> bool:
    name, unit = words.squeeze(column.name), words.squeeze(column.unit)
    is_named = _is_named_time(column) or bool(words.INDEX.fullmatch(name)) or unit == "sequence"
    if is_alone:
        return is_named and is_ramp(column.first_values)
    if is_named or re.fullmatch(r"ch(annel)?\w{1,2}", name) or re.fullmatch(r"m?v(olts?)?", unit):
        return is_named
    if time_is_known:
        return is_count(column.first_values)
    # Times with few digits stand still for many rows.
    values = column.first_values
    never_falls = len(values) >= SAMPLE_ROWS and bool(np.all(values[1:] >= values[:-1]))
    return is_ramp(values) or (never_falls and column.position == 0 and not name)


def _split(layout: Layout) -> tuple[list[Column], list[Column]]:
    """The axes (times and row numbers) and the signals."""
    axes = []
    time_is_known = any(map(_is_named_time, layout.columns))
    for column in layout.columns:
        if _is_axis(column, is_alone=len(layout.columns) == 1, time_is_known=time_is_known):
            axes.append(column)
            time_is_known = time_is_known or _has_fractions(column)
    if len(axes) == len(layout.columns) > 1 and not _is_named_time(axes[-1]):
        axes.pop()  # a signal may climb too
    taken = {axis.position for axis in axes}
    signals = [column for column in layout.columns if column.position not in taken]
    if not signals:
        raise Refusal(
            "holds only times or row numbers, and no signal.\nExport it again with the channel on."
        )
    first = layout.columns[0]
    if first.position in taken and (
        words.squeeze(first.unit) in words.HERTZ
        or (words.FREQUENCY.fullmatch(words.squeeze(first.name)) and not first.unit)
    ):
        raise not_a_waveform("a spectrum")
    if [words.squeeze(signal.name) for signal in signals] in (["i", "q"], ["real", "imag"]):
        raise iq_record()
    return axes, signals


def _time_axis(axes: list[Column], signal: Column) -> Column | None:
    """Times before row numbers; and where each channel has its own, the nearest on the left."""

    def merit(axis: Column) -> tuple[bool, bool, bool, int]:
        is_left = axis.position < signal.position
        return _is_named_time(axis), is_left, _has_fractions(axis), axis.position

    return max(axes, key=merit, default=None)


def _require_single_values(signal: Column, axis: Column | None, layout: Layout) -> None:
    names = [words.squeeze(column.name) for column in layout.columns]
    name = words.squeeze(signal.name)
    partners = {name.replace("min", "max"), name.replace("max", "min")} - {name}
    if "peakdetect" in name or partners.intersection(names):
        raise peak_detect()
    if axis is not None and len(axis.first_values) >= MIN_SEGMENT_SAMPLES:
        times = axis.first_values
        moves = times[1:] != times[:-1]
        if not moves[::2].any() and moves[1::2].all():  # two rows for each time
            raise peak_detect()


def _rate(clock: Clock, axis: Column | None, settings: Settings) -> Rate:
    if axis is None:
        return Rate(settings.rate_hz)
    unit = words.squeeze(axis.unit)
    # Siglent's `Horizontal Units` is the screen's, so it is believed only where it says seconds.
    unit_s = words.SECONDS.get(unit)
    if not unit and _is_named_time(axis) and words.SECONDS.get(settings.time_unit) == 1:
        unit_s = 1.0
    step = clock.step()
    if unit and unit_s is None:
        return Rate(settings.rate_hz)
    return settle_rate(step, unit_s=unit_s, header_hz=settings.rate_hz)


def _clamp_over_range(pieces: list[Numbers]) -> tuple[float, float] | None:
    """Puts samples that were off the screen at its edges, which are returned."""
    if not any(np.any(np.abs(piece) == np.float32(OVER_RANGE)) for piece in pieces):
        return None
    seen = [np.abs(piece) < np.float32(OVER_RANGE) for piece in pieces]
    low = min(p.min(initial=np.inf, where=m) for p, m in zip(pieces, seen, strict=True))
    high = max(p.max(initial=-np.inf, where=m) for p, m in zip(pieces, seen, strict=True))
    if low > high:
        raise Refusal("holds only samples that are over range.\nRecord it on a wider range.")
    for piece in pieces:
        np.clip(piece, low, high, out=piece, where=np.isfinite(piece))
    return float(low), float(high)


def _span(pieces: list[Numbers], edges: Numbers, start: int, stop: int) -> Iterator[Numbers]:
    for index in range(int(np.searchsorted(edges, start, "right")) - 1, len(pieces)):
        if edges[index] >= stop:
            return
        yield pieces[index][max(0, start - edges[index]) : stop - edges[index]]


def _load(path: Path, rows: Rows, clock: Clock) -> tuple[list[Numbers], range]:
    """The signal in pieces, and its rows less the empty cells that some scopes put at each end."""
    pieces: list[Numbers] = []
    count, first, last = 0, None, -1
    with _open(path) as file, np.errstate(over="ignore"):
        for piece in rows.pieces(file):
            if piece.values.shape[1] > 1:
                clock.add(piece.values[:, 0])
            pieces.append(piece.values[:, -1].astype(np.float32))
            if len(filled := np.delete(np.arange(len(piece.values)), piece.gaps)):
                first = count + int(filled[0]) if first is None else first
                last = count + int(filled[-1])
            count += len(piece.values)
            require_loadable(4 * count)
    return pieces, range(first or 0, last + 1)


def _require_all_rows(count: int, settings: Settings) -> None:
    per_segment = settings.count(SEGMENT_KEYS)
    announced = per_segment * (settings.count("segments") or 1) if per_segment else None
    announced = announced or settings.count(LENGTH_KEYS)
    if announced and count < announced:
        raise truncated(f"its header announces {announced:,} samples, and it holds {count:,}")


def _trace(path: Path, layout: Layout, axis: Column | None, signal: Column) -> Trace:
    settings = Settings(layout)
    settings.require_waveform()
    _require_single_values(signal, axis, layout)
    has_frames = (settings.count("(fastframe|frame)count|segments") or 1) > 1
    segment_samples = settings.count(SEGMENT_KEYS)
    segment_samples = segment_samples or (settings.count(LENGTH_KEYS) if has_frames else None)
    rows = Rows(layout, [column.position for column in (axis, signal) if column])
    clock = Clock(segment_samples=segment_samples)
    pieces, filled = _load(path, rows, clock)
    edges = np.cumsum([0, *map(len, pieces)])
    count = int(edges[-1])
    _require_all_rows(count, settings)
    length = clock.segment_lengths()[0] if axis else min(segment_samples or count, count)
    if length and count % length:
        raise truncated("its last segment is incomplete")
    spans = [range(n, n + length) for n in range(0, count, length)] if length < count else [filled]
    rate = _rate(clock, axis, settings)
    notes = list(rate.notes)
    if clip_levels := _clamp_over_range(pieces):
        notes.append("some samples are over range, and are read as the largest that is not.")
    if left_out := count - sum(map(len, spans)):
        notes.append(f"{left_out:,} of its first or last rows have no value, and are left out.")
    if rows.footer:
        notes.append(f"the text from line {rows.footer[0]:,} on is not read as samples.")
    unit = signal.unit if signal.unit.lower() != "value" else ""
    return Trace(
        segment_lengths=tuple(map(len, spans)),
        pieces=lambda segment: _span(pieces, edges, spans[segment].start, spans[segment].stop),
        rate_hz=rate.hz,
        rate_assumes_seconds=rate.assumes_seconds,
        unit=words.tidy_unit(unit or settings.text("(vertical|y)units?")),
        clip_levels=clip_levels,
        notes=tuple(notes),
    )


def read(path: Path) -> Channels:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise Refusal(
            f"is larger than the {MAX_TEXT_BYTES // 1024**3} GiB limit for text.\n"
            "Save it in the instrument's binary format, or as WAV."
        )
    with _open(path) as file:
        layout = find_layout(file)
    axes, signals = _split(layout)
    signals.sort(key=lambda signal: re.fullmatch(r"D\d+(-D?\d+)?", signal.name) is not None)
    channels: Channels = {}
    for number, signal in enumerate(signals, start=1):
        name = unused_name(signal.name or str(number), channels)
        channels[name] = partial(_trace, path, layout, _time_axis(axes, signal), signal)
    return channels
