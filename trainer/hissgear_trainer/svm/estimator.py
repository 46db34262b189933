"""The scikit-learn face of the SMO solver."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from hissgear.arrays import Floats, Indices
from hissgear_trainer.svm.duels import Outcome, Tournament, play, vote_scores
from hissgear_trainer.svm.kernel import kernel_sums
from hissgear_trainer.svm.reduction import Reduced, reduce_machine
from hissgear_trainer.svm.solver import STEP_LIMIT

_POSITIVE = Interval(Real, 0, None, closed="neither")
_COUNT = Interval(Integral, 1, None, closed="left")


class SmoSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A one-against-one support vector classifier, trained by SMO.

    Parameters mean what they do in `sklearn.svm.SVC`, except:

    - `max_iter` limits the steps of each duel; passing it raises `ConvergenceError`.
    - `max_support_vectors` makes an RBF machine compact: at most that many centres, stored as
      small integers, and fitted to give the full machine's margins. A linear machine needs no
      budget, since it is exported as one weight vector for each pair.

    Fitted attributes: `classes_`, `class_weight_`, `gamma_` (None if linear), `n_iter_` (steps of
    each duel), `support_` and `n_support_` (of the full machine), `support_vectors_` (the centres
    in use), `dual_coef_` (pairs, centres) and `intercept_` (pairs,). As in scikit-learn, with two
    classes the last two are signed so that positive means the second class.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": [_POSITIVE],
        "kernel": [StrOptions({"rbf", "linear"})],
        "gamma": [StrOptions({"scale"}), _POSITIVE],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "tol": [_POSITIVE],
        "max_iter": [_COUNT],
        "max_support_vectors": [_COUNT, None],
        "decision_function_shape": [StrOptions({"ovr", "ovo"})],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-3,
        max_iter: int = STEP_LIMIT,
        max_support_vectors: int | None = None,
        decision_function_shape: str = "ovr",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.max_support_vectors = max_support_vectors
        self.decision_function_shape = decision_function_shape

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        weights = _check_sample_weight(sample_weight, rows, ensure_non_negative=True)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        originals, weights = _distinct_rows(rows, classes, weights)
        rows, classes = rows[originals], classes[originals]
        self.class_weight_ = self._class_weights(classes, weights)
        self.gamma_ = self._gamma(rows, weights)
        origin = rows.mean(axis=0)
        (outcome,) = play(
            [
                Tournament(
                    rows - origin, classes, weights * self.class_weight_[classes], self.gamma_
                )
            ],
            class_count=len(self.classes_),
            costs=np.array([self.C], np.float64),
            tolerance=self.tol,
            step_limit=self.max_iter,
        )
        self._keep(outcome, rows, classes, originals)
        if self.gamma_ is None:
            # The solver's margins use -|x - v|^2 / 2 in place of the product of x and v.
            offsets = self.support_vectors_ - origin
            surplus = np.vecdot(offsets, origin + offsets / 2)
            self.pair_intercepts_ -= surplus @ self.pair_coefficients_
        elif self.max_support_vectors is not None:
            self._reduce(outcome, rows, self.gamma_, self.max_support_vectors)
        return self

    def pair_margins(self, X: ArrayLike) -> Floats:
        """Shape (rows, pairs), in `itertools.combinations` order; positive favours the first."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        sums = kernel_sums(rows, self.support_vectors_, self.pair_coefficients_, self.gamma_)
        return sums + self.pair_intercepts_

    def decision_function(self, X: ArrayLike) -> Floats:
        margins = self.pair_margins(X)
        if len(self.classes_) == 2:
            return -margins[:, 0]
        if self.decision_function_shape == "ovo":
            return margins
        return vote_scores(margins, len(self.classes_))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with most votes; summed margins break ties."""
        scores = vote_scores(self.pair_margins(X), len(self.classes_))
        return np.asarray(self.classes_[scores.argmax(axis=1)])

    @property
    def dual_coef_(self) -> Floats:
        return self._signed_as_in_sklearn(self.pair_coefficients_.T)

    @property
    def intercept_(self) -> Floats:
        return self._signed_as_in_sklearn(self.pair_intercepts_)

    @property
    def coef_(self) -> Floats:
        """A linear machine's weights, shape (pairs, features)."""
        if self.gamma_ is not None:
            raise AttributeError("Only a linear machine has coef_.")
        return self.dual_coef_ @ self.support_vectors_

    def _signed_as_in_sklearn(self, values: Floats) -> Floats:
        return -values if len(self.classes_) == 2 else values

    def _class_weights(self, classes: Indices, weights: Floats) -> Floats:
        present = np.unique(classes)
        by_class = np.ones(len(self.classes_))
        if len(present) > 1:
            by_class[present] = compute_class_weight(
                self.class_weight,
                classes=self.classes_[present],
                y=self.classes_[classes],
                sample_weight=weights,
            )
        if not np.all(np.isfinite(by_class) & (by_class >= 0)):
            raise ValueError("Class weights must be finite and not negative.")
        if np.count_nonzero(by_class[present]) < 2:
            raise ValueError(
                "An SVM needs two classes or more, but the rows with a weight above zero "
                "hold one class or none."
            )
        return by_class

    def _gamma(self, rows: Floats, weights: Floats) -> float | None:
        if self.kernel == "linear":
            return None
        if not isinstance(self.gamma, str):
            return float(self.gamma)
        mean = np.average(rows.mean(axis=1), weights=weights)
        spread = np.average(np.square(rows - mean).sum(axis=1), weights=weights)
        return float(1 / spread) if spread else 1.0

    def _keep(self, outcome: Outcome, rows: Floats, classes: Indices, originals: Indices) -> None:
        order = np.lexsort((originals[outcome.support], classes[outcome.support]))
        support = outcome.support[order]
        self.support_ = originals[support]
        self.n_support_ = np.bincount(classes[support], minlength=len(self.classes_))
        self.n_iter_ = outcome.steps
        self.support_vectors_: Floats = rows[support]
        self.pair_coefficients_: Floats = outcome.coefficients[order, 0]
        self.pair_intercepts_: Floats = outcome.intercepts[0]
        self.reduced_: Reduced | None = None

    def _reduce(self, outcome: Outcome, rows: Floats, gamma: float, budget: int) -> None:
        self.reduced_ = reduce_machine(
            rows,
            rows[outcome.support],
            outcome.coefficients[:, 0],
            outcome.intercepts[0],
            gamma=gamma,
            budget=budget,
        )
        self.support_vectors_ = self.reduced_.centres.values
        self.pair_coefficients_ = self.reduced_.coefficients.values
        self.pair_intercepts_ = self.reduced_.intercepts


def _distinct_rows(rows: Floats, classes: Indices, weights: Floats) -> tuple[Indices, Floats]:
    """Where each distinct row of positive weight first occurs, and its summed weight.

    The order depends on the content alone, so a shuffled table trains the same machine.
    """
    kept = np.flatnonzero(weights)
    table = np.ascontiguousarray(np.column_stack([classes[kept], rows[kept]]))
    records = table.view(np.dtype((np.void, table.itemsize * table.shape[1]))).ravel()
    _, firsts, copies = np.unique(records, return_index=True, return_inverse=True)
    return kept[firsts], np.bincount(copies, weights[kept]).astype(np.float64)
