"""Wavelet denoising with the posterior-median rule."""

import math

import numpy as np

from hissgear.arrays import Samples
from hissgear.features import wavelet
from hissgear.features.posterior import likeliest_threshold, posterior_median

_MEDIAN_SIZE_OF_UNIT_NOISE = 0.6744898
_SILENCE = 1e-30
_FIT_COUNT = 4096
"""Evenly spaced coefficients that fix a level's noise to 2%. Sorting more would only cost time."""


def denoise(samples: Samples, *, levels: int) -> Samples:
    """Shrink the `levels` finest octaves, or as many as the signal's length allows."""
    if levels == 0 or len(samples) < 2 * wavelet.TAP_COUNT:
        return samples
    approximation, detail = wavelet.split(samples)
    return wavelet.merge(
        denoise(approximation, levels=levels - 1), _shrink(detail), length=len(samples)
    )


def _shrink(detail: Samples) -> Samples:
    # Noise is estimated at each level, because a sensor's noise is far from white.
    sizes = np.abs(detail[:: len(detail) // _FIT_COUNT | 1])
    sizes.sort()
    sigma = float(sizes[len(sizes) // 2]) / _MEDIAN_SIZE_OF_UNIT_NOISE
    if sigma < _SILENCE:
        return detail
    universal = math.sqrt(2 * math.log(len(detail)))
    threshold = min(likeliest_threshold(sizes, sigma=sigma), universal)
    return posterior_median(detail, sigma=sigma, threshold=threshold)
