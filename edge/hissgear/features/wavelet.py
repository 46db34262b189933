"""One level of the sym4 wavelet transform and its inverse, as float32 matrix products.

The results are those of PyWavelets' `dwt` and `idwt` in mode "symmetric".
"""

from functools import cache

import numpy as np

from hissgear.arrays import Floats, Samples
from hissgear.features.blocked import banded_matrix, overlapping_rows

TAP_COUNT = 8
_BLOCK = 16
"""Coefficients of each kind that one row of a product holds."""
_MARGIN = TAP_COUNT - 2


@cache
def _analysis_matrices() -> tuple[Floats, ...]:
    import pywt

    wavelet = pywt.Wavelet("sym4")
    return tuple(
        banded_matrix(np.array(taps, np.float32), step=2, outputs=_BLOCK + _MARGIN // 2)
        for taps in (wavelet.rec_lo, wavelet.rec_hi)
    )


def split(samples: Samples) -> tuple[Samples, Samples]:
    """Approximation and detail of at least TAP_COUNT samples, each about half as long."""
    count = (len(samples) + TAP_COUNT - 1) // 2
    spare = np.zeros(2 * _BLOCK, np.float32)
    padded = np.concatenate([samples[_MARGIN - 1 :: -1], samples, samples[:-TAP_COUNT:-1], spare])
    length = 2 * _BLOCK + _MARGIN
    rows = overlapping_rows(padded, length=length, step=2 * _BLOCK).copy()
    low, high = ((rows @ m[:length, :_BLOCK]).ravel()[:count] for m in _analysis_matrices())
    return low, high


def merge(approximation: Samples, detail: Samples, *, length: int) -> Samples:
    """The `length` samples that `split` would have made these from."""
    spare = np.zeros(_BLOCK, np.float32)
    rows = np.hstack(
        [
            overlapping_rows(np.concatenate([part, spare]), length=_BLOCK + 3, step=_BLOCK)
            for part in (approximation, detail)
        ]
    )
    matrix = np.vstack([m[_MARGIN : _MARGIN + 2 * _BLOCK].T for m in _analysis_matrices()])
    return (rows @ matrix).ravel()[:length]
