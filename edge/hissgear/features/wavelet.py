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
def _matrices(outputs: int) -> Floats:
    """From a run of samples to `outputs` coefficients of the approximation, and of the detail."""
    import pywt

    wavelet = pywt.Wavelet("sym4")
    filters = np.array([wavelet.rec_lo, wavelet.rec_hi], np.float32)
    return np.stack([banded_matrix(taps, step=2, outputs=outputs) for taps in filters])


@cache
def _inverse_matrices() -> Floats:
    """The transform is orthogonal, so its inverse is its transpose, less the incomplete ends."""
    return _matrices(_MERGE_BLOCK + _MARGIN // 2)[:, _MARGIN:-_MARGIN].swapaxes(1, 2).copy()


def split(samples: Samples) -> tuple[Samples, Samples]:
    """Approximation and detail of at least TAP_COUNT samples, each about half as long."""
    count = (len(samples) + TAP_COUNT - 1) // 2
    mirrored = [samples[_MARGIN - 1 :: -1], samples, samples[:-TAP_COUNT:-1]]
    both = filter_blocks(mirrored, _matrices(_SPLIT_BLOCK), step=2 * _SPLIT_BLOCK).reshape(2, -1)
    return both[0, :count], both[1, :count]


def merge(approximation: Samples, detail: Samples, *, length: int) -> Samples:
    """The `length` samples that `split` would have made these from."""
    matrices = _inverse_matrices()
    samples = filter_blocks([approximation], matrices[:1], step=_MERGE_BLOCK)
    samples += filter_blocks([detail], matrices[1:], step=_MERGE_BLOCK)
    return samples.ravel()[:length]
