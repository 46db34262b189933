"""The signals that the emulator plays, and the encoding that carries each of them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hissgear_bridge.protocol import Encoding
from hissgear_bridge.stream import FULL_SCALE, Samples

PCM_16_SCALE = 2.0**-15
HEADROOM = 1.1


@dataclass(frozen=True)
class Track:
    blocks: Callable[[int], Iterator[Samples]]
    """Plays it once, in blocks of at most that many samples."""
    rate_hz: float
    unit: str = FULL_SCALE

    @classmethod
    def from_samples(cls, samples: ArrayLike, rate_hz: float) -> Self:
        signal = np.asarray(samples, np.float32)
        if signal.ndim != 1 or not signal.size:
            raise ValueError("a signal must have one dimension and at least one sample")
        return cls(
            lambda size: (signal[at : at + size] for at in range(0, len(signal), size)), rate_hz
        )


def adc_scale(track: Track, bits: int) -> float:
    """The finest step, a power of two, at which an ADC would not clip the track."""
    peak = max(
        float(np.abs(block).max(where=np.isfinite(block), initial=1e-20))
        for block in track.blocks(1 << 16)
    )
    return 2.0 ** (math.ceil(math.log2(min(peak, 1e36) * HEADROOM)) - (bits - 1))


def digitise(samples: Samples, *, scale: float, bits: int | None) -> tuple[Samples, Encoding]:
    """Rounds to `bits`. Without them, whatever 16 bits cannot hold exactly goes as float."""
    reach = 2 ** ((bits or 16) - 1)
    with np.errstate(over="ignore", invalid="ignore"):
        steps = np.clip(np.rint(samples / np.float32(scale)), -reach, reach - 1)
    if not (np.isfinite(samples) if bits else steps * np.float32(scale) == samples).all():
        return samples, Encoding.FLOAT_32
    return steps, Encoding.PACKED_12 if bits == 12 else Encoding.SIGNED_16
