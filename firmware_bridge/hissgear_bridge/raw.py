"""Samples with no framing, as ALSA, IIO and pipes deliver them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hissgear_bridge.stream import FULL_SCALE, Block, Event, Samples

WORD_BITS = 64
PACE_SETTLES_S = 2.0


@dataclass(frozen=True, kw_only=True)
class SampleLayout:
    """Where one channel's value lies in each record of `stride_bytes`."""

    kind: str
    """s: signed, u: unsigned, f: floating point."""
    bits: int
    storage_bytes: int
    stride_bytes: int
    offset_bytes: int = 0
    shift: int = 0
    """Unused bits below the value."""
    big_endian: bool = False

    @property
    def code_range(self) -> tuple[int, int] | None:
        if self.kind == "f":
            return None
        lowest = -(2 ** (self.bits - 1)) if self.kind == "s" else 0
        return lowest, lowest + 2**self.bits - 1

    def codes(self, content: bytes, count: int) -> NDArray[Any]:
        order = ">" if self.big_endian else "<"
        where = (self.offset_bytes, self.stride_bytes)
        if self.kind == "f":
            return np.ndarray(count, f"{order}f{self.storage_bytes}", content, *where)
        # Read a whole word at each value, push out the bits above it, then those below.
        words = np.ndarray(count, f"{order}u8", content + bytes(WORD_BITS // 8), *where)
        top = 8 * self.storage_bytes if self.big_endian else WORD_BITS
        raised = words << np.uint64(top - self.shift - self.bits)
        return np.asarray(raised.view("i8" if self.kind == "s" else "u8") >> WORD_BITS - self.bits)


@dataclass(frozen=True)
class Calibration:
    """A value in `unit` is (code + offset) * scale."""

    unit: str
    scale: float = 1.0
    offset: float = 0.0

    @classmethod
    def full_scale(cls, layout: SampleLayout) -> "Calibration":
        """-1 to 1, as in an audio file."""
        if layout.kind == "f":
            return cls(FULL_SCALE)
        reach = 2.0 ** (layout.bits - 1)
        return cls(FULL_SCALE, 1 / reach, -reach if layout.kind == "u" else 0.0)

    def apply(self, codes: ArrayLike) -> Samples:
        with np.errstate(over="ignore", invalid="ignore"):  # the model reports what is not finite
            values = np.add(codes, self.offset, dtype=np.float64)
            values *= self.scale
            return np.asarray(values, np.float32)


class RawStream:
    """Turns bytes, however they are cut, into blocks."""

    def __init__(
        self, layout: SampleLayout, *, rate_hz: float, calibration: Calibration | None = None
    ) -> None:
        self.layout = layout
        self.rate_hz = rate_hz
        self._calibration = calibration or Calibration.full_scale(layout)
        self._clip_levels = None
        if layout.code_range:
            low, high = sorted(self._calibration.apply(layout.code_range).tolist())
            self._clip_levels = (low, high)
        self._next_sample = 0
        self._after_gap = True
        self._held = b""
        self._waited_s = self._heard_s = 0.0

    def feed(self, chunk: bytes, *, waited_s: float) -> list[Block | Event]:
        """`waited_s` is how long the chunk took to come."""
        content = self._held + chunk
        count = len(content) // self.layout.stride_bytes
        self._held = content[count * self.layout.stride_bytes :]
        if not count:
            return []
        self._waited_s += waited_s
        self._heard_s += count / self.rate_hz
        block = Block(
            start_sample=self._next_sample,
            samples=self._calibration.apply(self.layout.codes(content, count)),
            rate_hz=self.rate_hz,
            unit=self._calibration.unit,
            clip_levels=self._clip_levels,
            after_gap=self._after_gap,
            can_wait=not self._is_paced(),
        )
        self._next_sample += count
        self._after_gap = False
        return [block]

    def overrun(self, lost_s: float) -> Event:
        """Such devices have no counter, so the loss is judged by the clock."""
        lost_samples = max(1, round(lost_s * self.rate_hz))
        details = {"lost_samples": lost_samples, "at_sample": self._next_sample, "estimated": True}
        self._next_sample += lost_samples
        self._after_gap = True
        message = f"The driver's buffer overflowed, and about {lost_samples:,} samples were lost."
        return Event("overrun", message, details)

    def _is_paced(self) -> bool:
        """A live ADC delivers a second of signal each second. A file does not."""
        return self._waited_s > PACE_SETTLES_S and 0.8 < self._heard_s / self._waited_s < 1.25
