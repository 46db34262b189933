"""A survey's outcome: the newest measurement of each point, the most pressing first."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from hissgear.diagnosis import BAD_SIGNAL, NORMAL, UNKNOWN, Diagnosis
from hissgear.survey.history import Selection
from hissgear.survey.levels import Background, levels_of
from hissgear.survey.measurements import Measurement

RAISED_DB = 6.0


class Concern(IntEnum):
    """In the order of ranking."""

    DEFECT = 0
    UNKNOWN = 1
    RAISED = 2
    """Nothing named as a defect, yet well above the background."""
    BAD_SIGNAL = 3
    HARMLESS = 4
    QUIET = 5


def concern_of(diagnosis: Diagnosis, background: Background | None = None) -> Concern:
    if diagnosis.is_defect:
        return Concern.DEFECT
    if diagnosis.verdict in (UNKNOWN, BAD_SIGNAL):
        return Concern[diagnosis.verdict.upper()]
    if background and (levels_of(diagnosis, background)["rms"].db or 0.0) >= RAISED_DB:
        return Concern.RAISED
    return Concern.QUIET if diagnosis.verdict == NORMAL else Concern.HARMLESS


def measurement_concern(measurement: Measurement) -> Concern:
    label, card = measurement.confirmed_label, measurement.card
    if label is None:
        return concern_of(measurement.diagnosis, measurement.background)
    if label == NORMAL:
        return Concern.QUIET
    # A label of the engineer's own may name anything, so it is ranked as a defect.
    is_harmless = label in card.labels and label not in card.defect_labels
    return Concern.HARMLESS if is_harmless else Concern.DEFECT


@dataclass(frozen=True)
class Finding:
    trend: Sequence[Measurement]
    """Every measurement of the point, oldest first, up to the one that counts."""

    @property
    def latest(self) -> Measurement:
        return self.trend[-1]

    @property
    def previous(self) -> Measurement | None:
        return self.trend[-2] if len(self.trend) > 1 else None

    @property
    def change_db(self) -> float | None:
        """Of the peak over background, since the measurement before."""
        now = self.latest.over_background_db("peak")
        before = self.previous.over_background_db("peak") if self.previous else None
        return None if now is None or before is None else now - before


def findings_of(measurements: Iterable[Measurement], selection: Selection) -> list[Finding]:
    """Ranked by concern, then by peak over background, then by confidence."""
    trends: dict[str, list[Measurement]] = {}
    findings: dict[str, Finding] = {}
    for measurement in measurements:
        trend = trends.setdefault(measurement.point.key, [])
        trend.append(measurement)
        if measurement.is_in(selection):
            findings[measurement.point.key] = Finding(tuple(trend))
    return sorted(findings.values(), key=lambda finding: _rank(finding.latest))


def neighbours_of(measurement: Measurement, findings: Iterable[Finding]) -> list[Measurement]:
    """The measurement among the newest of its neighbours. Empty when it has none."""
    others = [f.latest for f in findings if f.latest.point.is_neighbour_of(measurement.point)]
    return others and sorted([measurement, *others], key=lambda each: each.point.walking_order)


def _rank(measurement: Measurement) -> tuple[Concern, float, float]:
    peak_db = measurement.over_background_db("peak")
    return (
        measurement_concern(measurement),
        math.inf if peak_db is None else -peak_db,
        -measurement.diagnosis.confidence,
    )
