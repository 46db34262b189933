"""The ways in which a classifier may look at the features. Validation chooses among them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.features.field import Field
from hissgear.features.recipe import Recipe
from hissgear.features.spectrum import Spectrum
from hissgear_trainer.training.prior import Layers, likeness, shipped_prior
from hissgear_trainer.training.table import Table

LIKENESS = "likeness"
"""A family that the model's graph derives from the envelope's, through the prior."""
ENVELOPE = {"pulse": 1.0, "cycle": 1.0, "flight": 1.0, "succession": 1.0}
ENVELOPE_AND_LIKENESS = ENVELOPE | {LIKENESS: 2.0}
TIMBRE = {"mfcc": 1.0, "spectrum": 1.0}
FAMILY_WEIGHTS = (ENVELOPE, ENVELOPE | {"mfcc": 0.5, "spectrum": 0.5}, ENVELOPE | TIMBRE, TIMBRE)
"""From the most independent of the sensor to the least."""
LEAST_DEVIATION = 0.02
"""Keeps a feature that happened to be constant in training from ruling every distance."""
LIKENESS_DEVIATION = 0.7
"""Over simulated classes. It is not rescaled to the data, in which it may hardly vary."""


@dataclass(frozen=True)
class Lens:
    """Turns standardised envelope features into whitened ones, and then their likeness."""

    whitening: Floats
    whitened_gain: float
    layers: Layers = ()
    likeness_gain: float = 0.0

    def __call__(self, rows: Floats) -> Floats:
        whitened: Floats = rows @ self.whitening.astype(np.float32) * self.whitened_gain
        if not self.layers:
            return whitened
        return np.hstack([whitened, likeness(rows, self.layers) * self.likeness_gain])


@dataclass(frozen=True)
class Scaling:
    """Picks, centres and weighs features so that their variances sum to about 1."""

    columns: Indices
    means: Floats
    factors: Floats
    lens: Lens | None = None

    def __call__(self, features: Floats) -> Floats:
        rows = (features[:, self.columns] - self.means) * self.factors
        return rows if self.lens is None else self.lens(rows)


def family_weights(recipe: Recipe, families: Mapping[str, float] | None) -> Floats:
    """Each feature's weight."""
    if not (isinstance(recipe, Field) and families):
        return np.ones(recipe.feature_count)
    weights = [families.get(family, 0.0) for family in recipe.families]
    return np.repeat(weights, list(recipe.families.values()))


def _through_prior(features: Floats, columns: Indices, likeness_weight: float) -> Scaling:
    prior = shipped_prior()
    standard = Scaling(columns, prior.means, 1 / prior.deviations)
    whitened = Lens(prior.whitening, 1.0)(standard(features))
    deviation = math.sqrt(whitened.var(axis=0, dtype=float).sum()) + LEAST_DEVIATION
    total = math.hypot(1, likeness_weight)
    lens = Lens(
        prior.whitening,
        1 / deviation / total,
        prior.layers if likeness_weight else (),
        likeness_weight / LIKENESS_DEVIATION / total,
    )
    return replace(standard, lens=lens)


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
        weights = family_weights(recipe, self.families)
        columns = np.flatnonzero(weights)
        if self.families and self.families in (ENVELOPE, ENVELOPE_AND_LIKENESS):
            return _through_prior(features, columns, self.families.get(LIKENESS, 0.0))
        chosen, factors = features[:, columns].astype(float), weights[columns]
        if not isinstance(recipe, Spectrum):  # a spectrum is of unit length already
            factors /= np.linalg.norm(factors) * np.hypot(chosen.std(axis=0), LEAST_DEVIATION)
        return Scaling(columns, chosen.mean(axis=0).astype(np.float32), factors.astype(np.float32))

    def describe_families(self) -> str:
        return ", ".join(f"{name} {weight:g}" for name, weight in (self.families or {}).items())


def candidate_views(table: Table) -> list[View]:
    """In order of preference."""
    if not isinstance(first := table.recipes[0], Field):
        return [View(position) for position in range(len(table.recipes))]
    offered = [
        {name: weight for name, weight in weights.items() if name in first.families}
        for weights in FAMILY_WEIGHTS
    ]
    if first.has_rhythm:
        offered.insert(0, ENVELOPE_AND_LIKENESS)
    return [View(position, each) for each in offered for position in range(len(table.recipes))]
