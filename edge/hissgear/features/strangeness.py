"""Cues that a sound is no discharge at all. Each rises with strangeness.

A classifier draws borders between its classes and nowhere else. These cues bound each class from
outside, in terms that can be told to the engineer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.features.focus import BLOCK_FRAMES, TONAL_BELOW
from hissgear.features.mains import FOUND_ABOVE, NOMINAL_HZ
from hissgear.features.window import Window

SHORTEST_BEAT_S = 0.004
LONGEST_BEAT_S = 0.115
CALL_REACH_MS = 6.0
CALL_STRETCHES = 4
LEAST_CALL_VARIANCE = 0.2
SHORTEST_CALL_GAP_MS = 10.0
"""Closer pulses may be parts of one call."""
MEDIAN_OF_SIZE = 0.6745
"""Of a Gaussian, in standard deviations."""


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


def share_above_noise(window: Window) -> float:
    """Of the envelope's variance."""
    noise_variance = (window.typical_step / MEDIAN_OF_SIZE) ** 2 / 2
    swing = window.swing
    return max(0.0, 1 - 1.3 * noise_variance * len(swing) / (float(swing @ swing) + 1e-9))


def _arrivals(window: Window, reach: int) -> tuple[Floats, Floats, Floats]:
    """For the loudest moment of each of a few stretches: its power, the spread in frames of its
    arrival among the filters, and how nearly it fills one filter at a time."""
    length = (len(window.shape) - 2 * reach) // CALL_STRETCHES
    stretches = window.shape[reach:][: length * CALL_STRETCHES].reshape(CALL_STRETCHES, length)
    starts = stretches.argmax(axis=1) + np.arange(CALL_STRETCHES) * length
    squares = window.squares[starts[:, None] + np.arange(2 * reach)] * window.focus.weights
    powers = squares[..., 0::2] + squares[..., 1::2]
    peaked = powers * powers
    weights = peaked.sum(axis=1) + 1e-20
    arrivals, says = np.arange(2 * reach, dtype=np.float32) @ peaked / weights, np.sqrt(weights)
    says /= says.sum(axis=1, keepdims=True)
    lateness = arrivals - np.vecdot(says, arrivals)[:, None]
    totals = powers.sum(axis=2)
    return (
        np.square(window.shape[starts + reach]),
        np.sqrt(np.vecdot(says, lateness * lateness)),
        weights.sum(axis=1) / (np.vecdot(totals, totals) + 1e-20),
    )


def whistle(window: Window) -> float:
    """An animal's calls reach the filters one after another, rise softly and come seldom.

    No one of these tells alone: bending waves in a wall make an impact glide too.
    """
    frame_ms, count = 1e3 / window.envelope_rate_hz, len(window.swing)
    reach = math.ceil(CALL_REACH_MS / frame_ms)
    is_faint = float(window.swing @ window.swing) < LEAST_CALL_VARIANCE * count
    if window.mains.found or is_faint or count < 4 * reach or share_above_noise(window) < 0.4:
        return 0.0
    powers, spreads, purities = _arrivals(window, reach)
    each = np.log(spreads * frame_ms + 0.075) + 1.3 * purities
    frames = window.pulse_frames.tolist()
    gaps_ms = (frame_ms * (later - earlier) for earlier, later in pairwise(frames))
    least_gap_ms = min((gap for gap in gaps_ms if gap > SHORTEST_CALL_GAP_MS), default=100.0)
    calling = float(powers @ each / powers.sum()) + 0.55 * math.log(least_gap_ms)
    return calling + 1.4 * window.focus.disagreement + 0.35 * soft(window)


def glide(window: Window) -> float:
    """Halved for what follows the mains, whose electrical pick-up comes before its sound."""
    return window.focus.disagreement / (2 if window.mains.found else 1)


def lingering(window: Window, *, least_variance: float) -> float:
    """How alike the envelope is after 4 ms, by when an impact has died away."""
    if window.mains.found:  # what follows the mains is no hand
        return 0.0
    swing = window.swing
    lag = min(round(0.004 * window.envelope_rate_hz) + 1, len(swing) // 2)
    return float(swing[lag:] @ swing[:-lag]) / (float(swing @ swing) + least_variance * len(swing))


def slow(window: Window) -> float:
    """A shallow swell counts for little: an unsteady sensor gives one to any sound."""
    return lingering(window, least_variance=0.1)


def soft(window: Window) -> float:
    """How much of the envelope stands above the noise, yet rises no faster than it falls."""
    if window.mains.found:
        return 0.0
    steps = window.steps
    cubes, squares = float(steps * steps @ steps), float(steps @ steps) + 1e-9
    skewness = cubes * math.sqrt(len(steps)) / squares**1.5
    return share_above_noise(window) * (1 - math.asinh(skewness) / 1.5)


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
    "tone": Cue(tone, "a steady tone drowns the band", 14.0, 3.0),
    "glide": Cue(glide, "its pitch glides, like a sweep", 0.75, 0.03),
    "whistle": Cue(whistle, "it whistles or calls, like an animal", 1.7, 0.0),
    "slow": Cue(slow, "it swells and fades slowly, like handling noise", 0.3, 0.02),
    "soft": Cue(soft, "it lacks the sharp onset of an impact", 2.2, 0.0),
    "beat": Cue(beat, "it beats at a rate unrelated to the mains, like a machine", 0.32, 0.03),
    "locked": Cue(locked, "something in it follows the mains", FOUND_ABOVE + 1, 0.5),
    "unlocked": Cue(unlocked, "it does not follow the mains", -1.0, 0.1),
}
