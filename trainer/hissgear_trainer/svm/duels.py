"""One against one: a duel for each pair of classes, and the vote among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear_trainer.svm.curvature import Curvatures, Factors
from hissgear_trainer.svm.solver import Problem, Solution, bytes_needed, solve

# A batch is closed at the lower limit if it is long enough to share NumPy's overhead.
_BATCH_BYTES = (160 << 20, 768 << 20)
_LONG_BATCH = 100


def pair_signs(class_count: int) -> Floats:
    """Shape (pairs, classes): +1 for each pair's first class and -1 for its second."""
    first, second = np.triu_indices(class_count, 1)
    identity = np.eye(class_count)
    signs: Floats = identity[first] - identity[second]
    return signs


def vote_scores(margins: Floats, class_count: int) -> Floats:
    """Each class's votes, plus its summed margins squeezed to less than a vote, to break ties."""
    signs = pair_signs(class_count)
    sums = margins @ signs
    votes = (np.sign(margins) @ signs + class_count - 1) / 2
    scores: Floats = votes + sums / (3 * (np.abs(sums) + 1))
    return scores


@dataclass(frozen=True)
class Tournament:
    """One training set at one kernel. Weights multiply the cost; a zero leaves its row out.

    Centre the rows first: far from the origin, kernel values lose their precision.
    """

    rows: Floats
    classes: Indices
    weights: Floats
    gamma: float | None


@dataclass(frozen=True)
class Outcome:
    support: Indices
    """The rows that have a coefficient in any duel, at any cost."""
    coefficients: Floats
    """Shape (support, costs, pairs)."""
    intercepts: Floats
    """Shape (costs, pairs)."""
    steps: Indices
    """Shape (pairs,)."""


def play(
    tournaments: Sequence[Tournament],
    *,
    class_count: int,
    costs: Floats,
    tolerance: float,
    step_limit: int,
) -> Iterator[Outcome]:
    """Train every duel of every tournament at each of the rising costs, in bounded memory."""
    problems = (
        problem
        for tournament in tournaments
        for problem in _problems(tournament, class_count, costs[-1], tolerance)
    )
    solutions = (
        solution
        for batch in _batches(problems, len(costs))
        for solution in solve(batch, costs=costs, tolerance=tolerance, step_limit=step_limit)
    )
    for tournament in tournaments:
        yield _outcome(_class_members(tournament, class_count), solutions, len(costs))


def _class_members(tournament: Tournament, class_count: int) -> list[Indices]:
    classes = np.where(tournament.weights > 0, tournament.classes, -1)
    return [np.flatnonzero(classes == each) for each in range(class_count)]


def _problems(
    tournament: Tournament, class_count: int, highest_cost: float, tolerance: float
) -> Iterator[Problem]:
    present = [members for members in _class_members(tournament, class_count) if len(members)]
    if len(present) < 2:
        return
    weights = tournament.weights
    factors = Factors.of(
        tournament.rows,
        tournament.gamma,
        largest_bound=highest_cost * weights.max(),
        tolerance=tolerance,
    )
    for first, second in combinations(present, 2):
        curvatures = Curvatures(factors, np.concatenate([first, second]))
        yield Problem(curvatures, np.concatenate([weights[first], -weights[second]]))


def _batches(problems: Iterator[Problem], cost_count: int) -> Iterator[list[Problem]]:
    batch: list[Problem] = []
    largest_bytes = 0
    for problem in problems:
        largest_bytes = max(largest_bytes, bytes_needed(problem, cost_count))
        limit = min(_BATCH_BYTES) if len(batch) >= _LONG_BATCH else max(_BATCH_BYTES)
        if batch and (len(batch) + 1) * largest_bytes > limit:
            yield batch
            batch, largest_bytes = [], bytes_needed(problem, cost_count)
        batch.append(problem)
    if batch:
        yield batch


def _outcome(members: list[Indices], solutions: Iterator[Solution], cost_count: int) -> Outcome:
    pairs = list(combinations(members, 2))
    intercepts = np.empty((cost_count, len(pairs)))
    steps = np.zeros(len(pairs), np.intp)
    played = {}
    for pair, (first, second) in enumerate(pairs):
        if len(first) and len(second):
            solution = next(solutions)
            played[pair] = np.concatenate([first, second]), solution.coefficients.T
            intercepts[:, pair], steps[pair] = solution.intercepts, solution.steps
        else:  # A class without rows loses by the margin's width; two such classes draw.
            intercepts[:, pair] = bool(len(first)) - bool(len(second))
    is_support = np.zeros(1 + max(each.max(initial=0) for each in members), bool)
    for rows, values in played.values():
        is_support[rows] |= values.any(axis=1)
    # Rows that support nothing all land on one spare last row.
    support = np.flatnonzero(is_support)
    places = np.where(is_support, is_support.cumsum() - 1, len(support))
    coefficients = np.zeros((len(support) + 1, cost_count, len(pairs)))
    for pair, (rows, values) in played.items():
        coefficients[places[rows], :, pair] = values
    return Outcome(support, coefficients[:-1], intercepts, steps)
