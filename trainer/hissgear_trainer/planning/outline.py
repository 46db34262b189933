"""The facts about a data set from which feature settings follow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Band
from hissgear.features.field import MIN_RHYTHM_S

ULTRASOUND_HZ = (20_000.0, 80_000.0)
LOWEST_ULTRASONIC_RATE_HZ = 96_000.0
WHOLE_BAND_SHARE = 0.45
"""Of the sample rate. Above it, converters and resamplers roll off, each in its own way."""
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
    usual_duration_s: float = 0.0


def _usual_least(values: Sequence[float]) -> float:
    return sorted(values)[max(1, int(OUTLIER_SHARE * len(values)))]


def lowest_rate_hz(rates_hz: Sequence[float]) -> float:
    """A rare slow recording sets the rate only if that costs little of the band."""
    least_hz = min(0.9 * _usual_least(rates_hz), LOWEST_ULTRASONIC_RATE_HZ)
    return min(rate_hz for rate_hz in rates_hz if rate_hz >= least_hz)


def window_lengths_s(durations_s: Sequence[float], window_s: float | None) -> tuple[float, float]:
    """The window, and the shortest recording that can be judged."""
    median_s = float(np.quantile(durations_s, 0.5, method="lower"))
    window_s = window_s or min(USUAL_WINDOW_S, median_s)
    typical_s = min(window_s, median_s)
    usual_s = _usual_least(durations_s)
    shortest_s = min(duration_s for duration_s in durations_s if duration_s >= usual_s / 4)
    if min(typical_s, usual_s) >= MIN_RHYTHM_S:
        return window_s, max(MIN_RHYTHM_S, min(0.4 * typical_s, shortest_s))
    # Part of a cycle is not like the whole of one, so there is little to spare.
    return window_s, min(0.8 * typical_s, shortest_s)
