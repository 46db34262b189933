"""Wavelet denoising with the posterior-median rule."""

import numpy as np

from hissgear.arrays import Samples
from hissgear.features import wavelet
from hissgear.features.posterior import likeliest_threshold, posterior_median

_MEDIAN_SIZE_OF_UNIT_NOISE = 0.6744898
_NOISELESS = 1e-9
"""A level whose noise is this far below its peak has none that float32 could show."""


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
    sizes = np.abs(detail)
    sizes.sort()
    sigma = float(sizes[len(sizes) // 2]) / _MEDIAN_SIZE_OF_UNIT_NOISE
    if not sigma > _NOISELESS * float(sizes[-1]):
        return detail
    threshold = likeliest_threshold(sizes, sigma=sigma)
    return posterior_median(detail, sigma=sigma, threshold=threshold)
