"""The kernel as the solver uses it: D_ij = (K_ii + K_jj) / 2 - K_ij.

D_ij is half the objective's curvature along the pair (i, j), which every SMO step needs. Since a
machine's coefficients sum to zero, -D can stand for K everywhere else. For the RBF, D = 1 - K;
for the linear kernel it is half the squared distance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear_trainer.distances import as_left_factor, as_right_factor, chunks
from hissgear_trainer.svm.kernel import exp_in_place

_CACHE_BYTES = 384 << 20


@dataclass(frozen=True)
class Factors:
    """`left @ right.T` is the RBF's exponent, or for the linear kernel D itself."""

    left: Floats
    right: Floats
    is_rbf: bool
    rounding: float
    """About how far a value of D may be off."""

    @classmethod
    def of(
        cls, centred_rows: Floats, gamma: float | None, *, largest_bound: float, tolerance: float
    ) -> Self:
        """In float32, which is twice as fast, unless the solver would feel its rounding."""
        rows = centred_rows * (0.5 if gamma is None else gamma) ** 0.5
        longest = float(np.einsum("ij,ij->i", rows, rows).max())
        scale = max(4 * longest, 1e-20) if gamma is None else 1.0
        gain = max(largest_bound * scale, 1) * len(rows) ** 0.5 / 2 + 4 * longest
        dtype = np.float64 if gain > tolerance / float(np.finfo(np.float32).eps) else np.float32
        rows = rows.astype(dtype)
        right = as_right_factor(rows)
        rounding = scale * float(np.finfo(dtype).eps)
        return cls(
            as_left_factor(rows), right if gamma is None else -right, gamma is not None, rounding
        )


class Curvatures:
    """D among the rows of one problem. Values are computed when asked for, and are never zero."""

    def __init__(self, factors: Factors, members: Indices) -> None:
        self.size = len(members)
        self.dtype = factors.left.dtype
        self.rounding = factors.rounding
        self._factors, self._members = factors, members
        row_bytes = self.size * self.dtype.itemsize
        self._capacity = min(self.size, max(_CACHE_BYTES // row_bytes, 256))
        self._cache: Floats | None = None
        self._slots = np.full(self.size, -1)
        self._filled = self._rows_asked = 0
        self.most_bytes: int = (self._capacity + 3 * factors.left.shape[1]) * row_bytes

    def among(self, rows: Indices, out: Floats | None = None) -> Floats:
        """Shape (rows, rows). Rows past the end, which pad a batch, repeat the last one."""
        members = self._members.take(rows, mode="clip")
        return self._between(members, self._factors.right.take(members, axis=0).T, out)

    def sums(self, rows: Indices, coefficients: Floats) -> Floats:
        """coefficients @ D[rows]."""
        coefficients = coefficients.astype(self.dtype)
        total = np.zeros(self.size)
        for chunk in chunks(len(rows), width=self.size):
            total += coefficients[chunk] @ self._whole_rows(rows[chunk])
        return total

    def hold_whole(self, table: Floats) -> None:
        """Write all of D into a square `table`, which may be too large, and use it as the cache."""
        self.among(np.arange(len(table)), out=table)
        self._cache, self._slots = table[: self.size, : self.size], np.arange(self.size)

    def _whole_rows(self, rows: Indices) -> Floats:
        """From a cache that starts afresh when it is full."""
        if self._cache is None:
            # Fresh memory costs more than computing a row again, so easy problems go without.
            self._rows_asked += len(rows)
            if self._rows_asked < self.size:
                return self._between(self._members[rows], self._columns, None)
            self._cache = np.empty((self._capacity, self.size), self.dtype)
        missing = rows[self._slots[rows] < 0]
        if self._filled + len(missing) > self._capacity:
            self._slots.fill(-1)
            self._filled, missing = 0, rows
        if len(missing):
            start, self._filled = self._filled, self._filled + len(missing)
            self._slots[missing] = np.arange(start, self._filled)
            self._between(self._members[missing], self._columns, self._cache[start : self._filled])
        values: Floats = self._cache[self._slots[rows]]
        return values

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self._factors.right[self._members].T)

    def _between(self, members: Indices, columns: Floats, out: Floats | None) -> Floats:
        values: Floats = np.matmul(self._factors.left.take(members, axis=0), columns, out=out)
        if self._factors.is_rbf:
            np.subtract(1, exp_in_place(values, highest=-2 * self.rounding), out=values)
        else:
            values.clip(self.rounding / 16, np.inf, out=values)
        return values
