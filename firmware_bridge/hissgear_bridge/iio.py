"""ADCs and accelerometers, through the buffered interface of Linux IIO."""

import contextlib
import errno
import os
import select
import time
from pathlib import Path

from hissgear_bridge.iio_sysfs import IioDevice, buffered_devices
from hissgear_bridge.raw import RawStream
from hissgear_bridge.stream import (
    READ_S,
    Block,
    DeviceUnavailableError,
    Event,
    Source,
    SourceError,
    connected,
)

DEV = Path("/dev")
BUFFER_S = 1.0
MAX_BUFFER_SCANS = 1 << 19
WATERMARK_S = 0.05


class IioSource(Source):
    def __init__(
        self, device: str, *, rate_hz: float | None = None, channel: str | None = None
    ) -> None:
        self.name = f"iio:{device}"
        self._wanted = device
        self._rate_hz = rate_hz
        self._channel = channel
        self._descriptor: int | None = None
        self._greeting: list[Block | Event] = []

    def open(self) -> None:
        try:
            self._device = self._find()
            # The kernel lets one program open it, so this comes before any setting is touched.
            self._descriptor = os.open(DEV / self._device.folder.name, os.O_RDONLY | os.O_NONBLOCK)
            self._configure(self._device)
        except OSError as error:
            raise DeviceUnavailableError(self._explain(error)) from error
        self._greeting = [connected(self.name, self._stream.rate_hz)]
        self._read_s = time.monotonic()

    def read(self) -> list[Block | Event]:
        greeting, self._greeting = self._greeting, []
        if greeting:
            return greeting
        started_s = time.monotonic()
        buffer_bytes = self._buffer_scans * self._stream.layout.stride_bytes
        content = self._read_bytes(buffer_bytes)
        previous_s, self._read_s = self._read_s, time.monotonic()
        items = self._stream.feed(content, waited_s=self._read_s - started_s)
        if len(content) == buffer_bytes:  # a full buffer turns new samples away without a word
            held_s = self._buffer_scans / self._stream.rate_hz
            items.append(self._stream.overrun(self._read_s - previous_s - held_s))
        return items

    def close(self) -> None:
        if self._descriptor is not None:
            with contextlib.suppress(OSError):
                (self._device.buffer / "enable").write_text("0")
            os.close(self._descriptor)
            self._descriptor = None

    def explain_silence(self) -> str:
        return f"Check that {self._device.folder}/trigger/current_trigger names a running trigger."

    def _read_bytes(self, size: int) -> bytes:
        assert self._descriptor is not None
        gone = f"{self.name} has gone. It will be opened again when it returns."
        select.select([self._descriptor], [], [], READ_S)
        try:
            content = os.read(self._descriptor, size)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise DeviceUnavailableError(gone) from error
        if not content:
            raise DeviceUnavailableError(gone)
        return content

    def _find(self) -> IioDevice:
        for device in buffered_devices():
            if self._wanted in device.names:
                return device
        raise DeviceUnavailableError(
            f"{self.name} is not there, or has no buffer. Load its driver or overlay; "
            "`hissgear check` lists what is attached."
        )

    def _configure(self, device: IioDevice) -> None:
        channel = self._choose_channel(device.channels())
        (device.buffer / "enable").write_text("0")
        # With one channel enabled, the kernel leaves neither other values nor padding between.
        for switch in device.scan_elements.glob("in_*_en"):
            switch.write_text("0")
        (device.scan_elements / f"in_{channel}_en").write_text("1")
        rate_hz = self._settle_rate(device.attribute(channel, "sampling_frequency"))
        self._stream = RawStream(
            device.layout(channel), rate_hz=rate_hz, calibration=device.calibration(channel)
        )
        # A power of two, because the kernel's queue rounds up to one.
        self._buffer_scans = min(2 << int(rate_hz * BUFFER_S).bit_length() - 1, MAX_BUFFER_SCANS)
        (device.buffer / "length").write_text(str(self._buffer_scans))
        if (watermark := device.buffer / "watermark").exists():
            scans = min(max(1, round(rate_hz * WATERMARK_S)), self._buffer_scans // 2)
            with contextlib.suppress(PermissionError):  # read-only where a DMA block fixes it
                watermark.write_text(str(scans))
        (device.buffer / "enable").write_text("1")

    def _choose_channel(self, channels: list[str]) -> str:
        if self._channel is None:
            return channels[0]
        if (channel := self._channel.removeprefix("in_")) in channels:
            return channel
        raise SourceError(
            f"{self.name} has no channel {self._channel!r}.\nChoose from {', '.join(channels)}."
        )

    def _settle_rate(self, attribute: Path | None) -> float:
        """The driver's word wins: it may round the rate that it is asked for."""
        rate_hz = self._rate_hz or 0.0
        if attribute:
            if self._rate_hz and float(attribute.read_text()) != self._rate_hz:
                attribute.write_text(f"{self._rate_hz:.12g}")
            rate_hz = float(attribute.read_text())
        if rate_hz < 1:
            raise SourceError(
                f"{self.name} does not state its rate.\nGive its trigger's rate with --rate HZ."
            )
        return rate_hz

    def _explain(self, error: OSError) -> str:
        if error.errno in (errno.EACCES, errno.EPERM):
            remedy = (
                "Give this user that device and its sysfs files, with a udev rule, or use sudo."
            )
        elif error.errno == errno.EBUSY:
            remedy = "Stop the program that uses it."
        else:
            remedy = "Check that the driver has this --rate, and a trigger if it needs one."
        return f"{self.name} cannot be set up: {error}. {remedy}"
