import json
import os
import socket
import stat
import subprocess
import sys

import pytest
import segno
from click.testing import CliRunner

from hissgear import hotspot
from hissgear.cli import cli
from hissgear.survey.access import page_token

HOTSPOT = 'hotspot = true\nwifi_country = "DE"\n'


@pytest.fixture
def run(tmp_path):
    def run(command, settings, *options, unit="unit"):
        (tmp_path / "settings.toml").write_text(settings)
        places = ["--config", f"{tmp_path}/settings.toml", "--data-dir", f"{tmp_path}/{unit}"]
        return CliRunner().invoke(cli, [command, *places, *options])

    return run


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Stand-ins for the unit's programs, which note how they were called."""
    folder, log = tmp_path / "bin", tmp_path / "calls"
    folder.mkdir()
    log.touch()
    for name in ("nmcli", "raspi-config", "chromium"):
        (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >> "{log}"\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(hotspot, "PROFILE_PATH", tmp_path / "run/hotspot.nmconnection")
    monkeypatch.setattr(hotspot, "KERNEL_COMMAND_LINE", tmp_path / "cmdline")
    (tmp_path / "cmdline").write_text("rootwait\n")
    return log


def drawn_modules(output):
    """Reads the half blocks back into rows of modules, where 1 is dark."""
    lines = [line for line in output.splitlines() if line and set(line) <= set("█▀▄ ")]
    rows = [[int(c not in light) for c in line] for line in lines for light in ("█▀", "█▄")]
    return [row[2:-2] for row in rows[2 : len(rows[0]) - 2]]


def test_on_loopback_there_is_no_token_and_it_says_how_to_reach_a_phone(run):
    output = run("address", "port = 9000").output
    assert "http://127.0.0.1:9000/\n" in output
    assert "hotspot = true" in output


def test_the_address_and_its_qr_code_carry_the_pages_token(run, tmp_path):
    output = run("address", 'host = "192.0.2.7"').output
    url = f"http://192.0.2.7:8750/?token={page_token(tmp_path / 'unit')}"
    assert url in output
    assert drawn_modules(output) == [list(row) for row in segno.make_qr(url).matrix]


def test_listening_everywhere_gives_addresses_that_can_be_typed(run):
    urls = json.loads(run("address", 'host = "0.0.0.0"', "--json").stdout)["urls"]
    assert ".local:8750/?token=" in urls[-1]
    assert not any("0.0.0.0" in url for url in urls)


def test_each_unit_has_its_own_lasting_password(run):
    first, again, other = (
        json.loads(run("address", HOTSPOT, "--json", unit=unit).stdout) for unit in "aab"
    )
    assert first == again
    assert first["url"] == f"http://10.42.0.1:8750/?token={first['token']}"
    assert first["hotspot"]["password"] != other["hotspot"]["password"]
    assert first["token"] != other["token"]


def test_the_label_holds_both_codes(run, tmp_path):
    access = json.loads(run("address", HOTSPOT, "--json", "--label", f"{tmp_path}/l.html").stdout)
    label = (tmp_path / "l.html").read_text()
    assert label.count("<svg") == 2
    assert access["url"] in label
    assert access["hotspot"]["password"] in label


def test_the_hotspot_starts_with_the_printed_password_and_keeps_it_private(run, programs):
    assert run("hotspot", HOTSPOT).exit_code == 0
    network = json.loads(run("address", HOTSPOT, "--json").stdout)["hotspot"]
    profile = hotspot.PROFILE_PATH.read_text()
    assert f"\nssid={network['name']}\n" in profile
    assert f"\npsk={network['password']}\n" in profile
    assert stat.S_IMODE(hotspot.PROFILE_PATH.stat().st_mode) == 0o600
    calls = programs.read_text().splitlines()
    assert calls[0] == "raspi-config nonint do_wifi_country DE"
    assert calls[-1] == "nmcli connection up id hissgear-hotspot"
    assert network["password"] not in programs.read_text()


def test_the_boot_partition_is_left_alone_once_the_country_is_set(run, programs):
    hotspot.KERNEL_COMMAND_LINE.write_text("rootwait cfg80211.ieee80211_regdom=DE\n")
    assert run("hotspot", HOTSPOT).exit_code == 0
    assert "raspi-config" not in programs.read_text()


def test_the_hotspot_is_off_unless_asked_for(run, programs):
    assert run("hotspot", "").exit_code == 0
    assert programs.read_text() == ""
    run("hotspot", HOTSPOT)
    run("hotspot", "hotspot = false")
    assert not hotspot.PROFILE_PATH.exists()
    assert programs.read_text().endswith("nmcli connection reload\n")


def test_a_failing_network_manager_is_quoted(run, programs, tmp_path):
    (tmp_path / "bin/nmcli").write_text("#!/bin/sh\necho No suitable device >&2\nexit 4\n")
    result = run("hotspot", HOTSPOT)
    assert result.exit_code == 1
    assert "No suitable device" in result.stderr


@pytest.mark.parametrize("text", ["", "name\nshort\n", "name\nlongenough\nmode=adhoc\n"])
def test_a_spoilt_password_file_never_reaches_the_profile(run, programs, tmp_path, text):
    (tmp_path / "unit").mkdir()
    (tmp_path / "unit/hotspot.txt").write_text(text)
    assert "hotspot.txt must hold" in run("hotspot", HOTSPOT).stderr
    assert not hotspot.PROFILE_PATH.exists()


@pytest.mark.parametrize("screen", ["true", "false"])
def test_the_units_screen_opens_the_page_with_its_token(programs, tmp_path, screen):
    with socket.create_server(("127.0.0.1", 0)) as page:
        port = page.getsockname()[1]
        (tmp_path / "s.toml").write_text(f'host = "0.0.0.0"\nport = {port}\nscreen = {screen}')
        subprocess.run(
            [sys.executable, "-m", "hissgear", "address", "--screen"],
            env=os.environ | {"HISSGEAR_SETTINGS": f"{tmp_path}/s.toml", "HISSGEAR_HOME": tmp_path},
            capture_output=True,
            check=True,
            timeout=120,
        )
    url = f"http://localhost:{port}/?token={page_token(tmp_path)}"
    assert programs.read_text().split()[-1:] == ([url] if screen == "true" else [])
