"""Options of the commands that write or read the survey store."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any

import click

from hissgear.cli.options import PositiveNumber


class Moment(click.ParamType):
    """An ISO date or time, in UTC unless it says otherwise."""

    name = "time"

    def __init__(self, *, ends_period: bool) -> None:
        self._ends_period = ends_period

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime:
        try:
            moment = datetime.fromisoformat(value)
            if self._ends_period and len(value) <= len(date.min.isoformat()):
                moment += timedelta(days=1)  # until a day means through it
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            self.fail(f"{value!r} is no time. Write 2026-03-31 or 2026-03-31T14:00.", param, ctx)


max_storage_option = click.option(
    "--max-storage",
    "max_storage_mb",
    type=PositiveNumber(),
    metavar="MB",
    help="Cap on the stored results and clips (default 2000). Saved measurements always stay.",
)


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """--substation, --point, --since and --until."""
    for option in (
        click.option("--until", type=Moment(ends_period=True), help="Up to this date or time."),
        click.option(
            "--since", type=Moment(ends_period=False), help="From this date or time (UTC) on."
        ),
        click.option("--point", metavar="TEXT", help="Only points whose name holds this text."),
        click.option("--substation", metavar="NAME", help="Only this substation."),
    ):
        command = option(command)
    return command
