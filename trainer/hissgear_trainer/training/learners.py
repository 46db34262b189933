"""The SVM and the map as sources of class scores: the highest names the class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.features.spectrum import Spectrum
from hissgear_trainer.som import SelfOrganizingMap
from hissgear_trainer.svm import Split, search_margins
from hissgear_trainer.svm.duels import pair_signs
from hissgear_trainer.training.table import Table
from hissgear_trainer.training.views import View

MAP_SIDE = 10
LVQ_EPOCHS = 3
NO_NEURON_DISTANCE = 10.0


@dataclass(frozen=True)
class Kernel:
    cost: float = 5.0
    gamma: float = 0.3


def uses_svm(table: Table) -> bool:
    return not isinstance(table.recipes[0], Spectrum)


def duels_of_each_class(class_count: int) -> tuple[Indices, Floats]:
    """Each class's pairs, and its sign in them. Both have shape (classes, classes - 1)."""
    signs = pair_signs(class_count).T
    pairs = np.nonzero(signs)[1].reshape(class_count, -1)
    return pairs, np.take_along_axis(signs, pairs, axis=1)


def duel_scores(margins: Floats, class_count: int) -> Floats:
    """Each class's margin in its hardest duel.

    It is positive only for a class that wins every vote, so probabilities agree with the vote.
    """
    pairs, signs = duels_of_each_class(class_count)
    scores: Floats = (margins[..., pairs] * signs).min(axis=-1)
    return scores


def neuron_penalties(som: SelfOrganizingMap, class_count: int) -> Floats:
    """Shape (classes, neurons): 0 where the neuron has the class."""
    return np.asarray(NO_NEURON_DISTANCE * (som.neuron_labels_ != np.arange(class_count)[:, None]))


def map_scores(som: SelfOrganizingMap, rows: Floats, class_count: int) -> Floats:
    """Minus the distance to each class's nearest neuron."""
    distances = som.distances(rows)
    return -np.column_stack(
        [(distances + penalties).min(axis=1) for penalties in neuron_penalties(som, class_count)]
    )


def fit_map(rows: Floats, classes: Indices) -> SelfOrganizingMap:
    return SelfOrganizingMap(MAP_SIDE, MAP_SIDE, lvq_epochs=LVQ_EPOCHS).fit(rows, classes)


def split_of(view: View, train: Table, test: Table) -> Split:
    """Scaling sees the training rows alone."""
    train = view.training_rows(train)
    scaling = view.scaling(train)
    return Split(
        scaling(train.features[view.recipe]),
        train.classes,
        train.weights(),
        scaling(test.features[view.recipe]),
    )


def held_out_scores(
    table: Table, splits: Sequence[Split], *, costs: Sequence[float], gammas: Sequence[float]
) -> list[Floats]:
    """For each split, shape (gammas, costs, test rows, classes). A map has one of each setting."""
    class_count = len(table.labels)
    if not uses_svm(table):
        maps = [fit_map(split.train_rows, split.train_classes) for split in splits]
        return [
            map_scores(som, split.test_rows, class_count)[None, None]
            for som, split in zip(maps, splits, strict=True)
        ]
    margins = search_margins(splits, class_count=class_count, costs=costs, gammas=gammas)
    return [duel_scores(each, class_count) for each in margins]
