"""Trains the stock models on the simulator: `python -m hissgear_trainer.stock NAME OUT`."""

from pathlib import Path

import click

from hissgear.atomic import write_atomically
from hissgear.model.description import Provenance
from hissgear_trainer.export import export
from hissgear_trainer.simulated_table import RIGS, simulate_table
from hissgear_trainer.training.classifier import Meanings, fit_classifier
from hissgear_trainer.training.learners import Kernel
from hissgear_trainer.training.run import describe_choice
from hissgear_trainer.training.selection import Choice
from hissgear_trainer.training.table import Table
from hissgear_trainer.training.views import ENVELOPE_AND_LIKENESS, View

SEED = 1
SITES = {"ultrasonic": 2000, "accelerometer": 1000}
SUPPORT_VECTOR_BUDGET = 100
KERNEL = Kernel(cost=3.0, gamma=0.3)


def train_stock(name: str, table: Table) -> bytes:
    recipe, sites = table.recipes[0], int(table.groups.max()) + 1
    # No simulator knows a real sensor's timbre, so only the envelope is on offer.
    choice = Choice(View(0, ENVELOPE_AND_LIKENESS), KERNEL)
    meanings = Meanings.of(table.labels, simulated=True)
    classifier = fit_classifier(
        table, choice, meanings, most_rows=len(table), budget=SUPPORT_VECTOR_BUDGET
    )
    provenance = Provenance(
        sources=(f"{name} simulator, seed {SEED}",),
        recordings=dict.fromkeys(table.labels, sites),
        groups=sites,
        settings=describe_choice(recipe, classifier),
        validation="on simulation alone; see the model's card",
        fingerprints="",
    )
    return export(classifier, recipe, provenance, proof=table.features[0])


@click.command()
@click.argument("name", type=click.Choice(list(SITES)))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--sites", type=click.IntRange(min=8), help="Fewer sites, for a quick trial.")
def main(name: str, out: Path, sites: int | None) -> None:
    """Train a stock model on the simulator."""
    table = simulate_table(RIGS[name], seed=SEED, sites=sites or SITES[name])
    write_atomically(out, train_stock(name, table))


if __name__ == "__main__":
    main()
