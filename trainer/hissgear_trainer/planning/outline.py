"""The facts about a data set from which feature settings follow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Band
from hissgear.features.field import MIN_RHYTHM_S

USUAL_WINDOW_S = 0.5
OUTLIER_SHARE = 0.1
"""This many slow or short recordings are left out, and do not spoil the settings for the rest."""


@dataclass(frozen=True, kw_only=True)
class Outline:
    rate_hz: float
    """The lowest that the model must accept."""
    window_s: float
    min_duration_s: float
    mains_hz: float | None
    band_hz: Band | None
    """Given by the user."""
    peak_hz: float
    """Where the recordings' spectra stand out."""
    top_hz: float = float("inf")
    """Below this lies nearly all of their power."""


def lowest_usual(values: Sequence[float], *, within: float) -> float:
    """The lowest value, leaving out rare ones below `within` times the rest."""
    usual = float(np.quantile(values, OUTLIER_SHARE, method="lower"))
    return min(value for value in values if value >= within * usual)


def window_lengths_s(durations_s: Sequence[float], window_s: float | None) -> tuple[float, float]:
    """The window, and the shortest recording that can be judged."""
    median_s = float(np.quantile(durations_s, 0.5, method="lower"))
    window_s = window_s or min(USUAL_WINDOW_S, median_s)
    typical_s = min(window_s, median_s)
    shortest_s = lowest_usual(durations_s, within=0.25)
    if min(typical_s, lowest_usual(durations_s, within=1)) >= MIN_RHYTHM_S:
        return window_s, max(MIN_RHYTHM_S, min(0.4 * typical_s, shortest_s))
    # Part of a cycle is not like the whole of one, so there is little to spare.
    return window_s, min(0.8 * typical_s, shortest_s)
