"""A sensor board on a serial port or a pyserial URL."""

import contextlib
import errno
import os
import time
from pathlib import Path

import serial

from hissgear_bridge import boards
from hissgear_bridge.protocol import Start, encode
from hissgear_bridge.receiver import Receiver, version_remedy
from hissgear_bridge.stream import READ_S, Block, DeviceUnavailableError, Event, Source, SourceError

AUTO = "auto"
"""Stands for the first board that is plugged in."""

BAUD = 3_000_000  # USB and pseudo-terminals ignore it
READ_BYTES = 100_000
CHUNK_BYTES = 1 << 15
FULL_TTY_BYTES = 3968
# USB hands over about 100 bytes at a time. Waking for each would cost more than all the rest,
# so the link sleeps for a little less than it takes to fill a tty's 4 kB.
GATHER_S = 0.009
IDLE_GATHER_S = 0.05
FAST_GATHER_S = 0.0005
FAST_BYTES_PER_S = 2e6


class SerialLink(Source):
    def __init__(self, name: str, *, rate_hz: float | None = None) -> None:
        """`rate_hz` is asked of the board, which states in its hello what it really does."""
        self.name = name
        if rate_hz is not None and not 1 <= rate_hz < 2**32:
            raise SourceError(
                f"no board samples at {rate_hz:g} S/s.\nCheck --rate, which is in Hz."
            )
        self._start = Start(round(rate_hz or 0))
        self._identity: boards.UsbIdentity | None = None
        with contextlib.suppress(DeviceUnavailableError):
            _unopened_port(name)  # refuses at once a name that can never work
        self._port = serial.Serial()
        self._receiver = Receiver()
        self._heard_bytes = False
        self._gather_s = GATHER_S
        self._failure: OSError | None = None

    def open(self) -> None:
        device = self._find_device()
        self._port = _unopened_port(device)
        self._receiver = Receiver()
        self._heard_bytes, self._failure, self._gather_s = False, None, GATHER_S
        try:
            _refuse_terminal_window(device)
            self._port.open()
        except Exception as error:  # a port that goes mid-way raises termios.error, for one
            raise DeviceUnavailableError(_explain_refusal(device, error)) from error
        with contextlib.suppress(OSError):  # a one-way link still delivers a hello each second
            self._port.write(encode(self._start))

    def read(self) -> list[Block | Event]:
        if self._failure:
            raise DeviceUnavailableError(
                f"{self.name} has gone. It will be opened again when it returns."
            ) from self._failure
        items = self._receiver.feed(self._gather())
        if self._failure:
            items += self._receiver.finish()
        if any(isinstance(item, Event) and item.kind == "connected" for item in items):
            self._identity = self._identity or self._identify()
        return items

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._port.close()

    def explain_silence(self) -> str:
        if self._receiver.other_version is not None:
            return version_remedy(self._receiver.other_version)
        if self._heard_bytes and self._receiver.hello is None:
            return (
                "It sends something, but not hissgear's protocol. Check the port and the firmware."
            )
        return "Check that it is a sensor board with hissgear's firmware, or plug it in again."

    def _gather(self) -> bytes:
        chunks, size = [], 0
        started_s = time.monotonic()
        try:
            while size < READ_BYTES and time.monotonic() - started_s < READ_S:
                chunks.append(self._port.read(CHUNK_BYTES))
                size += len(chunks[-1])
                if len(chunks[-1]) < FULL_TTY_BYTES:
                    time.sleep(self._gather_s)
        except OSError as error:
            self._failure = error  # raised by the next read, so that what came first is kept
        is_fast = size > FAST_BYTES_PER_S * (time.monotonic() - started_s)
        self._gather_s = FAST_GATHER_S if is_fast else GATHER_S if size else IDLE_GATHER_S
        self._heard_bytes |= size > 0
        return b"".join(chunks)

    def _identify(self) -> boards.UsbIdentity | None:
        """A link such as udev's is followed by name, so that a spare board can take its place."""
        if self.name == AUTO or "://" in self.name or Path(self.name).is_symlink():
            return None
        return boards.identity_of(self.name)

    def _find_device(self) -> str:
        if self._identity:
            devices = [
                port.device for port in boards.usb_ports() if port.identity == self._identity
            ]
            absence = f"Board {self._identity.serial_number} is not plugged in."
        elif self.name == AUTO:
            devices = [port.device for port in boards.usb_ports() if port.is_board]
            absence = "No sensor board is plugged in."
        else:
            return self.name
        if not devices:
            raise DeviceUnavailableError(
                f"{absence} Connect it with a USB cable that carries data."
            )
        return devices[0]


def _unopened_port(name: str) -> serial.Serial:
    if os.path.isfile(name) or os.path.isdir(name):  # noqa: PTH112, PTH113 (these never raise)
        raise SourceError(
            f"{name} is not a serial port.\nFor a recording use `hissgear diagnose`, "
            "or play it with `hissgear emulate` and monitor the port that it prints."
        )
    try:
        return serial.serial_for_url(name, BAUD, timeout=0, exclusive=True, do_not_open=True)
    except ValueError as error:
        raise SourceError(
            f"{name}: {error}.\nGive a serial port, a pyserial URL, alsa:NAME, iio:NAME or -."
        ) from error
    except OSError as error:  # hwgrep:// looks for its port at once
        raise DeviceUnavailableError(f"{name}: {error}.") from error


def _refuse_terminal_window(device: str) -> None:
    """The number of a departed emulator's pseudo-terminal goes to the next shell that opens."""
    if not os.path.realpath(device).startswith("/dev/pts/"):
        return
    descriptor = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        if os.get_terminal_size(descriptor).columns:
            raise DeviceUnavailableError(
                f"{device} is someone's terminal. Use the port that `hissgear emulate` printed."
            )
    finally:
        os.close(descriptor)


def _explain_refusal(device: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.ENOENT:
        return f"{device} is not there. Plug the board in; `hissgear check` lists what is attached."
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"This user may not open {device}. "
            "Run `sudo usermod -aG dialout $USER`, then log in again."
        )
    if code in (errno.EAGAIN, errno.EBUSY):
        return (
            f"{device} is in use by another program. "
            "Stop that first; on a unit, run `sudo systemctl stop hissgear`."
        )
    return f"{device} cannot be opened: {error}. Check the name and the connection."
