"""What the simulator lends to a model: two ways of looking at the envelope's features.

One site cannot show which differences sites cause, nor how a defect sounds when it is faint.
Simulation can. Which sound gets which of the user's labels is still learnt from their recordings.
`python -m hissgear_trainer.pretraining` rewrites the file.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from hissgear.arrays import Floats

FILE = Path(__file__).with_name("prior.npz")

Layers = tuple[tuple[Floats, Floats], ...]
"""Weights and biases, from the input on. They are in float16, as a model stores them."""


@dataclass(frozen=True)
class Prior:
    means: Floats
    deviations: Floats
    whitening: Floats
    """Evens out the scatter that sites cause within a class, in standardised features."""
    layers: Layers
    """A network from standardised features to their likeness to each simulated class."""

    def save(self, path: Path) -> None:
        parts = [part for layer in self.layers for part in layer]
        with path.open("wb") as file:
            np.savez(file, self.means, self.deviations, self.whitening, *parts)


def likeness(standardised: Floats, layers: Layers) -> Floats:
    """Shape (rows, simulated classes). Each row sums to 1."""
    values = standardised
    for position, (weights, biases) in enumerate(layers):
        values = (np.maximum(values, 0) if position else values) @ weights.astype(np.float32)
        values += biases
    return np.asarray(softmax(values, axis=1))


@cache
def shipped_prior() -> Prior:
    with np.load(FILE) as stored:
        means, deviations, whitening, *parts = stored.values()
    return Prior(means, deviations, whitening, tuple(zip(parts[::2], parts[1::2], strict=True)))
