"""Options and output that several commands share."""

import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


class PositiveNumber(click.types.FloatParamType):
    """Unlike click's FloatRange, this refuses NaN and infinity."""

    name = "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number: float = super().convert(value, param, ctx)
        if not 0 < number < math.inf:
            self.fail(f"{value} is not a positive number.", param, ctx)
        return number


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
mains_option = click.option(
    "--mains",
    "mains_hz",
    type=click.Choice([50, 60]),
    help="Mains frequency in Hz. By default it is found from the signal.",
)
rate_option = click.option(
    "--rate",
    "rate_hz",
    type=PositiveNumber(),
    metavar="HZ",
    help="Sample rate, for a signal that does not state its own.",
)
channel_option = click.option(
    "--channel", metavar="NAME", help="Channel to read. By default the first analogue one."
)
sample_type_option = click.option(
    "--sample-type", metavar="TYPE", help="Type of headerless samples, such as int16 or float32."
)
model_option = click.option(
    "--model",
    "model_path",
    type=click.Path(path_type=Path),
    help="Model file. By default the installed model, and failing that the stock one.",
)
data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder of the unit's results and installed model.",
)


def recording_options(command: Callable[..., None]) -> Callable[..., None]:
    """What a recording's file may not say."""
    return rate_option(channel_option(mains_option(sample_type_option(command))))


def print_json(record: dict[str, Any]) -> None:
    """One flushed line of strict JSON on standard output."""
    click.echo(json.dumps(record, allow_nan=False))


def note(message: str) -> None:
    """A line for people. It goes to standard error, so that it never mixes with JSON."""
    click.echo(_printable(message), err=True)


def show(message: str) -> None:
    """A result for people, on standard output."""
    click.echo(_printable(message))


def file_failed(path: Path, error: Exception, *, as_json: bool) -> None:
    note(f"error: {error}")
    if as_json:
        print_json({"file": str(path), "error": str(error)})


def _printable(text: str) -> str:
    """Labels and file names are the user's text, and must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
