"""Probabilities and thresholds, all from rows that the classifier in question had not seen."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logsumexp, softmax

from hissgear.arrays import Floats, Indices, Mask
from hissgear.features.strangeness import CUES
from hissgear.trust.evidence import pooled
from hissgear.trust.tally import log_evidence
from hissgear_trainer.training.table import Table

MAP_QUANTILE, MAP_MARGIN = 0.99, 1.4
CUE_QUANTILE = 0.98
SILENCE_QUANTILE = 0.6
"""A class may be called in plain noise only if much of it sounds like plain noise."""
NO_SILENCE_LIMIT, NO_LOCK_LIMIT = 0.0, 99.0
POOLING_EXPONENTS = np.linspace(0, 0.8, 9)


def _log_loss(log_probabilities: Floats, table: Table) -> float:
    """With Platt's softened targets: few recordings justify no certainty, even if all are right."""
    doubt = 1 / (len(np.unique(table.recordings)) + 2)
    is_true = np.eye(len(table.labels), dtype=bool)[table.classes]
    others = logsumexp(np.where(is_true, -np.inf, log_probabilities), axis=1)
    return -float(table.weights() @ ((1 - doubt) * log_probabilities[is_true] + doubt * others))


def fit_sharpness(scores: Floats, table: Table) -> float:
    """The factor on the class scores that gives the likeliest probabilities under a softmax."""
    ordered = np.sort(scores, axis=1)
    unit = 1 / max(float(np.mean(ordered[:, -1] - ordered[:, -2])), 1e-6)

    def loss(log_factor: float) -> float:
        return _log_loss(log_softmax(scores * unit * np.exp(log_factor), axis=1), table)

    return unit * float(np.exp(minimize_scalar(loss, bounds=(-2, 4), method="bounded").x))


def fit_pooling_exponent(probabilities: Floats, table: Table) -> float:
    """How much surer several windows of one recording should make us than one does."""
    probabilities, table = probabilities[~table.is_long], table[~table.is_long]
    keys = table.recordings * (table.copies.max() + 1) + table.copies
    _, firsts, owners, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    sums = np.zeros((len(counts), len(table.labels)))
    np.add.at(sums, owners, log_evidence(probabilities))
    recordings, counts = table[firsts], counts[:, None]
    losses = [
        _log_loss(np.log(pooled(sums / counts, counts, exponent) + 1e-300), recordings)
        for exponent in POOLING_EXPONENTS
    ]
    return round(float(POOLING_EXPONENTS[np.argmin(losses)]), 2)


def probabilities_of(scores: Floats, sharpness: float) -> Floats:
    return np.asarray(softmax(scores * sharpness, axis=1))


def map_limit(distances: Floats, classes: Indices) -> float:
    """It must hold the most scattered class."""
    reach = max(
        np.quantile(distances[classes == each], MAP_QUANTILE) for each in np.unique(classes)
    )
    return max(MAP_MARGIN * float(reach), 1e-3)


def _silence_limit(shown: Floats, *, hears_timbre: bool) -> float:
    """A steady class can be told from noise by its timbre, and only by that."""
    least = CUES["featureless"].always_allowed
    return (
        NO_SILENCE_LIMIT if hears_timbre and np.quantile(shown, SILENCE_QUANTILE) > least else least
    )


def cue_limits(
    table: Table, recipe: int, recognised: Mask, *, normal_label: str | None, hears_timbre: bool
) -> dict[str, tuple[float, ...]]:
    """For each class, the most that its recognised windows showed of each cue, and a margin."""
    members = [table.classes == each for each in range(len(table.labels))]
    members = [own & recognised if (own & recognised).sum() >= 20 else own for own in members]
    limits = {}
    for name, values in zip(table.recipes[recipe].cues, table.cues[recipe].T, strict=True):
        cue = CUES[name]
        if name != "featureless":
            most = (float(np.quantile(values[own], CUE_QUANTILE)) + cue.margin for own in members)
            limits[name] = tuple(round(max(cue.always_allowed, each), 3) for each in most)
        elif normal_label is None:
            limits[name] = tuple(
                _silence_limit(values[own], hears_timbre=hears_timbre) for own in members
            )
    # Mains lines speak against a quiet tank, and against no defect.
    limits["locked"] = tuple(
        limit if label == normal_label else NO_LOCK_LIMIT
        for label, limit in zip(table.labels, limits["locked"], strict=True)
    )
    return limits
