"""Opening the survey database, and never writing to one that is not ours to write."""

import itertools
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from hissgear.errors import HissgearError

SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"HISS")
DATABASE_NAME = "survey.sqlite"
CLIPS_FOLDER = "clips"
BUSY_TIMEOUT_S = 5.0
MAX_CHECKED_BYTES = 50_000_000
"""Reading all of a larger database would hold up the start. Its damage is found in use."""
_CANNOT_WRITE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)


class StoreError(HissgearError):
    """The survey database is missing, foreign, too new or unusable."""


class NothingStoredError(StoreError):
    def __init__(self, data_dir: Path) -> None:
        super().__init__(
            f"nothing is stored in {data_dir}.\n"
            "Give the --data-dir that `hissgear serve` or `hissgear monitor` recorded to."
        )


class _FoundDamage(sqlite3.DatabaseError):
    pass


def database_path(data_dir: Path) -> Path:
    return data_dir / DATABASE_NAME


def timestamp(moment: datetime) -> str:
    """UTC in a fixed width, so that comparing the texts compares the times."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def is_damage(error: Exception) -> bool:
    codes = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB
    return _primary_code(error) in codes or isinstance(error, _FoundDamage | json.JSONDecodeError)


def connect_creating(data_dir: Path, *, check: bool = False) -> sqlite3.Connection:
    """For the recorder. SQLite's own errors pass through, so that it can tell them apart."""
    data_dir.mkdir(parents=True, exist_ok=True)
    path = database_path(data_dir)
    with suppress(FileExistsError):
        path.touch(exist_ok=False)  # SQLite would ignore the umask, and lock a unit's group out
    db = _connect(path, "mode=rw")
    try:
        if _is_blank(db, path):
            db.execute("PRAGMA auto_vacuum = FULL")  # so the file shrinks when the cap makes room
            _create(db)
        elif check and path.stat().st_size <= MAX_CHECKED_BYTES:
            _check(db)
        _use_write_ahead_log(db)
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def opened(data_dir: Path) -> Iterator[sqlite3.Connection]:
    """An existing database. Whatever goes wrong inside the block becomes a StoreError."""
    path = database_path(data_dir)
    if not path.exists():
        raise NothingStoredError(data_dir)
    try:
        with closing(_connect_existing(path)) as db:
            if _is_blank(db, path):
                raise NothingStoredError(data_dir)
            yield db
    except (sqlite3.Error, json.JSONDecodeError) as error:
        if is_damage(error):
            raise StoreError(
                f"{path} is damaged, or is not a database ({error}).\n"
                "Restore it from a copy, or move it and the clips folder away to start afresh."
            ) from error
        raise StoreError(f"{path}: {error}.\nCheck the disk and the permissions.") from error


@contextmanager
def transaction(db: sqlite3.Connection, *, durable: bool = True) -> Iterator[None]:
    """Any commit survives a kill. A durable one waits for the disk, and survives a power cut."""
    db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def set_aside(data_dir: Path) -> Path:
    """Moves a damaged database, with its clips, into a new folder, which it returns."""
    folders = (data_dir / f"damaged-{number}" for number in itertools.count(1))
    folder = next(folder for folder in folders if not folder.exists())
    folder.mkdir()
    # The database goes last: after a kill half way, the next start finds it and finishes.
    for name in (CLIPS_FOLDER, f"{DATABASE_NAME}-wal", f"{DATABASE_NAME}-shm", DATABASE_NAME):
        if (data_dir / name).exists():
            (data_dir / name).rename(folder / name)
    return folder


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    db = sqlite3.connect(
        f"{path.absolute().as_uri()}?{mode}",
        uri=True,
        timeout=BUSY_TIMEOUT_S,
        isolation_level=None,
        check_same_thread=False,
    )
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA foreign_keys = ON")
    return db


def _connect_existing(path: Path) -> sqlite3.Connection:
    """Reading needs a scratch file, which a full or read-only disk refuses.

    SQLite does without one when told that the file is final, as it is while its log is empty.
    """
    db = _connect(path, "mode=rw")
    try:
        db.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        db.close()
        log = Path(f"{path}-wal")
        if _primary_code(error) not in _CANNOT_WRITE or (log.exists() and log.stat().st_size):
            raise
        return _connect(path, "mode=ro&immutable=1")
    return db


def _is_blank(db: sqlite3.Connection, path: Path) -> bool:
    """Raises unless the database is blank, or ours and of a version that we know."""
    application_id, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if version > SCHEMA_VERSION and application_id == APPLICATION_ID:
        raise StoreError(
            f"{path} has schema version {version}, but this hissgear reads up to "
            f"{SCHEMA_VERSION}.\nUpgrade hissgear, or give another --data-dir."
        )
    if application_id != APPLICATION_ID and (application_id or version or tables):
        raise StoreError(
            f"{path} is another program's database.\nMove it away, or give another --data-dir."
        )
    return not tables


def _check(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise _FoundDamage("it fails SQLite's integrity check")


def _create(db: sqlite3.Connection) -> None:
    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
    with transaction(db):
        if db.execute("PRAGMA user_version").fetchone()[0]:
            return  # another process was quicker
        for statement in schema.split(";\n"):
            db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    """Readers then never hold up the recorder. SQLite does not wait for this lock by itself."""
    deadline_s = time.monotonic() + BUSY_TIMEOUT_S
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline_s:
                raise
            time.sleep(0.01)


def _primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
