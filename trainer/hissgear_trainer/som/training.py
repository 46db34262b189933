"""The rules that place a map's neurons. They take centred rows and return weights."""

import numpy as np
from numpy.random import RandomState

from hissgear.arrays import Floats, Indices
from hissgear_trainer.distances import chunks
from hissgear_trainer.som.grid import Shape, positions, steps_apart

_FIRST_GAIN = 0.9
_FIRST_LVQ_GAIN = 0.05
_LAST_WIDTH = 0.25
_ORDERED_WIDTH = 0.5
"""Once the neighbourhood is this narrow, the map's order is settled and only the fit improves."""
_ROWS_PER_NEURON = (10, 100)


def nearest(rows: Floats, targets: Floats) -> Indices:
    """The closest target to each row."""
    half_lengths = np.einsum("ij,ij->i", targets, targets) / 2
    found = np.empty(len(rows), np.intp)
    for chunk in chunks(len(rows), width=len(targets)):
        closeness = rows[chunk] @ targets.T
        closeness -= half_lengths
        found[chunk] = closeness.argmax(axis=1)
    return found


def train_online(rows: Floats, shape: Shape, *, epochs: int, rng: RandomState) -> Floats:
    """Kohonen's rule, a row at a time: the winner and a square around it move towards the row.

    The gain starts at 0.9 and the square's radius at half the side. Both fall as 1 / epoch.
    """
    weights = rows[rng.randint(len(rows), size=shape[0] * shape[1])]
    apart = steps_apart(shape)
    for epoch in range(1, epochs + 1):
        gain = _FIRST_GAIN / epoch
        neighbourhoods = [np.flatnonzero(each) for each in apart <= max(shape) / 2 / epoch]
        for row in rng.permutation(rows):
            offsets = row - weights
            moved = neighbourhoods[np.vecdot(offsets, offsets).argmin()]
            weights[moved] += gain * offsets[moved]
    return weights


def train_batch(rows: Floats, shape: Shape, *, epochs: int, rng: RandomState) -> Floats:
    """Each epoch, every neuron becomes the mean of the rows won by it and by those around it.

    The Gaussian neighbourhood narrows from epoch to epoch. A wide one averages over many
    neurons, so of a large table the early epochs need only a sample.
    """
    rows = rng.permutation(rows)
    places = positions(shape)
    squared_apart = np.square(places[:, None] - places).sum(axis=2)
    widths = np.geomspace(_LAST_WIDTH, max(max(shape) / 4, _LAST_WIDTH), epochs)[::-1]
    sample_sizes = np.geomspace(*_ROWS_PER_NEURON[::-1], epochs)[::-1] * len(places)
    weights = _principal_plane(rows[: int(sample_sizes[0])], shape)
    for width, size in zip(widths, sample_sizes.astype(int), strict=True):
        start = rng.randint(max(len(rows) - size, 0) + 1)
        sample = rows[start : start + size]
        winners = nearest(sample, weights)
        if width < _ORDERED_WIDTH:
            _employ_idle(sample, weights, winners, squared_apart)
        weights = _neighbourhood_means(sample, winners, squared_apart / width**2)
    return weights


def _employ_idle(rows: Floats, weights: Floats, winners: Indices, squared_apart: Indices) -> None:
    """Hand each neuron that wins nothing a badly fitted row from a neuron near it, in `winners`."""
    counts = np.bincount(winners, minlength=len(weights))
    if counts.all():
        return
    offsets = rows - weights[winners]
    errors = np.vecdot(offsets, offsets)
    for idle in np.flatnonzero(counts == 0):
        appeal = (counts > 1) / np.maximum(squared_apart[idle], 2)
        gains = errors * appeal[winners]
        if gains[row := gains.argmax()] > 0:
            counts[winners[row]] -= 1
            winners[row] = idle


def _principal_plane(rows: Floats, shape: Shape) -> Floats:
    """An already ordered start: the grid laid over the two directions of most variance."""
    variances, directions = np.linalg.eigh(rows.T @ rows / len(rows))
    axes = (directions * np.sqrt(np.abs(variances))).T[::-1][:2]
    places = 2 * positions(shape) / np.maximum(np.array(shape) - 1, 1) - 1
    longer_side_first = places[:, ::-1] if shape[1] > shape[0] else places
    plane: Floats = (longer_side_first[:, : len(axes)] @ axes).astype(rows.dtype)
    return plane


def _neighbourhood_means(rows: Floats, winners: Indices, squared_widths_apart: Floats) -> Floats:
    counts = np.bincount(winners, minlength=len(squared_widths_apart))
    sums = np.zeros((len(counts), rows.shape[1]), rows.dtype)
    hit_by = np.eye(len(counts), dtype=rows.dtype)
    for chunk in chunks(len(rows), width=len(counts)):
        sums += hit_by[winners[chunk]].T @ rows[chunk]
    # Measured from the nearest neuron with a hit, so that far from all of them nothing underflows.
    apart = squared_widths_apart[:, counts > 0]
    pull = np.exp(np.maximum((apart.min(axis=1, keepdims=True) - apart) / 2, -30))
    pull /= (pull @ counts[counts > 0])[:, None]
    means: Floats = pull.astype(rows.dtype) @ sums[counts > 0]
    return means


def tune_lvq(
    weights: Floats,
    neuron_classes: Indices,
    rows: Floats,
    classes: Indices,
    *,
    epochs: int,
    rng: RandomState,
) -> Floats:
    """LVQ1: the winner moves towards a row of its own class, and away from any other."""
    weights = weights.copy()
    for gain in np.linspace(_FIRST_LVQ_GAIN, 0, epochs, endpoint=False):
        for index in rng.permutation(len(rows)):
            offsets = rows[index] - weights
            winner = np.vecdot(offsets, offsets).argmin()
            is_right = neuron_classes[winner] == classes[index]
            weights[winner] += (gain if is_right else -gain) * offsets[winner]
    return weights
