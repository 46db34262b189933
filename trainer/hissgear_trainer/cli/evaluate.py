"""`hissgear evaluate`: how well a model does on labelled recordings, beside the one in use."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hissgear.cli import options

if TYPE_CHECKING:
    from hissgear_trainer.evaluation import Evaluation


def _show(title: str, evaluation: "Evaluation") -> None:
    scores = evaluation.scores
    data = "simulated" if evaluation.simulated_data else "recorded"
    options.show(f"{title} {evaluation.model.model_id}: {scores.headline()} ({data} data).")
    options.show("\n".join(scores.table()))
    shares = {
        "unknown": scores.unknown_share(),
        "defects called harmless": scores.missed_share(),
        "false alarms": scores.false_alarm_share(),
    }
    known = [f"{name} {share:.1%}" for name, share in shares.items() if share is not None]
    options.show(f"  {'; '.join(known)}; calibration error {scores.calibration_error():.3f}")
    for line in evaluation.cautions():
        options.show(line)


@click.command("evaluate")
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@options.model_option
@click.option(
    "--compare", is_flag=True, help="Also score the model in use, on the same recordings."
)
@click.option(
    "--against",
    type=click.Path(path_type=Path),
    metavar="MODEL",
    help="Also score this model, on the same recordings.",
)
@options.data_dir_option
@options.recording_options
@options.json_option
def command(
    data: tuple[Path, ...],
    model_path: Path | None,
    compare: bool,
    against: Path | None,
    data_dir: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score a model on DATA: folders of class folders, or manifests."""
    from hissgear.installed import ModelInUse
    from hissgear_trainer.datasets import load_dataset
    from hissgear_trainer.evaluation import disagreements, evaluate

    if compare and not model_path:
        raise click.UsageError("--compare needs a candidate: give it with --model.")
    paths = [model_path, against] if compare or against else [model_path]
    models = [ModelInUse(model_path=path, data_dir=data_dir).current() for path in paths]
    evaluations, failures = evaluate(load_dataset(data, **reading), models, say=options.note)
    titles = ["Candidate", "Current"] if len(models) == 2 else ["Model"]
    for title, evaluation in zip(titles, evaluations, strict=True):
        if as_json:
            options.print_json({"role": title.lower(), **evaluation.as_json(), "failed": failures})
            for line in evaluation.cautions():
                options.note(line)
        else:
            _show(title, evaluation)
    if len(evaluations) == 2 and not as_json:
        gained, lost = disagreements(*evaluations)
        options.show(
            f"The candidate gets {gained} right that the current one misses, and loses {lost}."
        )
    if failures:
        raise click.exceptions.Exit(1)
