import json

import numpy as np
import pytest
from click.testing import CliRunner

from hissgear.cli import cli
from hissgear_bridge import sources
from hissgear_bridge.emulator import Emulator, Fault

HISS = np.random.default_rng(0).normal(scale=0.001, size=100_000)


def check(*arguments):
    result = CliRunner().invoke(cli, ["check", "--json", "--seconds", "1", *arguments])
    return result.exit_code, {f["check"]: f for f in map(json.loads, result.stdout.splitlines())}


def failures(findings):
    return {name for name, finding in findings.items() if finding["status"] == "failed"}


def test_a_good_link_passes():
    with Emulator([HISS], 250_000, speed=20, mains_hz=60) as emulator:
        status, findings = check(emulator.port)
    assert (status, failures(findings)) == (0, set())
    assert list(findings) == [
        *("model", "link", "rate", "loss", "noise_floor", "clipping", "mains_sync", "model_suits")
    ]
    assert findings["noise_floor"]["message"].startswith("-60 dB")
    assert findings["mains_sync"]["message"] == "60 Hz."


@pytest.mark.parametrize(
    ("settings", "failed", "remedy"),
    [
        ({"faults": [Fault.DROP]}, "loss", "cable"),
        ({"faults": [Fault.RESET]}, "loss", "power"),
        ({"faults": [Fault.FLAT]}, "noise_floor", "cable"),
        ({"faults": [Fault.CLIP]}, "clipping", "gain"),
        ({"mains_hz": 100}, "mains_sync", "one clean rising edge"),
        ({"rate_hz": 8000}, "model_suits", "8 kHz"),
    ],
)
def test_each_failure_has_a_remedy(settings, failed, remedy):
    with Emulator([HISS], speed=20, fault_every_s=0.3, **settings) as emulator:
        status, findings = check(emulator.port)
    assert (status, failures(findings)) == (1, {failed})
    assert remedy in findings[failed]["message"]


def test_a_bad_model_and_a_missing_port_are_both_reported(tmp_path):
    (tmp_path / "bad.onnx").write_text("no model")
    status, findings = check(str(tmp_path / "port"), "--model", str(tmp_path / "bad.onnx"))
    assert (status, failures(findings)) == (1, {"model", "link"})


def test_of_the_attached_devices_one_must_work(monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "attached_sources", list)
    status, findings = check()
    assert (status, failures(findings)) == (1, {"devices"})
    with Emulator([HISS], speed=20) as emulator:
        monkeypatch.setattr(
            sources, "attached_sources", lambda: [str(tmp_path / "gone"), emulator.port]
        )
        assert check()[0] == 0
