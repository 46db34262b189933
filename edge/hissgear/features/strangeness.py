"""Cues that a sound is no discharge at all. Each rises with strangeness.

A classifier draws borders between its classes and nowhere else. These cues bound each class from
outside, in terms that can be told to the engineer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.features.focus import BLOCK_FRAMES, TONAL_BELOW
from hissgear.features.mains import FOUND_ABOVE, NOMINAL_HZ
from hissgear.features.window import Window

SHORTEST_BEAT_S = 0.004
LONGEST_BEAT_S = 0.115
MEDIAN_OF_SIZE = 0.6745
"""Of a Gaussian, in standard deviations."""
_BLOCK_ONES = np.ones(BLOCK_FRAMES, np.float32)


def featureless(window: Window) -> float:
    """Minus the log of how far the envelope's changes, or its mains lines, exceed chance."""
    swing, steps = window.swing, window.steps
    # In noise, neighbouring frames are nearly independent: steps have twice the variance.
    smoothness = 2 * float(swing @ swing) / (float(steps @ steps) + 1e-9)
    contrast = max(float(window.focus.contrasts.max()), 0.0)
    excess = max(smoothness - 1.1, 0.0) + contrast
    return -math.log(excess * math.sqrt(len(swing)) + max(window.mains.score - 3, 1))


def tone(window: Window) -> float:
    """Steady tones over everything else, in dB."""
    focus = window.focus
    total = float(focus.mean_powers.sum())
    tonal = float(focus.mean_powers @ (focus.contrasts < TONAL_BELOW))
    return 10 * math.log10((tonal + 1e-3 * total + 1e-30) / (total - tonal + 1e-4 * total + 1e-30))


def _share_above_noise(window: Window) -> float:
    """Of the envelope's variance."""
    noise_variance = (window.typical_step / MEDIAN_OF_SIZE) ** 2 / 2
    swing = window.swing
    return max(0.0, 1 - 1.3 * noise_variance * len(swing) / (float(swing @ swing) + 1e-9))


def whistle(window: Window) -> float:
    """Sweeps and animal calls glide, last, keep to few filters and come seldom.

    No one of these tells alone: bending waves in a wall make an impact glide too.
    """
    if window.mains.found or _share_above_noise(window) < 0.4:
        return -3.0
    shares = window.focus.shares
    narrowness, pulses = float(shares @ shares), len(window.pulse_frames)
    rarity = -math.log(pulses * window.envelope_rate_hz / len(window.swing) / 2 + 2)
    return 1.7 * window.focus.disagreement + 2 * slow(window) + 7 * narrowness + rarity


def glide(window: Window) -> float:
    """Halved for what follows the mains, whose electrical pick-up comes before its sound."""
    return window.focus.disagreement / (2 if window.mains.found else 1)


def slow(window: Window) -> float:
    """How alike the envelope is after 4 ms, by when an impact has died away."""
    if window.mains.found:  # what follows the mains is no hand
        return 0.0
    swing = window.swing
    lag = min(round(0.004 * window.envelope_rate_hz) + 1, len(swing) // 2)
    return float(swing[lag:] @ swing[:-lag]) / (float(swing @ swing) + 0.01 * len(swing))


def soft(window: Window) -> float:
    """How much of the envelope stands above the noise, yet rises no faster than it falls."""
    if window.mains.found:
        return 0.0
    steps = window.steps
    cubes, squares = float(steps * steps @ steps), float(steps @ steps) + 1e-9
    skewness = cubes * math.sqrt(len(steps)) / squares**1.5
    return _share_above_noise(window) * (1 - math.asinh(skewness) / 1.5)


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


def beat(window: Window) -> float:
    """How much better the envelope repeats at some other period than at that of the mains."""
    count = len(window.swing) // BLOCK_FRAMES
    lags, cycles, gains = _beat_lags(count, window.envelope_rate_hz / BLOCK_FRAMES)
    if not lags.size:
        return 0.0
    blocks = window.swing[: count * BLOCK_FRAMES].reshape(count, -1) @ _BLOCK_ONES
    echoes = np.correlate(np.concatenate([blocks, 0 * gains[1:]]), blocks) * gains
    # A slow swell is alike at every lag; a beat is unlike itself in between.
    troughs = np.maximum(np.minimum.accumulate(echoes), 0)
    best = float((echoes.take(lags).min(axis=0) - troughs.take(lags[0])).max())
    at_mains = max(0.0, *(sum(each) / len(each) for each in echoes.take(cycles).tolist()))
    return (best - at_mains) / (float(echoes[0]) + 1e-9)


def unlocked(window: Window) -> float:
    """Minus the log of how far the mains harmonics stand out."""
    return -math.log(float(window.mains.prominences[:6].sum()) / 6 + 1)


def locked(window: Window) -> float:
    """How far the mains harmonics stand out, up to where there is no doubt that they do."""
    return min(window.mains.score, 2 * FOUND_ABOVE)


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
    "glide": Cue(glide, "its pitch glides, like a sweep", 0.75, 0.03),
    "whistle": Cue(whistle, "it whistles or calls, like an animal", -0.5, 0.0),
    "slow": Cue(slow, "it swells and fades slowly, like handling noise", 0.2, 0.02),
    "soft": Cue(soft, "it lacks the sharp onset of an impact", 1.4, 0.0),
    "beat": Cue(beat, "it beats at a rate unrelated to the mains, like a machine", 0.32, 0.03),
    "locked": Cue(locked, "something in it follows the mains", FOUND_ABOVE + 1, 0.5),
    "unlocked": Cue(unlocked, "it does not follow the mains", -1.0, 0.1),
}
