"""When the classifier's choice may stand as the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hissgear.diagnosis import BAD_SIGNAL, UNKNOWN
from hissgear.features.flaws import CLIPPED, COARSE

UNFAMILIAR = "unfamiliar"
UNSURE = "unsure"
MAINS_MISMATCH = "mains_mismatch"
FAR_FROM_MAP = "far_from_map"


@dataclass(frozen=True, kw_only=True)
class Rules:
    labels: tuple[str, ...]
    normal_label: str | None
    """The label of a quiet tank, if the model has one."""
    harmless_labels: tuple[str, ...]
    simulated: bool
    min_confidence: float
    max_defect_risk: float
    """A harmless verdict needs the defects' probabilities to sum to no more than this."""
    max_map_distance: float
    cue_limits: dict[str, tuple[float, ...]]
    """For each cue of strangeness, the most that each label may show."""
    tolerated_flaws: tuple[str, ...]
    """Flaws that were common in training, such as the digital silence of padded clips."""
    pooling_exponent: float
    """N windows of one recording weigh as much as N to this power independent ones."""

    def __post_init__(self) -> None:
        count = len(self.labels)
        if (
            count < 2
            or len(set(self.labels)) != count
            or not all(isinstance(label, str) for label in self.labels)
            or not set(self.harmless_labels) <= set(self.labels)
            or self.normal_label not in (None, *self.harmless_labels)
            or any(len(list(map(float, each))) != count for each in self.cue_limits.values())
        ):
            raise ValueError("its labels and limits do not fit each other")
        shares = (self.min_confidence, self.max_defect_risk, self.pooling_exponent)
        if not all(0 <= share <= 1 for share in shares) or not self.max_map_distance > 0:
            raise ValueError("a threshold is out of range")

    def is_defect(self, label: str | None) -> bool:
        return label in self.labels and label not in self.harmless_labels

    def strange_cues(self, best: int, cues: Mapping[str, float], map_distance: float) -> list[str]:
        """What sets a window apart from the class that it is most like."""
        strange = [cue for cue, limits in self.cue_limits.items() if cues[cue] > limits[best]]
        return strange if map_distance <= self.max_map_distance else [*strange, FAR_FROM_MAP]

    def is_unsure(self, best: int, probabilities: Sequence[float]) -> bool:
        if probabilities[best] < self.min_confidence:
            return True
        if self.labels[best] not in self.harmless_labels:
            return False
        harmless = sum(probabilities[self.labels.index(label)] for label in self.harmless_labels)
        return 1 - harmless > self.max_defect_risk

    def is_unfit(self, label: str, flaws: Sequence[str]) -> bool:
        # Whatever training showed, a stuck or overdriven chain cannot vouch for a quiet tank.
        excused = (COARSE,) if label in self.harmless_labels else self.tolerated_flaws
        return any(
            flaw != CLIPPED and not (flaw in self.tolerated_flaws and flaw in excused)
            for flaw in flaws
        )

    def verdict(self, label: str, flags: Sequence[str], *, is_unfit: bool) -> str:
        if is_unfit:
            return BAD_SIGNAL
        if UNFAMILIAR in flags or UNSURE in flags:
            return UNKNOWN
        if MAINS_MISMATCH in flags and label in self.harmless_labels:
            return UNKNOWN
        return label
