"""`hissgear check`: is this unit ready to measure?"""

from collections.abc import Callable, Iterator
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
from hissgear.cli.source import source_options
from hissgear.errors import HissgearError

if TYPE_CHECKING:
    from hissgear.model import Model
    from hissgear.monitor.checks import Finding

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
NOTHING_ATTACHED = (
    "No sensor board, ALSA capture device or IIO ADC was found. Plug one in with a USB cable that "
    "carries data (a Pico that shows up as a disk needs the firmware), or name a SOURCE."
)


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@model_option
@data_dir_option
@source_options
@click.option(
    "--seconds",
    "duration_s",
    type=PositiveNumber(),
    default=2.0,
    show_default=True,
    help="How long to listen to each source.",
)
@json_option
def command(
    sources: tuple[str, ...],
    model_path: Path | None,
    data_dir: Path | None,
    mains_hz: int | None,
    duration_s: float,
    as_json: bool,
    **reading: Any,
) -> None:
    """Test the model and each SOURCE, and say what to do about any failure.

    With no SOURCE it tests whatever is attached, and passes if one of them is usable.
    """
    from hissgear.monitor.checks import Finding
    from hissgear_bridge.sources import attached_sources

    show: Callable[[Finding, str | None], None] = _print_json if as_json else _print_line
    model, finding = _load_model(model_path, data_dir)
    show(finding, None)
    passes = []
    for spec in sources or attached_sources():
        note(f"Listening to {spec}")
        findings = list(_try_source(spec, model, duration_s, mains_hz, reading))
        for finding in findings:
            show(finding, spec)
        passes.append(all(finding.status != "failed" for finding in findings))
    if not passes:
        show(Finding("devices", "failed", NOTHING_ATTACHED), None)
    if model is None or not (all if sources else any)(passes):
        raise click.exceptions.Exit(1)


def _load_model(path: Path | None, data_dir: Path | None) -> tuple["Model | None", "Finding"]:
    from hissgear.installed import ModelInUse
    from hissgear.monitor.checks import Finding

    try:
        model = ModelInUse(model_path=path, data_dir=data_dir).current()  # loading self-tests it
    except HissgearError as error:
        return None, Finding("model", "failed", str(error))
    origin = " It was trained on simulated data." if model.simulated else ""
    return model, Finding("model", "ok", f"Model {model.model_id} passes its self-test.{origin}")


def _try_source(
    spec: str,
    model: "Model | None",
    duration_s: float,
    mains_hz: int | None,
    reading: dict[str, Any],
) -> Iterator["Finding"]:
    from hissgear.monitor import open_source
    from hissgear.monitor.checks import Finding, examine
    from hissgear.monitor.trial import listen

    try:
        trial = listen(open_source(spec, **reading), duration_s)
    except HissgearError as error:
        yield Finding("link", "failed", str(error))
    else:
        yield from examine(trial, model, name=spec, mains_hz=mains_hz)


def _print_json(finding: "Finding", source: str | None) -> None:
    print_json({"source": source, **vars(finding)})


def _print_line(finding: "Finding", source: str | None) -> None:
    status = click.style(f"{finding.status:<8}", fg=COLOURS[finding.status])
    title = f"{finding.check.replace('_', ' '):<13}"
    message = click.wrap_text(finding.message.replace("\n", " "), 58)
    click.echo(status + title + message.replace("\n", "\n" + " " * 21))
