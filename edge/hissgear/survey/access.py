"""Who may open the page. Importable without the web framework, for `hissgear address`."""

import ipaddress
import secrets
import socket
from pathlib import Path
from urllib.parse import urlsplit

from hissgear.atomic import write_atomically

TOKEN_NAME = "page-token"
TOKEN_BYTES = 16
TOKEN_MODE = 0o640
"""A unit's people share the data folder through a group."""


def page_token(data_dir: Path) -> str:
    """Made on first use and kept, so that a printed QR code goes on working."""
    path = data_dir / TOKEN_NAME
    if not path.exists() or len(_read(path)) < TOKEN_BYTES:
        data_dir.mkdir(parents=True, exist_ok=True)
        write_atomically(path, secrets.token_urlsafe(TOKEN_BYTES).encode())
        path.chmod(TOKEN_MODE)
    return _read(path)


def is_loopback(host: str) -> bool:
    address = _ip_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def needs_token(host: str) -> bool:
    """Whether a page bound to `host` can be reached from another machine."""
    return not is_loopback(host)


def page_address(host: str, port: int, token: str | None) -> str:
    name = f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/" + (f"?token={token}" if token else "")


def is_own_host(header: str, *, bound_to: str) -> bool:
    """Refuses the names by which another site's page could pose as ours (DNS rebinding)."""
    try:
        name = (urlsplit(f"//{header}").hostname or "").rstrip(".")
    except ValueError:
        return False
    if is_loopback(name):
        return True
    own_name = socket.gethostname().lower()
    own_names = (own_name, own_name.partition(".")[0] + ".local", bound_to.lower())
    return needs_token(bound_to) and (_ip_address(name) is not None or name in own_names)


def _read(path: Path) -> str:
    return path.read_text(encoding="ascii", errors="ignore").strip()


def _ip_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
