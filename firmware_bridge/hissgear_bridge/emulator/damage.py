"""What each fault does to the signal or to its frames."""

import random

import numpy as np

from hissgear_bridge.faults import Fault
from hissgear_bridge.stream import Samples

SIGNAL_FAULT_S = 1.5
SILENCE_S = 3.0
UNPLUGGED_S = 0.5
STEP_DOWN = 192 / 250


SIGNAL_FAULTS = (Fault.FLAT, Fault.STUCK, Fault.CLIP)
FRAME_LOSSES = (Fault.CORRUPT, Fault.TRUNCATE, Fault.DROP, Fault.OVERRUN, Fault.SILENCE)


def damage_frame(frame: bytes, fault: Fault, rng: random.Random) -> bytes:
    if fault == Fault.CORRUPT:
        damaged = bytearray(frame)
        damaged[rng.randrange(len(frame))] ^= 1 << rng.randrange(8)
        return bytes(damaged)
    if fault == Fault.TRUNCATE:
        return frame[: rng.randrange(1, len(frame) // 2)]
    if fault == Fault.GARBAGE:
        return rng.randbytes(rng.randrange(1, 500)) + frame
    return b"" if fault in FRAME_LOSSES else frame


class SignalFault:
    """A failure of the sensor or its amplifier, which lasts for SIGNAL_FAULT_S."""

    def __init__(self, fault: Fault, samples: Samples) -> None:
        level = float(np.abs(samples).mean()) / 2
        limits = {Fault.FLAT: (0, 0), Fault.STUCK: (level, level), Fault.CLIP: (-level, level)}
        self._limits = limits[fault]
        self._left_s = SIGNAL_FAULT_S

    def apply(self, samples: Samples, rate_hz: float) -> Samples:
        if self._left_s <= 0:
            return samples
        self._left_s -= len(samples) / rate_hz
        return np.clip(samples, *self._limits)
