"""The `cycle` family: how the envelope follows the mains. No value depends on the start phase."""

import cmath
import math
from functools import lru_cache

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.features.window import Window

PHASE_BINS = 40
RESIDUAL_LAGS_S = (0.25e-3, 0.5e-3, 1e-3, 2e-3)
FEATURE_COUNT = 41


def _log(value: float, floor: float) -> float:
    return math.log(max(value, 0.0) + floor)


def _line_features(window: Window) -> list[float]:
    lines = window.mains.lines.tolist()
    powers = [abs(line) ** 2 for line in lines]
    prominences = window.mains.prominences.tolist()
    total = sum(powers) + 1e-12
    grouped = [*powers[:6], sum(powers[6::2]), sum(powers[7::2])]
    # A phase difference such as 2 * first - second does not move with the start of the window.
    first_second = lines[1] * cmath.rect(abs(lines[0]), -2 * cmath.phase(lines[0])) / total
    second_fourth = lines[3] * cmath.rect(abs(lines[1]), -2 * cmath.phase(lines[1])) / total
    return [
        *(math.sqrt(power / total) for power in grouped),
        *(_log(powers[order], 1e-4) for order in (0, 1, 3)),
        *(_log(prominences[order], 2.0) for order in (0, 1, 2, 3)),
        _log(sum(prominences[4::2]), 8.0),
        _log(sum(prominences[5::2]), 8.0),
        math.log((sum(powers[0::2]) + 1e-3 * total) / (sum(powers[1::2]) + 1e-3 * total)),
        first_second.real,
        second_fourth.real,
        second_fourth.imag,
    ]


def _profile_features(profile: Floats) -> list[float]:
    """The shape of the average cycle."""
    ordered = np.sort(profile).tolist()
    low, high = ordered[1], ordered[-1]
    span = high - low + 1e-6
    return [
        _log(low, 0.02),
        _log(span, 0.02),
        *((ordered[PHASE_BINS * eighth // 8] - low) / span for eighth in (2, 4, 6, 7)),
    ]


def _spread(values: list[float]) -> float:
    """Log of the standard deviation over the mean."""
    return _log(len(values) * (math.hypot(*values) / (sum(values) + 1e-9)) ** 2 - 1, 1e-3) / 2


def _unrest_features(window: Window, profile: Floats, period: float) -> list[float]:
    """How much the half cycles differ, cut where the average cycle is quietest."""
    halves = profile.reshape(2, -1)
    quietest = int((halves[0] + halves[1]).argmin())
    edges = np.arange((quietest + 0.5) / PHASE_BINS * period, len(window.shape) - 1, period / 2)
    edges = edges.astype(np.intp)
    shape = window.shape
    peaks = (np.maximum.reduceat(shape, edges)[:-1] - 0.8 * halves.min()).tolist()
    powers = np.add.reduceat(shape * shape, edges)[:-1] / (edges[1:] - edges[:-1])
    jumps = sorted(np.abs(np.log(powers[2:] / powers[:-2])).tolist())
    energies = powers.tolist()
    loud = int(sum(energies[1::2]) > sum(energies[:-1:2]))
    return [
        _spread(peaks[loud::2]),
        _spread(peaks[1 - loud :: 2]),
        _spread(energies[loud::2]),
        _spread(energies[1 - loud :: 2]),
        _log(jumps[len(jumps) // 2], 0.02),
    ]


@lru_cache(maxsize=32)
def _phase_bins(count: int, period: float) -> tuple[Indices, Indices]:
    """Each frame's bin, and how many frames each bin gets."""
    bins = (np.arange(count) * (PHASE_BINS / period)).astype(np.intp) % PHASE_BINS
    return bins, np.maximum(np.bincount(bins, minlength=PHASE_BINS), 1)


def cycle_features(window: Window) -> list[float]:
    swing, rate_hz = window.swing, window.envelope_rate_hz
    period = rate_hz / window.mains.tracked_hz
    bins, counts = _phase_bins(len(swing), period)
    profile = (np.bincount(bins, swing, PHASE_BINS) / counts).astype(np.float32)
    residual = swing - profile.take(bins)
    variance, residual_variance = float(swing @ swing) + 1e-9, float(residual @ residual) + 1e-9

    def echo(values: Floats, lag: float) -> float:
        frames = max(1, round(lag))
        return float(values[frames:] @ values[:-frames]) * len(values) / (len(values) - frames)

    return [
        *_line_features(window),
        *_profile_features(profile + 1),
        *_unrest_features(window, profile + 1, period),
        math.sqrt(max(0.0, 1 - residual_variance / variance)),
        # Correlation over one cycle survives dropped samples, which smear the lines.
        echo(swing, period / 2) / variance,
        echo(swing, period) / variance,
        echo(residual, period / 2) / residual_variance,
        echo(residual, period) / residual_variance,
        *(echo(residual, lag_s * rate_hz) / residual_variance for lag_s in RESIDUAL_LAGS_S),
    ]
