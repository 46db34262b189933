"""The `hissgear` command. A subcommand is imported only when it runs, to keep start-up short."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from hissgear.errors import HissgearError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

UNIT_COMMANDS = (
    "address",
    "bundle",
    "check",
    "diagnose",
    "emulate",
    "export",
    "history",
    "hotspot",
    "inspect",
    "model",
    "monitor",
    "report",
    "serve",
)
UI_LIBRARIES = {"flask", "jinja2", "markupsafe", "segno", "waitress", "werkzeug"}


def _added_commands() -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group="hissgear.commands")


def _explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        library = (error.name or "").partition(".")[0]
        extra = "ui" if library in UI_LIBRARIES else "train"
        return (
            f"this command needs {library}, which is not installed.\n"
            f"In the hissgear source folder, run: pip install '.[{extra}]'"
        )
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}.\nCheck the path, its permissions and the disk."
    return str(error)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*UNIT_COMMANDS, *_added_commands().names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if cmd_name in UNIT_COMMANDS:
            command = import_module(f"hissgear.cli.{cmd_name}").command
        elif cmd_name in (added := _added_commands()).names:
            command = added[cmd_name].load()
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has left
        except (HissgearError, ModuleNotFoundError, OSError) as error:
            click.echo(f"error: {_explain(error)}", err=True)
            ctx.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hissgear")
def cli() -> None:
    """Name insulation defects in gas-insulated switchgear from their sound."""


def main() -> None:
    # The products are small: more BLAS threads cost start-up time and battery, and gain nothing.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    cli(prog_name="hissgear")
