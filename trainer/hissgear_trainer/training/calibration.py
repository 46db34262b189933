"""Probabilities and thresholds, all from rows that the classifier in question had not seen."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logsumexp, softmax

from hissgear.arrays import Floats, Mask
from hissgear.features.strangeness import CUES
from hissgear.trust.evidence import log_evidence, pooled
from hissgear_trainer.training.table import Table

MAP_QUANTILE, MAP_MARGIN = 0.99, 1.25
CUE_QUANTILE = 0.98
SILENCE_QUANTILE = 0.6
"""A class may be called in plain noise only if much of it sounds like plain noise."""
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


def map_limit(distances: Floats) -> float:
    return max(MAP_MARGIN * float(np.quantile(distances, MAP_QUANTILE)), 1e-3)


def cue_limits(
    table: Table, recipe: int, recognised: Mask, *, has_normal: bool
) -> dict[str, tuple[float, ...]]:
    """For each class, the most that its recognised windows showed of each cue, and a margin."""
    limits = {}
    for name, values in zip(table.recipes[recipe].cues, table.cues[recipe].T, strict=True):
        is_silence = name == "featureless"
        if is_silence and has_normal:
            continue
        cue, quantile = CUES[name], SILENCE_QUANTILE if is_silence else CUE_QUANTILE
        per_class = []
        for each in range(len(table.labels)):
            own = table.classes == each
            shown = values[own & recognised] if (own & recognised).sum() >= 20 else values[own]
            limit = max(cue.always_allowed, float(np.quantile(shown, quantile)) + cue.margin)
            per_class.append(0.0 if is_silence and limit > cue.always_allowed else round(limit, 3))
        limits[name] = tuple(per_class)
    return limits
