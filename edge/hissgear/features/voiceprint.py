"""Recipe `voiceprint`: denoise, shift down, then pool MFCC and their differences over frames."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hissgear.arrays import Floats
from hissgear.features.denoise import denoise
from hissgear.features.mfcc import COEFFICIENT_COUNT, deltas, mfcc
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe
from hissgear.features.shift import shift_down, shifted_rate_hz
from hissgear.units import hertz, hertz_range, seconds

if TYPE_CHECKING:
    from hissgear.features.window import Window

MAX_WAVELET_LEVELS = 12
MIN_FRAME_SAMPLES = 16
MAX_FRAME_SAMPLES = 65_536
MAX_DECIMATION = 1_000


@dataclass(frozen=True, kw_only=True)
class Voiceprint(Recipe):
    name: ClassVar[str] = "voiceprint"

    rate_hz: float
    """Every signal is analysed at this rate, because the wavelet's octaves depend on it."""
    wavelet_levels: int
    """Octaves to denoise, from the top. 0 for none."""
    carrier_hz: float | None
    """The middle of the band, which is shifted to 0 Hz. None analyses the band where it lies."""
    frame_s: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 * self.band_hz[1] <= self.rate_hz <= MAX_WINDOW_SAMPLES / self.window_s:
            raise ValueError(
                f"the rate must hold the band, in at most {MAX_WINDOW_SAMPLES:,} samples a window"
            )
        levels = self.wavelet_levels
        if not isinstance(levels, int) or not 0 <= levels <= MAX_WAVELET_LEVELS:
            raise ValueError(f"wavelet levels must be a whole number, 0 to {MAX_WAVELET_LEVELS}")
        if self.carrier_hz is not None:
            if not math.isclose(self.carrier_hz, sum(self.band_hz) / 2):
                raise ValueError("the carrier must lie in the middle of the band")
            if self.rate_hz > 2 * self._bandwidth_hz * MAX_DECIMATION:
                raise ValueError("the band is too narrow for the rate")
        if not self.frame_s <= self.min_duration_s:
            raise ValueError("a frame must fit in the shortest recording")
        if not MIN_FRAME_SAMPLES <= self.frame_s * self._frame_rate_hz <= MAX_FRAME_SAMPLES:
            raise ValueError(
                f"a frame must hold {MIN_FRAME_SAMPLES} to {MAX_FRAME_SAMPLES:,} samples"
            )

    @property
    def _bandwidth_hz(self) -> float:
        return (self.band_hz[1] - self.band_hz[0]) / 2

    @property
    def _frame_rate_hz(self) -> float:
        """The sample rate of the signal that is cut into frames."""
        if self.carrier_hz is None:
            return self.rate_hz
        return shifted_rate_hz(self.rate_hz, bandwidth_hz=self._bandwidth_hz)

    @property
    def feature_count(self) -> int:
        return 6 * COEFFICIENT_COUNT

    def analysis_rate_hz(self, rate_hz: float) -> float:
        return self.rate_hz

    def describe(self) -> str:
        shift = "not shifted" if self.carrier_hz is None else f"carrier {hertz(self.carrier_hz)}"
        denoising = f"{self.wavelet_levels} octaves" if self.wavelet_levels else "not"
        return (
            f"{hertz_range(self.band_hz)}, {shift}, {denoising} denoised, "
            f"{seconds(self.frame_s)} frames, {seconds(self.window_s)} windows"
        )

    def features(self, window: "Window") -> Floats:
        """Mean, then standard deviation, of 12 MFCC, 12 deltas and 12 delta-deltas."""
        signal = denoise(window.samples - window.samples.mean(), levels=self.wavelet_levels)
        band_hz = self.band_hz
        if self.carrier_hz is not None:
            band_hz = (0.0, self._bandwidth_hz)
            signal = shift_down(
                signal, rate_hz=self.rate_hz, carrier_hz=self.carrier_hz, bandwidth_hz=band_hz[1]
            )
        static = mfcc(signal, rate_hz=self._frame_rate_hz, band_hz=band_hz, frame_s=self.frame_s)
        first = deltas(static)
        frames = np.concatenate([static, first, deltas(first)], axis=1)
        shares = np.full(len(frames), 1 / len(frames), np.float32)
        means = shares @ frames
        return np.concatenate([means, np.sqrt(shares @ np.square(frames - means))])
