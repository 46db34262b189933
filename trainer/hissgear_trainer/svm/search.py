"""A whole hyperparameter search, solved together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear_trainer.svm.duels import Tournament, play
from hissgear_trainer.svm.kernel import kernel_sums
from hissgear_trainer.svm.solver import STEP_LIMIT

SEARCH_TOLERANCE = 1e-2
"""A hundredth of the margin: enough to rank settings, for about half the steps of a fit."""


@dataclass(frozen=True)
class Split:
    """Rows to train on and rows to judge, already scaled. Weights multiply the cost."""

    train_rows: Floats
    train_classes: Indices
    train_weights: Floats
    test_rows: Floats


def search_margins(
    splits: Sequence[Split],
    *,
    class_count: int,
    costs: Sequence[float],
    gammas: Sequence[float],
    progress: Callable[[int], object] | None = None,
) -> list[Floats]:
    """Each split's test margins under RBF machines, shaped (gammas, costs, test rows, pairs).

    Pairs are as in `SmoSVC.pair_margins`. A class with no training rows loses its duels by 1.
    `progress(1)` is called `len(splits) * len(gammas)` times.
    """
    if min(*costs, *gammas) <= 0:
        raise ValueError("Every cost and every gamma must be positive.")
    splits = [_checked_and_centred(split, class_count) for split in splits]
    rising_costs, cost_order = np.unique(np.asarray(costs, np.float64), return_inverse=True)
    outcomes = play(
        [
            Tournament(split.train_rows, split.train_classes, split.train_weights, gamma)
            for split, gamma in product(splits, gammas)
        ],
        class_count=class_count,
        costs=rising_costs,
        tolerance=SEARCH_TOLERANCE,
        step_limit=STEP_LIMIT,
    )
    pair_count = class_count * (class_count - 1) // 2
    results: list[Floats] = []
    for split in splits:
        margins = np.empty((len(gammas), len(costs), len(split.test_rows), pair_count))
        for position, gamma in enumerate(gammas):
            outcome = next(outcomes)
            coefficients = outcome.coefficients.reshape(-1, outcome.intercepts.size)
            sums = kernel_sums(
                split.test_rows, split.train_rows[outcome.support], coefficients, gamma
            )
            by_row = sums.reshape(-1, *outcome.intercepts.shape) + outcome.intercepts
            margins[position] = by_row.swapaxes(0, 1)[cost_order]
            if progress:
                progress(1)
        results.append(margins)
    return results


def _checked_and_centred(split: Split, class_count: int) -> Split:
    classes = np.asarray(split.train_classes)
    weights = np.asarray(split.train_weights, np.float64)
    if not 0 < len(split.train_rows) == len(classes) == len(weights):
        raise ValueError("A split needs training rows, with one class and one weight for each.")
    if classes.min() < 0 or classes.max() >= class_count or weights.min() < 0:
        raise ValueError(f"Classes must lie in range({class_count}), and no weight be negative.")
    if not all(np.isfinite(each).all() for each in (split.train_rows, weights, split.test_rows)):
        raise ValueError("A split holds NaN or infinity.")
    origin = split.train_rows.mean(axis=0, dtype=np.float64)
    return Split(split.train_rows - origin, classes, weights, split.test_rows - origin)
