"""Solves many two-class SVM problems together, each for a rising series of costs.

With signs y = +1 or -1, kernel K, cost C and row weights w, each problem is

    minimise  b'Kb / 2 - y'b   subject to   sum(b) = 0,   0 <= y_i b_i <= C w_i,

where b_i = y_i alpha_i. The margin of x is sum_i b_i K(x_i, x) + intercept. With the residuals
r = y - Kb, b is optimal when no coefficient that can rise has a larger residual than one that can
fall. The largest such excess is the gap, and a problem is solved when it is below the tolerance.

Each round picks a small working set in every problem, takes SMO steps inside all of them
together, and then brings the residuals of the other rows up to date.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.errors import HissgearError
from hissgear_trainer.svm.kernel import Gram
from hissgear_trainer.svm.steps import take_steps

TOLERANCE = 1e-3
STEP_LIMIT = 1_000_000
WORKING_ROWS = 96
_GAP_SHARE_PER_ROUND = 0.1
_STEPS = 1.0
_FRESH = 4


class ConvergenceError(HissgearError):
    """The solver ran out of steps."""


@dataclass(frozen=True)
class Problem:
    gram: Gram
    signed_weights: Floats
    """y_i w_i. Both signs occur, and no weight is zero."""


@dataclass(frozen=True)
class Solution:
    coefficients: Floats
    """Shape (costs, rows)."""
    intercepts: Floats
    """Shape (costs,)."""
    steps: int


def solve(
    problems: Sequence[Problem], *, costs: Floats, tolerance: float, step_limit: int
) -> list[Solution]:
    """`costs` must rise. `step_limit` holds for each problem at each cost."""
    return _Solver(problems, costs, tolerance, step_limit).run()


def bytes_per_problem(rows: int, cost_count: int) -> int:
    """About what the solver holds for each problem, beside its Gram."""
    return 8 * (min(rows, WORKING_ROWS) ** 2 + rows * (16 + cost_count))


class _Solver:
    """Arrays have a row for each problem, padded with coefficients that cannot move."""

    def __init__(
        self, problems: Sequence[Problem], costs: Floats, tolerance: float, step_limit: int
    ) -> None:
        self._grams = [problem.gram for problem in problems]
        self._costs, self._tolerance, self._step_limit = costs, tolerance, step_limit
        self._sizes = np.array([gram.size for gram in self._grams])
        shape = (len(problems), self._sizes.max())
        self._weights = np.zeros(shape)
        for padded, problem in zip(self._weights, problems, strict=True):
            padded[: problem.gram.size] = problem.signed_weights
        self._dtype = np.result_type(*{gram.dtype for gram in self._grams})
        self._residuals = np.sign(self._weights)
        self._rooms = _rooms(np.zeros(shape), self._weights * costs[0])
        self._last_chosen = np.where(self._weights == 0, -1, 0).astype(np.float32)
        self._round = 0
        self._stages = np.zeros(len(problems), np.intp)
        self._steps = np.zeros((len(problems), len(costs)), np.intp)
        self._coefficients = np.zeros((len(problems), len(costs), shape[1]))
        self._intercepts = np.zeros((len(problems), len(costs)))

    def run(self) -> list[Solution]:
        while len(active := np.flatnonzero(self._stages < len(self._costs))):
            self._improve(active)
            while len(active := self._advance_solved(active)):
                pass
        return [
            Solution(self._coefficients[index, :, :size], self._intercepts[index], int(steps))
            for index, (size, steps) in enumerate(
                zip(self._sizes, self._steps.sum(axis=1), strict=True)
            )
        ]

    def _candidates(self, active: Indices) -> tuple[Floats, Floats]:
        """Residuals of the coefficients that can rise, and of those that can fall."""
        residuals, movable = self._residuals[active], self._rooms[:, active] > 0
        return np.where(movable[0], residuals, -np.inf), np.where(movable[1], residuals, np.inf)

    def _improve(self, active: Indices) -> None:
        rising, falling = self._candidates(active)
        highest = rising.max(axis=1)
        gaps = highest - falling.min(axis=1)
        members = self._choose_working_sets(active, rising, falling)
        at = (active[:, None], members)
        rooms = self._rooms[:, *at]
        new_rooms, steps = take_steps(
            self._kernels_among(active, members),
            self._residuals[at] - highest[:, None],
            rooms,
            target_gaps=np.maximum(gaps * _GAP_SHARE_PER_ROUND, self._tolerance / 2),
            step_limit=min(int(_STEPS * WORKING_ROWS), self._steps_left(active, gaps)),
        )
        self._rooms[:, *at] = new_rooms
        self._steps[active, self._stages[active]] += steps
        # The smaller room has the finer rounding.
        changes = np.where(rooms[0] < rooms[1], rooms[0] - new_rooms[0], new_rooms[1] - rooms[1])
        self._update_residuals(active, members, changes)

    def _steps_left(self, active: Indices, gaps: Floats) -> int:
        steps = self._steps[active, self._stages[active]]
        slowest = steps.argmax()
        if steps[slowest] >= self._step_limit:
            raise ConvergenceError(
                f"The SVM did not converge in {self._step_limit:,} steps at "
                f"C={self._costs[self._stages[active[slowest]]]:g}: its gap is "
                f"{gaps[slowest]:.2g} and must fall below {self._tolerance:g}.\n"
                "Standardise the features, lower C, or raise max_iter or tol."
            )
        return int(self._step_limit - steps[slowest])

    def _choose_working_sets(self, active: Indices, rising: Floats, falling: Floats) -> Indices:
        """The worst offenders each way, then recent members, which stops zigzagging."""
        width = rising.shape[1]
        if width <= WORKING_ROWS:
            return np.broadcast_to(np.arange(width), rising.shape)
        self._round += 1
        fresh = WORKING_ROWS // _FRESH
        for keys in (-rising, falling):
            worst = np.argpartition(keys, fresh, axis=1)[:, :fresh]
            self._last_chosen[active[:, None], worst] = self._round
        is_free = rising == falling
        priority = self._last_chosen[active]
        priority += (is_free & (priority < self._round)) * (self._round - priority) * 0.9
        return np.argpartition(-priority, WORKING_ROWS, axis=1)[:, :WORKING_ROWS]

    def _kernels_among(self, active: Indices, members: Indices) -> Floats:
        real_members = np.minimum(members, self._sizes[active, None] - 1)
        kernels = np.empty((*members.shape, members.shape[1]), self._dtype)
        for position, problem in enumerate(active.tolist()):
            kernels[position] = self._grams[problem].among(real_members[position])
        return kernels

    def _update_residuals(self, active: Indices, members: Indices, changes: Floats) -> None:
        changes = changes.astype(self._dtype)
        for problem, rows, change in zip(active.tolist(), members, changes, strict=True):
            gram, moved = self._grams[problem], change.nonzero()
            self._residuals[problem, : gram.size] -= change[moved] @ gram.rows(rows[moved])

    def _advance_solved(self, active: Indices) -> Indices:
        """Record the problems that are solved. Returns those that went on to another cost."""
        rising, falling = self._candidates(active)
        is_solved = rising.max(axis=1) - falling.min(axis=1) < self._tolerance
        solved = active[is_solved]
        rooms, stages = self._rooms[:, solved], self._stages[solved]
        coefficients = np.where(self._weights[solved] > 0, rooms[1], -rooms[0])
        self._coefficients[solved, stages] = coefficients
        self._intercepts[solved, stages] = _intercepts(rising[is_solved], falling[is_solved])
        self._stages[solved] += 1
        goes_on = stages + 1 < len(self._costs)
        self._start_next_cost(solved[goes_on], coefficients[goes_on])
        return solved[goes_on]

    def _start_next_cost(self, problems: Indices, coefficients: Floats) -> None:
        """Start from the last solution, stretched as far as lowers the objective."""
        stages, weights = self._stages[problems], self._weights[problems]
        signs = np.sign(weights)
        outputs = signs - self._residuals[problems]
        linear = np.abs(coefficients).sum(axis=1)
        quadratic = np.maximum((coefficients * outputs).sum(axis=1), 1e-300)
        was_bounded = ((self._rooms[:, problems] == 0) & (coefficients != 0)).any(axis=(0, 2))
        growth = self._costs[stages] / self._costs[stages - 1]
        stretch = np.where(was_bounded, np.clip(linear / quadratic, 1, growth), 1)[:, None]
        self._residuals[problems] = signs - stretch * outputs
        self._rooms[:, problems] = _rooms(
            stretch * coefficients, weights * self._costs[stages, None]
        )


def _rooms(coefficients: Floats, signed_bounds: Floats) -> Floats:
    """How far each coefficient may rise and fall. Room that is only rounding counts as none."""
    slack = np.abs(signed_bounds - coefficients)
    slack[slack < 1e-12 * np.abs(signed_bounds)] = 0
    size = np.abs(coefficients)
    return np.where(signed_bounds > 0, [slack, size], [size, slack])


def _intercepts(rising: Floats, falling: Floats) -> Floats:
    """The mean residual of the free coefficients; with none, the middle of the allowed range."""
    is_free = rising == falling
    free_counts = is_free.sum(axis=1)
    means = rising.sum(axis=1, where=is_free) / np.maximum(free_counts, 1)
    return np.where(free_counts > 0, means, (rising.max(axis=1) + falling.min(axis=1)) / 2)
