"""The real installer in a private root, whose Python poses as a unit's. See also test_arm."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

import hissgear

PYTHON = """\
#!/bin/sh
case "$*" in
    *MULTIARCH*) echo {platform} ;;
    *version_info*) echo {version} ;;
    *compileall*) ;;
    *) PYTHONPATH=${{PYTHONPATH:-}}:{libraries} exec {python} "$@" ;;
esac
"""


def make_root(folder, *, platform="aarch64-linux-gnu", version="3.11"):
    (folder / "usr/bin").mkdir(parents=True)
    (folder / "etc").mkdir()
    for name in ("python3", f"python{version}"):
        (folder / "usr/bin" / name).write_text(
            PYTHON.format(
                platform=platform,
                version=version,
                libraries=sysconfig.get_path("platlib"),
                python=sys.executable,
            )
        )
        (folder / "usr/bin" / name).chmod(0o755)
    return folder


def install(bundle, root):
    command = ["sh", bundle / "install.sh", "--root", root]
    return subprocess.run(command, capture_output=True, text=True)


def on_unit(root, *words):
    env = {name: value for name, value in os.environ.items() if name != "HISSGEAR_HOME"}
    command = [root / "usr/local/bin/hissgear", *words, "--json"]
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def listing(root):
    return sorted(path for path in root.rglob("*") if "__pycache__" not in path.parts)


@pytest.fixture
def unit(bundle, tmp_path):
    root = make_root(tmp_path / "a unit")
    result = install(bundle, root)
    assert result.returncode == 0, result.stderr
    return root


def test_it_installs_the_command_the_model_and_the_service(unit):
    shown = on_unit(unit, "model", "show")
    assert (shown["model_id"], shown["source"]) == (hissgear.load_model().model_id, "installed")
    assert (unit / "etc/systemd/system/multi-user.target.wants/hissgear.service").is_symlink()
    assert (unit / "etc/udev/rules.d/70-hissgear.rules").is_file()
    assert "hissgear:x:" in (unit / "etc/passwd").read_text()

    # With no option, commands use the service's settings and data, and leave them to its group.
    assert on_unit(unit, "address")["token"] == (unit / "var/lib/hissgear/page-token").read_text()
    models = unit / "var/lib/hissgear/models"
    assert all(path.stat().st_mode & 0o060 == 0o060 for path in [models, *models.iterdir()])


def test_a_second_run_keeps_data_and_settings_and_one_release(bundle, unit):
    (unit / "var/lib/hissgear/clip.flac").write_text("evidence")
    (unit / "etc/hissgear/settings.toml").write_text("port = 9000\n")
    (unit / "opt/hissgear/release-left-by-a-power-cut").mkdir()
    result = install(bundle, unit)
    assert result.returncode == 0, result.stderr
    assert (unit / "var/lib/hissgear/clip.flac").read_text() == "evidence"
    assert on_unit(unit, "address")["url"] == "http://127.0.0.1:9000/"
    assert "settings.toml.new" in result.stdout
    assert on_unit(unit, "model", "show")["previous"] == "stock"
    assert len(list((unit / "opt/hissgear").glob("release-*"))) == 1


def test_a_bad_upgrade_leaves_the_running_release(bundle, unit, tmp_path):
    before = listing(unit)
    copy = shutil.copytree(bundle, tmp_path / "copy")
    good = (copy / "model.onnx").read_bytes()
    (copy / "model.onnx").write_bytes(good[:-100])
    assert "the bundle is damaged" in install(copy, unit).stderr

    sums = (copy / "SHA256SUMS").read_text()
    old, new = (hashlib.sha256(content).hexdigest() for content in (good, good[:-100]))
    (copy / "SHA256SUMS").write_text(sums.replace(old, new))
    assert "this release was not installed" in install(copy, unit).stderr
    assert listing(unit) == before


def test_a_mistake_in_the_settings_stops_the_install(bundle, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    (copy / "settings.toml").write_text("mains_hz = 55")
    result = install(copy, make_root(tmp_path / "unit"))
    assert result.returncode == 1
    assert "mains_hz is 55" in result.stderr
    assert list((tmp_path / "unit/etc").iterdir()) == []


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"platform": "arm-linux-gnueabihf"}, "this system is 32-bit"),
        ({"platform": "x86_64-linux-gnu"}, "Copy the bundle to the unit"),
        ({"version": "3.9"}, "no libraries for this system's Python 3.9"),
    ],
)
def test_an_unsuitable_system_is_told_why_and_left_alone(bundle, tmp_path, system, message):
    before = listing(make_root(tmp_path, **system))
    result = install(bundle, tmp_path)
    assert result.returncode == 1
    assert message in result.stderr
    assert listing(tmp_path) == before
