"""The mains frequency, from a sync input's zero crossings."""

import numpy as np

from hissgear.arrays import Indices

TOLERANCE = 0.05


def synced_mains_hz(zero_crossings: Indices, rate_hz: float) -> int | None:
    """50 or 60. None when the crossings are too few, or fit neither."""
    if len(zero_crossings) < 2:
        return None
    periods = np.sort(np.diff(zero_crossings))
    measured_hz = rate_hz / periods[len(periods) // 2]
    return next((hz for hz in (50, 60) if abs(measured_hz / hz - 1) < TOLERANCE), None)
