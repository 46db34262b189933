"""The ways in which a classifier may look at the features. Validation chooses among them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.features.field import Field
from hissgear.features.spectrum import Spectrum
from hissgear_trainer.training.site_scatter import site_scatter
from hissgear_trainer.training.table import Table

ENVELOPE = {"pulse": 1.0, "cycle": 1.0, "flight": 1.0}
TIMBRE = {"mfcc": 1.0, "spectrum": 1.0}
FAMILY_WEIGHTS = (ENVELOPE, ENVELOPE | {"mfcc": 0.5, "spectrum": 0.5}, ENVELOPE | TIMBRE, TIMBRE)
"""From the most independent of the sensor to the least."""
LEAST_DEVIATION = 0.02
"""Keeps a feature that happened to be constant in training from ruling every distance."""


@dataclass(frozen=True)
class Scaling:
    """Picks, centres and weighs features so that their variances sum to about 1."""

    columns: Indices
    means: Floats
    factors: Floats
    mixing: Floats | None = None

    def __call__(self, features: Floats) -> Floats:
        rows = (features[:, self.columns] - self.means) * self.factors
        return rows if self.mixing is None else rows @ self.mixing.astype(np.float32)


@dataclass(frozen=True)
class View:
    recipe: int
    """A position in the table's recipes."""
    families: Mapping[str, float] | None = None

    @property
    def travels(self) -> bool:
        """Whether it leaves out the families that the sensor colours."""
        return self.families is not None and not self.families.keys() & TIMBRE.keys()

    def training_rows(self, table: Table) -> Table:
        """Recoloured copies would teach a classifier to ignore timbre."""
        return table if self.travels else table.as_recorded()

    def scaling(self, table: Table) -> Scaling:
        recipe, features = table.recipes[self.recipe], table.features[self.recipe]
        weights = np.ones(recipe.feature_count)
        if isinstance(recipe, Field) and self.families:
            family_weights = [self.families.get(family, 0.0) for family in recipe.families]
            weights = np.repeat(family_weights, list(recipe.families.values()))
        columns = np.flatnonzero(weights)
        chosen = features[:, columns].astype(float)
        factors, mixing = weights[columns], None
        if self.families == ENVELOPE:
            scatter = site_scatter()
            factors, mixing = 1 / scatter.deviations, scatter.whitening
            factors /= math.sqrt(((chosen * factors) @ mixing).var(axis=0).sum()) + LEAST_DEVIATION
        elif not isinstance(recipe, Spectrum):  # a spectrum is of unit length already
            factors /= np.linalg.norm(factors) * np.hypot(chosen.std(axis=0), LEAST_DEVIATION)
        means = chosen.mean(axis=0)
        return Scaling(columns, means.astype(np.float32), factors.astype(np.float32), mixing)

    def describe_families(self) -> str:
        return ", ".join(f"{name} {weight:g}" for name, weight in (self.families or {}).items())


def candidate_views(table: Table) -> list[View]:
    """In order of preference."""
    if not isinstance(first := table.recipes[0], Field):
        return [View(position) for position in range(len(table.recipes))]
    return [
        View(position, {name: weight for name, weight in weights.items() if name in first.families})
        for weights in FAMILY_WEIGHTS
        for position in range(len(table.recipes))
    ]
