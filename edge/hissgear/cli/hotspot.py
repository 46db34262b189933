"""`hissgear hotspot`"""

from pathlib import Path

import click

from hissgear.cli.address import config_option
from hissgear.cli.options import data_dir_option


@click.command()
@config_option
@data_dir_option
def command(config_path: Path | None, data_dir: Path | None) -> None:
    """Turn a unit's Wi-Fi hotspot on or off, as its settings say.

    The unit does this at every boot. By hand it needs sudo.
    """
    from hissgear.home import default_data_dir
    from hissgear.hotspot import start_hotspot, stop_hotspot, unit_network
    from hissgear.settings import load_settings

    settings = load_settings(config_path)
    if settings.hotspot and settings.wifi_country:
        network = unit_network(data_dir or default_data_dir())
        start_hotspot(network, country=settings.wifi_country)
        click.echo(f"The hotspot {network.name} is on. `hissgear address` gives its password.")
    else:
        stop_hotspot()
        click.echo("The hotspot is off.")
