"""Finding stored windows and alarms, in the order in which they were recorded."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hissgear.diagnosis import Diagnosis
from hissgear.survey.database import StoreError, opened, timestamp
from hissgear.survey.points import Point, stored_points
from hissgear.survey.stored import diagnosis_from_json

ROWS_PER_READ = 2000
"""A reader that dawdles, such as a pager, must not keep a snapshot open and the log growing."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which windows or measurements to take. What is left unset takes all."""

    since: datetime | None = None
    until: datetime | None = None
    substation: str | None = None
    point: str | None = None
    """Any part of the point's name, in any case."""
    verdicts: tuple[str, ...] = ()
    model_id: str | None = None
    """The id, or its beginning."""
    alarms_only: bool = False

    def has_time(self, time: str) -> bool:
        return (self.since is None or time >= timestamp(self.since)) and (
            self.until is None or time < timestamp(self.until)
        )

    def has_point(self, point: Point) -> bool:
        return (self.substation is None or point.is_in(self.substation)) and (
            self.point is None or point.matches(self.point)
        )

    @property
    def names_points(self) -> bool:
        return (self.substation, self.point) != (None, None)


@dataclass(frozen=True)
class Alarm:
    window_id: int
    label: str
    time: str
    model_id: str
    unit: str
    diagnosis: Diagnosis


def window_lines(
    db: sqlite3.Connection, selection: Selection, *, last: int | None = None
) -> Iterator[list[str]]:
    """Batches of JSON lines, oldest first: what `monitor` printed, and the time and point."""
    where, values = _condition(db, selection)
    newest = db.execute("SELECT coalesce(max(id), 0) FROM windows").fetchone()[0]
    after = 0 if last is None else _id_before_last(db, where, values, last)
    points = {
        measurement_id: json.dumps(point.name)
        for measurement_id, point in _measured_points(db).items()
    }
    query = (
        "SELECT id, time, measurement_id, json FROM windows CROSS JOIN results ON window_id = id"
        f" WHERE {where} AND id > ? AND id <= ? ORDER BY id LIMIT {ROWS_PER_READ}"
    )
    while rows := db.execute(query, (*values, after, newest)).fetchall():
        # The texts are joined: parsing a million results would take ten times as long.
        yield [
            f'{{"time":"{time}","point":{points.get(measurement_id, "null")},{result[1:]}'
            for _, time, measurement_id, result in rows
        ]
        after = rows[-1][0]


def count_verdicts(db: sqlite3.Connection, selection: Selection) -> dict[str, int]:
    where, values = _condition(db, selection)
    # With a condition, one pass over the table beats a look-up for each entry of the index.
    table = "windows NOT INDEXED" if values and not selection.names_points else "windows"
    query = f"SELECT verdict, count(*) FROM {table} WHERE {where} GROUP BY verdict ORDER BY 2 DESC"
    return dict(db.execute(query, values).fetchall())


def newest_alarms(db: sqlite3.Connection, selection: Selection, *, limit: int) -> list[Alarm]:
    where, values = _condition(db, selection)
    rows = db.execute(
        "SELECT id, label, time, model_id, json FROM alarms"
        " CROSS JOIN windows ON id = alarms.window_id JOIN results ON id = results.window_id"
        f" WHERE {where} ORDER BY alarms.window_id DESC LIMIT ?",
        (*values, limit),
    )
    results = ((row, json.loads(result)) for *row, result in rows)
    return [
        Alarm(window_id, label, time, model_id, result["unit"], diagnosis_from_json(result))
        for (window_id, label, time, model_id), result in results
    ]


def last_rate_hz(data_dir: Path) -> float | None:
    """The sample rate of the newest stored window. None when there is none that can be read."""
    try:
        with opened(data_dir) as db:
            row = db.execute("SELECT json FROM results ORDER BY window_id DESC LIMIT 1").fetchone()
    except StoreError:
        return None
    return json.loads(row[0])["rate_hz"] if row else None


def _measured_points(db: sqlite3.Connection) -> dict[int, Point]:
    rows = db.execute("SELECT id, point_id FROM measurements").fetchall()
    points = stored_points(db)
    return {measurement_id: points[point_id] for measurement_id, point_id in rows}


def _condition(db: sqlite3.Connection, selection: Selection) -> tuple[str, list[str]]:
    terms: dict[str, str] = {}
    if selection.since:
        terms["time >= ?"] = timestamp(selection.since)
    if selection.until:
        terms["time < ?"] = timestamp(selection.until)
    if selection.model_id:
        terms["instr(model_id, ?) = 1"] = selection.model_id
    if selection.verdicts:
        # The + keeps SQLite off the index, whose order would have it sort again for each batch.
        terms["+verdict IN (SELECT value FROM json_each(?))"] = json.dumps(selection.verdicts)
    if selection.names_points:
        ids = [key for key, point in _measured_points(db).items() if selection.has_point(point)]
        terms["measurement_id IN (SELECT value FROM json_each(?))"] = json.dumps(ids)
    alarms = ["id IN (SELECT window_id FROM alarms)"] if selection.alarms_only else []
    return " AND ".join([*terms, *alarms]) or "TRUE", list(terms.values())


def _id_before_last(db: sqlite3.Connection, where: str, values: list[str], count: int) -> int:
    query = f"SELECT id FROM windows WHERE {where} ORDER BY id DESC LIMIT 1 OFFSET ?"
    row = db.execute(query, (*values, count)).fetchone()
    return row[0] if row else 0
