"""The board's end of the cable: a pseudo-terminal, or a loopback socket where there is none."""

import contextlib
import os
import select
import socket
from abc import ABC, abstractmethod
from pathlib import Path

from hissgear_bridge.stream import SourceError

HAS_PSEUDO_TERMINALS = hasattr(os, "openpty")


class Port(ABC):
    name: str
    """What a reader opens."""

    @abstractmethod
    def receive(self) -> bytes:
        """Never waits. Raises OSError while no reader is connected."""

    @abstractmethod
    def send(self, content: memoryview, timeout_s: float) -> int:
        """How many bytes went. Raises OSError when the reader has left."""

    @abstractmethod
    def forget_reader(self) -> None:
        """Drops whatever is left of the last connection."""

    @abstractmethod
    def unplug(self) -> None: ...

    @abstractmethod
    def plug_in(self) -> None: ...


class PseudoTerminal(Port):
    def __init__(self, link: Path | None) -> None:
        """Like a real board it may return under another name, which `link` follows."""
        self._link = link
        self._descriptor: int | None = None

    def plug_in(self) -> None:
        import tty

        if self._link and self._link.is_symlink():
            self._link.unlink()  # left by an emulator that was killed
        if self._link and (self._link.exists() or not self._link.parent.is_dir()):
            raise SourceError(
                f"{self._link} cannot become a link.\nGive a new name, in a folder that exists."
            )
        self._descriptor, far_end = os.openpty()
        tty.setraw(far_end)
        self._device = os.ttyname(far_end)
        os.close(far_end)  # only while nobody holds that end can a reader's arrival be seen
        os.set_blocking(self._descriptor, False)
        if self._link:
            self._link.symlink_to(self._device)
        self.name = str(self._link or self._device)

    def unplug(self) -> None:
        if self._descriptor is not None:
            if self._link and self._link.is_symlink():
                self._link.unlink()
            os.close(self._descriptor)
            self._descriptor = None

    def receive(self) -> bytes:
        try:
            return _unless_ended(os.read(self._plugged(), 4096))
        except BlockingIOError:
            return b""

    def send(self, content: memoryview, timeout_s: float) -> int:
        descriptor = self._plugged()
        select.select([descriptor], [descriptor], [], timeout_s)
        try:
            return os.write(descriptor, content)
        except BlockingIOError:
            return 0

    def forget_reader(self) -> None:
        import termios

        with contextlib.suppress(OSError):  # a new reader may have claimed it already
            far_end = os.open(self._device, os.O_RDWR | os.O_NOCTTY)
            termios.tcflush(far_end, termios.TCIFLUSH)
            os.close(far_end)

    def _plugged(self) -> int:
        if self._descriptor is None:
            raise ConnectionError
        return self._descriptor


class LoopbackSocket(Port):
    def __init__(self) -> None:
        self._number = 0
        self._listener: socket.socket | None = None
        self._connection: socket.socket | None = None

    def plug_in(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", self._number))
        self._listener.setblocking(False)
        self._number = self._listener.getsockname()[1]
        self.name = f"socket://127.0.0.1:{self._number}"

    def unplug(self) -> None:
        if self._listener:
            self._listener.close()
            self._listener = None
        self.forget_reader()

    def receive(self) -> bytes:
        connection = self._connected()
        try:
            return _unless_ended(connection.recv(4096))
        except BlockingIOError:
            return b""

    def send(self, content: memoryview, timeout_s: float) -> int:
        connection = self._connected()
        select.select([connection], [connection], [], timeout_s)
        try:
            return connection.send(content)
        except BlockingIOError:
            return 0

    def forget_reader(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connected(self) -> socket.socket:
        if self._listener is None:
            raise ConnectionError
        if self._connection is None:
            self._connection, _ = self._listener.accept()
            self._connection.setblocking(False)
        return self._connection


def _unless_ended(received: bytes) -> bytes:
    if not received:
        raise ConnectionError
    return received
