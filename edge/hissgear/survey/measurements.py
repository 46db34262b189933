"""Saved measurements: a named point, listened to for a while, with its clips and plots."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from hissgear.diagnosis import BAD_SIGNAL, UNKNOWN, Diagnosis, Indicators, spoken
from hissgear.survey.cards import ModelCard, remember_model, stored_cards
from hissgear.survey.clips import Run, insert_clips, remove_files, stored_clips, written_clips
from hissgear.survey.database import transaction
from hissgear.survey.history import Selection
from hissgear.survey.levels import Background, Level, levels_of
from hissgear.survey.pattern import Pattern
from hissgear.survey.points import (
    EntryError,
    Point,
    point_id,
    stored_points,
    typed_name,
    typed_note,
)
from hissgear.survey.stored import diagnosis_from_json, from_json


@dataclass(frozen=True, kw_only=True)
class Measurement:
    id: int = 0
    """Rises in the order of saving. 0 until then."""
    time: str
    point: Point
    card: ModelCard
    note: str
    confirmed_label: str | None = None
    device: str
    simulated_signal: bool
    unit: str
    duration_s: float
    diagnosis: Diagnosis
    background: Background | None

    @property
    def label(self) -> str:
        """The engineer's word, and failing that the model's."""
        return self.confirmed_label or self.diagnosis.verdict

    @cached_property
    def levels(self) -> dict[str, Level]:
        return levels_of(self.diagnosis, self.background)

    def is_in(self, selection: Selection) -> bool:
        return selection.has_time(self.time) and selection.has_point(self.point)

    def over_background_db(self, key: str) -> float | None:
        return self.levels[key].db if self.background else None


def save(
    db: sqlite3.Connection,
    data_dir: Path,
    measurement: Measurement,
    *,
    pattern: Pattern | None,
    runs: Sequence[Run],
    window_ids: Sequence[int],
) -> int:
    """All of it or nothing, and safe from a power cut once it returns the new id."""
    with written_clips(data_dir, runs, kind="measurement") as clips, transaction(db):
        remember_model(db, measurement.card)
        row = db.execute(
            "INSERT INTO measurements VALUES (NULL, :time, :point_id, :model_id, :note,"
            " :confirmed_label, :device, :simulated_signal, :unit, :duration_s, :diagnosis,"
            " :background, :pattern)",
            vars(measurement)
            | {
                "point_id": point_id(db, measurement.point),
                "model_id": measurement.card.model_id,
                "diagnosis": json.dumps(measurement.diagnosis.as_json()),
                "background": measurement.background and json.dumps(asdict(measurement.background)),
                "pattern": json.dumps(pattern and vars(pattern), separators=(",", ":")),
            },
        )
        measurement_id = row.lastrowid or 0
        insert_clips(db, clips, measurement_id=measurement_id)
        db.executemany(
            "UPDATE windows SET measurement_id = ? WHERE id = ?",
            [(measurement_id, window_id) for window_id in window_ids],
        )
    return measurement_id


def stored_measurements(db: sqlite3.Connection) -> list[Measurement]:
    """Oldest first."""
    rows = db.execute(
        "SELECT id, time, point_id, model_id, note, confirmed_label, device, simulated_signal,"
        " unit, duration_s, diagnosis, background FROM measurements ORDER BY id"
    ).fetchall()
    points, cards = stored_points(db), stored_cards(db)
    return [
        Measurement(
            id=row["id"],
            time=row["time"],
            point=points[row["point_id"]],
            card=cards[row["model_id"]],
            note=row["note"],
            confirmed_label=row["confirmed_label"],
            device=row["device"],
            simulated_signal=bool(row["simulated_signal"]),
            unit=row["unit"],
            duration_s=row["duration_s"],
            diagnosis=diagnosis_from_json(json.loads(row["diagnosis"])),
            background=row["background"] and _background_from(row["background"]),
        )
        for row in rows
    ]


def stored_pattern(db: sqlite3.Connection, measurement_id: int) -> Pattern | None:
    row = db.execute("SELECT pattern FROM measurements WHERE id = ?", (measurement_id,)).fetchone()
    record = row and json.loads(row[0])
    return from_json(Pattern, record) if record else None


def known_labels(db: sqlite3.Connection) -> list[str]:
    """Those of every model that has run here, then those that engineers have added."""
    labels = [label for card in stored_cards(db).values() for label in card.labels]
    added = db.execute("SELECT confirmed_label FROM measurements WHERE confirmed_label NOT NULL")
    return list(dict.fromkeys([*labels, *(row[0] for row in added)]))


def set_label(db: sqlite3.Connection, measurement_id: int, text: str) -> None:
    """Confirms or corrects. An empty text withdraws the confirmation."""
    label = typed_name(text, what="label")
    if label.casefold() in (UNKNOWN, BAD_SIGNAL, spoken(BAD_SIGNAL)):
        raise EntryError(f"“{label}” is no label to train on. Leave the measurement unconfirmed.")
    spellings = {
        spelling.casefold(): known
        for known in known_labels(db)
        for spelling in (known, spoken(known))
    }
    with transaction(db):
        db.execute(
            "UPDATE measurements SET confirmed_label = ? WHERE id = ?",
            (spellings.get(label.casefold(), label) or None, measurement_id),
        )


def set_note(db: sqlite3.Connection, measurement_id: int, text: str) -> None:
    note = typed_note(text)
    with transaction(db):
        db.execute("UPDATE measurements SET note = ? WHERE id = ?", (note, measurement_id))


def delete(db: sqlite3.Connection, data_dir: Path, measurement_id: int) -> None:
    clips = stored_clips(db, data_dir, measurement_id=measurement_id)
    with transaction(db):
        db.execute("DELETE FROM measurements WHERE id = ?", (measurement_id,))
        db.execute("DELETE FROM points WHERE id NOT IN (SELECT point_id FROM measurements)")
    remove_files(clips)


def _background_from(text: str) -> Background:
    record = json.loads(text)
    indicators = from_json(Indicators, record["indicators"])
    return from_json(Background, record | {"indicators": indicators})
