"""Squared Euclidean distances between two sets of rows, as one matrix product."""

from collections.abc import Iterator

import numpy as np

from hissgear.arrays import Floats

_CHUNK_VALUES = 1 << 17


def as_left_factor(rows: Floats) -> Floats:
    """`as_left_factor(a) @ as_right_factor(b).T` holds the squared distances from a to b.

    Long rows cancel badly in that product, so centre both sets on one point first.
    """
    lengths = np.einsum("ij,ij->i", rows, rows)
    return np.column_stack([rows, lengths, np.ones_like(lengths)])


def as_right_factor(rows: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", rows, rows)
    return np.column_stack([-2 * rows, np.ones_like(lengths), lengths])


def chunks(row_count: int, *, width: int) -> Iterator[slice]:
    """Runs of rows whose results, `width` values each, stay in the processor's cache."""
    length = max(64, _CHUNK_VALUES // max(width, 1))
    return (slice(start, start + length) for start in range(0, row_count, length))
