"""Cues that a sound is no discharge at all. Each rises with strangeness.

A classifier draws borders between its classes and nowhere else. These cues bound each class from
outside, in terms that can be told to the engineer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hissgear.arrays import Floats
from hissgear.features.envelope import BLOCK_FRAMES
from hissgear.features.mains import NOMINAL_HZ
from hissgear.features.window import Window

TONAL_BELOW = -0.09
"""The contrast of a filter that a steady tone fills."""
NOISE_SQUARE = 1.33
"""Mean square over squared mean of a block's power, for Gaussian noise."""
SHORTEST_BEAT_S = 0.004
LONGEST_BEAT_S = 0.115


def featureless(window: Window) -> float:
    """Minus the log of the envelope's variance over what Gaussian noise would give."""
    swing, steps = window.swing, window.steps
    # In noise, neighbouring frames are nearly independent: steps have twice the variance.
    smoothness = 2 * float(swing @ swing) / (float(steps @ steps) + 1e-9)
    contrast = max(float(window.focus.contrasts.max()), 0.0)
    excess = max(smoothness - 1.1, 0.0) + contrast
    return -math.log(excess * math.sqrt(len(swing)) + 1)


def tone(window: Window) -> float:
    """Steady tones over everything else, in dB."""
    focus = window.focus
    total = float(focus.mean_powers.sum())
    tonal = float(focus.mean_powers @ (focus.contrasts < TONAL_BELOW))
    return 10 * math.log10((tonal + 1e-3 * total + 1e-30) / (total - tonal + 1e-4 * total + 1e-30))


def glide(window: Window) -> float:
    """How far the filters fail to rise and fall together, as they do for an impact."""
    focus = window.focus
    weighed = focus.blocks * focus.weights[:, None]
    products = weighed @ weighed.T / weighed.shape[1]
    means = focus.mean_powers * focus.weights
    own = np.maximum(products.diagonal() / NOISE_SQUARE - means * means, 0)
    together = float(products.sum() - products.trace() - means.sum() ** 2 + means @ means)
    possible = float(np.sqrt(own).sum() ** 2 - own.sum())
    return (possible - together) / (possible + 0.1)


def slow(window: Window) -> float:
    """How alike the envelope is after 4 ms, by when an impact has died away."""
    swing = window.swing
    lag = min(round(0.004 * window.envelope_rate_hz) + 1, len(swing) // 2)
    return float(swing[lag:] @ swing[:-lag]) / (float(swing @ swing) + 0.01 * len(swing))


def soft(window: Window) -> float:
    """Minus the skewness of the steps. An impact rises at once and falls slowly."""
    steps = window.steps
    squares = steps * steps
    return -math.asinh(
        float(squares @ steps) * math.sqrt(len(steps)) / (float(squares.sum()) + 1e-9) ** 1.5
    )


@lru_cache(maxsize=16)
def _beat_lags(count: int, rate_hz: float, mains_hz: int | None) -> tuple[Floats, Floats]:
    """The lags that a machine's beat may have, and how to make up for the overlap at each."""
    lags = np.arange(round(SHORTEST_BEAT_S * rate_hz), min(LONGEST_BEAT_S * rate_hz, count // 4))
    for nominal_hz in NOMINAL_HZ if mains_hz is None else (mains_hz,):
        half_cycle = rate_hz / (2 * nominal_hz)
        lags = lags[np.abs(lags - np.round(lags / half_cycle) * half_cycle) > 0.7]
    both = np.array([lags, 2 * lags], np.intp)
    return both, count / (count - both)


def beat(window: Window) -> float:
    """How well the envelope repeats, twice over, at a period that is unrelated to the mains."""
    count = len(window.swing) // BLOCK_FRAMES
    blocks = window.swing[: count * BLOCK_FRAMES].reshape(count, -1).sum(axis=1)
    size = 1 << (3 * count // 2).bit_length()
    power = np.square(np.abs(np.fft.rfft(blocks, size, norm="ortho")))
    echoes = np.fft.irfft(power, size, norm="ortho")
    lags, gains = _beat_lags(count, window.envelope_rate_hz / BLOCK_FRAMES, None)
    if not lags.size:
        return 0.0
    # A slow swell is alike at every lag; a beat is unlike itself in between.
    rises = (echoes[lags] * gains).min(axis=0) - np.maximum(
        np.minimum.accumulate(echoes)[lags[0]], 0
    )
    return float(rises.max()) / (float(echoes[0]) + 1e-9)


def unlocked(window: Window) -> float:
    """Minus the log of how far the mains harmonics stand out."""
    return -math.log(float(window.mains.prominences[:6].sum()) / 6 + 1)


@dataclass(frozen=True)
class Cue:
    measure: Callable[[Window], float]
    meaning: str
    always_allowed: float
    """A value that discharges reach, whatever one training set happens to show."""
    margin: float
    """Added to the most that a class showed in training."""


CUES = {
    "featureless": Cue(featureless, "it is plain background noise", -1.8, 0.0),
    "tone": Cue(tone, "a steady tone drowns the band", 20.0, 3.0),
    "glide": Cue(glide, "its pitch glides, like a sweep or an animal's call", 0.45, 0.03),
    "slow": Cue(slow, "it swells and fades slowly, like handling noise", 0.35, 0.05),
    "soft": Cue(soft, "it lacks the sharp onset of an impact", -0.3, 0.1),
    "beat": Cue(beat, "it beats at a rate unrelated to the mains, like a machine", 0.45, 0.03),
    "unlocked": Cue(unlocked, "it does not follow the mains", -1.5, 0.1),
}
