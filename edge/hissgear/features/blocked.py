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


def filter_blocks(parts: list[Samples], matrices: Floats, *, step: int) -> Floats:
    """Join the parts, and multiply a run of samples from each `step` by each of the matrices.

    The result has shape (matrices, runs, columns). Runs that pass the end see zeros, and a few may
    be spare.
    """
    matrix_count, length, columns = matrices.shape
    # BLAS reads rows in place if they do not overlap, so they are dealt out into hands that do not.
    hands = -(-length // step)
    count = -(-sum(map(len, parts)) // (hands * step))
    padded = np.concatenate([*parts, np.zeros(2 * hands * step, np.float32)], dtype=np.float32)
    size = padded.itemsize
    strides = (step * size, hands * step * size, size)
    runs = np.ndarray((hands, count, length), np.float32, padded, strides=strides)
    product = np.empty((matrix_count, count, hands, columns), np.float32)
    np.matmul(runs, matrices[:, None], out=product.swapaxes(1, 2))
    return product.reshape(matrix_count, -1, columns)
