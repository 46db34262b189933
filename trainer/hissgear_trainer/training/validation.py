"""A score that tuning never saw: the whole of training is repeated inside each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.diagnosis import Diagnosis
from hissgear.trust.evidence import Evidence
from hissgear.trust.judgement import judge
from hissgear.trust.second_look import with_second_look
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
    view = classifier.choice.view
    table = table[table.copies == 0] if view.travels else table.as_recorded()
    probabilities, _, distances = classifier.run(table.features[view.recipe])
    evidence = {int(number): Evidence(classifier) for number in np.unique(table.recordings)}
    long_windows: dict[int, list[Diagnosis]] = {number: [] for number in evidence}
    for row, number in enumerate(table.recordings.tolist()):
        cues = zip(table.recipes[view.recipe].cues, table.cues[view.recipe][row], strict=True)
        diagnosis = judge(
            classifier.rules,
            probabilities[row].tolist(),
            map_distance=float(distances[row]),
            cues=dict(cues),
            flaws=table.flaws[row],
        )
        if table.is_long[row]:
            long_windows[number].append(diagnosis)
        else:
            evidence[number].add(diagnosis)
    return {n: with_second_look(each, long_windows[n]) for n, each in evidence.items()}


def _describe_split(table: Table, fold_count: int, by_group: bool) -> str:
    _, firsts = np.unique(table.recordings, return_index=True)
    recordings = table[firsts]
    sizes = np.unique(recordings.groups, return_counts=True)[1]
    caution = "this cannot show how the model does on another site or sensor"
    if by_group and sizes.max() > 1:
        split = f"{fold_count} folds that keep each of {len(sizes)} groups together"
        if fold_count == len(sizes):
            split = f"leaving out each of {len(sizes)} groups in turn"
        if alone := np.count_nonzero(sizes == 1):
            split += f". {alone} of those are single recordings; if any share a site, {caution}"
        return split
    lonely = [
        label
        for number, label in enumerate(table.labels)
        if len(set(recordings.groups[recordings.classes == number].tolist())) < 2
    ]
    reason = "no group has two recordings"
    if lonely:
        reason = "there is only one group" + (f" of {', '.join(lonely)}" if len(sizes) > 1 else "")
    return (
        f"{fold_count} folds split by recording, because {reason}. Unless each recording is from "
        f"its own site, {caution}"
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
