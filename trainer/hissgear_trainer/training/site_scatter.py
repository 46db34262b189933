"""How the envelope features vary within a class, from one simulated site to the next.

One site cannot show this. Measuring distance against that scatter makes a classifier lean on the
differences that sites do not cause. It holds no class's position: those come from the user's data.
`python -m hissgear_trainer.stock ultrasonic` rewrites the file.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from hissgear.arrays import Floats, Indices

FILE = Path(__file__).with_name("site_scatter.npy")
SHRINKAGE = 0.3
"""Towards equal scatter in every direction, so that no direction is trusted too far."""


@dataclass(frozen=True)
class SiteScatter:
    deviations: Floats
    whitening: Floats
    """For features divided by `deviations`. In float16, as a model stores it."""

    @classmethod
    def of(cls, features: Floats, classes: Indices) -> "SiteScatter":
        deviations = features.std(axis=0) + 0.02
        rows = features / deviations
        centres = np.array([rows[classes == each].mean(axis=0) for each in np.unique(classes)])
        scatter = np.cov((rows - centres[classes]).T)
        variances, directions = np.linalg.eigh(scatter / scatter.diagonal().mean())
        whitening = directions / np.sqrt(variances + SHRINKAGE) @ directions.T
        return cls(deviations, whitening.astype(np.float16))

    def save(self) -> None:
        np.save(FILE, np.vstack([self.deviations, self.whitening]).astype(np.float16))
        site_scatter.cache_clear()


@cache
def site_scatter() -> SiteScatter:
    stored = np.load(FILE)
    return SiteScatter(stored[0].astype(float), stored[1:])
