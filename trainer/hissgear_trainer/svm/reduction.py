"""Replaces an RBF machine's support vectors by a few centres that give nearly its margins.

The full machine can be asked for its margins anywhere. So: pick the support vectors that explain
most of it, slide them to where they serve better, round them, and fit their coefficients to its
margins by least squares.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hissgear.arrays import Floats
from hissgear_trainer.quantised import Quantised
from hissgear_trainer.svm.kernel import kernel_sums, rbf

_CANDIDATES = 2000
_PROBES_PER_CENTRE = 24
_PROBE_COUNTS = (1600, 24_000)
_SLIDES = 50
_FIRST_SLIDE = 0.08
"""In standard deviations of each feature."""
_SLIDING_RIDGE = 1e-5
_FINAL_RIDGE = 1e-8
_MOST_ROUNDING = 0.1
"""How far rounding may move a centre, in kernel widths."""


@dataclass(frozen=True)
class Reduced:
    centres: Quantised
    coefficients: Quantised
    """Shape (centres, pairs)."""
    intercepts: Floats


def reduce_machine(
    rows: Floats,
    vectors: Floats,
    coefficients: Floats,
    intercepts: Floats,
    *,
    gamma: float,
    budget: int,
) -> Reduced:
    """At most `budget` centres for the machine that `rows` trained."""
    rng = np.random.default_rng(0)
    origin, scale = rows.mean(axis=0), gamma**0.5
    # From here on, lengths are in kernel widths: gamma is 1.
    rows, vectors = (rows - origin) * scale, (vectors - origin) * scale
    count = np.clip(_PROBES_PER_CENTRE * min(budget, len(vectors)), *_PROBE_COUNTS)
    probes = _probes(rows, vectors, max(count, 2 * min(budget, len(vectors))), rng)
    margins = kernel_sums(probes, vectors, coefficients, 1.0) + intercepts
    centres = vectors
    if len(vectors) > budget:
        centres = _slide(_pick(vectors, coefficients, budget, rng), probes, margins, rng)
    is_fine = np.linalg.norm(np.ptp(centres, axis=0)) / 254 / 12**0.5 < _MOST_ROUNDING
    stored = Quantised.of(centres / scale + origin, np.int8 if is_fine else np.int16)
    basis = rbf(probes, (stored.values - origin) * scale, 1.0)
    fitted = Quantised.of(_least_squares(basis, margins, _FINAL_RIDGE), np.int16)
    return Reduced(stored, fitted, (margins - basis @ fitted.values).mean(axis=0))


def _probes(rows: Floats, vectors: Floats, count: int, rng: Generator) -> Floats:
    """Places to compare margins: real rows, and blends of them so that few rows are not overfit."""
    real = np.vstack([rng.permutation(each)[: count // 4] for each in (vectors, rows)])
    starts, ends = real[rng.integers(len(real), size=(2, count - len(real)))]
    return np.vstack([real, starts + rng.uniform(-0.5, 1, (len(starts), 1)) * (ends - starts)])


def _pick(vectors: Floats, coefficients: Floats, budget: int, rng: Generator) -> Floats:
    """One at a time, the vector that explains most of what the earlier ones left unexplained.

    This is a Cholesky factorisation of the kernel, pivoted on the machine's weight vectors.
    """
    candidates = rng.permutation(vectors)[: max(_CANDIDATES, budget)]
    kernel = rbf(candidates, candidates, 1.0)
    unexplained = kernel_sums(candidates, vectors, coefficients, 1.0)
    novelty = np.ones(len(candidates))
    factor = np.empty((budget, len(candidates)))
    picked: list[int] = []
    for count in range(budget):
        gains = np.vecdot(unexplained, unexplained) / (novelty + 1e-6)
        gains[picked] = -1
        picked.append(best := int(gains.argmax()))
        length = (novelty[best] + 1e-6) ** 0.5
        factor[count] = (kernel[best] - factor[:count, best] @ factor[:count]) / length
        unexplained -= np.outer(factor[count], unexplained[best] / length)
        novelty = np.maximum(novelty - factor[count] ** 2, 0)
    return candidates[picked]


def _slide(centres: Floats, probes: Floats, margins: Floats, rng: Generator) -> Floats:
    """Descend the error in the margins (by Adam), refitting the coefficients before each move."""
    spread = _robust_spread(probes)
    probes, margins = probes.astype(np.float32), margins.astype(np.float32)
    momentum, power = np.zeros_like(centres), np.zeros((len(centres), 1))
    for slide in range(1, _SLIDES + 1):
        sample = rng.permutation(len(probes))[: len(probes) // 3]
        places, wanted = probes[sample], margins[sample]
        basis = rbf(places, centres.astype(np.float32), 1.0)
        coefficients = _least_squares(basis, wanted, _SLIDING_RIDGE)
        errors = basis @ coefficients - wanted
        basis *= (errors - errors.mean(axis=0)) @ coefficients.T
        gradient = (basis.T @ places - basis.sum(axis=0)[:, None] * centres) * spread
        momentum = 0.7 * momentum + 0.3 * gradient
        power = 0.9 * power + 0.1 * np.square(gradient).mean(axis=1, keepdims=True)
        direction = momentum / (1 - 0.7**slide) / np.sqrt(power / (1 - 0.9**slide) + 1e-40)
        centres = centres - _FIRST_SLIDE * (1 - (slide - 1) / _SLIDES) * spread * direction
    return centres


def _robust_spread(probes: Floats) -> Floats:
    """Each feature's deviation, held to where a move stays within the kernel's reach."""
    spread: Floats = np.minimum(probes.std(axis=0), 2 / probes.shape[1] ** 0.5)
    return spread


def _least_squares(basis: Floats, wanted: Floats, ridge: float) -> Floats:
    """Beside a free intercept. The ridge keeps coefficients from cancelling past their rounding."""
    centred = basis - basis.mean(axis=0)
    normal = (centred.T @ centred).astype(np.float64)
    normal += (ridge * normal.diagonal().mean() + 1e-12) * np.eye(len(normal))
    targets = centred.T @ (wanted - wanted.mean(axis=0))
    return np.linalg.solve(normal, targets).astype(basis.dtype)
