"""Recipe `spectrum`: the amplitude spectrum of a mains cycle, averaged, in 64 bands."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hissgear.arrays import Band, Floats
from hissgear.features.blocked import overlapping_rows
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe
from hissgear.units import hertz, hertz_range, seconds

if TYPE_CHECKING:
    from hissgear.features.window import Window

BAND_COUNT = 64
MIN_SAMPLES = 16
MAX_CYCLE_PERIODS = 20_000
"""Of the band's top. Bounds the samples in a cycle, and so the size of the band table."""
LONGEST_CYCLE_S = 1 / 50


def highest_top_hz(window_s: float) -> float:
    return MAX_CYCLE_PERIODS / min(window_s, LONGEST_CYCLE_S)


@lru_cache(maxsize=4)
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
        if self.band_hz[1] > (highest_hz := highest_top_hz(self.window_s)):
            raise ValueError(f"the band must end at or below {hertz(highest_hz)}")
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
        samples = window.samples - window.samples.mean()
        length = min(round(window.rate_hz / window.mains_hz), len(samples))
        cycles = overlapping_rows(samples, length=length, step=length)
        amplitudes = np.abs(np.fft.rfft(cycles, norm="ortho")).mean(axis=0)
        bands: Floats = amplitudes @ _band_shares(length, window.rate_hz, self.band_hz)
        return bands / max(float(np.linalg.norm(bands)), 1e-20)
