"""`hissgear address`"""

from pathlib import Path

import click

from hissgear.cli.options import data_dir_option, json_option, print_json

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(path_type=Path),
    help="Settings file. On a unit, by default the service's.",
)


@click.command()
@config_option
@data_dir_option
@click.option(
    "--label",
    "label_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the codes to this HTML file, for printing.",
)
@click.option("--screen", is_flag=True, help="Open the page full screen, if the settings allow.")
@json_option
def command(
    config_path: Path | None,
    data_dir: Path | None,
    label_path: Path | None,
    screen: bool,
    as_json: bool,
) -> None:
    """Print the page's address with its token, also as a QR code."""
    from hissgear.address import find_access, show_on_screen
    from hissgear.atomic import write_atomically
    from hissgear.home import default_data_dir
    from hissgear.settings import load_settings

    settings = load_settings(config_path)
    data_dir = data_dir or default_data_dir()
    if screen:
        if settings.screen:
            show_on_screen(settings, data_dir)
        return
    access = find_access(settings, data_dir)
    if label_path:
        write_atomically(label_path, access.label().encode())
    if as_json:
        network = access.network and vars(access.network)
        print_json(
            {"url": access.urls[0], "urls": access.urls, "token": access.token, "hotspot": network}
        )
        return
    for step in access.steps():
        click.echo(f"{step.title}\n{step.text}\n")
        # Fixed colours: on a light terminal the code would otherwise be drawn inverted.
        for line in step.terminal_code().splitlines():
            click.secho(line, fg="bright_white", bg="black")
        click.echo()
    if access.token is None:
        click.echo("That address works on this machine alone.")
        click.echo('For a phone, put hotspot = true or host = "0.0.0.0" in the settings.')
