"""What every recipe's settings offer. A model stores them, field by field, as JSON."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from hissgear.arrays import Band, Floats

if TYPE_CHECKING:
    from hissgear.features.window import Window

MAX_WINDOW_S = 30.0
MAX_WINDOW_SAMPLES = 4_000_000
"""At the analysis rate. Bounds the memory that a model's settings can ask for."""


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    """Feature settings. Construction raises ValueError on any that are senseless or too costly."""

    name: ClassVar[str]
    cues: ClassVar[tuple[str, ...]] = ("featureless", "locked")
    """The cues of strangeness that are measured beside the features."""

    window_s: float
    min_duration_s: float
    """A shorter recording cannot be judged."""
    band_hz: Band
    min_rate_hz: float
    """A recording sampled more slowly lacks the band."""
    long_window_s: float | None = None
    """For a second look at a recording that its windows leave in doubt. None for no such look."""

    def __post_init__(self) -> None:
        low_hz, high_hz = self.band_hz
        if not 0 < self.min_duration_s <= self.window_s <= MAX_WINDOW_S:
            raise ValueError(f"the window must be longer than 0 and at most {MAX_WINDOW_S:g} s")
        if not 0 <= low_hz < high_hz or not 2 * low_hz < self.min_rate_hz < float("inf"):
            raise ValueError("the band must run upwards and start below half the sample rate")
        if not self.window_s <= self.longest_window_s <= MAX_WINDOW_S:
            raise ValueError(f"the long window must last from one window to {MAX_WINDOW_S:g} s")
        if 2 * high_hz * self.longest_window_s > MAX_WINDOW_SAMPLES:
            raise ValueError(f"a window may hold at most {MAX_WINDOW_SAMPLES:,} samples")

    @property
    def longest_window_s(self) -> float:
        return self.window_s if self.long_window_s is None else self.long_window_s

    @property
    @abstractmethod
    def feature_count(self) -> int: ...

    def window_samples(self, rate_hz: float) -> int:
        return max(1, round(self.window_s * rate_hz))

    def long_window_samples(self, rate_hz: float) -> int:
        return max(1, round(self.longest_window_s * rate_hz))

    @abstractmethod
    def describe(self) -> str:
        """The settings in one line, for people."""

    @abstractmethod
    def analysis_rate_hz(self, rate_hz: float) -> float:
        """The rate to which a signal at `rate_hz` is resampled before `features` sees it."""

    @abstractmethod
    def features(self, window: "Window") -> Floats:
        """Shape (feature_count,), float32, finite."""
