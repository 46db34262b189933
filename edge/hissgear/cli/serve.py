"""`hissgear serve`: the monitor, with a page for a phone or a small touch screen."""

import os
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hissgear.cli import options
from hissgear.cli.source import source_options, stop_on_signals
from hissgear.cli.storage import max_storage_option
from hissgear.home import default_data_dir

if TYPE_CHECKING:
    from hissgear.monitor import Event


@click.command("serve")
@click.argument("source", required=False)
@click.option(
    "--config",
    "settings_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Settings file. The other options overrule it.",
)
@click.option(
    "--host", help="Address to listen on (default 127.0.0.1). Any other requires the token."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), help="Port of the page (default 8750; 0 picks one)."
)
@options.model_option
@options.data_dir_option
@max_storage_option
@source_options
@options.json_option
def command(
    settings_path: Path | None,
    model_path: Path | None,
    data_dir: Path | None,
    sample_type: str | None,
    as_json: bool,
    **overrides: Any,
) -> None:
    """Monitor SOURCE, record the results, and serve the survey page.

    SOURCE is as for `hissgear monitor`. By default it is the one in the settings.
    """
    from hissgear.monitor import open_source
    from hissgear.settings import load_settings
    from hissgear.survey.server import serve

    given = {name: value for name, value in overrides.items() if value is not None}
    settings = replace(load_settings(settings_path), **given)

    def show_address(address: str) -> None:
        if as_json:
            options.print_json({"event": "serving", "address": address})
        elif "?" in address and "NOTIFY_SOCKET" in os.environ:  # keeps the token out of the journal
            click.echo(f"{address.partition('?')[0]} (`hissgear address` gives the token)")
        else:
            click.echo(address)

    def show_event(event: "Event") -> None:
        if as_json:
            options.print_json(event.as_json())
        else:
            options.note(event.message)

    source = open_source(
        settings.source, rate_hz=settings.rate_hz, channel=settings.channel, sample_type=sample_type
    )
    stop = threading.Event()
    with stop_on_signals(stop.set):
        serve(
            source,
            data_dir=data_dir or default_data_dir(),
            stop=stop,
            on_ready=show_address,
            on_event=show_event,
            model_path=model_path,
            settings=settings,
        )
