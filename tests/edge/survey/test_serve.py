import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from hissgear.errors import HissgearError
from hissgear.survey import server
from hissgear.survey.access import page_token
from hissgear_bridge.emulator import Emulator
from tests.edge.survey.rig import (
    TIMEOUT_S,
    Sensor,
    Unit,
    hissgear,
    json_lines,
    running_unit,
    wait_for,
)
from tests.edge.survey.signals import RATE_HZ, hiss, loud
from tests.edge.survey.test_recorder import starts


@contextmanager
def systemd():
    """The socket on which a service manager listens, and the variables that name it."""
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link,
    ):
        link.bind(address := str(Path(folder) / "notify"))
        link.settimeout(TIMEOUT_S)
        yield link, {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "400000"}


def test_the_service_runs_from_its_settings_and_stops_cleanly(data_dir, tmp_path):
    with Emulator([hiss(1)], RATE_HZ, speed=5) as emulator, systemd() as (link, variables):
        settings = tmp_path / "settings.toml"
        settings.write_text(f'source = "{emulator.port}"\nport = 8751\nmains_hz = 60\n')
        options = ["--config", settings, "--data-dir", data_dir, "--port", "0", "--json"]
        with subprocess.Popen(
            [sys.executable, "-m", "hissgear", "serve", *options],
            stdout=subprocess.PIPE,
            env=os.environ | variables,
        ) as service:
            try:
                address = json.loads(service.stdout.readline())["address"]
                assert [link.recv(99) for _ in range(3)] == [b"READY=1", *[b"WATCHDOG=1"] * 2]
                unit = Unit(address, None, None)
                assert wait_for(lambda: unit.request("live")["diagnosis"])["mains_hz"] == 60
            finally:
                service.terminate()
            assert service.wait(TIMEOUT_S) == 0
    assert address.startswith("http://127.0.0.1:")
    assert ":8751" not in address
    assert starts(data_dir)


def test_the_token_is_printed_for_a_person_but_not_into_the_journal(data_dir, monkeypatch):
    address = f"http://0.0.0.0:8750/?token={page_token(data_dir)}"
    monkeypatch.setattr(server, "serve", lambda source, on_ready, **_: on_ready(address))
    assert address in hissgear("serve", "loop://").stdout
    monkeypatch.setenv("NOTIFY_SOCKET", "unused")
    assert page_token(data_dir) not in hissgear("serve", "loop://").output


def test_a_hung_monitor_starves_the_watchdog_and_a_dead_one_ends_the_service(monkeypatch):
    feeds = []

    def updates():
        wait_for(lambda: feeds)
        monitor.last_beat_s -= 2 * server.HUNG_AFTER_S
        fed = len(feeds)
        time.sleep(30 * server.TICK_S)
        raise HissgearError(f"fed {max(0, len(feeds) - fed - 1)} more times")
        yield

    watchdog = SimpleNamespace(ready=lambda: None, feed=lambda: feeds.append(True))
    monkeypatch.setattr(server, "Watchdog", lambda: watchdog)
    monkeypatch.setattr(server, "TICK_S", 0.01)
    monitor = SimpleNamespace(last_beat_s=time.monotonic(), updates=updates, stop=lambda: None)
    instrument = SimpleNamespace(finish_saving=lambda: None)
    with pytest.raises(HissgearError, match="fed 0 more times"):
        server._supervise(monitor, instrument, threading.Event(), print)


def test_a_port_in_use_is_explained(data_dir):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = hissgear("serve", "loop://", "--port", port, "--data-dir", data_dir)
    assert outcome.exit_code == 1
    assert "another --port" in outcome.stderr


def test_browsers_that_stall_hold_up_neither_the_monitor_nor_the_page(data_dir):
    with running_unit(data_dir, Sensor(hiss(1))) as unit, ExitStack() as stalled:
        wait_for(lambda: unit.request("live")["diagnosis"])
        for request in [b"GET /live HTTP/1.1\r\nHost: localhost\r\n\r\n" * 5, b"GET /li"] * 8:
            browser = stalled.enter_context(socket.socket())
            browser.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            browser.connect(("127.0.0.1", urlsplit(unit.address).port))
            browser.sendall(request)
        windows = unit.request("live")["health"]["windows"]
        wait_for(lambda: unit.request("live")["health"]["windows"] > windows + 20)
    assert len(json_lines("history", "--data-dir", data_dir)) > windows + 20


def test_history_export_and_csv_need_only_the_base_install(bench, data_dir, tmp_path):

    bench.measure(loud())
    bench.post("/measurements/1/label", label="floating")
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["flask", "jinja2", "markupsafe", "waitress", "scipy"]))
from hissgear.cli import cli
import hissgear.survey.recorder, hissgear.survey.access
for command in (["history"], ["export"], ["report", "--out", "survey.csv"]):
    assert not cli([*command, "--data-dir", {str(data_dir)!r}], standalone_mode=False)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "survey-export" / "manifest.csv").exists()
    assert (tmp_path / "survey.csv").exists()
