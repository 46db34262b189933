import dataclasses
import re
from pathlib import Path

import pytest

from hissgear.settings import Settings, SettingsError, load_settings

REPOSITORY = Path(__file__).parents[2]
SHIPPED = REPOSITORY / "edge/deploy/settings.toml"
KEYS = [field.name for field in dataclasses.fields(Settings)]


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "settings.toml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "settings.toml")

    return load


def test_the_shipped_file_gives_the_defaults_and_stays_on_loopback():
    assert load_settings(SHIPPED) == Settings()
    assert Settings().host == "127.0.0.1"


def test_the_shipped_file_shows_every_key_with_its_default(load):
    lines = re.findall(r"^#(\w+ = .*)", SHIPPED.read_text(), re.MULTILINE)
    assert sorted(line.split()[0] for line in lines) == sorted(KEYS)
    shown = load("\n".join(lines))
    for key in KEYS:
        assert getattr(Settings(), key) in (None, getattr(shown, key))


def test_the_manual_lists_every_key():
    page = (REPOSITORY / "docs/settings.md").read_text()
    assert [key for key in KEYS if f"| `{key}` |" not in page] == []


@pytest.mark.parametrize(
    "line",
    [
        'source = ""',
        "source = 3",
        "rate_hz = -1",
        "rate_hz = nan",
        "rate_hz = inf",
        "rate_hz = true",
        'rate_hz = "250k"',
        "rate_hz = 250,000",
        "channel = 1",
        "mains_hz = 55",
        'host = "everyone"',
        "host = 0",
        "host = [1]",
        "host = 0.0.0.0",
        "port = 80",
        "port = 70000",
        "port = 8750.5",
        "max_storage_mb = 0",
        'screen = "no"',
        "hotspot = 1",
        "hotspot = yes",
        'wifi_country = "Germany"',
        "wifi_country = \u201cDE\u201d",
        'source = "unclosed',
    ],
)
def test_a_mistake_names_the_file_and_the_key(load, line):
    with pytest.raises(SettingsError, match=rf"settings\.toml: (cannot read ')?{line.split()[0]}"):
        load(f"# first line\n{line}\n")


def test_every_mistake_is_reported_at_once_with_the_likely_key(load):
    with pytest.raises(SettingsError) as caught:
        load("Prot = 8000\nmains_hz = 1\n[page]\nport = 8000\n")
    first, second, third = str(caught.value).splitlines()
    assert "'Prot' is not a setting. Did you mean port?" in first
    assert "mains_hz is 1, but must be 50 or 60" in second
    assert "'page' is not a setting" in third


def test_a_key_given_twice_is_named(load):
    with pytest.raises(SettingsError, match="port = 9000"):
        load("port = 8000\nport = 9000\n")


def test_a_file_saved_by_notepad_reads_the_same(load):
    assert load("port = 9000\r\nmains_hz = 60\r\n", "utf-8-sig") == Settings(port=9000, mains_hz=60)
    with pytest.raises(SettingsError, match="Save it again as UTF-8"):
        load("port = 9000", "utf-16")


def test_the_hotspot_needs_a_country_and_a_page_that_it_can_reach(load):
    assert load('hotspot = true\nwifi_country = "DE"').host == "0.0.0.0"
    with pytest.raises(SettingsError, match="wifi_country must be set"):
        load("hotspot = true")
    with pytest.raises(SettingsError, match="host must be"):
        load('hotspot = true\nwifi_country = "DE"\nhost = "127.0.0.1"')


def test_the_environment_names_the_file_and_a_missing_one_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("HISSGEAR_SETTINGS", str(tmp_path / "unit.toml"))
    with pytest.raises(SettingsError, match=r"unit\.toml: No such file"):
        load_settings()
    (tmp_path / "unit.toml").write_text("port = 9000")
    assert load_settings().port == 9000
