"""Keeping the store under its cap: routine windows go first, then alarms, measurements never."""

import sqlite3
from pathlib import Path

from hissgear.survey.clips import remove_files, stored_clips
from hissgear.survey.database import transaction

WINDOWS_PER_STEP = 200
"""A step is short, so that the monitor never waits long for one."""
NEWEST_WINDOWS_KEPT = 100
NEWEST_ALARMS_KEPT = 3


def used_bytes(db: sqlite3.Connection) -> int:
    size: int = db.execute(
        "SELECT page_count * page_size + (SELECT coalesce(sum(size_bytes), 0) FROM clips)"
        " FROM pragma_page_count, pragma_page_size"
    ).fetchone()[0]
    return size


def drop_oldest(db: sqlite3.Connection, data_dir: Path, *, max_bytes: float) -> bool:
    """One step of making room. False when the store is still too large and nothing more may go."""
    return (
        _drop_routine_windows(db) == WINDOWS_PER_STEP
        or used_bytes(db) <= max_bytes
        or _drop_alarm(db, data_dir)
    )


def _drop_routine_windows(db: sqlite3.Connection) -> int:
    with transaction(db, durable=False):
        dropped = db.execute(
            "DELETE FROM windows WHERE id IN (SELECT id FROM windows"
            " WHERE id <= (SELECT max(id) FROM windows) - ? AND measurement_id IS NULL"
            " AND id NOT IN (SELECT window_id FROM alarms) ORDER BY id LIMIT ?)",
            (NEWEST_WINDOWS_KEPT, WINDOWS_PER_STEP),
        )
    return dropped.rowcount


def _drop_alarm(db: sqlite3.Connection, data_dir: Path) -> bool:
    with transaction(db, durable=False):
        count, oldest = db.execute("SELECT count(*), min(window_id) FROM alarms").fetchone()
        if count <= NEWEST_ALARMS_KEPT:
            return False
        # Files go first: a kill here leaves a row to drop again, not a file that nothing counts.
        remove_files(stored_clips(db, data_dir, alarm_id=oldest))
        db.execute("DELETE FROM alarms WHERE window_id = ?", (oldest,))
    return True
