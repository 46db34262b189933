"""Scoring finished models on labelled recordings. It needs only the base install."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from hissgear.diagnosis import SIMULATED_MODEL, Diagnosis
from hissgear.errors import HissgearError
from hissgear.model import Model
from hissgear_trainer import fingerprints
from hissgear_trainer.datasets import Dataset, DatasetError
from hissgear_trainer.duplicates import distinct
from hissgear_trainer.progress import shown
from hissgear_trainer.scores import Scores


@dataclass(frozen=True)
class Evaluation:
    model: Model
    scores: Scores
    seen_in_training: int
    simulated_data: bool

    @property
    def foreign_labels(self) -> list[str]:
        return sorted(set(self.scores.truths) - set(self.model.labels))

    def as_json(self) -> dict[str, Any]:
        return {
            "model_id": self.model.model_id,
            "simulated_model": self.model.simulated,
            "simulated_data": self.simulated_data,
            "seen_in_training": self.seen_in_training,
            "foreign_labels": self.foreign_labels,
            **self.scores.as_json(),
        }

    def cautions(self) -> list[str]:
        lines = []
        if self.seen_in_training:
            lines.append(
                f"{self.seen_in_training} of these recordings were in the model's training set, "
                "so this score flatters it."
            )
        if self.foreign_labels:
            lines.append(f"The model has no class {', '.join(self.foreign_labels)}: counted wrong.")
        if self.model.simulated:
            lines.append(SIMULATED_MODEL)
        return lines


def disagreements(first: Evaluation, second: Evaluation) -> tuple[int, int]:
    """How many recordings only the first model gets right, and how many only the second."""
    rights = [
        [each.verdict == truth for each, truth in zip(s.diagnoses, s.truths, strict=True)]
        for s in (first.scores, second.scores)
    ]
    counts = Counter(zip(*rights, strict=True))
    return counts[True, False], counts[False, True]


def evaluate(
    dataset: Dataset, models: Sequence[Model], *, say: Callable[[str], None]
) -> tuple[list[Evaluation], int]:
    """Each model's result on the recordings that all of them can judge, and how many failed."""
    entries, digests, errors = [], [], []
    diagnoses: list[list[Diagnosis]] = []
    for entry in shown(dataset.entries, count=len(dataset.entries), label="Diagnosing"):
        try:
            recording = entry.open()
            found = [m.diagnose_recording(recording, mains_hz=entry.mains_hz) for m in models]
            digests.append(fingerprints.digest(recording))
        except HissgearError as error:
            errors.append(str(error))
            continue
        entries.append(entry)
        diagnoses.append(found)
    kept, repeats = distinct(entries, digests)
    if not kept:
        raise DatasetError.for_all(errors or repeats[:1])
    for line in [*dataset.notes, *(f"error: {error}" for error in errors), *repeats]:
        say(line)
    evaluations = []
    for position, model in enumerate(models):
        spelling = {label.casefold(): label for label in model.labels}
        truths = [spelling.get(entries[n].label.casefold(), entries[n].label) for n in kept]
        known = fingerprints.unpack(model.description.provenance.fingerprints)
        evaluations.append(
            Evaluation(
                model,
                Scores(truths, [diagnoses[n][position] for n in kept], model.rules),
                sum(fingerprints.fingerprint(digests[n]) in known for n in kept),
                any(entries[n].simulated for n in kept),
            )
        )
    return evaluations, len(errors)
