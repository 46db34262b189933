"""Filtering as one matrix product, which BLAS does far faster than any convolution routine."""

import numpy as np

from hissgear.arrays import Floats, Samples


def overlapping_rows(samples: Samples, *, length: int, step: int) -> Floats:
    """A view of every whole run of `length` contiguous samples, one starting each `step`."""
    count = (len(samples) - length) // step + 1
    size = samples.itemsize
    return np.ndarray((count, length), samples.dtype, samples, strides=(step * size, size))


def banded_matrix(taps: Floats, *, step: int, outputs: int) -> Floats:
    """Column j holds the taps from row j * step: a run times it gives `outputs` correlations."""
    matrix = np.zeros(((outputs - 1) * step + len(taps), outputs), taps.dtype)
    for column in range(outputs):
        matrix[column * step : column * step + len(taps), column] = taps
    return matrix
