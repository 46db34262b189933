"""Chooses the rows of each large problem that a round of SMO steps may move."""

import numpy as np

from hissgear.arrays import Floats, Indices, Mask

_WIDTH_ALONE = 1100
_FRESH = 0.3


def working_width(problem_count: int) -> int:
    """Wider sets need fewer steps, and while problems are few a wide step costs no more."""
    return max(32, int(_WIDTH_ALONE / problem_count**0.45) // 16 * 16)


class WorkingSets:
    """The worst offenders each way, then free and recent members, which stops zigzagging."""

    def __init__(self, is_padding: Mask) -> None:
        self._last_chosen = -is_padding.astype(np.float32)
        self._round = 0

    def choose(self, problems: Indices, rising: Floats, falling: Floats) -> Indices:
        """Shape (problems, width), given the residuals of what can rise and of what can fall."""
        width = working_width(len(problems))
        if width >= rising.shape[1]:
            return np.broadcast_to(np.arange(rising.shape[1]), rising.shape)
        self._round += 1
        fresh = int(width * _FRESH)
        for keys in (-rising, falling):
            worst = np.argpartition(keys, fresh, axis=1)[:, :fresh]
            self._last_chosen[problems[:, None], worst] = self._round
        ages = self._round - self._last_chosen[problems]
        ages *= 1 - np.float32(0.9) * (rising == falling)
        return np.argpartition(ages, width, axis=1)[:, :width]
