"""Learns the prior from the simulator: `python -m hissgear_trainer.pretraining OUT`."""

import warnings
from pathlib import Path

import click
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from hissgear.arrays import Floats, Indices
from hissgear_trainer.progress import shown
from hissgear_trainer.simulated_table import RIGS, simulate_table
from hissgear_trainer.training.prior import Layers, Prior
from hissgear_trainer.training.table import Table
from hissgear_trainer.training.views import ENVELOPE, LEAST_DEVIATION, family_weights

SEED = 2
"""Not the stock model's, whose thresholds must come from sites that the prior has not heard."""
SITES = 12_000
HIDDEN_SIZES = (96, 48)
WEIGHT_DECAY = 0.1
STAGES = ((3e-3, 20), (1e-3, 20), (3e-4, 10), (5e-5, 5))
"""Learning rate and epochs."""
TEMPERATURE = 2.0
"""Softens the likeness, so that it still varies among sounds of which the network is sure."""
SHRINKAGE = 0.3
"""Towards equal scatter in every direction, so that no direction is trusted too far."""
WHITENED_COUNT = 56
"""The directions that vary most. The rest hold little, and would swell every model."""


def _whitening(rows: Floats, classes: Indices) -> Floats:
    centres = np.array([rows[classes == each].mean(axis=0) for each in np.unique(classes)])
    scatter = np.cov((rows - centres[classes]).T)
    variances, directions = np.linalg.eigh(scatter / scatter.diagonal().mean())
    whitening = directions / np.sqrt(variances + SHRINKAGE)
    principal = np.linalg.eigh(np.cov((rows @ whitening).T))[1][:, -WHITENED_COUNT:]
    return np.asarray(whitening @ principal, np.float16)


def _layers(rows: Floats, classes: Indices) -> Layers:
    network = MLPClassifier(
        HIDDEN_SIZES,
        alpha=WEIGHT_DECAY,
        batch_size=min(256, len(rows)),
        n_iter_no_change=np.inf,
        warm_start=True,
        random_state=SEED,
    )
    for rate, epochs in shown(STAGES, count=len(STAGES), label="Training the network"):
        # A stage ends after its epochs by design.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.set_params(learning_rate_init=rate, max_iter=epochs).fit(rows, classes)
    divisors = [1.0] * len(HIDDEN_SIZES) + [TEMPERATURE]
    return tuple(
        ((weights / by).astype(np.float16), (biases / by).astype(np.float16))
        for weights, biases, by in zip(network.coefs_, network.intercepts_, divisors, strict=True)
    )


def fit_prior(table: Table) -> Prior:
    features = table.features[0][:, family_weights(table.recipes[0], ENVELOPE) > 0]
    means = features.mean(axis=0, dtype=float).astype(np.float32)
    deviations = (features.std(axis=0, dtype=float) + LEAST_DEVIATION).astype(np.float32)
    rows = (features - means) / deviations
    # Long windows are few, being dear to simulate, yet they decide the hardest recordings.
    lessons = np.concatenate([np.arange(len(table)), np.flatnonzero(table.is_long)])
    layers = _layers(rows[lessons], table.classes[lessons])
    return Prior(means, deviations, _whitening(rows, table.classes), layers)


@click.command()
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--sites", type=click.IntRange(min=8), default=SITES, help="Fewer, for a trial.")
def main(out: Path, sites: int) -> None:
    """Learn the prior from the simulator."""
    fit_prior(simulate_table(RIGS["ultrasonic"], seed=SEED, sites=sites)).save(out)


if __name__ == "__main__":
    main()
