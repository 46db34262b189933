"""The map's rectangular grid. Neurons are numbered row by row."""

import numpy as np

from hissgear.arrays import Floats, Indices

Shape = tuple[int, int]


def positions(shape: Shape) -> Indices:
    """Shape (neurons, 2): each neuron's row and column."""
    return np.indices(shape).reshape(2, -1).T


def steps_apart(shape: Shape) -> Indices:
    """Shape (neurons, neurons). A diagonal move counts as one step."""
    places = positions(shape)
    steps: Indices = np.abs(places[:, None] - places).max(axis=2)
    return steps


def u_matrix(weights: Floats, shape: Shape) -> Floats:
    """Each neuron's mean distance to its up to eight neighbours, in the grid's shape."""
    neurons, neighbours = np.nonzero(steps_apart(shape) == 1)
    distances = np.linalg.norm(weights[neurons] - weights[neighbours], axis=1)
    totals = np.bincount(neurons, distances, minlength=len(weights))
    counts = np.bincount(neurons, minlength=len(weights))
    return (totals / np.maximum(counts, 1)).reshape(shape)
