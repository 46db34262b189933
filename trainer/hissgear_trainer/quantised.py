"""A matrix kept as small integers, so that a model file stays small."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hissgear.arrays import Floats


@dataclass(frozen=True)
class Quantised:
    """Each column is `codes * step + middle`, with its own step and middle."""

    codes: NDArray[np.signedinteger[Any]]
    step: NDArray[np.float32]
    middle: NDArray[np.float32]

    @classmethod
    def of(cls, matrix: Floats, code_type: type[np.signedinteger[Any]]) -> Self:
        """Spread each column's range over the integers of `code_type`."""
        middle = ((matrix.max(axis=0) + matrix.min(axis=0)) / 2).astype(np.float32)
        offsets = matrix.astype(np.float64) - middle
        largest = np.iinfo(code_type).max
        step = np.maximum(np.abs(offsets).max(axis=0) / largest, np.finfo(np.float32).tiny)
        step = step.astype(np.float32)
        return cls(np.rint(offsets / step).astype(code_type), step, middle)

    @property
    def values(self) -> NDArray[np.float64]:
        """Exactly the numbers that the exported graph rebuilds."""
        return self.codes.astype(np.float64) * self.step + self.middle
