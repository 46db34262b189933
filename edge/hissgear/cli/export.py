"""`hissgear export`: from a survey back to training."""

from pathlib import Path
from typing import Any

import click

from hissgear.cli import options
from hissgear.cli.storage import selection_options
from hissgear.home import default_data_dir


@click.command("export")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="survey-export",
    show_default=True,
    help="Folder to write. It must be new or empty.",
)
@options.data_dir_option
@selection_options
@options.json_option
def command(out: Path, data_dir: Path | None, as_json: bool, **chosen: Any) -> None:
    """Write the measurements whose label an engineer confirmed, as a data set for `train`."""
    from hissgear.survey.export import export_confirmed
    from hissgear.survey.history import Selection

    export = export_confirmed(data_dir or default_data_dir(), out, Selection(**chosen))
    for problem in export.problems:
        options.note(f"error: {problem}")
    if as_json:
        options.print_json(
            {
                "manifest": str(export.manifest),
                "labels": export.labels,
                "groups": list(export.groups.values()),
                "unconfirmed": export.unconfirmed,
                "failed": len(export.problems),
            }
        )
    else:
        options.show(f"Wrote {export.manifest}")
        for label, count in export.labels.most_common():
            options.show(f"  {count:>5}  {label}")
        options.show(
            f"Substations: {len(export.groups)}. Unconfirmed, left out: {export.unconfirmed}."
        )
    if export.problems:
        raise click.exceptions.Exit(1)
