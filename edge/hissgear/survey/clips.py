"""Evidence clips: one audio file for each unbroken run of windows."""

import io
import json
import math
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np

from hissgear.arrays import Indices, Samples
from hissgear.atomic import write_atomically
from hissgear.survey.database import CLIPS_FOLDER, StoreError

if TYPE_CHECKING:
    from hissgear.monitor import WindowResult

Run = Sequence["WindowResult"]
"""Windows that follow each other with no sample missing."""


@dataclass(frozen=True, kw_only=True)
class Clip:
    path: Path
    size_bytes: int
    start_sample: int
    sample_count: int
    rate_hz: float
    full_scale: float
    """What 1.0 in the file stands for, in `unit`."""
    unit: str
    zero_crossings: Indices

    def read(self) -> Samples:
        import soundfile

        try:
            with self.path.open("rb") as file:
                samples: Samples = soundfile.read(file, dtype="float32")[0]
        except (OSError, soundfile.SoundFileError) as error:
            raise self._lost() from error
        if len(samples) != self.sample_count:
            raise self._lost()
        samples *= self.full_scale
        return samples

    def _lost(self) -> StoreError:
        return StoreError(f"the clip {self.path} is missing or damaged.\nRestore it from a copy.")


def unbroken_runs(results: Iterable["WindowResult"]) -> list[Run]:
    """Splits at every gap. A window that audio cannot hold (NaN, infinity) is a gap too."""
    runs: list[list[WindowResult]] = []
    for result in results:
        if not np.isfinite(result.samples).all():
            continue
        if runs and follows(runs[-1][-1], result):
            runs[-1].append(result)
        else:
            runs.append([result])
    return list(runs)


def zero_crossings_of(run: Run) -> Indices:
    """As sample indices from the start of the run."""
    return np.concatenate(
        [
            np.asarray(result.zero_crossings, np.intp) + (result.start_sample - run[0].start_sample)
            for result in run
        ]
    )


@contextmanager
def written_clips(data_dir: Path, runs: Iterable[Run], *, kind: str) -> Iterator[list[Clip]]:
    """Puts the files on disk first, so no row names a missing one. A failure removes them."""
    clips: list[Clip] = []
    try:
        for run in runs:
            clips.append(_write(data_dir / CLIPS_FOLDER, run, kind))
        yield clips
    except BaseException:
        remove_files(clips)
        raise


def remove_files(clips: Iterable[Clip]) -> None:
    for clip in clips:
        clip.path.unlink(missing_ok=True)


def insert_clips(
    db: sqlite3.Connection,
    clips: Iterable[Clip],
    *,
    measurement_id: int | None = None,
    alarm_id: int | None = None,
) -> None:
    for clip in clips:
        db.execute(
            "INSERT INTO clips VALUES (NULL, :measurement_id, :alarm_id, :file, :size_bytes,"
            " :start_sample, :sample_count, :rate_hz, :full_scale, :unit, :zero_crossings)",
            vars(clip)
            | {
                "measurement_id": measurement_id,
                "alarm_id": alarm_id,
                "file": clip.path.name,
                "zero_crossings": json.dumps(clip.zero_crossings.tolist()),
            },
        )


def stored_clips(
    db: sqlite3.Connection,
    data_dir: Path,
    *,
    measurement_id: int | None = None,
    alarm_id: int | None = None,
) -> list[Clip]:
    rows = db.execute(
        "SELECT * FROM clips WHERE measurement_id = ? OR alarm_id = ? ORDER BY id",
        (measurement_id, alarm_id),
    )
    return [
        Clip(
            # A database from elsewhere must not lead a read or a deletion out of the folder.
            path=data_dir / CLIPS_FOLDER / PurePosixPath(row["file"].replace("\\", "/")).name,
            size_bytes=row["size_bytes"],
            start_sample=row["start_sample"],
            sample_count=row["sample_count"],
            rate_hz=row["rate_hz"],
            full_scale=row["full_scale"],
            unit=row["unit"],
            zero_crossings=np.array(json.loads(row["zero_crossings"]), np.intp),
        )
        for row in rows
    ]


def follows(earlier: "WindowResult", later: "WindowResult") -> bool:
    return (
        not later.after_gap
        and later.start_sample == earlier.start_sample + len(earlier.samples)
        and (later.rate_hz, later.unit) == (earlier.rate_hz, earlier.unit)
    )


def _container(rate_hz: int) -> str:
    """A FLAC frame states its rate in 16 bits, as hertz or as tens of hertz."""
    fits_flac = rate_hz < 2**16 or (rate_hz % 10 == 0 and rate_hz // 10 < 2**16)
    return "flac" if fits_flac else "wav"


def _write(folder: Path, run: Run, kind: str) -> Clip:
    import soundfile

    # The peak lands between a quarter and half of the range, so a microvolt signal keeps 22 bits
    # and none looks clipped. Dividing by a power of two changes no digit.
    peak = max(float(np.abs(result.samples).max()) for result in run)
    full_scale = 2.0 ** min(math.frexp(peak)[1] + 1, 127)
    rate_hz = round(run[0].rate_hz)
    container = _container(rate_hz)
    content = io.BytesIO()
    with soundfile.SoundFile(content, "w", rate_hz, 1, "PCM_24", format=container) as file:
        file.comment = f"hissgear clip: full scale is {full_scale!r} {run[0].unit}"
        for result in run:
            file.write(result.samples / full_scale)
    path = folder / f"{kind}-{os.urandom(8).hex()}.{container}"
    folder.mkdir(exist_ok=True)
    write_atomically(path, content.getvalue())
    return Clip(
        path=path,
        size_bytes=content.getbuffer().nbytes,
        start_sample=run[0].start_sample,
        sample_count=sum(len(result.samples) for result in run),
        rate_hz=run[0].rate_hz,
        full_scale=full_scale,
        unit=run[0].unit,
        zero_crossings=zero_crossings_of(run),
    )
