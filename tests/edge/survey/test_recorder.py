import json
import sqlite3
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from hissgear.survey import cap
from hissgear.survey.clips import stored_clips
from hissgear.survey.database import database_path, opened
from hissgear.survey.history import last_rate_hz
from hissgear.survey.recorder import Recorder
from tests.edge.survey.rig import json_lines, saved
from tests.edge.survey.signals import RATE_HZ, in_sequence, loud, quiet


def record(data_dir, results, **options):
    with Recorder(data_dir, **options) as recorder:
        return [event.kind for result in results for event in recorder.record(result)]


def starts(data_dir, *filters):
    return [row["start_sample"] for row in json_lines("history", "--data-dir", data_dir, *filters)]


def with_alarms(results, labels):
    return [replace(result, alarm=label) for result, label in zip(results, labels, strict=True)]


@contextmanager
def no_room_beyond(size_bytes):
    """The system itself then refuses to let any file grow."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        with mock.patch("sys.dont_write_bytecode", True):  # or an import leaves half a .pyc
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_result_can_be_read_with_every_key_as_soon_as_record_returns(data_dir):
    with Recorder(data_dir) as recorder:
        recorder.record(loud()[0])
        [row] = json_lines("history", "--data-dir", data_dir)
    assert row.pop("time").endswith("Z")
    assert row == json.loads(json.dumps(loud()[0].as_json())) | {"point": None}
    assert last_rate_hz(data_dir) == RATE_HZ


def test_order_holds_when_the_clock_jumps_back(data_dir):
    results = in_sequence(quiet(), 3)
    with Recorder(data_dir) as recorder:
        for result, jump_s in zip(results, (0, -3e8, 1e6), strict=True):
            recorder.adopt_clock(time.time() + jump_s)
            recorder.record(result)
    rows = json_lines("history", "--data-dir", data_dir)
    assert [row["start_sample"] for row in rows] == [result.start_sample for result in results]
    assert rows[1]["time"] < rows[0]["time"] < rows[2]["time"]


def test_each_new_alarm_keeps_one_clip_of_the_seconds_before_it(data_dir):
    labels = [None] * 7 + ["floating"] * 3 + ["particle", None, "particle"]
    results = with_alarms(in_sequence(loud(), len(labels)), labels)
    record(data_dir, results)
    assert starts(data_dir, "--alarms") == [results[at].start_sample for at in (7, 10, 12)]
    assert len(list(data_dir.glob("clips/alarm-*.flac"))) == 3
    with opened(data_dir) as db:
        [clip] = stored_clips(db, data_dir, alarm_id=8)
    expected = np.concatenate([result.samples for result in results[2:8]])
    np.testing.assert_allclose(clip.read(), expected, rtol=0, atol=1e-7)


def test_the_cap_drops_the_oldest_routine_windows_and_shrinks_the_file(data_dir):
    results = in_sequence(quiet(), 1500)
    assert record(data_dir, results, max_storage_mb=0.6) == []
    kept = starts(data_dir)
    assert 200 < len(kept) < 1000
    assert kept == [result.start_sample for result in results[-len(kept) :]]
    assert database_path(data_dir).stat().st_size < 0.65e6


def test_routine_windows_go_before_alarms_and_measurements_never_go(bench, data_dir):
    bench.measure(loud())
    measured = starts(data_dir, "--point", "North")
    record(data_dir, with_alarms(in_sequence(quiet(), 5), "abcde"))
    record(data_dir, in_sequence(quiet(), 600))
    with opened(data_dir) as db:
        used_mb = cap.used_bytes(db) / 1e6

    assert record(data_dir, in_sequence(quiet(), 5), max_storage_mb=used_mb - 0.2) == []
    assert len(starts(data_dir)) < 500
    assert len(starts(data_dir, "--alarms")) == 5

    assert record(data_dir, in_sequence(quiet(), 99), max_storage_mb=0.01) == ["storage_full"]
    assert len(starts(data_dir, "--alarms")) == cap.NEWEST_ALARMS_KEPT
    assert len(list(data_dir.glob("clips/alarm-*"))) == cap.NEWEST_ALARMS_KEPT
    assert starts(data_dir, "--point", "North") == measured
    with opened(data_dir) as db:
        [clip] = stored_clips(db, data_dir, measurement_id=saved(data_dir)[0].id)
    assert len(clip.read()) == 2 * RATE_HZ


@pytest.mark.parametrize("stored_before", [0, 3])
def test_a_full_disk_is_reported_once_and_recording_resumes(data_dir, stored_before):
    results = in_sequence(quiet(), stored_before + 6)
    if stored_before:
        record(data_dir, results[:stored_before])
    recorder = Recorder(data_dir)
    with no_room_beyond(100):
        recorder.__enter__()
        events = [event for result in results[-6:-1] for event in recorder.record(result)]
    assert [event.kind for event in events] == ["not_recording"]
    [resumed] = recorder.record(results[-1])
    recorder.__exit__()
    assert (resumed.kind, resumed.details) == ("recording", {"missed_windows": 5})
    assert starts(data_dir) == [r.start_sample for r in (*results[:stored_before], results[-1])]


def test_what_was_stored_can_still_be_read_on_a_full_disk(data_dir):
    record(data_dir, quiet())
    with no_room_beyond(100):
        assert record(data_dir, quiet()) == ["not_recording"]
        assert len(starts(data_dir)) == len(quiet())


def test_an_alarm_is_kept_when_there_is_no_room_for_its_clip(data_dir):
    results = with_alarms(in_sequence(loud(), 6), [None] * 5 + ["floating"])
    with no_room_beyond(500_000):
        events = record(data_dir, results)
    assert events == ["clip_not_recorded"]
    assert len(starts(data_dir, "--alarms")) == 1
    assert not list((data_dir / "clips").iterdir())


def test_a_reader_in_the_middle_of_a_query_does_not_hold_up_the_recorder(data_dir):
    record(data_dir, quiet())
    with closing(sqlite3.connect(database_path(data_dir))) as reader:
        unfinished = reader.execute("SELECT * FROM windows")
        assert record(data_dir, quiet()) == []
        assert len(unfinished.fetchall()) == 2
    assert len(starts(data_dir)) == 4
