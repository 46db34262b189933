"""What each fault does to the signal or to its frames."""

import random

import numpy as np

from hissgear_bridge.faults import Fault
from hissgear_bridge.protocol import Hello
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

    def __init__(self, fault: Fault, samples: Samples, hello: Hello) -> None:
        reach = max(1.0, 4 * float(np.abs(samples).max()))
        low, high = hello.clip_levels or (-reach, reach)
        levels = {Fault.FLAT: (0, 0), Fault.STUCK: (high / 4, high / 4), Fault.CLIP: (low, high)}
        self._low, self._high = np.array(levels[fault], np.float32)
        self._left_s = SIGNAL_FAULT_S

    def apply(self, samples: Samples, rate_hz: float) -> Samples:
        if self._left_s <= 0:
            return samples
        self._left_s -= len(samples) / rate_hz
        return np.asarray(np.where(samples > samples.mean(), self._high, self._low), np.float32)
