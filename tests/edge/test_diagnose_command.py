import subprocess
import sys

import numpy as np
import pytest
import soundfile

from tests.commands import lines, run
from tests.signals import RATE_HZ, corona, noise

KEYS = {"file", "verdict", "best_label", "confidence", "probabilities", "windows", "flags"}


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "corona.wav", corona(1), RATE_HZ)
    soundfile.write(tmp_path / "quiet.flac", noise(1), RATE_HZ)
    return tmp_path


def test_each_bad_file_gets_its_own_error_and_the_rest_go_on(folder):
    (folder / "empty.wav").touch()
    (folder / "cut.wav").write_bytes((folder / "corona.wav").read_bytes()[:200_000])
    (folder / "letter.wav").write_text("Dear colleague,\nplease find attached.\n")
    np.save(folder / "no_rate.npy", noise())
    soundfile.write(folder / "slow.wav", noise(rate_hz=48_000), 48_000)
    bad = ["empty.wav", "cut.wav", "letter.wav", "no_rate.npy", "slow.wav", "gone.wav"]
    result = run("diagnose", *(folder / name for name in [*bad, "corona.wav"]), "--json")
    *errors, good = lines(result)
    assert result.exit_code == 1
    for name, error in zip(bad, errors, strict=True):
        assert set(error) == {"file", "error"}
        assert name in error["error"]
    assert set(good) > KEYS
    assert (good["verdict"], good["windows"], good["simulated_model"]) == ("protrusion", 2, True)


def test_people_read_no_discharge_heard_and_that_the_model_is_simulated(folder):
    result = run("diagnose", folder / "quiet.flac", folder / "corona.wav")
    assert result.exit_code == 0
    for phrase in ("quiet.flac: no discharge heard", "corona.wav: protrusion", "simulated"):
        assert phrase in result.stdout


def test_a_damaged_model_is_one_message(folder):
    (folder / "site.onnx").write_bytes(b"\x08\x08hissgear")
    result = run("diagnose", folder / "corona.wav", "--model", folder / "site.onnx", "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "site.onnx is damaged" in result.stderr


@pytest.mark.parametrize("option", [("--rate", "0"), ("--rate", "nan"), ("--mains", "55")])
def test_wrong_usage_exits_with_2(folder, option):
    assert run("diagnose", folder / "corona.wav", *option).exit_code == 2


def test_the_report_never_replaces_a_recording(folder):
    before = (folder / "corona.wav").read_bytes()
    result = run("diagnose", folder / "quiet.flac", "--report", folder / "corona.wav")
    assert result.exit_code == 2
    assert (folder / "corona.wav").read_bytes() == before


def test_diagnosing_and_help_import_none_of_the_trainers_libraries(folder):
    script = (
        "import sys; from hissgear.cli import cli;"
        "cli(['--help'], standalone_mode=False);"
        "cli(['diagnose', sys.argv[1]], standalone_mode=False);"
        "print({'scipy', 'sklearn', 'onnx', 'flask', 'jinja2', 'joblib'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, folder / "corona.wav"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "protrusion" in output
    assert output.endswith("set()\n")
