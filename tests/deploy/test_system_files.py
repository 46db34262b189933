import configparser
import shutil
import subprocess

import pytest

from hissgear.bundle.build import DEPLOY_DIR
from hissgear.settings import Settings
from tests import needs

UNITS = ["hissgear.service", "hissgear-hotspot.service"]


@pytest.fixture
def analyze(tmp_path):
    """Runs systemd-analyze on a root that holds the system files and the launcher."""
    shutil.copytree(DEPLOY_DIR / "system", tmp_path, dirs_exist_ok=True)
    (tmp_path / "opt/hissgear/current").mkdir(parents=True)
    (tmp_path / "opt/hissgear/current/hissgear").touch(mode=0o755)
    (tmp_path / "etc/systemd/system/sysinit.target").write_text("[Unit]\n")

    def analyze(*words):
        command = [needs.program("systemd", "systemd-analyze"), f"--root={tmp_path}", *words]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    return analyze


@pytest.mark.parametrize("unit", UNITS)
def test_systemd_accepts_the_unit_without_a_warning(analyze, unit, tmp_path):
    result = analyze("verify", unit)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    with (tmp_path / "etc/systemd/system" / unit).open("a") as file:
        file.write("[Service]\nWatchdogSecs=1\n")
    assert "WatchdogSecs" in analyze("verify", unit).stderr


def test_systemd_rates_the_service_as_well_confined(analyze):
    result = analyze("security", "--offline=true", "--threshold=30", "hissgear.service")
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_service_is_watched_and_restarted_for_ever():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(DEPLOY_DIR / "system/etc/systemd/system/hissgear.service")
    service = unit["Service"]
    assert (service["Type"], service["Restart"]) == ("notify", "always")
    assert int(service["WatchdogSec"]) > 0
    assert unit["Unit"]["StartLimitIntervalSec"] == "0"


def test_the_udev_rule_matches_the_firmware_and_the_default_source():
    rules = (DEPLOY_DIR / "system/etc/udev/rules.d/70-hissgear.rules").read_text()
    firmware = DEPLOY_DIR.parents[1] / "firmware_bridge/rp2040"
    sources = "".join(path.read_text() for path in firmware.rglob("*.c"))
    assert 'ATTRS{idVendor}=="2e8a", ATTRS{product}=="hissgear*"' in rules
    assert "0x2e8a" in sources.lower()
    assert '"hissgear sensor board"' in sources
    assert f'SYMLINK+="{Settings().source.removeprefix("/dev/")}"' in rules


def test_the_scripts_are_portable_shell():
    result = subprocess.run(
        [needs.program("shellcheck"), *DEPLOY_DIR.glob("*.sh")], capture_output=True
    )
    assert result.returncode == 0, result.stdout.decode()
