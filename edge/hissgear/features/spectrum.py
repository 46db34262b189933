"""Recipe `spectrum`: the amplitude spectrum of a mains cycle, averaged, in 64 bands."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hissgear.arrays import Band, Floats
from hissgear.features.blocked import overlapping_rows
from hissgear.features.level import levelled
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe
from hissgear.units import hertz_range, seconds

if TYPE_CHECKING:
    from hissgear.features.window import Window

BAND_COUNT = 64
MIN_SAMPLES = 16
MAX_FREQUENCY_HZ = 1e6
"""Bounds the samples in a cycle, and so the size of the band table."""


@lru_cache(maxsize=8)
def _band_shares(cycle_samples: int, rate_hz: float, band_hz: Band) -> Floats:
    """How much of each bin lies in each band, shape (bins, BAND_COUNT)."""
    edges = np.linspace(*band_hz, BAND_COUNT + 1) * cycle_samples / rate_hz
    bin_starts = np.arange(cycle_samples // 2 + 1)[:, None] - 0.5
    shares = np.diff(np.clip(edges - bin_starts, 0, 1), axis=1).astype(np.float32)
    shares[0] = 0  # an offset is no sound
    return shares


@dataclass(frozen=True, kw_only=True)
class Spectrum(Recipe):
    name: ClassVar[str] = "spectrum"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.band_hz[1] > MAX_FREQUENCY_HZ:
            raise ValueError(f"the band must end at or below {MAX_FREQUENCY_HZ / 1e6:g} MHz")
        slowest_hz = self.analysis_rate_hz(min(self.min_rate_hz, 2 * self.band_hz[1]))
        if slowest_hz * min(self.min_duration_s, 1 / 60) < MIN_SAMPLES:
            raise ValueError(f"a cycle and a recording must hold at least {MIN_SAMPLES} samples")

    @property
    def feature_count(self) -> int:
        return BAND_COUNT

    def analysis_rate_hz(self, rate_hz: float) -> float:
        # The bands are fixed in Hz, so resampling pays only when it saves much of the work.
        highest_hz = MAX_WINDOW_SAMPLES / self.window_s
        if rate_hz <= min(8 * self.band_hz[1], highest_hz):
            return rate_hz
        return min(2.5 * self.band_hz[1], highest_hz)

    def describe(self) -> str:
        return (
            f"{hertz_range(self.band_hz)} in {BAND_COUNT} bands, {seconds(self.window_s)} windows"
        )

    def features(self, window: "Window") -> Floats:
        """A vector of unit length. A recording shorter than a cycle is transformed whole."""
        length = min(round(window.rate_hz / window.mains_hz), len(window.samples))
        cycles = overlapping_rows(levelled(window.samples), length=length, step=length)
        amplitudes = np.abs(np.fft.rfft(cycles, norm="ortho")).mean(axis=0)
        bands: Floats = amplitudes @ _band_shares(length, window.rate_hz, self.band_hz)
        return bands / max(float(np.linalg.norm(bands)), 1e-20)
