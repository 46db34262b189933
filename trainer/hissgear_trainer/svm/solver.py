"""Solves many two-class SVM problems together, each for a rising series of costs.

With signs y = +1 or -1, kernel K, cost C and row weights w, each problem is

    minimise  b'Kb / 2 - y'b   subject to   sum(b) = 0,   0 <= y_i b_i <= C w_i,

where b_i = y_i alpha_i. The margin of x is sum_i b_i K(x_i, x) + intercept. With the residuals
r = y - Kb, b is optimal when no coefficient that can rise has a larger residual than one that can
fall. The largest such excess is the gap, and a problem is solved when it is below the tolerance.

Each round takes SMO steps in all unsolved problems together. Large problems step within a working
set, and the residuals of their other rows catch up afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.errors import HissgearError
from hissgear_trainer.svm.curvature import Curvatures
from hissgear_trainer.svm.leaps import leap, leap_price_us
from hissgear_trainer.svm.steps import Stepped, step_price_us, take_steps
from hissgear_trainer.svm.working_sets import WorkingSets, working_width

STEP_LIMIT = 1_000_000
_MOST_ROWS_HELD_WHOLE = 600
_STEPS_PER_WHOLE_ROUND = 64
_GAP_SHARE_PER_ROUND = 0.1
_MOST_STRETCH = 100
_FAR = 1e30


class ConvergenceError(HissgearError):
    """The solver ran out of steps."""


@dataclass(frozen=True)
class Problem:
    curvatures: Curvatures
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


def bytes_needed(problem: Problem, cost_count: int) -> int:
    """About the most that solving it takes. In a batch, all are padded to the largest."""
    return problem.curvatures.most_bytes + 8 * problem.curvatures.size * (16 + cost_count)


class _Solver:
    """Arrays have a row for each problem, padded with coefficients that cannot move."""

    def __init__(
        self, problems: Sequence[Problem], costs: Floats, tolerance: float, step_limit: int
    ) -> None:
        self._curvatures = [problem.curvatures for problem in problems]
        self._costs, self._tolerance, self._step_limit = costs, tolerance, step_limit
        self._dtype = np.result_type(*{each.dtype for each in self._curvatures})
        count, width = len(problems), max(each.size for each in self._curvatures)
        self._weights = np.zeros((count, width))
        for padded, problem in zip(self._weights, problems, strict=True):
            padded[: problem.curvatures.size] = problem.signed_weights
        self._residuals = np.sign(self._weights)
        self._rooms = _rooms(np.zeros((count, width)), self._weights * costs[0])
        self._working_sets = WorkingSets(self._weights == 0)
        self._whole_tables = None
        if width <= max(_MOST_ROWS_HELD_WHOLE, 1.5 * working_width(count)):
            self._whole_tables = np.empty((count, width, width), self._dtype)
            for curvatures, table in zip(self._curvatures, self._whole_tables, strict=True):
                curvatures.hold_whole(table)
        self._stages = np.zeros(count, np.intp)
        self._spent_since_leap_us = np.zeros(count)
        self._steps = np.zeros((count, len(costs)), np.intp)
        self._coefficients = np.zeros((count, len(costs), width))
        self._intercepts = np.zeros((count, len(costs)))

    def run(self) -> list[Solution]:
        while len(active := np.flatnonzero(self._stages < len(self._costs))):
            self._leap_where_slow(active)
            self._step(active)
            while len(active):
                active = self._advance_solved(active)
        return [
            Solution(coefficients[:, : curvatures.size], intercepts, int(steps.sum()))
            for curvatures, coefficients, intercepts, steps in zip(
                self._curvatures, self._coefficients, self._intercepts, self._steps, strict=True
            )
        ]

    def _candidates(self, active: Indices) -> tuple[Floats, Floats]:
        """Residuals of the coefficients that can rise, and of those that can fall."""
        residuals, barriers = self._residuals[active], (self._rooms[:, active] == 0) * _FAR
        return residuals - barriers[0], residuals + barriers[1]

    def _step(self, active: Indices) -> None:
        stages = self._stages[active]
        steps_left = self._step_limit - self._steps[active, stages]
        if steps_left.min() <= 0:
            raise self._failure(active[steps_left.argmin()])
        if self._whole_tables is None:
            stepped = self._step_working_sets(active, int(steps_left.min()))
        else:
            stepped = take_steps(
                self._whole_tables,
                active,
                self._residuals[active],
                self._rooms[:, active],
                target_gaps=np.full(len(active), self._tolerance),
                step_limit=min(_STEPS_PER_WHOLE_ROUND, steps_left.min()),
            )
            self._residuals[active], self._rooms[:, active] = stepped.residuals, stepped.rooms
        self._steps[active, stages] += stepped.counts
        self._spent_since_leap_us[active] += stepped.counts * step_price_us(len(active))

    def _step_working_sets(self, active: Indices, steps_left: int) -> Stepped:
        rising, falling = self._candidates(active)
        gaps = rising.max(axis=1) - falling.min(axis=1)
        members = self._working_sets.choose(active, rising, falling)
        at = (active[:, None], members)
        rooms = self._rooms[:, *at]
        stepped = take_steps(
            self._tables(active, members),
            np.arange(len(active)),
            self._residuals[at],
            rooms,
            target_gaps=np.maximum(gaps * _GAP_SHARE_PER_ROUND, 0.8 * self._tolerance),
            step_limit=min(members.shape[1] // 2, steps_left),
        )
        self._rooms[:, *at] = stepped.rooms
        grown = stepped.rooms - rooms
        # Of a coefficient's two rooms, the smaller has the finer rounding.
        changes = np.where(rooms[0] < rooms[1], -grown[0], grown[1])
        for problem, rows, change in zip(active, members, changes, strict=True):
            moved = change.nonzero()
            self._update_residuals(problem, rows[moved], change[moved])
        return stepped

    def _tables(self, active: Indices, members: Indices) -> Floats:
        tables = np.empty((*members.shape, members.shape[1]), self._dtype)
        for problem, rows, table in zip(active, members, tables, strict=True):
            self._curvatures[problem].among(rows, out=table)
        return tables

    def _update_residuals(self, problem: int, rows: Indices, changes: Floats) -> None:
        curvatures = self._curvatures[problem]
        self._residuals[problem, : curvatures.size] += curvatures.sums(rows, changes)

    def _leap_where_slow(self, active: Indices) -> None:
        """Leap once steps have cost twice what a leap does, so that useless ones add little."""
        is_free = self._rooms[:, active].min(axis=0) > 0
        is_due = self._spent_since_leap_us[active] > 2 * leap_price_us(is_free.sum(axis=1))
        for problem, is_member in zip(active[is_due], is_free[is_due], strict=True):
            curvatures, free = self._curvatures[problem], np.flatnonzero(is_member)
            changes = leap(
                curvatures.among(free),
                self._residuals[problem, free],
                self._rooms[:, problem, free],
                rounding=curvatures.rounding,
            )
            self._rooms[:, problem, free] += [-changes, changes]
            self._update_residuals(problem, free, changes)
            self._spent_since_leap_us[problem] = 0

    def _advance_solved(self, active: Indices) -> Indices:
        """Record the problems that are solved. Returns those that went on to another cost."""
        rising, falling = self._candidates(active)
        is_solved = rising.max(axis=1) - falling.min(axis=1) <= self._tolerance
        solved: Indices = active[is_solved]
        if not len(solved):
            return solved
        rooms, stages = self._rooms[:, solved], self._stages[solved]
        coefficients = np.where(self._weights[solved] > 0, rooms[1], -rooms[0])
        self._coefficients[solved, stages] = coefficients
        self._intercepts[solved, stages] = _intercepts(rising[is_solved], falling[is_solved])
        self._stages[solved] += 1
        self._spent_since_leap_us[solved] = 0
        goes_on = stages + 1 < len(self._costs)
        self._start_next_cost(solved[goes_on], coefficients[goes_on])
        return solved.compress(goes_on)

    def _start_next_cost(self, problems: Indices, coefficients: Floats) -> None:
        """Start from the last solution; if most of it lay on the bounds, stretch it with them."""
        stages, weights = self._stages[problems], self._weights[problems]
        is_free = self._rooms[:, problems].min(axis=0) > 0
        is_mostly_bound = np.count_nonzero(coefficients, axis=1) > 2 * is_free.sum(axis=1)
        growth = self._costs[stages] / self._costs[stages - 1]
        stretch = np.where(is_mostly_bound, growth, 1)[:, None]
        signs = np.sign(weights)
        self._residuals[problems] = signs + stretch * (self._residuals[problems] - signs)
        bounds = weights * self._costs[stages, None]
        self._rooms[:, problems] = _rooms(stretch * coefficients, bounds)
        # Stretching magnifies the residuals' rounding too.
        is_blurred = is_mostly_bound & (self._costs[stages] > _MOST_STRETCH * self._costs[0])
        for position in np.flatnonzero(is_blurred):
            problem, rows = problems[position], np.flatnonzero(coefficients[position])
            self._residuals[problem] = signs[position]
            self._update_residuals(problem, rows, growth[position] * coefficients[position, rows])

    def _failure(self, problem: np.intp) -> ConvergenceError:
        rising, falling = self._candidates(np.array([problem]))
        return ConvergenceError(
            f"The SVM did not converge in {self._step_limit:,} steps at "
            f"C={self._costs[self._stages[problem]]:g}: its gap is "
            f"{rising.max() - falling.min():.2g}, and the tolerance is {self._tolerance:g}.\n"
            "Standardise the features, lower C, or raise max_iter or tol."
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
    middles: Floats = (rising.max(axis=1) + falling.min(axis=1)) / 2
    return np.where(free_counts > 0, means, middles)
