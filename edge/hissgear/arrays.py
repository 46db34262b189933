"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""One channel, shape (samples,), in the source's own unit."""

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

Band = tuple[float, float]
"""Lowest and highest frequency, in Hz."""
