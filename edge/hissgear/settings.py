"""A unit's settings: one TOML file, whose mistakes are reported by key."""

import difflib
import ipaddress
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hissgear.errors import HissgearError

EVERY_ADDRESS = "0.0.0.0"


class SettingsError(HissgearError):
    """The settings file cannot be read, or holds a mistake."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    source: str = "/dev/hissgear-board"
    rate_hz: float | None = None
    channel: str | None = None
    mains_hz: int | None = None
    host: str = "127.0.0.1"
    port: int = 8750
    max_storage_mb: float = 2000
    screen: bool = True
    hotspot: bool = False
    wifi_country: str | None = None


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value.isprintable() and bool(value.strip())


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf


def _is_address(value: Any) -> bool:
    try:
        ipaddress.ip_address(value)
    except ValueError:
        return False
    return isinstance(value, str)


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "source": (_is_text, 'a device in quotes, such as "/dev/hissgear-board" or "alsa:hw:1"'),
    "rate_hz": (_is_positive, "a positive number, such as 250000"),
    "channel": (_is_text, 'a name in quotes, such as "voltage0" or "1"'),
    "mains_hz": (lambda value: type(value) is int and value in (50, 60), "50 or 60"),
    "host": (_is_address, 'an IP address in quotes, such as "127.0.0.1" or "0.0.0.0"'),
    "port": (
        lambda value: type(value) is int and 1024 <= value <= 65535,
        "a whole number from 1024 to 65535",
    ),
    "max_storage_mb": (_is_positive, "a positive number, such as 2000"),
    "screen": (lambda value: isinstance(value, bool), "true or false"),
    "hotspot": (lambda value: isinstance(value, bool), "true or false"),
    "wifi_country": (
        lambda value: isinstance(value, str) and bool(re.fullmatch("[A-Z]{2}", value)),
        'two capital letters in quotes, such as "DE"',
    ),
}


def _key_mistakes(values: dict[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        if key not in _RULES:
            near = difflib.get_close_matches(key.lower(), _RULES, n=1)
            hint = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(_RULES)}."
            yield f"{key!r} is not a setting. {hint}"
            continue
        is_valid, expected = _RULES[key]
        if not is_valid(value):
            yield f"{key} is {value!r}, but must be {expected}."


def _hotspot_mistakes(settings: Settings) -> Iterator[str]:
    if settings.hotspot and settings.wifi_country is None:
        yield 'wifi_country must be set, such as "DE", for the hotspot to be allowed to transmit.'
    if settings.hotspot and settings.host != EVERY_ADDRESS:
        yield f'host must be "{EVERY_ADDRESS}", or left out, for the hotspot to reach the page.'


def _refuse(path: Path, mistakes: Iterator[str]) -> None:
    if lines := [f"{path}: {mistake}" for mistake in mistakes]:
        raise SettingsError("\n".join(lines))


def _read_values(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text.\nSave it again as UTF-8.") from None
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}.\nCheck the settings file's path.") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.strip().rpartition("\n")[2]
        raise SettingsError(
            f"{path}: cannot read {line.strip()!r}: {error}.\n"
            'Write each setting once, as key = value, with text in "straight quotes".'
        ) from None


def load_settings(path: Path | None = None) -> Settings:
    """Reads `path`, or else the file that HISSGEAR_SETTINGS names, or else gives the defaults."""
    if path is None:
        if not (named := os.environ.get("HISSGEAR_SETTINGS")):
            return Settings()
        path = Path(named)
    values = _read_values(path)
    _refuse(path, _key_mistakes(values))
    if values.get("hotspot"):
        values.setdefault("host", EVERY_ADDRESS)
    settings = Settings(**values)
    _refuse(path, _hotspot_mistakes(settings))
    return settings
