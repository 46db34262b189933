"""One against one: a duel for each pair of classes, and the vote among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear_trainer.svm.kernel import Gram, gram_factors
from hissgear_trainer.svm.solver import Problem, Solution, bytes_per_problem, solve

_BATCH_BYTES = 256 << 20
_LARGEST_TABLE_BYTES = 32 << 20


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
    weights, gamma = tournament.weights, tournament.gamma
    left, right = gram_factors(
        tournament.rows,
        gamma=gamma,
        largest_bound=highest_cost * weights.max(),
        tolerance=tolerance,
    )
    for first, second in combinations(present, 2):
        members = np.concatenate([first, second])
        gram = Gram(left.take(members, axis=0), right.take(members, axis=0), gamma)
        yield Problem(gram, np.concatenate([weights[first], -weights[second]]))


def _batches(problems: Iterator[Problem], cost_count: int) -> Iterator[list[Problem]]:
    batch: list[Problem] = []
    gram_bytes = widest = 0
    for problem in problems:
        gram = problem.gram
        if cost_count > 1 and gram.size**2 * gram.dtype.itemsize <= _LARGEST_TABLE_BYTES:
            gram.keep()
        batch.append(problem)
        gram_bytes += gram.nbytes
        widest = max(widest, gram.size)
        if gram_bytes + len(batch) * bytes_per_problem(widest, cost_count) > _BATCH_BYTES:
            yield batch
            batch, gram_bytes, widest = [], 0, 0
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
