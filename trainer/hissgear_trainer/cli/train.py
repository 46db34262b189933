"""`hissgear train`: from labelled recordings to a model file and its report."""

import os
from pathlib import Path
from typing import Any

import click

from hissgear.cli import options
from hissgear.errors import HissgearError


def _check_band(
    _context: click.Context, _option: click.Parameter, band_hz: tuple[float, float] | None
) -> tuple[float, float] | None:
    if band_hz and not 0 <= band_hz[0] < band_hz[1] < float("inf"):
        raise click.BadParameter("give the lower frequency first, both in Hz.")
    return band_hz


def _prepare_folder(out: Path) -> None:
    """Fail now, and not after the training."""
    if out.exists() and out.suffix.lower() != ".onnx":
        raise HissgearError(f"{out} exists and is no model.\nGive --out a name that ends in .onnx.")
    out.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(out.parent, os.W_OK):
        raise HissgearError(f"{out.parent} cannot be written to.\nChoose another --out.")


@click.command("train")
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="MODEL.onnx",
    help="The model to write. Its report goes beside it.",
)
@click.option(
    "--recipe",
    type=click.Choice(["field", "voiceprint", "spectrum"]),
    default="field",
    show_default=True,
)
@click.option(
    "--band",
    "band_hz",
    type=(float, float),
    callback=_check_band,
    metavar="LOW_HZ HIGH_HZ",
    help="The band to listen in. By default validation chooses.",
)
@click.option(
    "--window",
    "window_s",
    type=options.PositiveNumber(),
    metavar="SECONDS",
    help="By default 0.5, or the length of shorter recordings.",
)
@click.option("--normal", default="normal", metavar="LABEL", help="The class of a quiet tank.")
@click.option(
    "--harmless", multiple=True, metavar="LABEL", help="A further class that is no defect."
)
@click.option("--report/--no-report", default=True, help="Write the HTML training report.")
@options.recording_options
@options.json_option
def command(
    data: tuple[Path, ...],
    out: Path,
    recipe: str,
    band_hz: tuple[float, float] | None,
    window_s: float | None,
    normal: str,
    harmless: tuple[str, ...],
    report: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Train a model on DATA: folders of class folders, or manifests."""
    from hissgear.atomic import write_atomically
    from hissgear.features.recipe import MAX_WINDOW_S
    from hissgear.model import Model
    from hissgear_trainer.datasets import load_dataset
    from hissgear_trainer.training.run import Request, train

    if window_s and window_s > MAX_WINDOW_S:
        raise click.BadParameter(f"at most {MAX_WINDOW_S:g} s.", param_hint="--window")
    dataset = load_dataset(data, **reading)
    _prepare_folder(out)
    request = Request(
        sources=[path.resolve().name for path in data],
        recipe=recipe,
        band_hz=band_hz,
        window_s=window_s,
        normal_name=normal,
        harmless_names=harmless,
    )
    trained = train(dataset, request, say=options.note)
    write_atomically(out, trained.content)
    model = Model(trained.content)
    report_path = out.with_name(f"{out.stem}.report.html") if report else None
    if report_path:
        from hissgear_trainer.report import render_report

        write_atomically(report_path, render_report(trained, model, name=out.name).encode())
    provenance, scores = model.description.provenance, trained.validation.scores
    if as_json:
        options.print_json(
            {
                "model": str(out),
                "report": report_path and str(report_path),
                **model.summary(),
                "validation": {**scores.as_json(), "split": trained.validation.split},
                "notes": trained.prepared.corpus.notes,
            }
        )
    else:
        options.show(f"Chose {recipe}: {provenance.settings}.")
        options.show(f"Held out from all tuning: {provenance.validation}.")
        options.show("\n".join(scores.table()))
        options.show(f"Wrote {out} ({len(trained.content) / 1000:.0f} kB, id {model.model_id}).")
        if report_path:
            options.show(f"Report: {report_path}")
    if failures := trained.prepared.corpus.failures:
        options.note(f"The model was trained without the {len(failures)} that failed above.")
        raise click.exceptions.Exit(1)
