"""The unit's own Wi-Fi network, through NetworkManager."""

import re
import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

from hissgear.atomic import write_atomically
from hissgear.errors import HissgearError

ADDRESS = "10.42.0.1"
CONNECTION = "hissgear-hotspot"
# Under /run, so that the profile lasts one boot and the settings alone decide.
PROFILE_PATH = Path(f"/run/NetworkManager/system-connections/{CONNECTION}.nmconnection")
KERNEL_COMMAND_LINE = Path("/proc/cmdline")

_EASY_TO_READ = "abcdefghjkmnpqrstuvwxyz23456789"
_PROFILE = """\
[connection]
id={connection}
type=wifi
autoconnect-priority=100

[wifi]
mode=ap
band=bg
ssid={name}

[wifi-security]
key-mgmt=wpa-psk
proto=rsn;
pairwise=ccmp;
group=ccmp;
# Disabled: with protected management frames the Pi's radio fails to start an access point.
pmf=1
psk={password}

[ipv4]
method=shared
address1={address}/24

[ipv6]
method=disabled
"""


class HotspotError(HissgearError):
    """The hotspot cannot be set up."""


@dataclass(frozen=True)
class Network:
    name: str
    password: str


def _random_text(length: int) -> str:
    return "".join(secrets.choice(_EASY_TO_READ) for _ in range(length))


def unit_network(data_dir: Path) -> Network:
    """Drawn on the unit at first use and kept, so that no two units share a password."""
    path = data_dir / "hotspot.txt"
    if not path.exists():
        data_dir.mkdir(parents=True, exist_ok=True)
        write_atomically(path, f"hissgear-{_random_text(4)}\n{_random_text(14)}\n".encode())
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = re.fullmatch(r"([A-Za-z][\w.-]{0,31})\n([\w.-]{8,63})\s*", text, re.ASCII)
    if lines is None:
        raise HotspotError(
            f"{path} must hold the network's name, and on a second line a password of 8 to 63 "
            "letters or digits.\nCorrect it, or delete it to get a new name and password."
        )
    return Network(*lines.groups())


def _run(*words: str) -> None:
    try:
        subprocess.run(words, capture_output=True, text=True, errors="replace", check=True)
    except FileNotFoundError:
        raise HotspotError(
            f"the hotspot needs {words[0]}, which this system lacks.\n"
            "Use Raspberry Pi OS, or set hotspot = false."
        ) from None
    except subprocess.CalledProcessError as error:
        raise HotspotError(
            f"`{' '.join(words)}` failed: {(error.stderr or error.stdout).strip()}\n"
            "Check that this unit has Wi-Fi, and that wifi_country names a country."
        ) from None


def start_hotspot(network: Network, *, country: str) -> None:
    PROFILE_PATH.parent.mkdir(parents=True, exist_ok=True)
    PROFILE_PATH.touch(mode=0o600)  # NetworkManager ignores a profile that others can read
    PROFILE_PATH.write_text(
        _PROFILE.format(connection=CONNECTION, address=ADDRESS, **vars(network))
    )
    # raspi-config rewrites the boot partition, which is too fragile to do at every boot.
    if f"cfg80211.ieee80211_regdom={country}" not in KERNEL_COMMAND_LINE.read_text().split():
        _run("raspi-config", "nonint", "do_wifi_country", country)
    _run("nmcli", "radio", "wifi", "on")
    _run("nmcli", "connection", "load", str(PROFILE_PATH))
    _run("nmcli", "connection", "up", "id", CONNECTION)


def stop_hotspot() -> None:
    if PROFILE_PATH.exists():
        PROFILE_PATH.unlink()
        _run("nmcli", "connection", "reload")
