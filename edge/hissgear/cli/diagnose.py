"""`hissgear diagnose`: a verdict for each file."""

from pathlib import Path
from typing import Any

import click

from hissgear.cli import options
from hissgear.diagnosis import SIMULATED_MODEL, Diagnosis, spoken
from hissgear.errors import HissgearError


def _describe(path: Path, diagnosis: Diagnosis) -> str:
    headline = spoken(diagnosis.verdict)
    if diagnosis.verdict == diagnosis.best_label:
        headline += f", {min(diagnosis.confidence, 0.99):.0%} sure"
    elif diagnosis.best_label is not None:
        headline += f" (nearest class: {diagnosis.best_label})"
    windows = f"{diagnosis.windows} window{'s' if diagnosis.windows > 1 else ''}"
    lines = [f"{path}: {headline}, from {windows}", *diagnosis.reasons]
    if diagnosis.neuron is not None:
        row, column = diagnosis.neuron
        lines.append(
            f"Map neuron at row {row}, column {column}: {diagnosis.map_distance:.2f} away."
        )
    return "\n  ".join(lines)


@click.command("diagnose")
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path))
@options.model_option
@options.data_dir_option
@options.recording_options
@click.option(
    "--report",
    "report_path",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a report with each file's plots.",
)
@options.json_option
def command(
    files: tuple[Path, ...],
    model_path: Path | None,
    data_dir: Path | None,
    mains_hz: int | None,
    report_path: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Name the defect in each recording."""
    from hissgear.cli.progress import with_progress
    from hissgear.installed import ModelInUse
    from hissgear.recordings import open_recording

    if report_path:  # a missing extra should stop the command before the work, not after
        from hissgear.survey.report import write_files_report

        if report_path.suffix.lower() not in (".html", ".htm"):
            raise click.BadParameter("the name must end in .html.", param_hint="--report")
    model = ModelInUse(model_path=model_path, data_dir=data_dir).current()
    reported, failed = [], False
    for path in files:
        try:
            recording = open_recording(path, **reading)
            for line in recording.notes:
                options.note(line)
            with with_progress(recording, model) as advance:
                diagnosis = model.diagnose_recording(recording, mains_hz=mains_hz, progress=advance)
        except HissgearError as error:
            failed = True
            options.file_failed(path, error, as_json=as_json)
            continue
        if as_json:
            options.print_json(
                {"file": str(path), **diagnosis.as_json(), "model_id": model.model_id}
            )
        else:
            options.show(_describe(path, diagnosis))
        if report_path:
            reported.append((recording, diagnosis))
    if model.simulated and not as_json:
        options.show(SIMULATED_MODEL)
    if report_path and reported:
        write_files_report(report_path, model, reported)
        options.note(f"Report: {report_path}")
    if failed:
        raise click.exceptions.Exit(1)
