"""The little that the plots need to know of one window."""

import math
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Band, Floats, Indices, Samples
from hissgear.features.pulses import Pulses
from hissgear.features.window import Window

SPECTRUM_BINS = 128
MAX_SPECTRUM_FRAMES = 128
MIN_SAMPLES = 128
MAX_AMPLITUDE = 1e15
"""Its square still fits in float32."""


@dataclass(frozen=True, kw_only=True)
class Trace:
    duration_s: float
    follows: bool
    """Whether it begins where the trace before it ends."""
    envelope: Floats
    envelope_rate_hz: float
    pulses: Pulses
    mains_hz: float
    mains_is_heard: bool
    zero_crossings_s: Floats
    band_hz: Band
    densities: Floats
    """Power per hertz, in SPECTRUM_BINS equal bands from 0 to `top_hz`."""
    top_hz: float

    @property
    def frame_times_s(self) -> Floats:
        return np.arange(1, len(self.envelope) + 1) / self.envelope_rate_hz


def can_trace(samples: Samples) -> bool:
    low, high = float(samples.min()), float(samples.max())
    return len(samples) >= MIN_SAMPLES and -MAX_AMPLITUDE < low < high < MAX_AMPLITUDE


def trace_of(
    samples: Samples,
    *,
    rate_hz: float,
    band_hz: Band,
    mains_hz: float | None,
    zero_crossings: Indices,
    follows: bool,
) -> Trace:
    window = Window(samples, rate_hz=rate_hz, band_hz=band_hz, stated_mains_hz=mains_hz)
    top_hz = min(rate_hz / 2, 1.25 * band_hz[1])
    return Trace(
        duration_s=len(samples) / rate_hz,
        follows=follows,
        envelope=window.envelope,
        envelope_rate_hz=window.envelope_rate_hz,
        pulses=window.pulses,
        mains_hz=window.tracked_mains_hz,
        mains_is_heard=window.mains.found,
        zero_crossings_s=zero_crossings / rate_hz,
        band_hz=window.heard_band_hz,
        densities=power_densities(samples, rate_hz=rate_hz, top_hz=top_hz),
        top_hz=top_hz,
    )


def power_densities(samples: Samples, *, rate_hz: float, top_hz: float) -> Floats:
    """Welch's estimate, from at most MAX_SPECTRUM_FRAMES frames spread over the samples."""
    length = min(len(samples), 2 ** math.ceil(math.log2(SPECTRUM_BINS * rate_hz / top_hz)))
    frames = samples[: len(samples) // length * length].reshape(-1, length)
    frames = frames[:: math.ceil(len(frames) / MAX_SPECTRUM_FRAMES)]
    taper = np.hanning(length).astype(np.float32)
    spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * taper)
    densities = np.square(np.abs(spectra), dtype=float).mean(axis=0) * 2 / (rate_hz * taper @ taper)
    # Differences of the running sum average the lines into bands, so no narrow tone is missed.
    line_hz = rate_hz / length
    edges_hz = np.linspace(0, top_hz, SPECTRUM_BINS + 1)
    sums = np.interp(edges_hz, (np.arange(len(densities)) + 0.5) * line_hz, densities.cumsum())
    banded: Floats = np.diff(sums) * line_hz / edges_hz[1]
    return banded
