"""The .bin files of Keysight (Agilent) scopes, and of the Rigol scopes that borrowed the layout.

RigolWFM refuses segmented files, reads a peak-detect buffer as a waveform, and turns NaN into 0.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from hissgear.recordings.packed import Packed, c_string
from hissgear.recordings.refusals import (
    MAX_SEGMENTS,
    Refusal,
    damaged,
    not_a_waveform,
    peak_detect,
    require_bytes,
    truncated,
)
from hissgear.recordings.trace import Channels, Trace
from hissgear.recordings.vocabulary import rate_from_step

# Size, type, buffers, points, x increment, x unit, y unit, label.
WAVEFORM_HEADER = "<4I16xd8x2I56x16s"
SEGMENT_FIELDS = "<8xI"
PEAK_DETECT, LOGIC = 2, 6
HISTOGRAMS = {4, 5}
NORMAL_BUFFER = 1
PEAK_BUFFERS = {2, 3}
TIME_UNITS = {0, 2}  # unknown, seconds
UNITS = {1: "V", 4: "A", 5: "dB"}


@dataclass(frozen=True)
class _Waveform:
    label: str
    segment: int
    kind: int
    points: int
    step_s: float
    x_unit: int
    y_unit: int
    buffer_kind: int
    start: int
    size_bytes: int

    @property
    def is_analogue(self) -> bool:
        return self.kind != LOGIC and self.buffer_kind in {NORMAL_BUFFER, *PEAK_BUFFERS}


def _unpack(file: IO[bytes], layout: str) -> tuple[Any, ...]:
    try:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))
    except struct.error as error:
        raise truncated("it ends before all the waveforms that it announces") from error


def _waveform(file: IO[bytes], size_code: str, file_bytes: int) -> _Waveform:
    origin = file.tell()
    header_bytes, kind, buffers, points, *axes, label = _unpack(file, WAVEFORM_HEADER)
    if header_bytes < struct.calcsize(WAVEFORM_HEADER) or not 1 <= buffers <= 16:
        raise damaged(".bin", "a waveform's header is out of place")
    has_segment = header_bytes >= struct.calcsize(WAVEFORM_HEADER) + struct.calcsize(SEGMENT_FIELDS)
    (segment,) = _unpack(file, SEGMENT_FIELDS) if has_segment else (0,)
    position, found = origin + header_bytes, []
    for _ in range(buffers):
        file.seek(position)
        data_header_bytes, buffer_kind, _, size_bytes = _unpack(file, "<IHH" + size_code)
        start = position + data_header_bytes
        if start < file.tell():
            raise damaged(".bin", "a buffer's header is out of place")
        require_bytes(size_bytes, file_bytes - start)
        found.append((buffer_kind, start, size_bytes))
        position = start + size_bytes
    file.seek(position)
    step_s, x_unit, y_unit = axes
    return _Waveform(c_string(label), segment, kind, points, step_s, x_unit, y_unit, *found[0])


def _waveforms(path: Path) -> Iterator[_Waveform]:
    file_bytes = path.stat().st_size
    with path.open("rb") as file:
        cookie = file.read(4)
        size_code = "Q" if cookie.endswith(b"03") else "I"
        _, count = _unpack(file, f"<{size_code}I")
        if count > MAX_SEGMENTS:
            raise damaged(".bin", f"it announces {count:,} waveforms")
        for _ in range(count):
            yield _waveform(file, size_code, file_bytes)
        if cookie == b"RG01" and file_bytes - file.tell() > struct.calcsize(WAVEFORM_HEADER):
            raise Refusal(
                "holds more than its header describes, as the early firmware of a Rigol MSO5000 "
                "writes it, with no true rate or scale.\nUse the scope's CSV export."
            )


def _trace(path: Path, segments: list[_Waveform]) -> Trace:
    first = segments[0]
    if any(item.kind == PEAK_DETECT or item.buffer_kind in PEAK_BUFFERS for item in segments):
        raise peak_detect()
    if first.kind in HISTOGRAMS or first.x_unit not in TIME_UNITS:
        raise not_a_waveform("a spectrum or a histogram")
    rate_hz = rate_from_step(first.step_s)
    if any(
        item.size_bytes != 4 * first.points or rate_from_step(item.step_s) != rate_hz
        for item in segments
    ):
        raise damaged(".bin", "the lengths or rates in its headers disagree")
    starts = tuple(item.start for item in segments)
    packed = Packed(path=path, dtype=np.dtype("<f4"), starts=starts, count=first.points)
    return packed.trace(rate_hz=rate_hz, unit=UNITS.get(first.y_unit))


def read(path: Path) -> Channels:
    by_name: dict[str, list[_Waveform]] = defaultdict(list)
    seen: dict[tuple[str, int], int] = defaultdict(int)
    for waveform in _waveforms(path):
        if not waveform.is_analogue:
            continue
        # A label that comes again is a further segment, unless the segment is the same too.
        seen[waveform.label, waveform.segment] += 1
        repeat = seen[waveform.label, waveform.segment]
        name = waveform.label + (f" #{repeat}" if repeat > 1 else "")
        name = name if waveform.label else str(repeat)
        by_name[f"CH{name}" if name.isdigit() else name].append(waveform)
    return {name: partial(_trace, path, segments) for name, segments in by_name.items()}
