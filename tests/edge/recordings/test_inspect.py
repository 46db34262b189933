import json

import numpy as np
from click.testing import CliRunner

from hissgear.cli import cli
from tests.edge.recordings import writers


def inspect(*arguments):
    return CliRunner().invoke(cli, ["inspect", *map(str, arguments)])


def test_json_keys(tmp_path):
    codes = writers.noise()
    writers.lecroy(tmp_path / "a.trc", codes, 1e6, segments=3)
    facts = json.loads(inspect(tmp_path / "a.trc", "--json").stdout)
    expected = {"rate_hz": 1e6, "channels": ["C2"], "samples": 600, "segments": 3, "unit": "V"}
    assert {key: facts[key] for key in expected} == expected
    assert np.float32(facts["min"]) == writers.volts(codes).min()
    assert np.float32(facts["max"]) == writers.volts(codes).max()


def test_no_rate_and_no_finite_value_are_null(tmp_path):
    np.save(tmp_path / "a.npy", [np.nan, np.inf])
    facts = json.loads(inspect(tmp_path / "a.npy", "--json").stdout)
    assert [facts[key] for key in ("rate_hz", "min", "max", "not_finite")] == [None, None, None, 2]
    assert "give it with --rate" in inspect(tmp_path / "a.npy").stdout


def test_one_bad_file_does_not_stop_the_rest(tmp_path):
    writers.wav(tmp_path / "b.wav", np.c_[writers.noise(), writers.noise()], 96e3)
    result = inspect(tmp_path / "a.wav", tmp_path / "b.wav", "--json")
    missing, good = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert "a.wav" in missing["error"]
    assert good["samples"] == 600
    assert "--channel" in result.stderr


def test_options_for_bare_samples(tmp_path):
    writers.noise().tofile(tmp_path / "a.bin")
    result = inspect(tmp_path / "a.bin", "--sample-type", "int16", "--rate", "250000")
    assert "600 (2.4 ms)" in result.stdout
