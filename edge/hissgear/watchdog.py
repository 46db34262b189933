"""Telling systemd that the service is up, and still alive (the protocol of sd_notify(3))."""

import os
import socket
import sys
import time
from contextlib import suppress

FEEDS_PER_TIMEOUT = 4


class Watchdog:
    """Does nothing outside systemd. Stop feeding it, and systemd restarts the service."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        is_watched = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        timeout_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 if is_watched else 0.0
        self._interval_s = timeout_s / FEEDS_PER_TIMEOUT
        self._next_feed_s = time.monotonic()

    def ready(self) -> None:
        self._send(b"READY=1")

    def feed(self) -> None:
        """Call it as often as you like: only a few calls in each timeout send a message."""
        now_s = time.monotonic()
        if self._interval_s and now_s >= self._next_feed_s:
            self._next_feed_s = now_s + self._interval_s
            self._send(b"WATCHDOG=1")

    def _send(self, message: bytes) -> None:
        if sys.platform != "win32" and self._address:
            # A busy or absent systemd must not stall or stop diagnosis.
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
                link.sendto(message, socket.MSG_DONTWAIT, self._address)
