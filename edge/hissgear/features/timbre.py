"""The `mfcc` and `spectrum` families: what the sound is like, which the sensor colours."""

from functools import lru_cache

import numpy as np

from hissgear.arrays import Band, Floats
from hissgear.features.blocked import overlapping_rows
from hissgear.features.mfcc import COEFFICIENT_COUNT, FILTER_COUNT, cepstrum_basis, mel_filters
from hissgear.features.window import Window

MAX_FRAMES = 20
BAND_COUNT = 16
MFCC_FEATURE_COUNT = 2 * COEFFICIENT_COUNT
AUDIO_WIDTH_HZ = 8_000.0
"""The band is treated as this wide, which is what the mel scale was made for."""
ENERGY_FLOOR = 1e-7
"""As a share of the mean energy."""


@lru_cache(maxsize=16)
def _tables(length: int, rate_hz: float, band_hz: Band) -> tuple[Floats, int, Floats]:
    """A Hann window, the FFT size, and mel filters beside equal bands."""
    fft_size = 1 << (length - 1).bit_length()
    edges = np.linspace(*band_hz, BAND_COUNT + 1) * fft_size / rate_hz
    bands = np.diff(np.clip(edges - np.arange(fft_size // 2 + 1)[:, None] + 0.5, 0, 1), axis=1)
    squeeze = AUDIO_WIDTH_HZ / (band_hz[1] - band_hz[0])
    audio_band_hz = (band_hz[0] * squeeze, band_hz[1] * squeeze)
    mels = mel_filters(fft_size, rate_hz * squeeze, audio_band_hz, FILTER_COUNT)
    filters = np.hstack([mels, bands])
    filters[:2] = 0  # an offset is no sound
    hann = np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2
    return hann.astype(np.float32), fft_size, filters.astype(np.float32)


def _loudest_frames(window: Window, length: int) -> Floats:
    """One frame from each of MAX_FRAMES stretches, around its loudest moment.

    Leaving out the noise between pulses denoises at no cost.
    """
    stretch = max(1, len(window.shape) // MAX_FRAMES)
    count = min(MAX_FRAMES, len(window.shape))
    loudest = window.shape[: count * stretch].reshape(count, stretch).argmax(axis=1)
    centres = (loudest + np.arange(1, count * stretch + 1, stretch)) * window.bank.hop
    starts = np.maximum(np.minimum(centres - length // 2, len(window.samples) - length), 0)
    frames: Floats = overlapping_rows(window.samples, length=length, step=1)[starts]
    return frames


def timbre_features(window: Window, *, band_hz: Band, frame_s: float) -> Floats:
    """Mean and standard deviation of 12 MFCC, then the log share of each of 16 equal bands."""
    length = min(round(frame_s * window.rate_hz), len(window.samples))
    hann, fft_size, filters = _tables(length, window.rate_hz, band_hz)
    frames = _loudest_frames(window, length)
    frames -= frames[:, :1].copy()
    frames *= hann
    energies = np.square(np.abs(np.fft.rfft(frames, fft_size, norm="ortho"))) @ filters
    energies += ENERGY_FLOOR * float(energies.sum()) / energies.size + 1e-30
    cepstra = np.log(energies[:, :FILTER_COUNT]) @ cepstrum_basis(FILTER_COUNT)
    mean = cepstra.sum(axis=0) / len(cepstra)
    deviation = np.sqrt(np.square(cepstra - mean).sum(axis=0) / len(cepstra))
    bands = energies[:, FILTER_COUNT:].sum(axis=0)
    return np.concatenate([mean, deviation, np.log(bands / bands.sum())])
