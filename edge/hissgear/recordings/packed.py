"""Samples that lie packed in a file: the body of most binary formats, and all of a bare one."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from hissgear.recordings.refusals import MAX_SEGMENTS, Refusal, damaged, require_bytes
from hissgear.recordings.trace import PIECE_SAMPLES, Channels, Numbers, Trace

SAMPLE_TYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")


def read_packed(
    file: IO[bytes], dtype: np.dtype[Any], count: int, stride: int
) -> Iterator[Numbers]:
    """Every `stride`th value from the file's position on, `count` in all."""
    step = max(1, PIECE_SAMPLES // stride)
    for start in range(0, count, step):
        content = file.read(min(step, count - start) * stride * dtype.itemsize)
        yield np.frombuffer(content, dtype, len(content) // dtype.itemsize)[::stride]


def scaled(codes: Numbers, gain: float, offset: float) -> Numbers:
    if (gain, offset) == (1, 0):
        return codes
    values: Numbers = np.multiply(codes, gain, dtype=np.float64)
    values += offset
    return values


def c_string(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace").strip()


@dataclass(frozen=True, kw_only=True)
class Packed:
    """Segments of `count` codes, each at a byte offset. A value is code * gain + offset.

    Where channels take turns, this one is `lane` of `lanes`.
    """

    path: Path
    dtype: np.dtype[Any]
    starts: range | tuple[int, ...]
    count: int
    lanes: int = 1
    lane: int = 0
    gain: float = 1.0
    offset: float = 0.0

    def _pieces(self, segment: int) -> Iterator[Numbers]:
        with self.path.open("rb") as file:
            file.seek(self.starts[segment] + self.lane * self.dtype.itemsize)
            for codes in read_packed(file, self.dtype, self.count, self.lanes):
                yield scaled(codes, self.gain, self.offset)

    def trace(self, **facts: Any) -> Trace:
        """`facts` are the other fields of the trace."""
        if not (self.gain and math.isfinite(self.gain + self.offset)):
            raise damaged("waveform", f"its scale is {self.gain}, its offset {self.offset}")
        if self.starts:
            segment_bytes = self.count * self.lanes * self.dtype.itemsize
            needed = self.starts[-1] - self.starts[0] + segment_bytes
            require_bytes(needed, self.path.stat().st_size - self.starts[0])
        if len(self.starts) > MAX_SEGMENTS:
            raise Refusal(f"holds over {MAX_SEGMENTS:,} segments.\nSave fewer in each file.")
        return Trace(segment_lengths=(self.count,) * len(self.starts), pieces=self._pieces, **facts)


def integer_limits(dtype: np.dtype[Any]) -> tuple[float, float] | None:
    if dtype.kind not in "iu":
        return None
    return float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)


def _parse_sample_type(sample_type: str) -> np.dtype[Any]:
    match = re.fullmatch(r"(\w+?)[_-]?(le|be)?", sample_type.strip().lower())
    if not match or match[1] not in SAMPLE_TYPES:
        raise Refusal(
            f"cannot be read as {sample_type!r}, which is not a sample type.\n"
            f"Choose from {', '.join(SAMPLE_TYPES)}; add be for big-endian, as in int16be."
        )
    return np.dtype(match[1]).newbyteorder(">" if match[2] == "be" else "<")


def read_headerless(path: Path, sample_type: str) -> Channels:
    dtype = _parse_sample_type(sample_type)
    count, spare_bytes = divmod(path.stat().st_size, dtype.itemsize)
    if spare_bytes:
        raise Refusal(
            f"is not a whole number of {sample_type} samples: it is cut short, or of another "
            "type.\nCheck --sample-type, or copy it again."
        )
    packed = Packed(path=path, dtype=dtype, starts=(0,), count=count)
    return {"1": lambda: packed.trace(clip_levels=integer_limits(dtype))}
