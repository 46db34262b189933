import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hissgear.survey.database import SCHEMA_VERSION, StoreError, database_path
from hissgear.survey.history import last_rate_hz
from hissgear.survey.recorder import Recorder
from tests.edge.survey.rig import hissgear, json_lines
from tests.edge.survey.signals import in_sequence, quiet
from tests.edge.survey.test_recorder import record, starts, with_alarms


def make_newer(data_dir):
    record(data_dir, quiet())
    with closing(sqlite3.connect(database_path(data_dir))) as db:
        db.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")


def make_foreign(data_dir):
    data_dir.mkdir()
    with closing(sqlite3.connect(database_path(data_dir))) as db:
        db.execute("CREATE TABLE windows (glazing)")


def without_table(content, name):
    with closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(content[:18] + b"\1\1" + content[20:])  # memory has no write-ahead log
        [[page]] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [name])
    return content[: 4096 * (page - 1)] + bytes(4096) + content[4096 * page :]


DAMAGE = {
    "no database at all": lambda content: b"Dear diary" * 50,
    "cut short": lambda content: content[: len(content) // 2],
    "a table that recording never touches": lambda content: without_table(content, "points"),
    "pages overwritten": lambda content: content[:8192] + b"\xa5" * (len(content) - 8192),
}


def assert_readers_refuse(data_dir, words):
    before = database_path(data_dir).read_bytes()
    out = data_dir.parent / "out.html"
    for command in (["history"], ["report", "--out", out], ["export", "--out", out]):
        outcome = hissgear(*command, "--data-dir", data_dir)
        assert outcome.exit_code == 1
        assert words in outcome.stderr
    assert not out.exists()
    assert database_path(data_dir).read_bytes() == before


@pytest.mark.parametrize(
    ("make", "words"), [(make_newer, "Upgrade hissgear"), (make_foreign, "another program's")]
)
def test_a_newer_or_foreign_database_is_refused_and_left_untouched(data_dir, make, words):
    make(data_dir)
    before = database_path(data_dir).read_bytes()
    with pytest.raises(StoreError, match=words), Recorder(data_dir):
        pass
    assert database_path(data_dir).read_bytes() == before
    assert_readers_refuse(data_dir, words)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_set_aside_whole_with_its_clips(data_dir, damage):
    path = database_path(data_dir)
    for round_number in (1, 2):
        record(data_dir, with_alarms(in_sequence(quiet(), 40), ["floating"] * 40))
        damaged = DAMAGE[damage](path.read_bytes())
        path.write_bytes(damaged)
        assert_readers_refuse(data_dir, "is damaged")

        assert record(data_dir, quiet()) == ["store_set_aside"]
        assert len(starts(data_dir)) == len(quiet())
        folder = data_dir / f"damaged-{round_number}"
        assert (folder / path.name).read_bytes() == damaged
        assert len(list(folder.glob("clips/*.flac"))) == 1


def test_a_garbled_row_is_reported_as_damage(data_dir):
    record(data_dir, quiet())
    path = database_path(data_dir)
    path.write_bytes(path.read_bytes().replace(b'"verdict":', b'"verdict"?'))
    assert "is damaged" in hissgear("history", "--data-dir", data_dir).stderr


def test_recording_goes_on_after_the_folder_was_deleted(data_dir):
    with Recorder(data_dir) as recorder:
        recorder.record(quiet()[0])
        shutil.rmtree(data_dir)
        recorder.record(quiet()[1])
        assert starts(data_dir) == [quiet()[1].start_sample]


def test_reading_creates_nothing(data_dir):
    assert hissgear("history", "--data-dir", data_dir).exit_code == 1
    assert not data_dir.exists()
    data_dir.mkdir()
    assert json_lines("history", "--data-dir", data_dir) == []
    assert last_rate_hz(data_dir) is None
    assert not list(data_dir.iterdir())


def test_recorders_that_start_together_share_one_database(tmp_path):
    data_dir, results = tmp_path / "50% of #1?", quiet()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: record(data_dir, results), range(4))) == [[]] * 4
    assert len(starts(data_dir)) == 4 * len(results)
