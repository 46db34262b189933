"""The scikit-learn face of the self-organising map."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hissgear.arrays import Floats, Indices
from hissgear_trainer.distances import as_left_factor, as_right_factor, chunks
from hissgear_trainer.quantised import Quantised
from hissgear_trainer.som import grid
from hissgear_trainer.som.training import nearest, train_batch, train_online, tune_lvq

TIE_SHARE = 1e-12
"""Squared distances this close, as a share of the largest, tie; the first neuron then wins.

It is far above rounding, so every runtime picks the same one of two equal neurons.
"""

_RULES = {"batch": (train_batch, 12), "online": (train_online, 200)}
_COUNT = Interval(Integral, 1, None, closed="left")


class SelfOrganizingMap(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A Kohonen map whose neurons carry labels. A row gets the label of its nearest neuron.

    - `rule`: "online" is Kohonen's row-by-row rule; "batch" is much faster.
    - `epochs`: by default 12 for the batch rule and 200 for the online rule.
    - `labelling`: "nearest" gives a neuron the label of its nearest training row; "majority" gives
      it the class of which it wins the largest share, so that a rare class is not outvoted, and
      the nearest row's label if it wins nothing.
    - `lvq_epochs`: passes of supervised fine-tuning, after labelling.

    Fitted attributes: `classes_`, `weights_` (neurons, features), numbered row by row and rounded
    to the 16 bits that a model file stores, and `neuron_labels_` (neurons,).
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rows": [_COUNT],
        "columns": [_COUNT],
        "rule": [StrOptions(set(_RULES))],
        "epochs": [_COUNT, None],
        "labelling": [StrOptions({"majority", "nearest"})],
        "lvq_epochs": [Interval(Integral, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        rows: int = 10,
        columns: int = 10,
        *,
        rule: str = "batch",
        epochs: int | None = None,
        labelling: str = "majority",
        lvq_epochs: int = 0,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.rows = rows
        self.columns = columns
        self.rule = rule
        self.epochs = epochs
        self.labelling = labelling
        self.lvq_epochs = lvq_epochs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._validate_params()
        table, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        rng = check_random_state(self.random_state)
        origin = table.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = table - origin
        scale = max(centred.max(), -centred.min()) or 1  # Keeps squares within float32's range.
        centred /= scale

        train, usual_epochs = _RULES[self.rule]
        weights = train(centred, self._shape, epochs=self.epochs or usual_epochs, rng=rng)
        neuron_classes = self._neuron_classes(weights, centred, classes)
        weights = tune_lvq(
            weights, neuron_classes, centred, classes, epochs=self.lvq_epochs, rng=rng
        )
        self.stored_weights_ = Quantised.of(weights.astype(np.float64) * scale + origin, np.int16)
        self.weights_ = self.stored_weights_.values
        self.neuron_labels_ = self.classes_[neuron_classes]
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self.winners(X)
        return np.asarray(self.neuron_labels_[winners])

    def winners(self, X: ArrayLike) -> Indices:
        """Each row's nearest neuron."""
        return np.concatenate([_first_lowest(each) for each in self._squared_distances(X)])

    def distances(self, X: ArrayLike) -> Floats:
        """Euclidean, shape (rows, neurons)."""
        return np.concatenate([np.sqrt(each) for each in self._squared_distances(X)])

    def quantization_error(self, X: ArrayLike) -> float:
        """The mean distance from a row to its nearest neuron."""
        lowest = [each.min(axis=1) for each in self._squared_distances(X)]
        return float(np.sqrt(np.concatenate(lowest)).mean())

    def topographic_error(self, X: ArrayLike) -> float:
        """The share of rows whose two nearest neurons do not touch, even at a corner."""
        apart = grid.steps_apart(self._shape)
        torn = []
        for squared in self._squared_distances(X):
            winners = _first_lowest(squared)
            squared[np.arange(len(squared)), winners] = np.inf
            torn.append(apart[winners, squared.argmin(axis=1)] > 1)
        return float(np.concatenate(torn).mean())

    def u_matrix(self) -> Floats:
        """Each neuron's mean distance to its neighbours, shape (rows, columns)."""
        check_is_fitted(self)
        return grid.u_matrix(self.weights_, self._shape)

    @property
    def _shape(self) -> grid.Shape:
        return self.rows, self.columns

    def _squared_distances(self, X: ArrayLike) -> Iterator[Floats]:
        check_is_fitted(self)
        # Rounded to float32 first, as the exported graph's input is.
        table = validate_data(self, X, dtype=np.float32, reset=False)
        origin = self.stored_weights_.middle.astype(np.float64)
        right = as_right_factor(self.weights_ - origin).T
        for chunk in chunks(len(table), width=len(self.weights_)):
            yield np.abs(as_left_factor(table[chunk] - origin) @ right)

    def _neuron_classes(self, weights: Floats, rows: Floats, classes: Indices) -> Indices:
        votes = np.zeros((len(weights), len(self.classes_)))
        # Less than any row's vote: it only breaks ties.
        votes[np.arange(len(weights)), classes[nearest(weights, rows)]] = 1e-3 / len(rows)
        if self.labelling == "majority":
            np.add.at(votes, (nearest(rows, weights), classes), 1 / np.bincount(classes)[classes])
        return np.asarray(votes.argmax(axis=1))


def _first_lowest(squared: Floats) -> Indices:
    limits = squared.min(axis=1) + TIE_SHARE * squared.max(axis=1)
    return np.asarray((squared <= limits[:, None]).argmax(axis=1))
