"""What a model says about one window or one recording."""

from dataclasses import dataclass
from typing import Any

from hissgear.arrays import Band

NORMAL = "normal"
UNKNOWN = "unknown"
BAD_SIGNAL = "bad_signal"
SIMULATED_MODEL = "This model was trained on simulated signals, not on real switchgear."


@dataclass(frozen=True)
class Indicators:
    """The readings of a traditional meter, inside the model's band.

    Levels are in the signal's own unit. The two lines are amplitudes of the envelope's
    components at mains frequency and twice that.
    """

    rms: float
    peak: float
    crest_factor: float
    mains_line: float
    twice_mains_line: float
    pulses_per_cycle: float


@dataclass(frozen=True)
class Diagnosis:
    verdict: str
    """`best_label`, or `unknown`, or `bad_signal`."""
    best_label: str | None
    """The classifier's choice. None when the signal could not be classified at all."""
    confidence: float
    """The probability of `best_label`."""
    probabilities: dict[str, float]
    is_defect: bool
    """Whether the verdict is a label, and one that is not harmless."""
    simulated_model: bool
    windows: int = 1
    flags: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    indicators: Indicators | None = None
    mains_hz: float | None = None
    """50 or 60, as found in the signal or else as stated. None when neither."""
    band_hz: Band | None = None
    """The part of the model's band that the sample rate let it hear."""
    neuron: tuple[int, int] | None = None
    """Row and column of the map's winning neuron."""
    map_distance: float | None = None

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"indicators": self.indicators and dict(vars(self.indicators))}


def spoken(verdict: str) -> str:
    """A verdict as people see it. Acoustics cannot prove insulation healthy."""
    return {NORMAL: "no discharge heard", BAD_SIGNAL: "bad signal"}.get(verdict, verdict)
