"""The envelope of a band, from a bank of narrow filters.

A sensor resonates somewhere in the band and converters whistle elsewhere. Weighing each filter by
how much its power changes finds the first and ignores the second, with no setting for either.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hissgear.arrays import Band, Floats, Samples

ENVELOPE_RATE_HZ = 4000.0
MIN_HOP = 8
MIN_FRAMES = 32
MAX_FILTERS = 96
FILTER_SPACING = 0.75
"""In envelope rates. A Hann window two hops long then loses under 4 dB between two filters."""
BLOCK_FRAMES = 4
STEADY_CONTRAST = 0.145
"""Log of the mean over the geometric mean, for Gaussian noise averaged over BLOCK_FRAMES."""
DYNAMIC_RANGE = 3e-4
"""Filters this far below the strongest hear only its leakage."""


@dataclass(frozen=True)
class FilterBank:
    hop: int
    matrix: Floats
    """Shape (2, 2 * filters + 1, hop): for each half of the window, cosines, sines and a mean."""
    power_gain: float
    """Turns the sum of the filters' powers into the band's mean square."""


@dataclass(frozen=True)
class BandPowers:
    powers: Floats
    """Shape (filters, frames), in the squared unit of the scaled samples."""
    baseline: Floats
    """The local mean of the samples, which carries mains hum. Shape (frames,)."""
    frame_rate_hz: float
    power_gain: float


@lru_cache(maxsize=16)
def _filter_bank(rate_hz: float, band_hz: Band, hop: int) -> FilterBank:
    low_hz, high_hz = band_hz
    count = max(1, round((high_hz - low_hz) * hop / (FILTER_SPACING * rate_hz)))
    spacing_hz = (high_hz - low_hz) / count
    centres_hz = low_hz + spacing_hz * (np.arange(count) + 0.5)
    positions = np.arange(2 * hop) + 0.5
    hann = np.sin(np.pi * positions / (2 * hop)) ** 2 / hop
    angles = 2 * np.pi * np.outer(centres_hz, positions) / rate_hz
    filters = np.vstack([np.cos(angles), np.sin(angles)]) * hann
    filters -= np.outer(filters.sum(axis=1), hann)  # an offset must not leak in
    halves = np.stack(np.hsplit(np.vstack([filters, hann]), 2))
    power_gain = 2 * spacing_hz / (rate_hz * float(hann @ hann))
    return FilterBank(hop, halves.astype(np.float32), power_gain)


def band_powers(samples: Samples, *, rate_hz: float, band_hz: Band) -> BandPowers:
    """Short-time power in each filter, about ENVELOPE_RATE_HZ times a second."""
    widest_hop = MAX_FILTERS * FILTER_SPACING * rate_hz / (band_hz[1] - band_hz[0])
    hop = max(MIN_HOP, round(min(rate_hz / ENVELOPE_RATE_HZ, widest_hop)))
    bank = _filter_bank(rate_hz, band_hz, max(1, min(hop, len(samples) // MIN_FRAMES)))
    hops = samples[: len(samples) // bank.hop * bank.hop].reshape(-1, bank.hop)
    outputs = bank.matrix[0] @ hops[:-1].T
    outputs += bank.matrix[1] @ hops[1:].T
    quadratures = outputs[:-1].reshape(2, -1, outputs.shape[1])
    np.square(quadratures, out=quadratures)
    powers = np.add(quadratures[0], quadratures[1], out=quadratures[0])
    return BandPowers(powers, outputs[-1], rate_hz / bank.hop, bank.power_gain)


@dataclass(frozen=True)
class Focus:
    """The filters, weighed towards those in which something happens."""

    weights: Floats
    """Shape (filters,). `weights @ powers` has a mean of about 1."""
    blocks: Floats
    """Shape (filters, frames / BLOCK_FRAMES): the powers, averaged."""
    mean_powers: Floats
    contrasts: Floats
    """How much more each filter's power changes than noise would. Negative for a steady tone."""


_BLOCK_MEAN = np.full(BLOCK_FRAMES, 1 / BLOCK_FRAMES, np.float32)


def focus(powers: Floats) -> Focus:
    count = powers.shape[1] // BLOCK_FRAMES
    blocks = powers[:, : count * BLOCK_FRAMES].reshape(len(powers), count, -1) @ _BLOCK_MEAN
    mean_powers = blocks.sum(axis=1) / count
    floor = DYNAMIC_RANGE * mean_powers.max() + 1e-30
    levels = mean_powers + floor
    contrasts = np.log(levels) - np.log(blocks + floor).sum(axis=1) / count - STEADY_CONTRAST
    # The constant keeps every noise-like filter in play while nothing stands out.
    shares = np.maximum(contrasts + 0.01, 1e-4) ** 1.5
    return Focus(shares / (levels * shares.sum()), blocks, mean_powers, contrasts)
