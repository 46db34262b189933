"""`make arm-test`: a real bundle, installed with no network into arm64 Debian under qemu-user."""

import os
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest
import soundfile

import hissgear
import hissgear_models
from hissgear_trainer import simulator
from tests.deploy.arm_root import make_arm_root
from tests.deploy.programs import TIMEOUT_S, json_lines, monitored, running

pytestmark = pytest.mark.slow

HERE = Path(sys.executable).with_name("hissgear")
RATE_HZ = 250_000
# Loopback alone, and that down. Without root, a user namespace grants the right to unshare.
NO_NETWORK = ["unshare", "--net", *(["--map-current-user"] if os.geteuid() else [])]


@pytest.fixture(autouse=True)
def units_own_data(monkeypatch, private_home):
    monkeypatch.delenv("HISSGEAR_HOME")


@pytest.fixture(scope="module")
def real_bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stick") / "bundle"
    (built,) = json_lines(HERE, "bundle", folder, "--model", hissgear_models.ULTRASONIC)
    print(f"\nbundle: {built['size_bytes'] / 1e6:.0f} MB")
    return folder


@pytest.fixture(scope="module", params=["bookworm", "trixie"])
def root(request, real_bundle, tmp_path_factory):
    root = make_arm_root(request.param, tmp_path_factory.mktemp(request.param))
    subprocess.run([*NO_NETWORK, "sh", real_bundle / "install.sh", "--root", root], check=True)
    usage = subprocess.check_output(["du", "-s", "--block-size=MB", root / "opt/hissgear"])
    print(f"\n{request.param}: {usage.split()[0].decode()} installed")
    return root


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Two seconds of each class at each of three simulated sites."""
    folder, rng = tmp_path_factory.mktemp("recordings"), np.random.default_rng(8)
    for number in range(3):
        site = simulator.draw_site(rng, rate_hz=RATE_HZ)
        for label in hissgear.load_model().labels:
            samples = simulator.record(site, label, rng, duration_s=2)
            soundfile.write(folder / f"{number}-{label}.wav", samples, RATE_HZ, subtype="FLOAT")
    return sorted(folder.iterdir())


def test_the_unit_monitors_as_this_computer_does(root, recordings, tmp_path):
    unit = root / "usr/local/bin/hissgear"
    count = len(recordings) * 2 * RATE_HZ // hissgear.load_model().window_samples(RATE_HZ)
    data_dirs = {HERE: tmp_path, unit: root / "var/lib/hissgear"}
    here, there = (
        monitored(command, HERE, recordings, "--count", str(count), "--data-dir", data_dir)
        for command, data_dir in data_dirs.items()
    )
    assert len(here) == count
    assert len({window["verdict"] for window in here}) >= 5
    for key in ("start_sample", "verdict", "best_label", "flags"):
        assert [window[key] for window in there] == [window[key] for window in here]
    difference = max(
        abs(theirs["probabilities"][label] - probability)
        for ours, theirs in zip(here, there, strict=True)
        for label, probability in ours["probabilities"].items()
    )
    print(f"\n{count} windows, same verdicts; probabilities differ by at most {difference:.1e}")
    assert difference <= 1e-3
    assert len(json_lines(unit, "history")) == count


def test_the_unit_serves_its_page_from_its_settings(root, recordings, tmp_path):
    unit = root / "usr/local/bin/hissgear"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (
        running(HERE, "emulate", recordings[0]) as board,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
    ):
        settings = f'source = "{board.stdout.readline().strip()}"\nport = {port}\n'
        (root / "etc/hissgear/settings.toml").write_text(settings)
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(TIMEOUT_S)
        env = os.environ | {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "60000000"}
        with running(unit, "serve", "--data-dir", tmp_path, env=env):
            assert [systemd.recv(100), systemd.recv(100)] == [b"READY=1", b"WATCHDOG=1"]
            with urllib.request.urlopen(json_lines(unit, "address")[0]["url"]) as page:
                assert b"hissgear" in page.read()


def test_the_unit_has_nothing_of_the_trainers(root):
    names = {path.name for path in (root / "opt/hissgear/current/lib").iterdir()}
    assert "onnxruntime" in names
    assert not names & {"scipy", "sklearn", "onnx", "skl2onnx", "matplotlib", "joblib", "pip"}
