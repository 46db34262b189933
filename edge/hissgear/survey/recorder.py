"""Keeps every result of a monitor, and goes on when the disk does not."""

import json
import sqlite3
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from hissgear.monitor import Event, WindowResult
from hissgear.survey import cap
from hissgear.survey.cards import ModelCard, remember_model
from hissgear.survey.clips import insert_clips, unbroken_runs, written_clips
from hissgear.survey.database import (
    StoreError,
    connect_creating,
    database_path,
    is_damage,
    set_aside,
    timestamp,
    transaction,
)

DEFAULT_MAX_STORAGE_MB = 2000
ALARM_CLIP_S = 3.0
WINDOWS_PER_CAP_CHECK = 20
CLOCK_TOLERANCE_S = 60.0


class Recorder:
    """Entering raises StoreError for a foreign or newer database. Use it from one thread."""

    def __init__(self, data_dir: Path, *, max_storage_mb: float | None = None) -> None:
        self.data_dir = data_dir
        self.last_window_id: int | None = None
        """The row of the latest result. None when it could not be stored."""
        self.problem: str | None = None
        """Why results are not being stored."""
        self._max_storage_mb = max_storage_mb or DEFAULT_MAX_STORAGE_MB
        self._told_boot_time_s: float | None = None
        self._db: sqlite3.Connection | None = None
        self._events: list[Event] = []
        self._recent: deque[WindowResult] = deque()
        self._stored_alarm: str | None = None
        self._missed = 0
        self._windows_to_cap_check = 0
        self._is_over_cap = False

    def __enter__(self) -> Self:
        try:
            self._connection(check=True)
        except PermissionError:
            raise  # a mistake in the command, which waiting does not mend
        except (sqlite3.Error, OSError):
            pass  # `record` tries again, and reports it
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def now(self) -> str:
        boot_s = self._told_boot_time_s
        unix_time_s = time.time() if boot_s is None else boot_s + time.monotonic()
        return timestamp(datetime.fromtimestamp(unix_time_s, UTC))

    def adopt_clock(self, unix_time_s: float) -> None:
        """A phone knows the date. A unit with no battery clock and no network does not."""
        is_off = abs(unix_time_s - time.time()) > CLOCK_TOLERANCE_S
        self._told_boot_time_s = unix_time_s - time.monotonic() if is_off else None

    def record(self, result: WindowResult) -> list[Event]:
        """Commits the result, or says in an event that it could not."""
        self._keep_for_alarm_clip(result)
        self.last_window_id = None
        try:
            self._store(result)
        except (sqlite3.Error, OSError, StoreError) as error:
            self._failed(error)
        else:
            self._succeeded()
        events, self._events = self._events, []
        return events

    def _store(self, result: WindowResult) -> None:
        try:
            self._write(self._connection(), result)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            self._set_aside(error)
            if self.last_window_id is None:
                self._write(self._connection(), result)

    def _write(self, db: sqlite3.Connection, result: WindowResult) -> None:
        self._make_room(db)
        is_new_alarm = result.alarm not in (None, self._stored_alarm)
        with transaction(db, durable=is_new_alarm):
            remember_model(db, ModelCard.of(result.model))
            window_id = db.execute(
                "INSERT INTO windows (time, model_id, verdict) VALUES (?, ?, ?)",
                (self.now(), result.model.model_id, result.diagnosis.verdict),
            ).lastrowid
            shown = json.dumps(result.as_json(), separators=(",", ":"))
            db.execute("INSERT INTO results VALUES (?, ?)", (window_id, shown))
            if is_new_alarm:
                db.execute("INSERT INTO alarms VALUES (?, ?)", (window_id, result.alarm))
        self.last_window_id, self._stored_alarm = window_id, result.alarm
        if is_new_alarm:
            self._write_alarm_clips(db)

    def _write_alarm_clips(self, db: sqlite3.Connection) -> None:
        runs = unbroken_runs(self._recent)
        self._windows_to_cap_check = 0
        try:
            with written_clips(self.data_dir, runs, kind="alarm") as clips, transaction(db):
                insert_clips(db, clips, alarm_id=self.last_window_id)
        except (OSError, sqlite3.OperationalError) as error:
            message = f"The alarm is recorded, but not its clip: {cause_of(error)}."
            self._events.append(Event("clip_not_recorded", message, {}))

    def _keep_for_alarm_clip(self, result: WindowResult) -> None:
        self._recent.append(result)
        windows = max(1, round(ALARM_CLIP_S * result.rate_hz / len(result.samples)))
        while len(self._recent) > windows:
            self._recent.popleft()

    def _make_room(self, db: sqlite3.Connection) -> None:
        self._windows_to_cap_check -= 1
        if self._windows_to_cap_check > 0:
            return
        self._windows_to_cap_check = WINDOWS_PER_CAP_CHECK
        max_bytes = self._max_storage_mb * 1e6
        if cap.used_bytes(db) <= max_bytes:
            self._is_over_cap = False
        elif cap.drop_oldest(db, self.data_dir, max_bytes=max_bytes):
            self._windows_to_cap_check = 0
        elif not self._is_over_cap:
            self._is_over_cap = True
            message = (
                f"Saved measurements and the newest results exceed the {self._max_storage_mb:g} MB "
                "storage cap, so no older results are kept. Raise --max-storage."
            )
            self._events.append(Event("storage_full", message, {}))

    def _connection(self, *, check: bool = False) -> sqlite3.Connection:
        if not database_path(self.data_dir).exists():
            self._close()  # someone has moved or deleted it, and SQLite would write on regardless
        if self._db is None:
            try:
                self._db = connect_creating(self.data_dir, check=check)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                self._set_aside(error)
                self._db = connect_creating(self.data_dir)
        return self._db

    def _set_aside(self, error: Exception) -> None:
        self._close()
        folder = set_aside(self.data_dir)
        message = f"The database was damaged ({error}). It is kept in {folder}; a new one begins."
        self._events.append(Event("store_set_aside", message, {"folder": str(folder)}))

    def _failed(self, error: Exception) -> None:
        self._missed += 1
        # Closing folds the write-ahead log away, which on a full disk may be room enough.
        self._close()
        if self.problem is None:
            self.problem = (
                f"Not recording: {cause_of(error)}. Diagnosis goes on. "
                f"Check the free space and permissions of {self.data_dir}."
            )
            self._events.append(Event("not_recording", self.problem, {}))

    def _succeeded(self) -> None:
        if self.problem is not None:
            message = f"Recording again. Results that were not recorded: {self._missed}."
            self._events.append(Event("recording", message, {"missed_windows": self._missed}))
            self.problem, self._missed = None, 0

    def _close(self) -> None:
        if self._db is not None:
            with suppress(sqlite3.Error):
                self._db.close()
            self._db = None


def cause_of(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
