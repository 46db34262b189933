"""A bank of narrow filters across a band, and their short-time power."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hissgear.arrays import Band, Floats, Samples

ENVELOPE_RATE_HZ = 4000.0
MIN_HOP = 8
MIN_FRAMES = 32
MAX_FILTERS = 96
BATCH_FRAMES = 144
"""BLAS multiplies small matrices without first repacking them."""
FILTER_SPACING = 0.75
"""In envelope rates. A Hann window two hops long then loses under 4 dB between two filters."""


@dataclass(frozen=True)
class FilterBank:
    hop: int
    hann: Floats
    matrix: Floats
    """Shape (2 * hop, 2 * filters): each filter's cosine, then its sine."""
    power_gains: Floats
    """Turn the squared outputs into the band's mean square."""

    def apply(self, samples: Samples, matrix: Floats) -> Floats:
        """Every frame times `matrix`. Frames overlap by half."""
        size = 2 * self.hop
        count = (len(samples) - self.hop) // size
        outputs = np.empty((count, 2, matrix.shape[1]), np.float32)
        # Every other frame follows on without overlap, so BLAS reads them in place.
        step = samples.itemsize * self.hop
        strides = (step, 2 * step, samples.itemsize)
        frames = np.ndarray((2, count, size), np.float32, samples, strides=strides)
        by_parity = outputs.swapaxes(0, 1)
        for start in range(0, count, BATCH_FRAMES):
            batch = np.s_[:, start : start + BATCH_FRAMES]
            np.matmul(frames[batch], matrix, out=by_parity[batch])
        return outputs.reshape(2 * count, -1)


@lru_cache(maxsize=16)
def _design(rate_hz: float, band_hz: Band, hop: int) -> FilterBank:
    low_hz, high_hz = band_hz
    count = max(1, round((high_hz - low_hz) * hop / (FILTER_SPACING * rate_hz)))
    spacing_hz = (high_hz - low_hz) / count
    centres_hz = low_hz + spacing_hz * (np.arange(count) + 0.5)
    positions = np.arange(2 * hop)[:, None] + 0.5
    hann = np.sin(np.pi * positions / (2 * hop)) ** 2 / hop
    filters = (hann * np.exp(2j * np.pi * positions * centres_hz / rate_hz)).view(float)
    # Neither an offset nor the slope of hum may leak in.
    slope = positions - hop
    filters -= hann * (filters.sum(axis=0) + slope * (slope.T @ filters) / (slope.T**2 @ hann))
    gains = np.full(2 * count, 2 * spacing_hz / (rate_hz * np.square(hann).sum()))
    return FilterBank(hop, *(each.astype(np.float32) for each in (hann, filters, gains)))


def filter_bank(sample_count: int, *, rate_hz: float, band_hz: Band) -> FilterBank:
    """Filters that give about ENVELOPE_RATE_HZ frames a second."""
    widest_hop = MAX_FILTERS * FILTER_SPACING * rate_hz / (band_hz[1] - band_hz[0])
    hop = max(MIN_HOP, round(min(rate_hz / ENVELOPE_RATE_HZ, widest_hop)))
    return _design(rate_hz, band_hz, max(1, min(hop, sample_count // MIN_FRAMES)))
