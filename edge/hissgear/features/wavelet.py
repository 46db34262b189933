"""One level of the sym4 wavelet transform and its inverse, as float32 matrix products.

The results are those of PyWavelets' `dwt` and `idwt` in mode "symmetric".
"""

from functools import cache

import numpy as np

from hissgear.arrays import Floats, Samples
from hissgear.features.blocked import banded_matrix, filter_blocks

TAP_COUNT = 8
_MARGIN = TAP_COUNT - 2
_SPLIT_BLOCK = 8
_MERGE_BLOCK = 16
"""Coefficients in one row of a product. These sizes measured fastest."""


@cache
def _matrices(outputs: int) -> tuple[Floats, ...]:
    """From a run of samples to `outputs` coefficients of the approximation, and of the detail."""
    import pywt

    wavelet = pywt.Wavelet("sym4")
    return tuple(
        banded_matrix(np.array(taps, np.float32), step=2, outputs=outputs)
        for taps in (wavelet.rec_lo, wavelet.rec_hi)
    )


@cache
def _inverse_matrices() -> tuple[Floats, ...]:
    """The transform is orthogonal, so its inverse is its transpose, less the incomplete ends."""
    return tuple(m[_MARGIN:-_MARGIN].T.copy() for m in _matrices(_MERGE_BLOCK + _MARGIN // 2))


def split(samples: Samples) -> tuple[Samples, Samples]:
    """Approximation and detail of at least TAP_COUNT samples, each about half as long."""
    count = (len(samples) + TAP_COUNT - 1) // 2
    mirrored = [samples[_MARGIN - 1 :: -1], samples, samples[:-TAP_COUNT:-1]]
    approximation, detail = (
        filter_blocks(mirrored, matrix, step=2 * _SPLIT_BLOCK).ravel()[:count]
        for matrix in _matrices(_SPLIT_BLOCK)
    )
    return approximation, detail


def merge(approximation: Samples, detail: Samples, *, length: int) -> Samples:
    """The `length` samples that `split` would have made these from."""
    low, high = _inverse_matrices()
    samples = filter_blocks([approximation], low, step=_MERGE_BLOCK)
    samples += filter_blocks([detail], high, step=_MERGE_BLOCK)
    return samples.ravel()[:length]
