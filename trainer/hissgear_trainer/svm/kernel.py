"""Kernel values. Throughout, `gamma` is the RBF's, and None means the linear kernel."""

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear_trainer.distances import as_left_factor, as_right_factor, chunks

# Below this the kernel is nothing, and further down it is denormal, which is slow.
_LOWEST_EXPONENT = -40.0


def rbf_in_place(squared_distances: Floats, gamma: float) -> Floats:
    squared_distances *= -gamma
    np.maximum(squared_distances, _LOWEST_EXPONENT, out=squared_distances)
    return np.exp(squared_distances, out=squared_distances)


def kernel_sums(rows: Floats, centres: Floats, coefficients: Floats, gamma: float | None) -> Floats:
    """K(rows, centres) @ coefficients, in bounded memory."""
    if gamma is None:
        return rows @ (centres.T @ coefficients)
    if not len(centres):
        return np.zeros((len(rows), coefficients.shape[1]))
    origin = centres.mean(axis=0)
    right = as_right_factor(centres - origin).T
    sums = np.empty((len(rows), coefficients.shape[1]))
    for chunk in chunks(len(rows), width=len(centres)):
        sums[chunk] = (
            rbf_in_place(as_left_factor(rows[chunk] - origin) @ right, gamma) @ coefficients
        )
    return sums


class Gram:
    """The kernel between all rows of one problem, computed as it is asked for."""

    def __init__(self, left: Floats, right: Floats, gamma: float | None) -> None:
        self._left, self._right, self._gamma = left, right, gamma
        self._table: Floats | None = None
        self.size = len(left)
        self.dtype = left.dtype

    @property
    def nbytes(self) -> int:
        return 2 * self._left.nbytes + (0 if self._table is None else self._table.nbytes)

    def keep(self) -> None:
        """Compute every value once. It pays when rows will be asked for again and again."""
        self._table = self._between(self._left, self._right)

    def among(self, members: Indices) -> Floats:
        """Shape (members, members)."""
        if self._table is not None:
            return self._table.take(members, axis=0).take(members, axis=1)
        return self._between(self._left[members], self._right[members])

    def rows(self, members: Indices) -> Floats:
        """Shape (members, size)."""
        if self._table is not None:
            return self._table.take(members, axis=0)
        return self._between(self._left[members], self._right)

    def _between(self, left: Floats, right: Floats) -> Floats:
        products = left @ right.T
        return products if self._gamma is None else rbf_in_place(products, self._gamma)


def gram_factors(
    centred_rows: Floats, *, gamma: float | None, largest_bound: float, tolerance: float
) -> tuple[Floats, Floats]:
    """A Gram's two factors: in float32, twice as fast, unless its rounding would be felt."""
    longest = np.einsum("ij,ij->i", centred_rows, centred_rows).max()
    magnification = (
        largest_bound * longest if gamma is None else largest_bound + 4 * gamma * longest
    )
    is_felt = magnification * np.finfo(np.float32).eps > tolerance or longest > 1e30
    rows = centred_rows.astype(np.float64 if is_felt else np.float32)
    return (rows, rows) if gamma is None else (as_left_factor(rows), as_right_factor(rows))
