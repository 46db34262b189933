"""The cue that a sound keeps a rhythm of its own, as a machine does."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.features.focus import BLOCK_FRAMES
from hissgear.features.mains import NOMINAL_HZ
from hissgear.features.window import Window

SHORTEST_BEAT_S = 0.004
LONGEST_BEAT_S = 0.115
TICK_RINGS_S = 0.015
NOISE_IN_BLOCK = 4.5
"""The variance of a block's sum, in that of one frame."""
CHANCE_BEAT = 11.0
"""Over the root of the count of blocks, it keeps what noise shows by chance under the limit."""


@lru_cache(maxsize=16)
def _beat_lags(count: int, rate_hz: float) -> tuple[Indices, Indices, Floats]:
    """A beat's possible lags over their doubles, the mains' lags, and each lag's lost overlap."""
    lags = np.arange(round(SHORTEST_BEAT_S * rate_hz), min(LONGEST_BEAT_S * rate_hz, count // 4))
    periods = rate_hz / np.array(NOMINAL_HZ)
    for half_cycle in periods / 2:
        lags = lags[np.abs(lags - np.round(lags / half_cycle) * half_cycle) > 0.7]
    cycles = np.minimum(np.round(np.outer(periods, np.arange(1, 6))), count // 2)
    gains = count / (count - np.arange(count // 2 + 1, dtype=np.float32))
    return np.array([lags, 2 * lags], np.intp), cycles.astype(np.intp), gains


def foreign_rhythm(window: Window) -> float:
    """How much better the envelope repeats at some other period than at that of the mains."""
    blocks = window.block_swing
    lags, cycles, gains = _beat_lags(len(blocks), window.envelope_rate_hz / BLOCK_FRAMES)
    if not lags.size:
        return 0.0
    echoes = np.correlate(np.concatenate([blocks, 0 * gains[1:]]), blocks) * gains
    # A slow swell is alike at every lag; a beat is unlike itself in between.
    troughs = np.maximum(np.minimum.accumulate(echoes), 0)
    best = float((echoes.take(lags).min(axis=0) - troughs.take(lags[0])).max())
    at_mains = max(0.0, *(sum(each) / len(each) for each in echoes.take(cycles).tolist()))
    return (best - at_mains) / (float(echoes[0]) + 1e-9)


def _ticks(window: Window) -> bool:
    """Whether pulses come evenly, and too seldom for `foreign_rhythm`."""
    frames, rate_hz = window.pulse_frames.tolist(), window.envelope_rate_hz
    firsts = frames[:1] + [b for a, b in pairwise(frames) if b - a > TICK_RINGS_S * rate_hz]
    gaps = [later - earlier for earlier, later in pairwise(firsts)]
    return len(gaps) >= 2 and max(LONGEST_BEAT_S * rate_hz, 0.98 * max(gaps)) < min(gaps)


def beat(window: Window) -> float:
    """Noise dilutes a faint rhythm, so it is left out, as far as chance allows."""
    if not window.mains.found and _ticks(window):
        return 1.0
    if (rhythm := foreign_rhythm(window)) <= 0:
        return 0.0
    blocks = window.block_swing
    noise = NOISE_IN_BLOCK * window.noise_variance * len(blocks) / (float(blocks @ blocks) + 1e-9)
    return rhythm / min(1, max(1 - noise, CHANCE_BEAT / math.sqrt(len(blocks))))
