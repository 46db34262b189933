"""The signal with which a model proves, on each machine, that it computes what it was taught."""

import numpy as np

from hissgear.arrays import Floats
from hissgear.features.measurement import measure
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe

FEATURE_TOLERANCE = 0.02
MAX_ODD_SHARE = 0.1
"""Rounding can tip a pulse over a threshold, which moves a few features and no more."""


def probe_features(recipe: Recipe) -> Floats:
    """Noise that swells twice in each 50 Hz cycle, unevenly. It depends on no random generator."""
    rate_hz = min(2.5 * recipe.band_hz[1], MAX_WINDOW_SAMPLES / recipe.window_s)
    positions = np.arange(round(recipe.min_duration_s * rate_hz) + 1, dtype=np.uint32)
    scrambled = positions * np.uint32(0x9E3779B1)
    for factor in (0x85EBCA6B, 0xC2B2AE35):
        scrambled = (scrambled ^ (scrambled >> 15)) * np.uint32(factor)
    noise = (scrambled >> 8).astype(np.float32) / 2**24 - 0.5
    half_cycles = positions.astype(np.float32) * np.float32(100 / rate_hz)
    swell = np.exp(-12 * (half_cycles % 1)) * (1 + half_cycles // 1 % 2)
    measurement, _ = measure(recipe, noise * (0.05 + swell), rate_hz=rate_hz)
    if measurement is None:
        raise ValueError("its window is too short to hold a signal")
    return measurement.features


def features_agree(found: Floats, expected: Floats) -> bool:
    is_close = np.abs(found - expected) <= FEATURE_TOLERANCE * (np.abs(expected) + 0.1)
    return bool(is_close.mean() >= 1 - MAX_ODD_SHARE)
