"""Options of the commands that write or read the survey store."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

import click

from hissgear.cli.options import PositiveNumber


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    """An ISO date or time, in UTC unless it says otherwise."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if option.name == "until" and len(text) <= len(date.min.isoformat()):
            moment += timedelta(days=1)  # until a day means through it
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        message = f"{text!r} is no time. Write 2026-03-31 or 2026-03-31T14:00."
        raise click.BadParameter(message) from None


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
        click.option("--until", callback=_moment, metavar="TIME", help="Up to this date or time."),
        click.option(
            "--since", callback=_moment, metavar="TIME", help="From this date or time (UTC) on."
        ),
        click.option("--point", metavar="TEXT", help="Only points whose name holds this text."),
        click.option("--substation", metavar="NAME", help="Only this substation."),
    ):
        command = option(command)
    return command
