"""`hissgear report`: a survey as one printable file."""

from pathlib import Path
from typing import Any

import click

from hissgear.cli import options
from hissgear.cli.storage import selection_options
from hissgear.home import default_data_dir


@click.command("report")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="survey-report.html",
    show_default=True,
    help="File to write: HTML, or a table if its name ends in .csv.",
)
@options.data_dir_option
@selection_options
@options.json_option
def command(out: Path, data_dir: Path | None, as_json: bool, **chosen: Any) -> None:
    """Write the survey's findings, ranked, with each point's plots and trend."""
    from hissgear.atomic import write_atomically
    from hissgear.survey.database import opened
    from hissgear.survey.findings import findings_of
    from hissgear.survey.history import Selection
    from hissgear.survey.measurements import stored_measurements
    from hissgear.survey.spreadsheet import measurements_csv

    if out.suffix.lower() not in (".html", ".htm", ".csv"):
        raise click.BadParameter("the name must end in .html or .csv.", param_hint="--out")
    data_dir, selection = data_dir or default_data_dir(), Selection(**chosen)
    with opened(data_dir) as db:
        measurements = stored_measurements(db)
        if out.suffix.lower() == ".csv":
            content = measurements_csv(measurements, selection)
        else:
            from hissgear.survey.report import survey_report

            content = survey_report(db, data_dir, selection).encode()
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, content)
    points = len(findings_of(measurements, selection))
    if as_json:
        options.print_json({"report": str(out), "points": points})
    else:
        options.show(f"Wrote {out}. Measured points in it: {points}.")
