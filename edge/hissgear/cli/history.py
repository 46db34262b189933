"""`hissgear history`: the stored results."""

import json
from pathlib import Path
from typing import Any

import click

from hissgear.cli import options
from hissgear.cli.storage import selection_options
from hissgear.home import default_data_dir

ROWS_FOR_PEOPLE = 50
HEADING = f"{'time (UTC)':<23}{'verdict':<20}confidence  model"


def _row(window: dict[str, Any]) -> str:
    from hissgear.diagnosis import spoken

    remarks = [
        window["point"],
        window["alarm"] and f"ALARM {window['alarm']}",
        *window["flags"],
        window["simulated_model"] and "model trained on simulation",
    ]
    return (
        f"{window['time'][:21].replace('T', ' ')}  {spoken(window['verdict']):<18}  "
        f"{window['confidence']:>10.2f}  {window['model_id'][:8]}  "
        + "; ".join(filter(None, remarks))
    )


@click.command("history")
@options.data_dir_option
@selection_options
@click.option("--verdict", "verdicts", multiple=True, help="Only this verdict. May be repeated.")
@click.option("--model-id", metavar="ID", help="Only results of this model.")
@click.option("--alarms", "alarms_only", is_flag=True, help="Only windows that raised an alarm.")
@click.option(
    "--last",
    "--limit",
    type=click.IntRange(1, 2**62),
    metavar="N",
    help=f"Only the newest N. By default {ROWS_FOR_PEOPLE}, and with --json all.",
)
@options.json_option
def command(data_dir: Path | None, last: int | None, as_json: bool, **chosen: Any) -> None:
    """List the stored results, in the order in which they were recorded."""
    from hissgear.survey.database import NothingStoredError, opened
    from hissgear.survey.history import Selection, window_lines

    shown = 0
    try:
        with opened(data_dir or default_data_dir()) as db:
            limit = last or (None if as_json else ROWS_FOR_PEOPLE)
            for lines in window_lines(db, Selection(**chosen), last=limit):
                if as_json:
                    print("\n".join(lines), flush=True)
                else:
                    rows = [_row(json.loads(line)) for line in lines]
                    options.show("\n".join(rows if shown else [HEADING, *rows]))
                shown += len(lines)
    except NothingStoredError as error:
        if data_dir and not data_dir.exists():
            raise
        options.note(str(error))
        return
    if not shown:
        options.note("No stored result matches.")
    elif last is None and shown == limit:
        options.note(f"These are the newest {shown}. For more, give --last N or --json.")
