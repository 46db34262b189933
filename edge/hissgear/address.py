"""How a person gets to the page: its addresses, their QR codes, and the unit's own screen."""

import html
import io
import ipaddress
import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import segno
from segno.helpers import make_wifi_data

from hissgear import hotspot
from hissgear.errors import HissgearError
from hissgear.settings import Settings
from hissgear.survey.access import needs_token, page_address, page_token

_LABEL = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>hissgear unit {name}</title>
<style>
body {{ font-family: sans-serif; }}
section {{ display: inline-block; vertical-align: top; width: 7.5cm; margin: 0 1cm 0 0; }}
p {{ font-family: monospace; white-space: pre-line; overflow-wrap: anywhere; }}
svg {{ width: 5cm; }}
</style>
<h1>hissgear unit {name}</h1>
{sections}
</html>
"""


@dataclass(frozen=True)
class Step:
    """Something to scan, or to type."""

    title: str
    text: str
    code: str

    def terminal_code(self) -> str:
        drawing = io.StringIO()
        segno.make_qr(self.code).terminal(drawing, compact=True, border=2)
        return drawing.getvalue()


@dataclass(frozen=True)
class Access:
    urls: tuple[str, ...]
    """The likeliest to work comes first."""
    token: str | None
    network: hotspot.Network | None

    def steps(self) -> list[Step]:
        page = Step("Open the page", "\n".join(self.urls), self.urls[0])
        if self.network is None:
            return [page]
        name, password = self.network.name, self.network.password
        code = make_wifi_data(name, password, security="WPA")
        return [Step("Join the Wi-Fi", f"Network:  {name}\nPassword: {password}", code), page]

    def label(self) -> str:
        """A page to print, and to stick inside the unit's case."""
        sections = "\n".join(
            f"<section><h2>{step.title}</h2>{segno.make_qr(step.code).svg_inline(omitsize=True)}"
            f"<p>{html.escape(step.text)}</p></section>"
            for step in self.steps()
        )
        return _LABEL.format(name=html.escape(socket.gethostname()), sections=sections)


def _own_ipv4_addresses() -> list[str]:
    if sys.platform != "linux":
        return socket.gethostbyname_ex(socket.gethostname())[2]
    # Debian resolves its own name to 127.0.1.1, so the interfaces must be asked.
    listed = subprocess.run(["hostname", "-I"], capture_output=True, text=True).stdout
    return [address for address in listed.split() if ":" not in address]


def _listens_everywhere(settings: Settings) -> bool:
    return ipaddress.ip_address(settings.host).is_unspecified


def _token(settings: Settings, data_dir: Path) -> str | None:
    return page_token(data_dir) if needs_token(settings.host) else None


def find_access(settings: Settings, data_dir: Path) -> Access:
    hosts = [settings.host]
    if settings.hotspot:
        hosts = [hotspot.ADDRESS]
    elif _listens_everywhere(settings):
        hosts = [*_own_ipv4_addresses(), socket.gethostname().partition(".")[0] + ".local"]
    token = _token(settings, data_dir)
    return Access(
        urls=tuple(page_address(host, settings.port, token) for host in hosts),
        token=token,
        network=hotspot.unit_network(data_dir) if settings.hotspot else None,
    )


def _wait_for_page(host: str, port: int) -> None:
    while True:
        try:
            return socket.create_connection((host, port), timeout=5).close()
        except OSError:
            time.sleep(1)


def show_on_screen(settings: Settings, data_dir: Path) -> None:
    """Waits for the service, which may start after the desktop, then becomes the browser."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        raise HissgearError(
            "the unit's own screen needs Chromium.\nUse Raspberry Pi OS with its desktop."
        )
    host = "localhost" if _listens_everywhere(settings) else settings.host
    _wait_for_page(host, settings.port)
    url = page_address(host, settings.port, _token(settings, data_dir))
    # Incognito never offers to restore pages after a power cut, and the basic store never asks
    # for a keyring's password.
    options = ("--kiosk", "--incognito", "--no-first-run", "--password-store=basic")
    os.execv(browser, [browser, *options, url])
