"""The `succession` family: what follows a loud moment, and what leads up to one.

A particle that lands hard flies long, while rain forgets every drop. Correlations show this without
finding pulses, and so hold where reverberation or noise runs the pulses together.
"""

import math
from functools import lru_cache

import numpy as np

from hissgear.arrays import Floats
from hissgear.features.focus import BLOCK_FRAMES
from hissgear.features.window import Window

LAG_EDGES_S = np.array([0.002, 0.004, 0.007, 0.012, 0.020, 0.036, 0.064])
FEATURE_COUNT = 3 * (len(LAG_EDGES_S) - 1) + 4
GAIN = 20.0
"""Most correlations lie within its inverse. Larger ones are compressed."""


@lru_cache(maxsize=16)
def _lag_means(block_rate_hz: float) -> Floats:
    """Shape (lags, bands): averages a correlation over each band of lags."""
    edges = LAG_EDGES_S * block_rate_hz
    lags = np.arange(math.ceil(edges[-1]))[:, None]
    shares = np.diff(np.clip(edges - lags, 0, 1), axis=1)
    return np.asarray(GAIN * shares / shares.sum(axis=0), np.float32)


def _repeats(values: Floats, period: float) -> list[float]:
    """The correlation over half of a mains cycle, and over a whole one."""
    energy = float(values @ values) + 1e-9
    lags = (max(1, round(period / 2)), max(1, round(period)))
    return [float(values[lag:] @ values[:-lag]) / energy for lag in lags]


def succession_features(window: Window) -> list[float]:
    means = _lag_means(window.envelope_rate_hz / BLOCK_FRAMES)
    loud, reach = window.block_swing, len(means)
    # The logarithm weighs the quiet moments as much as the loud ones.
    level = np.log(loud + 1.01 * BLOCK_FRAMES)
    level -= level.sum() / len(level)
    padded = np.zeros(len(loud) + 2 * reach - 2, np.float32)
    padded[reach - 1 :][: len(loud)] = loud
    own, mixed = np.correlate(padded[reach - 1 :], loud), np.correlate(padded, level)
    energy = float(own[0]) + 1e-6
    mixed /= math.sqrt(energy * (float(level @ level) + 1e-6))
    bands = np.array([own / energy, mixed[reach - 1 :], mixed[reach - 1 :: -1]]) @ means
    period = window.envelope_rate_hz / window.mains.tracked_hz
    return [
        *np.arcsinh(bands).ravel().tolist(),
        *_repeats(window.steps, period),
        *_repeats(window.relative_steps, period),
    ]
