"""`hissgear model install`, `rollback` and `show`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hissgear.cli import options
from hissgear.errors import UnsuitableSignalError
from hissgear.home import default_data_dir
from hissgear.units import hertz, hertz_range, seconds

if TYPE_CHECKING:
    from hissgear.model import Model

sensor_rate_option = click.option(
    "--rate",
    "rate_hz",
    type=options.PositiveNumber(),
    metavar="HZ",
    help="The sensor's sample rate. By default that of the last stored window.",
)


def _rate_problem(model: "Model", rate_hz: float | None) -> str | None:
    try:
        if rate_hz is not None:
            model.check_rate(rate_hz, name="this unit's sensor")
    except UnsuitableSignalError as error:
        return str(error)
    return None


def _facts(model: "Model", state: dict[str, Any]) -> dict[str, str]:
    recipe = model.recipe
    facts = {
        "Model": f"{model.model_id} ({state['source']})",
        "Labels": ", ".join(model.labels),
        "Recipe": f"{recipe.name}, {hertz_range(recipe.band_hz)}, "
        f"windows of {seconds(recipe.window_s)}",
        "Sensor": f"sampled at {hertz(recipe.min_rate_hz)} or more",
        "Trained on": "simulated signals" if model.simulated else "recordings",
        "Self-test": "passed on this machine",
    }
    return facts | ({"Previous": state["previous"]} if state["previous"] else {})


def _report(
    model: "Model", *, data_dir: Path | None, rate_hz: float | None, as_json: bool, is_file: bool
) -> None:
    from hissgear.installed import STOCK, InstalledModels
    from hissgear.survey.history import last_rate_hz

    state: dict[str, Any] = {"source": "file", "previous": None}
    if not is_file:
        record = InstalledModels(data_dir).record()
        source = STOCK if record.current == STOCK else "installed"
        state = {"source": source, "previous": record.previous}
    problem = _rate_problem(model, rate_hz or last_rate_hz(data_dir or default_data_dir()))
    if as_json:
        options.print_json(model.summary() | state | {"rate_problem": problem})
    else:
        for name, value in _facts(model, state).items():
            options.show(f"{name:<12}{value}")
    if problem:
        options.note(
            f"warning: this model does not suit the sensor, so it gives no verdicts: {problem}"
        )
        if state["previous"]:
            options.note("`hissgear model rollback` goes back to the previous model.")


@click.group()
def command() -> None:
    """Install a model, go back to the previous one, or show the one in use."""


@command.command()
@click.argument("path", metavar="MODEL", type=click.Path(path_type=Path))
@options.data_dir_option
@sensor_rate_option
@options.json_option
def install(path: Path, data_dir: Path | None, rate_hz: float | None, as_json: bool) -> None:
    """Check MODEL on this machine, then switch to it.

    A running monitor changes over between two windows. The model that it replaces is kept.
    """
    from hissgear.installed import InstalledModels

    model = InstalledModels(data_dir).install(path)
    _report(model, data_dir=data_dir, rate_hz=rate_hz, as_json=as_json, is_file=False)


@command.command()
@options.data_dir_option
@sensor_rate_option
@options.json_option
def rollback(data_dir: Path | None, rate_hz: float | None, as_json: bool) -> None:
    """Go back to the previous model. A second rollback undoes the first."""
    from hissgear.installed import InstalledModels

    model = InstalledModels(data_dir).rollback()
    _report(model, data_dir=data_dir, rate_hz=rate_hz, as_json=as_json, is_file=False)


@command.command()
@options.model_option
@options.data_dir_option
@sensor_rate_option
@options.json_option
def show(
    model_path: Path | None, data_dir: Path | None, rate_hz: float | None, as_json: bool
) -> None:
    """Check and describe the model in use, or a model file."""
    from hissgear.installed import ModelInUse

    model = ModelInUse(model_path=model_path, data_dir=data_dir).current()
    _report(model, data_dir=data_dir, rate_hz=rate_hz, as_json=as_json, is_file=bool(model_path))
