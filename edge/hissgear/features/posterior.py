"""Empirical Bayes thresholding with the quasi-Cauchy prior (Johnstone and Silverman, 2005).

A coefficient z, in units of the noise's deviation, is pure noise or, with probability w (the
weight), also carries signal. Each weight implies one threshold below which the posterior median is
zero, so everything here is tabulated by threshold, once.
"""

import math
from functools import cache

import numpy as np

from hissgear.arrays import Floats

_THRESHOLD_STEP = 0.1
_THRESHOLDS = np.arange(61) * _THRESHOLD_STEP
"""Up to the universal threshold of 65 million coefficients."""
_BIN_EDGES: Floats = np.append(np.arange(257, dtype=np.float32) / 32, np.float32("inf"))
_GAIN_STEPS = 4096
_ASYMPTOTIC_Z = 20.0
"""From here on the median is z - 2 / z, to within 1e-4."""


@cache
def _tail_table() -> tuple[Floats, Floats]:
    z = np.linspace(-_ASYMPTOTIC_Z, _ASYMPTOTIC_Z, 8001)
    return z, np.log([math.erfc(value / math.sqrt(2)) / 2 for value in z.tolist()])


def _log_tail(z: Floats) -> Floats:
    """ln(1 - Phi(z))."""
    return np.interp(z, *_tail_table())


def _likelihood_ratio(z: Floats) -> Floats:
    """The density of z with signal over that without."""
    ratio: Floats = np.expm1(z * z / 2) / (z * z)
    return ratio


def _share_above(median: Floats, z: Floats) -> Floats:
    """The posterior probability that a signal, given that there is one, exceeds `median`."""
    normal = np.exp(_log_tail(median - z)) - z * np.exp(-((z - median) ** 2) / 2) / math.sqrt(
        2 * math.pi
    )
    heavy = (median * z - 1) * np.exp(median * z - z * z / 2 + _log_tail(median))
    share: Floats = (normal + heavy) / -np.expm1(-z * z / 2)
    return share


def weight_of(threshold: Floats) -> Floats:
    """The weight whose posterior median leaves zero at `threshold`."""
    z = np.maximum(threshold, 0.01)  # the formulas are 0 / 0 at zero
    weight: Floats = 1 / (1 + (2 * _share_above(0 * z, z) - 1) * _likelihood_ratio(z))
    return weight


@cache
def _score_table() -> Floats:
    """The log likelihood's slope in the weight, per coefficient: shape (thresholds, bins)."""
    excess = _likelihood_ratio(_BIN_EDGES[:-1].astype(float) + _BIN_EDGES[1] / 2) - 1
    return excess / (1 + weight_of(_THRESHOLDS)[:, None] * excess)


def likeliest_threshold(sorted_sizes: Floats, *, sigma: float) -> float:
    """The threshold of the weight that best explains these |coefficients|."""
    below = sorted_sizes.searchsorted(_BIN_EDGES * sigma)
    slopes = _score_table() @ (below[1:] - below[:-1]).astype(float)
    return float(np.interp(0.0, slopes, _THRESHOLDS))


@cache
def _gain_table() -> Floats:
    """Median over z: shape (thresholds, steps), with step 1 / (1 + z - threshold) from 0 to 1."""
    closeness = np.linspace(1e-9, 1, 257)
    z = np.maximum(_THRESHOLDS[:, None] + 1 / closeness - 1, 0.01)
    near = np.minimum(z, _ASYMPTOTIC_Z)
    odds = 1 / weight_of(_THRESHOLDS)[:, None] - 1
    target = (1 + odds / _likelihood_ratio(near)) / 2
    median, step = near / 2, near / 4
    for _ in range(18):
        median += np.copysign(step, _share_above(median, near) - target)
        step /= 2
    gains = np.where(z < _ASYMPTOTIC_Z, median / z, 1 - 2 / z**2)
    fine = np.linspace(0, 1, _GAIN_STEPS + 1)
    return np.array([np.interp(fine, closeness, row).astype(np.float32) for row in gains])


def posterior_median(coefficients: Floats, *, sigma: float, threshold: float) -> Floats:
    """Each coefficient's signal, under noise of deviation `sigma`."""
    row, share = divmod(threshold / _THRESHOLD_STEP, 1)
    gains = np.array([1 - share, share], np.float32) @ _gain_table()[int(row) : int(row) + 2]
    kept = (np.abs(coefficients) > threshold * sigma).nonzero()[0]
    values = coefficients.take(kept)
    steps = _GAIN_STEPS * sigma / (np.abs(values) + (1 - threshold) * sigma) + 0.5
    medians = np.zeros(len(coefficients), np.float32)
    medians[kept] = values * gains.take(steps.astype(np.intp), mode="clip")
    return medians
