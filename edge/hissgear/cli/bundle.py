"""`hissgear bundle`"""

import re
from pathlib import Path

import click

from hissgear.cli.options import json_option, note, print_json


def _country(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch("[A-Za-z]{2}", value):
        raise click.BadParameter("give the country's two letters, such as DE.")
    return value and value.upper()


@click.command()
@click.argument(
    "folder", type=click.Path(file_okay=False, path_type=Path), default="hissgear-bundle"
)
@click.option(
    "--model",
    "model_path",
    type=click.Path(path_type=Path),
    help="Model to install. Without it a new unit uses the stock model, and an old one its own.",
)
@click.option(
    "--hotspot",
    "hotspot_country",
    metavar="COUNTRY",
    callback=_country,
    help="Turn on the Wi-Fi hotspot, under the radio rules of this country, such as DE.",
)
@click.option(
    "--settings",
    "settings_path",
    type=click.Path(path_type=Path),
    help="Settings file for new units.",
)
@click.option(
    "--card",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Boot partition of a flashed card, which then installs the bundle when it boots.",
)
@json_option
def command(
    folder: Path,
    model_path: Path | None,
    hotspot_country: str | None,
    settings_path: Path | None,
    card: Path | None,
    as_json: bool,
) -> None:
    """Build the offline installer for a field unit.

    FOLDER, by default hissgear-bundle, gets everything that 64-bit Raspberry Pi OS needs. With
    --card alone, a bundle that is already in FOLDER is used as it is.
    """
    from hissgear.bundle.build import build_bundle, is_bundle

    if hotspot_country and settings_path:
        raise click.UsageError("With --settings, turn the hotspot on in that file.")
    if card:
        from hissgear.bundle.card import check_card, prepare_card

        check_card(card)
    if model_path or hotspot_country or settings_path or not (card and is_bundle(folder)):
        build_bundle(
            folder,
            model_path=model_path,
            settings_path=settings_path,
            hotspot_country=hotspot_country,
            progress=note,
        )
    if card:
        note(f"Copying {folder} to {card}...")
        prepare_card(folder, card)

    size_bytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    if as_json:
        print_json({"bundle": str(folder), "size_bytes": size_bytes, "card": card and str(card)})
    elif card:
        click.echo("The card is ready. Eject it, and start the unit with it.")
    else:
        click.echo(f"{folder} is ready ({size_bytes / 1e6:.0f} MB). Copy it to the unit, and run:")
        click.echo(f"  sudo sh {folder.resolve().name}/install.sh")
