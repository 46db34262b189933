"""Scores of diagnoses against their true labels, one per recording."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hissgear.diagnosis import BAD_SIGNAL, UNKNOWN, Diagnosis
from hissgear.trust.rules import Rules

CALIBRATION_BINS = 10


def wilson_interval(hits: int, count: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    z = 1.96
    centre = hits + z * z / 2
    reach = z * math.sqrt(hits * (count - hits) / count + z * z / 4)
    return max(0.0, (centre - reach) / (count + z * z)), min(
        1.0, (centre + reach) / (count + z * z)
    )


@dataclass(frozen=True)
class Scores:
    truths: Sequence[str]
    diagnoses: Sequence[Diagnosis]
    rules: Rules

    def confusion(self, key: str = "verdict") -> dict[str, Counter[str]]:
        """For each true label, how often each `verdict` or `best_label` was given."""
        table: dict[str, Counter[str]] = {truth: Counter() for truth in sorted(set(self.truths))}
        for truth, diagnosis in zip(self.truths, self.diagnoses, strict=True):
            table[truth][getattr(diagnosis, key) or BAD_SIGNAL] += 1
        return table

    def recall(self, key: str = "verdict") -> dict[str, float]:
        return {truth: row[truth] / row.total() for truth, row in self.confusion(key).items()}

    def precision(self) -> dict[str, float]:
        table = self.confusion()
        given = sum(table.values(), Counter[str]())
        return {truth: row[truth] / given[truth] for truth, row in table.items() if given[truth]}

    def balanced_accuracy(self, key: str = "verdict") -> float:
        return float(np.mean(list(self.recall(key).values())))

    def _share(self, truths: Sequence[str], verdicts: Sequence[str]) -> float | None:
        rows = [row for truth, row in self.confusion().items() if truth in truths]
        count = sum(row.total() for row in rows)
        return sum(row[each] for row in rows for each in verdicts) / count if count else None

    def unknown_share(self) -> float | None:
        return self._share(list(set(self.truths)), [UNKNOWN])

    def missed_share(self) -> float | None:
        """Defects that were called harmless."""
        defects = [truth for truth in set(self.truths) if self.rules.is_defect(truth)]
        return self._share(defects, self.rules.harmless_labels)

    def false_alarm_share(self) -> float | None:
        """Quiet recordings that were called a defect."""
        defects = [label for label in self.rules.labels if self.rules.is_defect(label)]
        return self._share([self.rules.normal_label] if self.rules.normal_label else [], defects)

    def reliability(self) -> list[tuple[float, float, int]]:
        """Mean confidence, share right and count, in each bin of confidence that is not empty."""
        bins: dict[int, list[tuple[float, bool]]] = {}
        for truth, each in zip(self.truths, self.diagnoses, strict=True):
            position = min(int(each.confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)
            bins.setdefault(position, []).append((each.confidence, each.best_label == truth))
        means = [(np.mean(bins[key], axis=0), len(bins[key])) for key in sorted(bins)]
        return [(float(mean[0]), float(mean[1]), count) for mean, count in means]

    def calibration_error(self) -> float:
        gaps = (abs(stated - right) * count for stated, right, count in self.reliability())
        return sum(gaps) / len(self.truths)

    def as_json(self) -> dict[str, Any]:
        return {
            "recordings": len(self.truths),
            "balanced_accuracy": self.balanced_accuracy(),
            "best_label_balanced_accuracy": self.balanced_accuracy("best_label"),
            "unknown_share": self.unknown_share(),
            "missed_defect_share": self.missed_share(),
            "false_alarm_share": self.false_alarm_share(),
            "calibration_error": self.calibration_error(),
            "recall": self.recall(),
            "precision": self.precision(),
            "confusion": self.confusion(),
        }

    def headline(self) -> str:
        return (
            f"balanced accuracy {self.balanced_accuracy('best_label'):.1%} by best label, "
            f"{self.balanced_accuracy():.1%} by verdict, on {len(self.truths)} recordings"
        )

    def table(self) -> list[str]:
        """Recall of each label, with what it was taken for, as lines for a terminal."""
        confusion = self.confusion()
        width = max(map(len, confusion))
        lines = []
        for truth, row in confusion.items():
            low, high = wilson_interval(row[truth], row.total())
            errors = ", ".join(f"{n} {given}" for given, n in row.most_common() if given != truth)
            lines.append(
                f"  {truth:<{width}}  {row[truth]:>4} of {row.total():<4} "
                f"recall {row[truth] / row.total():>4.0%} ({low:.0%}-{high:.0%})  {errors}".rstrip()
            )
        return lines
