"""`hissgear reproduce`: rerun both papers' experiments."""

from dataclasses import asdict
from pathlib import Path

import click

from hissgear.cli.options import json_option, note, print_json


@click.command()
@click.option(
    "--out",
    "out_dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="hissgear-reproduction",
    show_default=True,
    help="Folder for the page and its figures.",
)
@click.option(
    "--data",
    "data_dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="HISSGEAR_DATA",
    show_envvar=True,
    help="Folder that holds lab_defects and bearing_vibration, itself or in data/.",
)
@click.option(
    "--seeds",
    "seed_count",
    type=click.IntRange(2, 1000),
    default=20,
    show_default=True,
    help="Simulated rigs, and random splits of the real data.",
)
@json_option
def command(out_dir: Path, data_dir: Path | None, seed_count: int, as_json: bool) -> None:
    """Rerun both papers' experiments, and write their tables and figures."""
    from hissgear_trainer.reproduction.run import PAGE_NAME, reproduce

    if data_dir is None:
        note("Only the simulated experiments run. For the real ones too, give --data.")
    elif (data_dir / "data").is_dir():
        data_dir /= "data"
    for paper, tables in reproduce(out_dir, data_dir=data_dir, seed_count=seed_count).items():
        for table in tables:
            if as_json:
                print_json({"paper": paper} | asdict(table))
            else:
                click.echo(table.markdown())
    note(f"Wrote {out_dir / PAGE_NAME} and its figures.")
