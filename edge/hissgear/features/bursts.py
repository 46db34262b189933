"""Cues that bursts of sound come from an animal or a hand, and not from impacts."""

import math
from itertools import pairwise

import numpy as np

from hissgear.arrays import Floats
from hissgear.features.window import Window

CALL_REACH_MS = 6.0
CALL_STRETCHES = 4
LEAST_CALL_VARIANCE = 0.2
SHORTEST_CALL_GAP_MS = 10.0
"""Closer pulses may be parts of one call."""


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
    return window.share_above_noise * (1 - math.asinh(skewness) / 1.5)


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
    if window.mains.found:
        return 0.0
    frame_ms, count = 1e3 / window.envelope_rate_hz, len(window.swing)
    reach = math.ceil(CALL_REACH_MS / frame_ms)
    is_faint = float(window.swing @ window.swing) < LEAST_CALL_VARIANCE * count
    if is_faint or count < 4 * reach or window.share_above_noise < 0.4:
        return 0.0
    powers, spreads, purities = _arrivals(window, reach)
    each = np.log(spreads * frame_ms + 0.075) + 1.3 * purities
    frames = window.pulse_frames.tolist()
    gaps_ms = (frame_ms * (later - earlier) for earlier, later in pairwise(frames))
    calls_ms = sorted(gap for gap in gaps_ms if gap > SHORTEST_CALL_GAP_MS) or [100.0]
    # About the shortest in each half second, so that a long window reads as its parts do.
    short_gap_ms = calls_ms[: max(1, round(count * frame_ms / 500))][-1]
    calling = float(powers @ each / powers.sum()) + 0.55 * math.log(short_gap_ms)
    return calling + 1.4 * window.focus.disagreement + 0.35 * soft(window)
