"""Weighing the filters towards those in which something happens.

A sensor resonates somewhere in the band and converters whistle elsewhere. Weighing each filter by
how much its power changes finds the first and ignores the second, with no setting for either.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hissgear.arrays import Floats
from hissgear.features.mains import NOMINAL_HZ
from hissgear.features.once import once

BLOCK_FRAMES = 4
STEADY_CONTRAST = 0.145
"""Log of the mean over the geometric mean, for Gaussian noise averaged over BLOCK_FRAMES."""
NOISE_SQUARE = 1.33
"""Mean square over squared mean of the same."""
TONAL_BELOW = -0.09
"""The contrast of a filter that a steady tone fills."""
DYNAMIC_RANGE = 3e-4
"""Filters this far below the strongest hear only its leakage."""
LINE_ORDERS = (1, 2, 4)
CHANCE_LINE_POWER = 5.0
"""The lines' summed power in noise averages 3, in units of the variance."""


@dataclass(frozen=True)
class Focus:
    changes: Floats
    """Shape (blocks, filters): each filter's power, as a share of its mean, less 1."""
    variances: Floats
    """Of each filter's changes."""
    mean_powers: Floats
    contrasts: Floats
    """How much more each filter's power changes than noise would. Negative for a steady tone."""
    shares: Floats
    """Each filter's say. They sum to 1."""
    weights: Floats
    """For the squared outputs of the bank: their weighed sum has a mean of about 1."""

    @once
    def disagreement(self) -> float:
        """How far the filters fail to rise and fall together: 0 for an impact, 1 for a sweep."""
        says = self.shares * self.shares
        own = np.maximum((self.variances + 1) / NOISE_SQUARE - 1, 0) * says
        mixed = self.changes @ self.shares
        together = float(mixed @ mixed) / len(mixed) - float(self.variances @ says)
        possible = float(np.sqrt(own).sum()) ** 2 - float(own.sum())
        return (possible - together) / (possible + 0.1)


@lru_cache(maxsize=8)
def _block_sums(filter_count: int) -> Floats:
    pairs = np.repeat(np.eye(filter_count, dtype=np.float32), 2, axis=0)
    return np.tile(pairs / BLOCK_FRAMES, (BLOCK_FRAMES, 1))


@lru_cache(maxsize=8)
def _line_probes(count: int, rate_hz: float) -> Floats:
    """Rows of cosines and sines: half of them for 50 Hz, and half for 60."""
    turns = np.outer(np.arange(count) / rate_hz, np.outer(NOMINAL_HZ, LINE_ORDERS))
    probes = np.exp(2j * np.pi * turns).view(float).T / np.sqrt(count)
    return np.ascontiguousarray(probes, np.float32)


def focus(squares: Floats, *, frame_rate_hz: float) -> Focus:
    """`squares` are the squared outputs of a filter bank."""
    count, filter_count = len(squares) // BLOCK_FRAMES, squares.shape[1] // 2
    blocks = squares[: count * BLOCK_FRAMES].reshape(count, -1) @ _block_sums(filter_count)
    mean = np.full(count, 1 / count, np.float32)
    mean_powers = mean @ blocks
    floor = DYNAMIC_RANGE * float(mean_powers.max()) + 1e-30
    inverse_levels = 1 / (mean_powers + floor)
    blocks += floor
    blocks *= inverse_levels
    contrasts = -STEADY_CONTRAST - mean @ np.log(blocks)
    blocks -= 1
    # A source too weak to raise the contrast still shows in lines at the mains harmonics.
    lines = np.square(_line_probes(count, frame_rate_hz / BLOCK_FRAMES) @ blocks)
    line_powers = lines.reshape(2, -1, filter_count).sum(axis=1).max(axis=0)
    variances = mean @ np.square(blocks)
    line_powers /= variances + 0.1
    shares = np.maximum(line_powers - CHANCE_LINE_POWER, 0) * (2 / count)
    shares += np.maximum(contrasts + 0.003, 1e-4)
    shares /= shares.sum()
    return Focus(
        blocks, variances, mean_powers, contrasts, shares, (shares * inverse_levels).repeat(2)
    )
