"""Features straight from the simulator, with no files between: what is shipped learns from them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Samples
from hissgear.features.field import Field
from hissgear.features.measurement import LEAST_LONG_WINDOWS, signal_windows
from hissgear_trainer.simulator import accelerometer, ultrasonic
from hissgear_trainer.simulator.chain import Site
from hissgear_trainer.simulator.chance import Random
from hissgear_trainer.training.extraction import Effort, rows_of
from hissgear_trainer.training.table import Rows, Table
from hissgear_trainer.workers import run_all

SHORT_SHARE, LONG_SHARE = 0.2, 0.25
WEAK_DB, STRONG_DB = (-16.0, 0.0), (0.0, 40.0)


@dataclass(frozen=True)
class Rig:
    labels: tuple[str, ...]
    draw_site: Callable[[Random], Site]
    record: Callable[..., Samples]
    recipe: Field
    weak_share: float
    """Of the recordings, those below the noise. More makes a model less sure of `normal`."""


def _recipe(band_hz: tuple[float, float], min_rate_hz: float) -> Field:
    return Field(
        window_s=0.5,
        long_window_s=2.0,
        min_duration_s=0.2,
        band_hz=band_hz,
        min_rate_hz=min_rate_hz,
    )


RIGS = {
    "ultrasonic": Rig(
        ultrasonic.LABELS,
        ultrasonic.draw_site,
        ultrasonic.record_widely,
        _recipe(ultrasonic.BAND_HZ, 96_000.0),
        weak_share=0.5,
    ),
    "accelerometer": Rig(
        accelerometer.LABELS,
        accelerometer.draw_site,
        accelerometer.record,
        _recipe((1500.0, 22_000.0), 44_100.0),
        weak_share=0.25,
    ),
}


def _draw_duration_s(recipe: Field, rng: Random) -> float:
    chance, longest_s = rng.random(), recipe.longest_window_s
    if chance < SHORT_SHARE:
        return rng.uniform(recipe.min_duration_s, recipe.window_s)
    if chance < SHORT_SHARE + LONG_SHARE:
        return min(longest_s, rng.uniform(LEAST_LONG_WINDOWS * recipe.window_s, 1.5 * longest_s))
    return recipe.window_s


def _site_rows(rig: Rig, seed: int, site_number: int) -> list[Rows]:
    """A recording of each class at one site."""
    rng = np.random.default_rng([seed, site_number])
    recipe, site = rig.recipe, rig.draw_site(rng)
    rows = []
    for label in rig.labels:
        duration_s = _draw_duration_s(recipe, rng)
        snr_db = rng.uniform(*(WEAK_DB if rng.random() < rig.weak_share else STRONG_DB))
        samples = rig.record(site, label, rng, duration_s=duration_s, snr_db=snr_db)
        windows = list(signal_windows(samples, recipe.window_samples(site.rate_hz)))
        rows.append(
            rows_of(
                windows,
                [recipe],
                Effort(len(windows)),
                long_windows=[samples] if duration_s > recipe.window_s else [],
                rate_hz=site.rate_hz,
                name=label,
            )
        )
    return rows


def simulate_table(rig: Rig, *, seed: int, sites: int) -> Table:
    jobs = [(rig, seed, site) for site in range(sites)]
    by_site = run_all(_site_rows, jobs, label="Simulating sites", cost_s=0.1 * sites)
    groups = np.repeat(np.arange(sites), len(rig.labels)).tolist()
    rows = [each for site in by_site for each in site]
    return Table.of([rig.recipe], rows, rig.labels * sites, groups)
