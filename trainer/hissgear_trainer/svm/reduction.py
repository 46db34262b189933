"""Replaces an RBF machine's support vectors by a few centres that give nearly its margins."""

from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats
from hissgear_trainer.quantised import Quantised
from hissgear_trainer.svm.kernel import kernel_sums, rbf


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
    rng = np.random.default_rng(0)
    probes = np.vstack([rng.permutation(rows)[:4000], rng.permutation(vectors)[:2000]])
    margins = kernel_sums(probes, vectors, coefficients, gamma) + intercepts
    centres = Quantised.of(rng.permutation(vectors)[:budget], np.int8)
    basis = rbf(probes, centres.values, gamma)
    centred = basis - basis.mean(axis=0)
    normal = centred.T @ centred
    normal += np.eye(len(normal)) * (1e-7 * normal.diagonal().mean() + 1e-30)
    fitted = Quantised.of(np.linalg.solve(normal, centred.T @ margins), np.int16)
    return Reduced(centres, fitted, (margins - basis @ fitted.values).mean(axis=0))
