"""Choosing the recipe, the feature families and the kernel, on grouped folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats
from hissgear_trainer.training.folds import make_folds
from hissgear_trainer.training.learners import Kernel, held_out_scores, split_of, uses_svm
from hissgear_trainer.training.table import Table
from hissgear_trainer.training.views import View

FOLD_COUNT = 4
MOST_ROWS = 1200
COSTS = (1.0, 3.0, 10.0, 30.0)
GAMMAS = (0.1, 0.3, 1.0)
LEAST_LEAD = 0.005
MAINS_SHARE = 0.25
RECOLOURED_SAY = 0.5
"""Where enough windows follow the mains, there is evidence that travels, and it is sought."""
TIE_BREAKING_SAY = 0.01


@dataclass(frozen=True)
class Trial:
    view: View
    accuracy: float
    """Balanced, on held-out windows."""
    recoloured_accuracy: float | None


@dataclass(frozen=True)
class Choice:
    view: View
    kernel: Kernel
    trials: tuple[Trial, ...] = ()


def _merit(scores: Floats, test: Table, *, softness: float = 0.0) -> Floats:
    """Balanced accuracy. With `softness`, a near miss and a narrow win both count for part."""
    truth = np.eye(scores.shape[-1], dtype=bool)[test.classes]
    lead = scores[..., truth] - np.where(truth, -np.inf, scores).max(axis=-1)
    credit = (1 + np.tanh(lead / softness)) / 2 if softness else lead > 0
    return np.asarray(credit @ test.weights() / len(test))


def _chance_lead(accuracy: float, test: Table) -> float:
    """The standard error of an accuracy. Within it, the preferred candidate keeps its place."""
    return math.sqrt(max(accuracy * (1 - accuracy), 0) / len(np.unique(test.recordings)))


def _validate(
    table: Table, views: Sequence[View], *, costs: Sequence[float], gammas: Sequence[float]
) -> tuple[list[Floats], Table] | None:
    """Each view's held-out scores, and the rows that they are of."""
    originals = table.as_recorded().sample(MOST_ROWS // 2 if table.copies.any() else MOST_ROWS)
    copies = table[table.copies > 0].sample(MOST_ROWS - len(originals))
    table = originals.joined(copies)
    held_out = make_folds(table, FOLD_COUNT).held_out
    if not held_out:
        return None
    splits = [split_of(view, table[~out], table[out]) for view in views for out in held_out]
    scores = iter(held_out_scores(table, splits, costs=costs, gammas=gammas))
    by_view = [np.concatenate([next(scores) for _ in held_out], axis=2) for _ in views]
    return by_view, table[np.concatenate([np.flatnonzero(out) for out in held_out])]


def _choose_view(table: Table, views: Sequence[View]) -> Choice:
    usual = Kernel()
    validated = _validate(table, views, costs=[usual.cost], gammas=[usual.gamma])
    if validated is None:
        return Choice(views[0], usual)
    by_view, test = validated
    is_copy = test.copies > 0
    trials = tuple(
        Trial(
            view,
            float(_merit(scores[0, 0, ~is_copy], test[~is_copy])),
            float(_merit(scores[0, 0, is_copy], test[is_copy])) if is_copy.any() else None,
        )
        for view, scores in zip(views, by_view, strict=True)
    )
    follows_mains = table.as_recorded().follows_mains.mean() >= MAINS_SHARE
    say = RECOLOURED_SAY if follows_mains else TIE_BREAKING_SAY
    merits = [trial.accuracy + say * (trial.recoloured_accuracy or 0.0) for trial in trials]
    lead = max(LEAST_LEAD, _chance_lead(max(trial.accuracy for trial in trials), test))
    chosen = next(v for v, merit in zip(views, merits, strict=True) if merit >= max(merits) - lead)
    return Choice(chosen, usual, trials)


def choose(table: Table, views: Sequence[View]) -> Choice:
    table = table[table.teaches]
    choice = _choose_view(table, views) if len(views) > 1 else Choice(views[0], Kernel())
    if not uses_svm(table):
        return choice
    rows = choice.view.training_rows(table)
    validated = _validate(rows, [choice.view], costs=COSTS, gammas=GAMMAS)
    if validated is None:
        return choice
    (scores,), test = validated
    merits = _merit(scores, test, softness=0.1)
    # Of the kernels that do about as well, the smoothest holds best on data unlike this.
    lead = max(LEAST_LEAD, _chance_lead(float(merits.max()), test) / 2)
    roughness = np.where(merits >= merits.max() - lead, np.outer(GAMMAS, COSTS), np.inf)
    gamma, cost = np.unravel_index(roughness.argmin(), merits.shape)
    return Choice(choice.view, Kernel(COSTS[cost], GAMMAS[gamma]), choice.trials)
