"""Kernel values. Throughout, `gamma` is the RBF's, and None means the linear kernel."""

import numpy as np

from hissgear.arrays import Floats
from hissgear_trainer.distances import as_left_factor, as_right_factor, chunks

# Below this the kernel is nothing, and further down it is denormal, which is slow.
_LOWEST_EXPONENT = -40.0


def exp_in_place(exponents: Floats, *, highest: float = 0.0) -> Floats:
    exponents.clip(_LOWEST_EXPONENT, highest, out=exponents)
    np.exp(exponents, out=exponents)
    return exponents


def rbf(rows: Floats, centres: Floats, gamma: float) -> Floats:
    """Shape (rows, centres). Far from the origin it loses precision, so centre both first."""
    return exp_in_place(as_left_factor(rows) @ (-gamma * as_right_factor(centres)).T)


def kernel_sums(rows: Floats, centres: Floats, coefficients: Floats, gamma: float | None) -> Floats:
    """K(rows, centres) @ coefficients, in bounded memory."""
    if gamma is None or not len(centres):
        return rows @ (centres.T @ coefficients)
    origin = centres.mean(axis=0)
    right = (-gamma * as_right_factor(centres - origin)).T
    sums = np.empty((len(rows), coefficients.shape[1]))
    for chunk in chunks(len(rows), width=len(centres)):
        sums[chunk] = exp_in_place(as_left_factor(rows[chunk] - origin) @ right) @ coefficients
    return sums
