"""`hissgear simulate`: a labelled data set from the physics of the defects."""

import math
from pathlib import Path
from typing import Any

import click

from hissgear.cli import options


@click.command("simulate")
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option(
    "--sensor",
    type=click.Choice(["ultrasonic", "accelerometer"]),
    default="ultrasonic",
    show_default=True,
)
@click.option("--sites", type=click.IntRange(1, 10_000), default=8, show_default=True)
@click.option(
    "--per-class",
    type=click.IntRange(1, 10_000),
    default=6,
    show_default=True,
    help="Recordings of each class at each site.",
)
@click.option(
    "--seconds", "duration_s", type=click.FloatRange(0.02, 60), default=2.0, show_default=True
)
@click.option(
    "--rate",
    "rate_hz",
    type=click.IntRange(48_000, 1_000_000),
    metavar="HZ",
    help="By default each site draws its own.",
)
@click.option(
    "--mains", "mains_hz", type=click.Choice([50, 60]), help="By default each site draws its own."
)
@click.option(
    "--snr",
    "snr_range_db",
    type=(click.FloatRange(-60, 80), click.FloatRange(-60, 80)),
    metavar="LOW_DB HIGH_DB",
    help="Level of the sources over the noise. By default at or above it.",
)
@options.json_option
def command(out: Path, as_json: bool, **settings: Any) -> None:
    """Write simulated recordings from many sites, with a manifest, into OUT."""
    from hissgear_trainer.simulator.writing import Campaign, write_dataset

    if any(map(math.isnan, [settings["duration_s"], *(settings["snr_range_db"] or ())])):
        raise click.UsageError("--seconds and --snr take numbers.")
    if settings["snr_range_db"]:
        settings["snr_range_db"] = tuple(sorted(settings["snr_range_db"]))
    campaign = Campaign(**settings)
    count = write_dataset(out, campaign)
    manifest = out / "manifest.csv"
    if as_json:
        options.print_json(
            {"manifest": str(manifest), "recordings": count, "simulated": True, **vars(campaign)}
        )
    else:
        options.show(f"Wrote {count} simulated recordings from {campaign.sites} sites: {manifest}")
