"""Trains the stock models on the simulator: `python -m hissgear_trainer.stock NAME OUT`."""

from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import click
import numpy as np

from hissgear.atomic import write_atomically
from hissgear.features import timbre
from hissgear.features.field import Field
from hissgear.features.recipe import Recipe
from hissgear.model.description import Provenance
from hissgear_trainer.export import export
from hissgear_trainer.simulator import accelerometer, ultrasonic
from hissgear_trainer.training.classifier import Meanings, fit_classifier
from hissgear_trainer.training.extraction import Effort, rows_of
from hissgear_trainer.training.learners import Kernel
from hissgear_trainer.training.run import describe_choice
from hissgear_trainer.training.selection import Choice
from hissgear_trainer.training.site_scatter import SiteScatter
from hissgear_trainer.training.table import Rows, Table
from hissgear_trainer.training.views import ENVELOPE, View
from hissgear_trainer.workers import run_all

SEED = 1
WEAK_SHARE = 0.3
SHORT_SHARE = 0.2


@dataclass(frozen=True)
class Stock:
    rig: ModuleType
    recipe: Recipe
    sites: int
    budget: int


STOCKS = {
    "ultrasonic": Stock(
        ultrasonic,
        Field(window_s=0.5, min_duration_s=0.2, band_hz=ultrasonic.BAND_HZ, min_rate_hz=96_000.0),
        sites=2500,
        budget=580,
    ),
    "accelerometer": Stock(
        accelerometer,
        Field(window_s=0.5, min_duration_s=0.2, band_hz=(1500.0, 22_000.0), min_rate_hz=44_100.0),
        sites=800,
        budget=400,
    ),
}


def _site_rows(name: str, site_number: int) -> list[Rows]:
    """A recording of each class at one site: two windows, or one short one."""
    stock, rng = STOCKS[name], np.random.default_rng([SEED, site_number])
    recipe, site = stock.recipe, stock.rig.draw_site(rng)
    rows = []
    for label in stock.rig.LABELS:
        is_short = rng.random() < SHORT_SHARE
        count = 1 if is_short else 2
        window_s = rng.uniform(recipe.min_duration_s, recipe.window_s) if is_short else 0.5
        snr_db = rng.uniform(-15, 0) if rng.random() < WEAK_SHARE else rng.uniform(0, 40)
        samples = stock.rig.record(site, label, rng, duration_s=count * window_s, snr_db=snr_db)
        windows = np.array_split(samples, count)
        rows.append(rows_of(windows, [recipe], Effort(count), rate_hz=site.rate_hz, name=label))
    return rows


def simulate_table(name: str, sites: int) -> Table:
    labels = STOCKS[name].rig.LABELS
    jobs = [(name, site) for site in range(sites)]
    by_site = run_all(_site_rows, jobs, label="Simulating sites", cost_s=0.15 * sites)
    groups = np.repeat(np.arange(sites), len(labels)).tolist()
    rows = [each for site in by_site for each in site]
    return Table.of([STOCKS[name].recipe], rows, labels * sites, groups)


def train_stock(name: str, table: Table) -> bytes:
    stock, sites = STOCKS[name], int(table.groups.max()) + 1
    # No simulator knows a real sensor's timbre, so only the envelope is on offer.
    choice = Choice(View(0, ENVELOPE), Kernel(cost=15.0, gamma=0.3))
    meanings = Meanings.of(table.labels, simulated=True)
    classifier = fit_classifier(table, choice, meanings, most_rows=len(table), budget=stock.budget)
    provenance = Provenance(
        sources=(f"{name} simulator, seed {SEED}",),
        recordings=dict.fromkeys(table.labels, sites),
        groups=sites,
        settings=describe_choice(stock.recipe, classifier),
        validation="on simulation alone; see the model's card",
        fingerprints="",
    )
    return export(classifier, stock.recipe, provenance, proof=table.features[0])


@click.command()
@click.argument("name", type=click.Choice(list(STOCKS)))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--sites", type=click.IntRange(min=8), help="Fewer sites, for a quick trial.")
def main(name: str, out: Path, sites: int | None) -> None:
    """Train a stock model on the simulator."""
    table = simulate_table(name, sites or STOCKS[name].sites)
    if name == "ultrasonic":
        columns = timbre.MFCC_FEATURE_COUNT + timbre.BAND_COUNT
        SiteScatter.of(table.features[0][:, columns:].astype(float), table.classes).save()
    write_atomically(out, train_stock(name, table))


if __name__ == "__main__":
    main()
