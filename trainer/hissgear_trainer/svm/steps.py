"""SMO's two-variable steps, taken in many small problems at once: one problem to an array row.

A NumPy call costs about as much as a whole step does in C, so each call must serve many problems.
"""

from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats, Indices

_STEPS_BETWEEN_CHECKS = 8


@dataclass(frozen=True)
class Stepped:
    residuals: Floats
    rooms: Floats
    counts: Indices


def step_price_us(problem_count: int) -> float:
    """Roughly one problem's share of what a step costs, to set against `leap_price_us`."""
    return 0.8 + 17 / problem_count


def take_steps(
    tables: Floats,
    table_of_problem: Indices,
    residuals: Floats,
    rooms: Floats,
    *,
    target_gaps: Floats,
    step_limit: int,
) -> Stepped:
    """Step each problem until its gap is below its target.

    `tables` is (any, width, width), of curvatures. `residuals` is (problems, width). `rooms` is
    (2, problems, width): how far each coefficient may rise, and how far it may fall.
    """
    batch = _Batch(tables, table_of_problem, residuals, rooms)
    result = Stepped(
        np.empty_like(residuals), np.empty_like(rooms), np.zeros(len(residuals), np.intp)
    )
    taken = 0
    while len(batch.problems):
        for _ in range(min(_STEPS_BETWEEN_CHECKS, step_limit - taken)):
            batch.step()
            taken += 1
        goes_on = (batch.gaps() > target_gaps[batch.problems]) & (taken < step_limit)
        # Finished problems step on harmlessly until dropping them is worth the copying.
        if np.count_nonzero(goes_on) < 0.8 * len(goes_on):
            finished = batch.problems[~goes_on]
            result.residuals[finished] = batch.residuals[~goes_on]
            result.rooms[:, finished] = batch.rooms[:, ~goes_on]
            result.counts[finished] = taken
            batch.retain(np.flatnonzero(goes_on))
    return result


class _Batch:
    def __init__(
        self, tables: Floats, table_of_problem: Indices, residuals: Floats, rooms: Floats
    ) -> None:
        self._width = residuals.shape[1]
        self._curvatures = tables.reshape(-1, self._width)
        self._table_starts = table_of_problem * self._width
        self.problems = np.arange(len(residuals))
        self.residuals = residuals.astype(tables.dtype)
        self.rooms = rooms
        # Infinite where a coefficient has no room, so that adding it rules that one out.
        self._barrier_values = np.array([np.inf, 0], tables.dtype)
        self._barriers = self._barrier_values.take(rooms > 0)
        self.retain(self.problems)

    def retain(self, positions: Indices) -> None:
        self.problems = self.problems[positions]
        self.residuals = self.residuals[positions]
        self.rooms = self.rooms.take(positions, axis=1)
        self._barriers = self._barriers.take(positions, axis=1)
        self._table_starts = self._table_starts[positions]
        self._starts = np.arange(len(positions)) * self._width
        self._places = np.empty((4, len(positions)), np.intp)
        self._place_starts = self._starts + np.array([[0], [1], [1], [0]]) * self.residuals.size

    def gaps(self) -> Floats:
        rising, falling = self.residuals - self._barriers[0], self.residuals + self._barriers[1]
        # On short rows, argmax and take are several times faster than max.
        highest = rising.take(rising.argmax(axis=1) + self._starts)
        gaps: Floats = highest - falling.take(falling.argmin(axis=1) + self._starts)
        return gaps

    def step(self) -> None:
        """Raise the coefficient that most wants to rise, and lower its best partner.

        The partner is the one that gains most: Fan, Chen and Lin (2005), second-order selection.
        """
        wishes = self.residuals - self._barriers[0]
        riser = wishes.argmax(axis=1)
        riser_curvatures = self._curvatures.take(riser + self._table_starts, axis=0)
        slopes = wishes.take(riser + self._starts)[:, None] - self.residuals
        slopes -= self._barriers[1]
        lengths = slopes / riser_curvatures
        gains = np.abs(slopes, out=slopes)
        gains *= lengths
        faller = gains.argmax(axis=1)

        moved = self._move(riser, faller, lengths.take(faller + self._starts) / 2)
        riser_curvatures -= self._curvatures.take(faller + self._table_starts, axis=0)
        riser_curvatures *= moved.astype(slopes.dtype)[:, None]
        self.residuals += riser_curvatures

    def _move(self, riser: Indices, faller: Indices, wanted: Floats) -> Floats:
        """Move each pair as far as its bounds allow, and say how far that was."""
        # The riser's room to rise and the faller's to fall shrink; their other two rooms grow.
        places = self._places
        places[0::2], places[1::2] = riser, faller
        places += self._place_starts
        touched = self.rooms.take(places)
        moved: Floats = np.minimum(np.minimum(touched[0], touched[1]), np.maximum(wanted, 0))
        touched[:2] -= moved
        touched[2:] += moved
        self.rooms.put(places, touched)
        self._barriers.put(places, self._barrier_values.take(touched.astype(bool)))
        return moved
