"""`make install-test`: the last commit, installed by pip into new environments, away from here."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from hissgear_trainer import simulator
from tests.deploy.programs import json_lines, monitored

pytestmark = pytest.mark.slow

REPOSITORY = Path(__file__).parents[2]
HERE = Path(sys.executable).with_name("hissgear")
LABELS = ("normal", "particle", "floating")
RATE_HZ = 250_000


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


def installed(requirement, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-q", "--no-compile", requirement], check=True)
    return folder / "bin/hissgear"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    subprocess.run(["git", "clone", "--quiet", REPOSITORY, folder], check=True)
    subprocess.run([sys.executable, "-m", "build", folder], check=True)  # by way of the sdist
    return next((folder / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def base(wheel, tmp_path_factory):
    return installed(wheel, tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(2)
    site = simulator.draw_site(rng, rate_hz=RATE_HZ, mains_hz=50)
    for label in LABELS:
        (folder / label).mkdir()
        for number in range(10):
            samples = simulator.record(site, label, rng, duration_s=1, snr_db=25)
            soundfile.write(folder / label / f"{number}.wav", samples, RATE_HZ, subtype="FLOAT")
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_runs_the_demo(origin, wheel, tmp_path):
    # Older pips refuse a git URL that has extras and no host.
    git_url = REPOSITORY.as_uri().replace("file://", "git+file://localhost")
    url = wheel.as_uri() if origin == "wheel" else git_url
    command = installed(f"hissgear[train] @ {url}", tmp_path / "env")
    subprocess.run([command, "demo", "--out", "demo"], check=True)
    assert list(Path("demo").rglob("*.onnx"))
    assert list(Path("demo").rglob("*.html"))


def test_the_base_install_lacks_the_trainers_libraries(base):
    listed = subprocess.check_output([base.with_name("pip"), "freeze"], text=True)
    names = {line.partition("==")[0].lower() for line in listed.splitlines()}
    assert "onnxruntime" in names
    assert not names & {"scipy", "scikit-learn", "onnx", "flask"}


@pytest.mark.parametrize("recipe", ["field", "voiceprint", "spectrum"])
def test_the_base_install_diagnoses_evaluates_and_monitors(base, data, recipe):
    subprocess.run([HERE, "train", data, "--recipe", recipe, "--out", "m.onnx"], check=True)
    model = ("--model", "m.onnx")
    files = [data / label / "0.wav" for label in LABELS]

    diagnosed = json_lines(base, "diagnose", *files, *model)
    assert [line["best_label"] for line in diagnosed] == list(LABELS)
    (evaluated,) = json_lines(base, "evaluate", data, *model)
    assert evaluated["recordings"] == 30
    assert evaluated["balanced_accuracy"] > 0.8
    windows = monitored(base, base, [data / "floating/0.wav"], "--count", "2", *model)
    assert [window["best_label"] for window in windows] == ["floating"] * 2


def test_a_wheel_builds_a_bundle(base):
    json_lines(base, "bundle", "out")
    assert Path("out/system/etc/systemd/system/hissgear.service").is_file()
    assert len(list(Path("out/wheels").glob("onnxruntime-*aarch64.whl"))) == 2
