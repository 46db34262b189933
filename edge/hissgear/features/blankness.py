"""The cue that a window holds nothing but background noise."""

import math

import numpy as np

from hissgear.features.window import Window

STEADY_STRETCH_S = 0.025


def unrest(window: Window) -> float:
    """How far the envelope's changes exceed those of wide-band noise, about in its deviations."""
    swing, steps = window.swing, window.steps
    # In such noise, neighbouring frames are nearly independent: steps have twice the variance.
    smoothness = 2 * float(swing @ swing) / (float(steps @ steps) + 1e-9)
    contrast = max(float(window.focus.contrasts.max()), 0.0)
    return (max(smoothness - 1.1, 0.0) + contrast) * math.sqrt(len(swing))


def _spikiness(window: Window) -> float:
    """How far each filter's power is from that of any Gaussian noise, in deviations.

    Such noise has a mean square of twice its squared mean, however narrow the sensor. Taking that
    over short stretches leaves out a level that wanders.
    """
    squares, shares = window.squares, window.focus.shares
    count = max(1, round(len(squares) / window.envelope_rate_hz / STEADY_STRETCH_S))
    length = len(squares) // count
    stretches = squares[: count * length].reshape(count, length, -1)
    powers = stretches[..., 0::2] + stretches[..., 1::2]
    powers /= powers.mean(axis=1, keepdims=True) + 1e-30
    excesses = np.square(powers).mean(axis=(0, 1)) - 2 * length / (length + 1)
    return float(excesses @ shares) * math.sqrt(count * length / float(shares @ shares)) / 2


def blankness(window: Window, change: float) -> float:
    """Minus the log of how far `change`, or the mains lines, exceed chance."""
    return -math.log(change + max(window.mains.score - 3, 1))


def featureless(window: Window) -> float:
    return blankness(window, min(unrest(window), max(_spikiness(window), 0.0)))
