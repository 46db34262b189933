"""SMO's two-variable steps, taken in many small problems at once: one problem to an array row.

A NumPy call costs about as much as a whole step does in C, so each call must serve many problems.
"""

import numpy as np

from hissgear.arrays import Floats, Indices

_STEPS_BETWEEN_CHECKS = 8
_LEAST_CURVATURE = 1e-12


def take_steps(
    kernels: Floats,
    residuals: Floats,
    rooms: Floats,
    *,
    target_gaps: Floats,
    step_limit: int,
) -> tuple[Floats, Indices]:
    """Step each problem until its gap is below its target. Returns new rooms and step counts.

    `kernels` is (problems, width, width) and is overwritten. `residuals` is (problems, width).
    `rooms` is (2, problems, width): how far each coefficient may rise, and how far it may fall.
    """
    batch = _Batch(_curvatures(kernels), residuals, rooms)
    final_rooms = np.empty_like(rooms)
    counts = np.zeros(len(residuals), np.intp)
    for taken in range(0, step_limit, _STEPS_BETWEEN_CHECKS):
        for _ in range(min(_STEPS_BETWEEN_CHECKS, step_limit - taken)):
            batch.step()
        counts[batch.problems] = min(taken + _STEPS_BETWEEN_CHECKS, step_limit)
        unfinished = batch.gaps() > target_gaps[batch.problems]
        # Finished problems step on harmlessly until dropping them is worth the copying.
        if unfinished.mean() < 0.75:
            final_rooms[:, batch.problems] = batch.rooms
            batch.retain(np.flatnonzero(unfinished))
            if not unfinished.any():
                break
    final_rooms[:, batch.problems] = batch.rooms
    return final_rooms, counts


def _curvatures(kernels: Floats) -> Floats:
    """Half of K_ii + K_jj - 2 K_ij, the objective's curvature along each pair, in place."""
    halves = np.diagonal(kernels, axis1=1, axis2=2) / 2
    np.subtract(halves[:, :, None], kernels, out=kernels)
    kernels += halves[:, None, :]
    return np.maximum(kernels, _LEAST_CURVATURE, out=kernels)


class _Batch:
    def __init__(self, curvatures: Floats, residuals: Floats, rooms: Floats) -> None:
        self._width = residuals.shape[1]
        self._curvatures = curvatures.reshape(-1, self._width)
        self._residuals = residuals.astype(curvatures.dtype)
        self.rooms = rooms
        self.problems = np.arange(len(residuals))
        self._barrier_values = np.array([np.inf, 0], curvatures.dtype)
        self.retain(self.problems)

    def retain(self, positions: Indices) -> None:
        self.problems = self.problems[positions]
        self._residuals = self._residuals[positions]
        self.rooms = self.rooms.take(positions, axis=1)
        # Infinite where a coefficient has no room, so that adding it rules the row out.
        self._barriers = self._barrier_values.take(self.rooms > 0)
        self._starts = np.arange(len(positions)) * self._width
        self._curvature_starts = self.problems * self._width
        self._places = np.empty((4, len(positions)), np.intp)

    def gaps(self) -> Floats:
        highest = (self._residuals - self._barriers[0]).max(axis=1)
        gaps: Floats = highest - (self._residuals + self._barriers[1]).min(axis=1)
        return gaps

    def step(self) -> None:
        """Raise the coefficient that most wants to rise, and lower its best partner.

        The partner is the one that gains most: Fan, Chen and Lin (2005), second-order selection.
        """
        wishes = self._residuals - self._barriers[0]
        riser = wishes.argmax(axis=1)
        riser_at = riser + self._starts
        riser_curvatures = self._curvatures.take(riser + self._curvature_starts, axis=0)
        slopes = wishes.take(riser_at)[:, None] - self._residuals
        slopes -= self._barriers[1]
        faller = np.divide(slopes, np.sqrt(riser_curvatures), out=wishes).argmax(axis=1)
        faller_at = faller + self._starts

        free_length = slopes.take(faller_at) / riser_curvatures.take(faller_at)
        length = self._move(riser_at, faller_at, np.maximum(free_length / 2, 0))

        # This differs from K_riser - K_faller by a constant, which no choice depends on.
        riser_curvatures -= self._curvatures.take(faller + self._curvature_starts, axis=0)
        riser_curvatures *= length.astype(slopes.dtype)[:, None]
        self._residuals += riser_curvatures

    def _move(self, riser_at: Indices, faller_at: Indices, wanted: Floats) -> Floats:
        """Move each pair as far as its bounds allow, and say how far that was."""
        rooms, places, falling = self.rooms.reshape(-1), self._places, self._residuals.size
        places[0], places[1] = riser_at, faller_at + falling
        places[2], places[3] = riser_at + falling, faller_at
        touched = rooms.take(places)
        length: Floats = np.minimum(np.minimum(touched[0], touched[1]), wanted)
        touched[:2] -= length
        touched[2:] += length
        rooms[places] = touched
        self._barriers.reshape(-1)[places] = self._barrier_values.take(touched > 0)
        return length
