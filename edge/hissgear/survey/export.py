"""Confirmed measurements as a data set that `hissgear train` takes as it is."""

import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hissgear.atomic import write_atomically
from hissgear.survey.clips import Clip, stored_clips
from hissgear.survey.database import StoreError, opened
from hissgear.survey.history import Selection
from hissgear.survey.measurements import Measurement, stored_measurements
from hissgear.survey.spreadsheet import csv_bytes

MANIFEST_COLUMNS = ("path", "label", "group", "mains_hz", "simulated", "point", "time", "note")


@dataclass
class Export:
    manifest: Path
    labels: Counter[str] = field(default_factory=Counter)
    groups: dict[str, str] = field(default_factory=dict)
    """The first spelling of each substation."""
    unconfirmed: int = 0
    problems: list[str] = field(default_factory=list)


def export_confirmed(data_dir: Path, out: Path, selection: Selection) -> Export:
    """A measurement whose clip is lost is reported, and does not stop the rest."""
    if out.exists() and any(out.iterdir()):
        raise StoreError(f"{out} is not empty.\nGive --out a new folder.")
    with opened(data_dir) as db:
        chosen = [m for m in stored_measurements(db) if m.is_in(selection)]
        confirmed = [
            (measurement, stored_clips(db, data_dir, measurement_id=measurement.id))
            for measurement in chosen
            if measurement.confirmed_label
        ]
    if not confirmed:
        raise StoreError(
            f"there is nothing to export: of {len(chosen)} saved measurements, none has a "
            "confirmed label.\nOpen a measurement on the page of `hissgear serve`, and confirm "
            "or correct its label. A model's own verdicts are never used for training."
        )
    export = Export(out / "manifest.csv", unconfirmed=len(chosen) - len(confirmed))
    (out / "clips").mkdir(parents=True)
    try:
        rows = [row for each in confirmed if (row := _export_one(export, *each))]
        if not rows:
            raise StoreError("\n".join(export.problems))
        write_atomically(export.manifest, csv_bytes(MANIFEST_COLUMNS, rows))
    except BaseException:
        shutil.rmtree(out / "clips", ignore_errors=True)
        raise
    return export


def _export_one(
    export: Export, measurement: Measurement, clips: list[Clip]
) -> dict[str, Any] | None:
    try:
        clip = _longest_readable(clips)
    except StoreError as error:
        export.problems.append(f"measurement {measurement.id} is left out: {error}")
        return None
    path = f"clips/{measurement.id:06d}{clip.path.suffix}"
    shutil.copyfile(clip.path, export.manifest.parent / path)
    export.labels[measurement.label] += 1
    substation = measurement.point.substation
    return {
        "path": path,
        "label": measurement.confirmed_label,
        "group": export.groups.setdefault(substation.casefold(), substation),
        "mains_hz": measurement.diagnosis.mains_hz,
        "simulated": measurement.simulated_signal,
        "point": measurement.point.name,
        "time": measurement.time,
        "note": measurement.note,
    }


def _longest_readable(clips: list[Clip]) -> Clip:
    """One clip for each measurement: its parts must not fall on both sides of a split."""
    if not clips:
        raise StoreError("its signal held no numbers.\nMeasure the point again.")
    clip = max(clips, key=lambda clip: clip.sample_count)
    clip.read()
    return clip
