import os
import socket
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from hissgear import watchdog
from hissgear.monitor import open_source
from hissgear.settings import Settings
from hissgear.survey import server
from hissgear.watchdog import Watchdog


@pytest.fixture(params=["path", "abstract"])
def systemd(request, tmp_path, monkeypatch):
    """A socket in systemd's place. Calling it gives the messages that have arrived."""
    monkeypatch.chdir(tmp_path)  # a socket's path is limited to about 100 bytes
    name = "notify" if request.param == "path" else f"@hissgear-test-{uuid.uuid4()}"
    monkeypatch.setenv("NOTIFY_SOCKET", name)
    monkeypatch.setenv("WATCHDOG_USEC", "60000000")
    monkeypatch.setenv("WATCHDOG_PID", str(os.getpid()))

    def messages():
        received = []
        while True:
            try:
                received.append(listener.recv(100, socket.MSG_DONTWAIT))
            except BlockingIOError:
                return received

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name.replace("@", "\0"))
        yield messages


def test_ready_and_feed_reach_the_socket(systemd):
    dog = Watchdog()
    dog.ready()
    dog.feed()
    assert systemd() == [b"READY=1", b"WATCHDOG=1"]


def test_feeding_every_second_sends_four_messages_in_each_timeout(systemd, monkeypatch):
    now_s = 0
    monkeypatch.setattr(watchdog.time, "monotonic", lambda: now_s)
    dog = Watchdog()
    while now_s < 60:
        dog.feed()
        now_s += 1
    assert systemd() == [b"WATCHDOG=1"] * 4


def test_a_child_process_does_not_feed_its_parents_watchdog(systemd, monkeypatch):
    monkeypatch.setenv("WATCHDOG_PID", str(os.getppid()))
    Watchdog().feed()
    assert systemd() == []


def test_a_full_socket_neither_blocks_nor_raises(systemd):
    dog = Watchdog()
    for _ in range(5000):
        dog.ready()
    assert 0 < len(systemd()) < 5000


def test_outside_systemd_nothing_is_sent(systemd, monkeypatch):
    monkeypatch.delenv("NOTIFY_SOCKET")
    dog = Watchdog()
    dog.ready()
    dog.feed()
    assert systemd() == []


def wait_until(condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


def test_serve_feeds_it_only_while_the_monitor_turns(systemd, tmp_path, monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "400000")
    monkeypatch.setattr(server, "HUNG_AFTER_S", 1.5)
    stop, hung, released = (threading.Event() for _ in range(3))

    def hang(event):
        hung.set()
        released.wait()

    def stays_silent():
        time.sleep(6 * server.TICK_S)
        return not systemd()

    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(
            server.serve,
            open_source(str(tmp_path / "board-not-plugged-in")),
            data_dir=tmp_path,
            stop=stop,
            on_ready=print,
            on_event=hang,
            settings=Settings(port=0),
        )
        try:
            wait_until(hung.is_set)
            assert systemd()[0] == b"READY=1"
            wait_until(stays_silent)
            released.set()
            wait_until(lambda: b"WATCHDOG=1" in systemd())
        finally:
            released.set()
            stop.set()
    serving.result()
