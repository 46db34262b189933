"""`emulate` and `monitor` as processes."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from hissgear.cli import cli
from tests.bridge.listening import PATIENCE_S, looped

HISSGEAR = [sys.executable, "-m", "hissgear"]


@contextmanager
def running(*arguments):
    with subprocess.Popen([*HISSGEAR, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(*arguments, **options):
    return subprocess.run(
        [*HISSGEAR, *arguments], capture_output=True, timeout=PATIENCE_S, **options
    )


def windows_in(output):
    return [line for line in map(json.loads, output.splitlines()) if "event" not in line]


def test_files_go_through_emulate_and_monitor_into_the_store(stock, heard, tmp_path):
    quiet = heard["particle"] * np.float32(1e-5)
    soundfile.write(tmp_path / "a.wav", heard["floating"], 250_000, "PCM_16")
    np.save(tmp_path / "b.npy", quiet)
    (tmp_path / "empty.wav").touch()
    files = [tmp_path / name for name in ("a.wav", "empty.wav", "b.npy")]
    with running("emulate", *files, "--rate", "250000", "--speed", "50") as emulator:
        port = emulator.stdout.readline().strip()
        monitor = finished(
            "monitor", port, "--count", "5", "--json", "--data-dir", tmp_path / "data"
        )
        emulator.terminate()
        assert emulator.wait(PATIENCE_S) == 1  # for the file that it could not play
    windows = windows_in(monitor.stdout)
    assert (monitor.returncode, len(windows)) == (0, 5)
    for window in windows:
        samples = looped(np.r_[heard["floating"], quiet], window["start_sample"], window["samples"])
        expected = stock.diagnose(samples, rate_hz=250_000)
        assert (window["verdict"], window["flags"]) == (expected.verdict, list(expected.flags))
        assert window["probabilities"] == pytest.approx(expected.probabilities, abs=1e-5)
    history = CliRunner().invoke(cli, ["history", "--json", "--data-dir", str(tmp_path / "data")])
    assert len(history.stdout.splitlines()) == 5


def test_a_long_piped_file_loses_no_window(stock, heard):
    size = stock.window_samples(250_000)
    content = (looped(heard["floating"], 0, 60 * size + 99) * 32768).astype("<i2").tobytes()
    monitor = finished("monitor", "-", "--rate", "250000", "--json", input=content)
    assert monitor.returncode == 0
    assert [w["start_sample"] for w in windows_in(monitor.stdout)] == list(
        range(0, 60 * size, size)
    )


@pytest.mark.parametrize(
    ("rate", "byte_count", "cause"), [("8000", 0, b"8 kHz"), ("250000", 100, b"not one window")]
)
def test_piped_input_that_cannot_be_judged_is_an_error(rate, byte_count, cause):
    monitor = finished("monitor", "-", "--rate", rate, "--json", input=bytes(byte_count))
    assert (monitor.returncode, windows_in(monitor.stdout)) == (1, [])
    assert monitor.stderr.startswith(b"error: standard input")
    assert cause in monitor.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_waits_for_a_device_and_stops_cleanly(number, tmp_path):
    with running("monitor", tmp_path / "late", "--json") as monitor:
        assert json.loads(monitor.stdout.readline())["event"] == "waiting"
        monitor.send_signal(number)
        assert monitor.wait(PATIENCE_S) == 0
