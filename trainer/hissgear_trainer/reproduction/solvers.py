"""SMO against a general quadratic-programming solver, on the same dual problems."""

import time
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, minimize
from sklearn.metrics.pairwise import rbf_kernel

from hissgear.arrays import Floats, Indices
from hissgear_trainer.svm import SmoSVC
from hissgear_trainer.svm.duels import vote_scores

COST = 10.0
_AT_BOUND = 1e-6 * COST


@dataclass(frozen=True)
class Comparison:
    objective_gap: float
    """The largest relative difference between the two dual objectives, over the class pairs."""
    same_verdicts: float
    """The share of test rows to which both machines give one class."""
    smo_s: float
    general_s: float


def _objective(kernel: Floats, coefficients: Floats) -> float:
    """The first paper's Eq. 10, with coefficients y * alpha."""
    return float(coefficients @ kernel @ coefficients / 2 - np.abs(coefficients).sum())


def _solve_generally(kernel: Floats, signs: Floats) -> tuple[Floats, float]:
    """Coefficients and intercept of one binary machine, by scipy's SLSQP."""
    quadratic = kernel * np.outer(signs, signs)
    alphas = minimize(
        lambda alphas: (alphas @ quadratic @ alphas / 2 - alphas.sum(), quadratic @ alphas - 1),
        np.zeros(len(signs)),
        jac=True,
        method="SLSQP",
        bounds=Bounds(0, COST),
        constraints=LinearConstraint(signs[None], 0, 0),
        options={"maxiter": 10_000},
    ).x
    # Each row bounds the intercept from one side or both; at the optimum the bounds meet.
    wanted = signs - kernel @ (signs * alphas)
    can_grow, can_shrink = alphas < COST - _AT_BOUND, alphas > _AT_BOUND
    lowest = wanted[np.where(signs > 0, can_grow, can_shrink)].max()
    highest = wanted[np.where(signs > 0, can_shrink, can_grow)].min()
    return signs * alphas, float(lowest + highest) / 2


def compare_solvers(rows: Floats, classes: Indices, test_rows: Floats) -> Comparison:
    """Train one-against-one RBF machines both ways, on standardised rows."""
    gamma, class_count = 1 / rows.shape[1], int(classes.max()) + 1
    start_s = time.process_time()
    smo = SmoSVC(C=COST, gamma=gamma).fit(rows, classes)
    smo_s = time.process_time() - start_s

    start_s = time.process_time()
    kernel = rbf_kernel(rows, gamma=gamma)
    pairs = list(combinations(range(class_count), 2))
    coefficients, intercepts = np.zeros((len(pairs), len(rows))), np.zeros(len(pairs))
    for index, pair in enumerate(pairs):
        members = np.flatnonzero(np.isin(classes, pair))
        signs = np.where(classes[members] == pair[0], 1.0, -1.0)
        solution = _solve_generally(kernel[np.ix_(members, members)], signs)
        coefficients[index, members], intercepts[index] = solution
    general_s = time.process_time() - start_s

    support_kernel = kernel[np.ix_(smo.support_, smo.support_)]
    gaps = [
        abs(_objective(support_kernel, ours) / _objective(kernel, theirs) - 1)
        for ours, theirs in zip(smo.dual_coef_, coefficients, strict=True)
    ]
    margins = rbf_kernel(test_rows, rows, gamma=gamma) @ coefficients.T + intercepts
    same = vote_scores(margins, class_count).argmax(axis=1) == smo.predict(test_rows)
    return Comparison(max(gaps), float(same.mean()), smo_s, general_s)
