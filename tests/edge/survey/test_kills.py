"""kill -9 at random moments. `make kill-test` does it 200 times to monitor, and 50 to serve."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from http.client import HTTPException
from urllib.error import HTTPError

import numpy as np
import pytest

from hissgear.survey.clips import stored_clips
from hissgear.survey.database import database_path, opened
from hissgear_bridge.emulator import Emulator
from tests.edge.survey.rig import Unit, json_lines, saved, wait_for
from tests.edge.survey.signals import RATE_HZ, discharges, hiss


@pytest.fixture
def port():
    """Alarms come and go, so that kills also land while their clips are written."""
    with Emulator([np.concatenate([hiss(5.5), discharges(2)])], RATE_HZ, speed=200) as emulator:
        yield emulator.port


def start(*arguments):
    command = [sys.executable, "-m", "hissgear", *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def assert_sound(data_dir):
    with closing(sqlite3.connect(database_path(data_dir))) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    assert not list(data_dir.glob("damaged-*"))


def canonical(window):
    return json.dumps(
        {key: window[key] for key in window.keys() - {"time", "point"}}, sort_keys=True
    )


@pytest.mark.parametrize("kills", [4, pytest.param(200, marks=pytest.mark.slow)])
def test_no_result_that_monitor_showed_is_lost(tmp_path, port, kills):
    rng, total = random.Random(7), 0
    for kill in range(kills):
        data_dir = tmp_path / str(kill // 4)
        if is_new := kill % 4 == 0:
            shown = Counter()
        with start("monitor", port, "--data-dir", data_dir) as monitor:
            lines = []
            if is_new:  # while the database is being made
                wait_for(database_path(data_dir).exists, every_s=0.0005)
                time.sleep(rng.uniform(0, 0.01))
            else:
                least = rng.randint(1, 30)
                while len(lines) < least or b"verdict" not in lines[-1]:
                    lines.append(monitor.stdout.readline())
                    assert lines[-1], "the monitor ended by itself"
                threading.Timer(rng.uniform(0, 0.25), monitor.kill).start()
                lines += monitor.stdout.readlines()
            monitor.kill()
            lines += monitor.stdout.readlines()
        printed = [json.loads(line) for line in lines if line.endswith(b"\n")]
        assert not {"not_recording", "store_set_aside"} & {line.get("event") for line in printed}
        windows = [canonical(line) for line in printed if "event" not in line]
        shown.update(windows)
        total += len(windows)
        stored = Counter(map(canonical, json_lines("history", "--data-dir", data_dir)))
        assert not shown - stored
        shown = stored
        assert_sound(data_dir)
    print(f"{kills} kills; {total} results shown, none lost")
    assert total >= kills // 2


@pytest.mark.parametrize("kills", [1, pytest.param(50, marks=pytest.mark.slow)])
def test_a_measurement_is_saved_whole_or_not_at_all(tmp_path, port, kills):
    rng, total = random.Random(7), 0
    for kill in range(kills):
        data_dir, told = tmp_path / str(kill), 0
        with start("serve", port, "--port", 0, "--data-dir", data_dir) as service:
            try:
                unit = Unit(json.loads(service.stdout.readline())["address"], None, None)
                threading.Thread(target=service.stdout.read, daemon=True).start()
                with suppress(OSError, HTTPException):  # the kill ends it
                    while service.poll() is None:
                        if unit.request("live")["stale"]:
                            continue
                        with suppress(HTTPError):  # on a busy machine it may be stale again
                            unit.request("measure", substation="North")
                            wait_for(lambda unit=unit: unit.request("live")["stage"] == "saved")
                            if (told := told + 1) == 1:
                                threading.Timer(rng.uniform(0, 0.8), service.kill).start()
            finally:
                service.kill()
        assert_sound(data_dir)
        measurements = saved(data_dir)
        assert 1 <= told <= len(measurements) <= told + 1
        with opened(data_dir) as db:
            for measurement in measurements:
                clips = stored_clips(db, data_dir, measurement_id=measurement.id)
                assert sum(len(clip.read()) for clip in clips) == 15 * RATE_HZ
        shutil.rmtree(data_dir)
        total += told
    print(f"{kills} kills; {total} measurements shown as saved, none lost")
