"""`hissgear monitor`: a verdict for each window of a live source."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hissgear.cli.options import (
    PositiveNumber,
    data_dir_option,
    json_option,
    model_option,
    note,
    print_json,
)
from hissgear.cli.source import source_options, stop_on_signals
from hissgear.cli.storage import max_storage_option
from hissgear.errors import UnsuitableSignalError

if TYPE_CHECKING:
    from hissgear.monitor import Event, LinkHealth, Monitor, WindowResult


@click.command()
@click.argument("source")
@model_option
@click.option(
    "--count", type=click.IntRange(min=1), metavar="WINDOWS", help="Stop after this many windows."
)
@data_dir_option
@max_storage_option
@source_options
@click.option(
    "--save-windows",
    "save_dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save each window in this folder as a WAV file, for training.",
)
@click.option(
    "--save-limit",
    "save_limit_mb",
    type=PositiveNumber(),
    default=2000,
    show_default=True,
    metavar="MB",
    help="Stop saving windows when the folder holds this much.",
)
@json_option
def command(
    source: str,
    model_path: Path | None,
    count: int | None,
    data_dir: Path | None,
    max_storage_mb: float | None,
    mains_hz: int | None,
    save_dir: Path | None,
    save_limit_mb: float,
    as_json: bool,
    **reading: Any,
) -> None:
    """Diagnose a live signal, window by window.

    SOURCE is a serial port or pyserial URL, auto for the first sensor board, alsa:NAME, iio:NAME,
    or - for raw samples on standard input (int16 unless --sample-type says otherwise).
    Results are stored only when --data-dir is given.
    """
    from hissgear.installed import ModelInUse
    from hissgear.monitor import Monitor, WindowResult, open_source

    device = open_source(source, **reading)
    models = ModelInUse(model_path=model_path, data_dir=data_dir)
    if not device.reconnects:  # its rate cannot change
        models.current().check_rate(reading["rate_hz"], name=device.name)
    monitor = Monitor(device, models.current, mains_hz=mains_hz)
    show = _output(monitor, as_json=as_json)
    with stop_on_signals(monitor.stop), ExitStack() as stack:
        models.current()  # a bad model is refused before any folder is made
        keepers: list[Callable[[WindowResult], list[Event]]] = []
        if data_dir:
            from hissgear.survey.recorder import Recorder

            recorder = Recorder(data_dir, max_storage_mb=max_storage_mb)
            keepers.append(stack.enter_context(recorder).record)
        if save_dir:
            from hissgear.monitor.saving import WindowSaver

            keepers.append(WindowSaver(save_dir, limit_mb=save_limit_mb).save)
        stack.enter_context(monitor)
        for update in monitor.updates(count):
            events = []
            if isinstance(update, WindowResult):  # kept before it is shown
                events = [event for keep in keepers for event in keep(update)]
            for item in (update, *events):
                show(item)
        health = monitor.health()
    _finish(health, has_ended=monitor.has_ended)


def _output(monitor: "Monitor", *, as_json: bool) -> Callable[["WindowResult | Event"], None]:
    if as_json:
        return lambda update: print_json(update.as_json())
    from hissgear.monitor.terminal import TerminalView

    view = TerminalView(live=sys.stdout.isatty())
    return lambda update: view.show(update, monitor.health())


def _finish(health: "LinkHealth", *, has_ended: bool) -> None:
    from hissgear.monitor.terminal import link_summary

    if has_ended and not health.windows:
        raise UnsuitableSignalError(
            f"{health.source} ended after {health.received_samples:,} samples: not one window."
            "\nCheck the program that feeds it, or use `hissgear diagnose` for a short recording."
        )
    note(f"{health.windows:,} windows judged; {link_summary(health)}.")
