"""Recipe `field`: six families of features, which the trainer weighs by validation."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hissgear.arrays import Floats
from hissgear.features import cycle, succession, texture, timbre
from hissgear.features.mains import MIN_CYCLES, NOMINAL_HZ
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe
from hissgear.features.strangeness import CUES
from hissgear.features.window import Window, heard_band_hz
from hissgear.units import hertz_range, seconds

MIN_RHYTHM_S = (MIN_CYCLES + 1) / NOMINAL_HZ[0]
MIN_RHYTHM_RATE_HZ = 4_000
FRAME_PERIODS = 160
"""The length of an MFCC frame, in periods of the band's highest frequency: 2 ms at 80 kHz."""
MIN_SAMPLES = 64


@dataclass(frozen=True, kw_only=True)
class Field(Recipe):
    name: ClassVar[str] = "field"
    cues: ClassVar[tuple[str, ...]] = tuple(CUES)

    has_succession: bool = True
    """Models of format 1 lack that family."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.analysis_rate_hz(self.min_rate_hz) * self.min_duration_s < MIN_SAMPLES:
            raise ValueError(f"a recording must hold at least {MIN_SAMPLES} samples")

    @property
    def has_rhythm(self) -> bool:
        """Whether every window is long enough to show cycles and flights."""
        slowest_hz = self.analysis_rate_hz(self.min_rate_hz)
        return self.min_duration_s >= MIN_RHYTHM_S and slowest_hz >= MIN_RHYTHM_RATE_HZ

    @property
    def families(self) -> dict[str, int]:
        """How many features each family has, in their order."""
        rhythm = {"cycle": cycle.FEATURE_COUNT, "flight": texture.FLIGHT_FEATURE_COUNT}
        if self.has_succession:
            rhythm["succession"] = succession.FEATURE_COUNT
        return {
            "mfcc": timbre.MFCC_FEATURE_COUNT,
            "spectrum": timbre.BAND_COUNT,
            "pulse": texture.PULSE_FEATURE_COUNT,
            **(rhythm if self.has_rhythm else {}),
        }

    @property
    def feature_count(self) -> int:
        return sum(self.families.values())

    def analysis_rate_hz(self, rate_hz: float) -> float:
        # The filters are fixed in Hz, so resampling pays only when it saves much of the work.
        highest_hz = MAX_WINDOW_SAMPLES / self.longest_window_s
        if rate_hz <= min(13 * self.band_hz[1], highest_hz):
            return rate_hz
        return min(3.125 * self.band_hz[1], highest_hz)

    def describe(self) -> str:
        return f"{hertz_range(self.band_hz)}, {seconds(self.window_s)} windows"

    def features(self, window: Window) -> Floats:
        frame_s = min(FRAME_PERIODS / self.band_hz[1], self.min_duration_s / 2)
        values = texture.pulse_features(window)
        if self.has_rhythm:
            values += cycle.cycle_features(window) + texture.flight_features(window)
            if self.has_succession:
                values += succession.succession_features(window)
        # Timbre keeps to the band that every accepted rate holds, so that it does not vary with it.
        common_band_hz = heard_band_hz(self.band_hz, self.min_rate_hz)
        colour = timbre.timbre_features(window, band_hz=common_band_hz, frame_s=frame_s)
        return np.concatenate([colour, values], dtype=np.float32)
