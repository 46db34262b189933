"""The fitted estimators of one model, with the rules for trusting them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.diagnosis import BAD_SIGNAL, NORMAL, UNKNOWN
from hissgear.trust.rules import Rules
from hissgear_trainer.som import SelfOrganizingMap
from hissgear_trainer.svm import SmoSVC
from hissgear_trainer.training import calibration, learners
from hissgear_trainer.training.folds import make_folds
from hissgear_trainer.training.selection import FOLD_COUNT, Choice
from hissgear_trainer.training.table import Table
from hissgear_trainer.training.views import Scaling

SUPPORT_VECTOR_BUDGET = 400
MIN_CONFIDENCE = 0.4
MAX_DEFECT_RISK = 0.3
HARMLESS_NAMES = (NORMAL, "interference", UNKNOWN, BAD_SIGNAL)


@dataclass(frozen=True)
class Meanings:
    """What is known of a data set beyond its features."""

    normal_label: str | None
    harmless_labels: tuple[str, ...]
    simulated: bool
    tolerated_flaws: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        labels: Sequence[str],
        *,
        normal_name: str = NORMAL,
        harmless_names: Sequence[str] = (),
        simulated: bool,
        tolerated_flaws: Sequence[str] = (),
    ) -> "Meanings":
        names = {name.casefold() for name in (normal_name, *harmless_names, *HARMLESS_NAMES)}
        return cls(
            next((label for label in labels if label.casefold() == normal_name.casefold()), None),
            tuple(label for label in labels if label.casefold() in names),
            simulated,
            tuple(tolerated_flaws),
        )


@dataclass(frozen=True, kw_only=True)
class Classifier:
    choice: Choice
    scaling: Scaling
    svm: SmoSVC | None
    som: SelfOrganizingMap
    sharpness: float
    rules: Rules

    def run(self, features: Floats) -> tuple[Floats, Indices, Floats]:
        """What the model's graph must give: probabilities, winning neurons and their distances."""
        rows, class_count = self.scaling(features), len(self.rules.labels)
        if self.svm is None:
            scores = learners.map_scores(self.som, rows, class_count)
        else:
            scores = learners.duel_scores(self.svm.pair_margins(rows), class_count)
        probabilities = calibration.probabilities_of(scores, self.sharpness)
        return probabilities, self.som.winners(rows), self.som.distances(rows).min(axis=1)


def _held_out(table: Table, choice: Choice) -> tuple[Floats, Floats, Table]:
    """Class scores and map distances of rows that were held out, and those rows."""
    # With one recording a class nothing can be held out. That happens only inside validation.
    everything = np.ones(len(table), bool)
    parts = [(~out, out) for out in make_folds(table, FOLD_COUNT).held_out] or [(everything,) * 2]
    splits = [learners.split_of(choice.view, table[train], table[test]) for train, test in parts]
    kernel = choice.kernel
    scores = learners.held_out_scores(table, splits, costs=[kernel.cost], gammas=[kernel.gamma])
    distances = [
        learners.fit_map(split.train_rows, split.train_classes).distances(split.test_rows).min(1)
        for split in splits
    ]
    rows = np.concatenate([np.flatnonzero(test) for _, test in parts])
    return np.concatenate(scores, axis=2)[0, 0], np.concatenate(distances), table[rows]


def _calibrate(table: Table, choice: Choice, meanings: Meanings) -> tuple[float, Rules]:
    scores, distances, held = _held_out(table, choice)
    sharpness = calibration.fit_sharpness(scores, held)
    probabilities = calibration.probabilities_of(scores, sharpness)
    recognised = scores.argmax(axis=1) == held.classes
    never_held = table[~np.isin(table.classes, held.classes)]
    return sharpness, Rules(
        labels=table.labels,
        min_confidence=MIN_CONFIDENCE,
        max_defect_risk=MAX_DEFECT_RISK,
        max_map_distance=calibration.map_limit(distances, held.classes),
        cue_limits=calibration.cue_limits(
            held.joined(never_held),
            choice.view.recipe,
            np.concatenate([recognised, np.ones(len(never_held), bool)]),
            normal_label=meanings.normal_label,
            hears_timbre=not choice.view.travels,
        ),
        pooling_exponent=calibration.fit_pooling_exponent(probabilities, held),
        **vars(meanings),
    )


def fit_classifier(
    table: Table, choice: Choice, meanings: Meanings, *, most_rows: int, budget: int | None
) -> Classifier:
    table = choice.view.training_rows(table[table.teaches]).sample(most_rows)
    sharpness, rules = _calibrate(table, choice, meanings)
    scaling = choice.view.scaling(table)
    rows = scaling(table.features[choice.view.recipe])
    svm = None
    if learners.uses_svm(table):
        svm = SmoSVC(C=choice.kernel.cost, gamma=choice.kernel.gamma, max_support_vectors=budget)
        svm.fit(rows, table.classes, sample_weight=table.weights())
    som = learners.fit_map(rows, table.classes)
    return Classifier(
        choice=choice, scaling=scaling, svm=svm, som=som, sharpness=sharpness, rules=rules
    )
