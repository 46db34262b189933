"""A score that tuning never saw: the whole of training is repeated inside each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.diagnosis import Diagnosis
from hissgear.trust.evidence import Evidence
from hissgear.trust.judgement import judge
from hissgear_trainer.progress import shown
from hissgear_trainer.scores import Scores
from hissgear_trainer.training.classifier import Classifier, Meanings, fit_classifier
from hissgear_trainer.training.folds import make_folds
from hissgear_trainer.training.selection import choose
from hissgear_trainer.training.table import Table
from hissgear_trainer.training.views import View

MOST_GROUPS_SINGLY = 10
USUAL_FOLD_COUNT = 5
MOST_ROWS = 3000


@dataclass(frozen=True)
class Validation:
    recordings: list[int]
    scores: Scores
    split: str
    """How the data was split, and what that cannot show."""


def diagnose_rows(classifier: Classifier, table: Table) -> dict[int, Diagnosis]:
    """Each recording's diagnosis, by the rules that the unit applies."""
    table, recipe = table.as_recorded(), classifier.choice.view.recipe
    probabilities, _, distances = classifier.run(table.features[recipe])
    evidence = {int(number): Evidence(classifier) for number in np.unique(table.recordings)}
    for row, number in enumerate(table.recordings.tolist()):
        cues = dict(zip(table.recipes[recipe].cues, table.cues[recipe][row], strict=True))
        evidence[number].add(
            judge(
                classifier.rules,
                probabilities[row].tolist(),
                map_distance=float(distances[row]),
                cues=cues,
            )
        )
    return {number: each.result() for number, each in evidence.items()}


def _describe_split(table: Table, fold_count: int, by_group: bool) -> str:
    groups, recordings = len(np.unique(table.groups)), len(np.unique(table.recordings))
    if by_group and groups < recordings:
        if fold_count == groups:
            return f"leaving out each of {groups} groups in turn"
        return f"{fold_count} folds that keep each of {groups} groups together"
    reason = "a class has only one group" if not by_group else "no group has two recordings"
    return (
        f"{fold_count} folds split by recording, because {reason}. Unless each recording is from "
        "its own site, this cannot show how the model does on another site or sensor"
    )


def validate(
    table: Table,
    views: Sequence[View],
    meanings: Meanings,
    *,
    label: str,
    most_groups_singly: int = MOST_GROUPS_SINGLY,
) -> Validation:
    few_groups = 2 <= len(np.unique(table.groups)) <= most_groups_singly
    folds = make_folds(table, most_groups_singly if few_groups else USUAL_FOLD_COUNT)
    diagnoses: dict[int, Diagnosis] = {}
    for held_out in shown(folds.held_out, count=len(folds.held_out), label=label):
        train = table[~held_out]
        classifier = fit_classifier(
            train, choose(train, views), meanings, most_rows=MOST_ROWS, budget=None
        )
        diagnoses |= diagnose_rows(classifier, table[held_out])
    numbers = sorted(diagnoses)
    classes = dict(zip(table.recordings.tolist(), table.classes.tolist(), strict=True))
    truths = [table.labels[classes[number]] for number in numbers]
    scores = Scores(truths, [diagnoses[number] for number in numbers], classifier.rules)
    return Validation(numbers, scores, _describe_split(table, len(folds.held_out), folds.by_group))
