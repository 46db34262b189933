"""Mel-frequency cepstral coefficients and their differences: the voiceprint paper's Eq. 1-6."""

import itertools
import math
from functools import lru_cache

import numpy as np

from hissgear.arrays import Band, Floats, Samples
from hissgear.features.blocked import overlapping_rows

COEFFICIENT_COUNT = 12
FILTER_COUNT = 26
ENERGY_FLOOR = 1e-6
"""Added before the logarithm, as a share of the mean energy: denoising leaves silent frames."""
_MEL_KNEE_HZ = 700.0
_AUDIO_FFT_SIZE = 512
_BATCH_SAMPLES = 65_536
"""Frames are transformed a few at a time, to stay in the processor's cache."""


@lru_cache(maxsize=16)
def mel_filters(fft_size: int, rate_hz: float, band_hz: Band, count: int) -> Floats:
    """Triangles of unit area (in bins), shape (fft_size // 2 + 1, count). Do not write to it.

    The mel scale starts at the band's lower edge, as if the band had been shifted down to 0 Hz.
    """
    low_hz, high_hz = band_hz
    mels = np.linspace(0, math.log1p((high_hz - low_hz) / _MEL_KNEE_HZ), count + 2)
    corners = (low_hz + _MEL_KNEE_HZ * np.expm1(mels)) * fft_size / rate_hz
    left, centre, right = corners[:-2], corners[1:-1], corners[2:]
    bins = np.arange(fft_size // 2 + 1)[:, None]
    heights = np.minimum((bins - left) / (centre - left), (right - bins) / (right - centre))
    filters: Floats = (np.maximum(heights, 0) * 2 / (right - left)).astype(np.float32)
    return filters


@lru_cache(maxsize=4)
def cepstrum_basis(filter_count: int) -> Floats:
    """Cosines 1 to 12, shape (filter_count, 12). Cosine 0 is left out, so gain drops out."""
    angles = np.outer(np.arange(filter_count) + 0.5, np.arange(1, COEFFICIENT_COUNT + 1))
    basis = math.sqrt(2 / filter_count) * np.cos(np.pi / filter_count * angles)
    return np.asarray(basis, np.float32)


@lru_cache(maxsize=4)
def _hamming(length: int) -> Floats:
    return np.hamming(length).astype(np.float32)


@lru_cache(maxsize=32)
def _fast_length(least: int) -> int:
    """The first length from `least` with no prime factor above 7. Others take six times as long."""
    # Such a length, and no other, divides a high power of 2 * 3 * 5 * 7.
    return next(length for length in itertools.count(least) if pow(210, 64, length) == 0)


def _mel_energies(frames: Floats, *, fft_size: int, filters: Floats) -> Floats:
    length = frames.shape[1]
    batch_size = max(4, _BATCH_SAMPLES // fft_size // 4 * 4)  # numpy transforms four rows at once
    # numpy is several times slower if it has to pad the rows itself, or with the default norm.
    padded = np.zeros((min(batch_size, len(frames)), fft_size), np.float32)
    energies = []
    for start in range(0, len(frames), batch_size):
        batch = frames[start : start + batch_size]
        np.multiply(batch, _hamming(length), out=padded[: len(batch), :length])
        parts = np.fft.rfft(padded[: len(batch)], norm="ortho").view(np.float32)
        parts *= parts
        energies.append((parts[:, ::2] + parts[:, 1::2]) @ filters)
    return np.concatenate(energies)


def mfcc(samples: Samples, *, rate_hz: float, band_hz: Band, frame_s: float) -> Floats:
    """Shape (frames, 12), from Hamming frames that overlap by half."""
    hop = int(frame_s * rate_hz / 2)
    # Short frames are padded, so that the narrowest filters span a few bins.
    fft_size = _fast_length(max(2 * hop, min(4 * hop, _AUDIO_FFT_SIZE)))
    energies = _mel_energies(
        overlapping_rows(samples, length=min(2 * hop, len(samples)), step=hop),
        fft_size=fft_size,
        filters=mel_filters(fft_size, rate_hz, band_hz, FILTER_COUNT),
    )
    floor = max(ENERGY_FLOOR * float(energies.sum()) / energies.size, 1e-30)
    cepstra: Floats = np.log1p(energies / floor) @ cepstrum_basis(FILTER_COUNT)
    return cepstra


def deltas(rows: Floats) -> Floats:
    """Change from frame to frame: Eq. 5 as printed, with K = 2. Zero for a single frame."""
    changes = np.zeros_like(rows)
    steps = rows[1:] - rows[:-1]
    ends = min(2, len(steps))
    changes[:ends] = steps[:ends]
    changes[len(rows) - ends :] = steps[len(steps) - ends :]
    changes[2:-2] = (rows[3:-1] - rows[1:-3] + 2 * (rows[4:] - rows[:-4])) / math.sqrt(10)
    return changes
