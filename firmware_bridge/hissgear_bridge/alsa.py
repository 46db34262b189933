"""USB ultrasonic microphones and I2S ADCs, through ALSA."""

import errno
import re
import time
from pathlib import Path

from hissgear_bridge import libasound
from hissgear_bridge.raw import RawStream, SampleLayout
from hissgear_bridge.stream import (
    READ_S,
    Block,
    DeviceUnavailableError,
    Event,
    Source,
    SourceError,
    connected,
)

PROC_ASOUND = Path("/proc/asound")
DEFAULT_RATE_HZ = 384_000
"""ALSA gives the nearest rate that the device has."""
BUFFER_S = 1.0
PERIOD_S = 0.05

# Name: ALSA's format, kind, bits, bytes. A device gets the first that it has.
FORMATS = {
    "int32": ("S32_LE", "s", 32, 4),
    "int24": ("S24_3LE", "s", 24, 3),
    "int24in32": ("S24_LE", "s", 24, 4),
    "int16": ("S16_LE", "s", 16, 2),
    "float32": ("FLOAT_LE", "f", 32, 4),
}


class AlsaSource(Source):
    def __init__(
        self,
        device: str,
        *,
        rate_hz: float | None = None,
        channel: str | None = None,
        sample_type: str | None = None,
    ) -> None:
        self.name = f"alsa:{device}"
        if channel is not None and not re.fullmatch(r"[1-9][0-9]{0,2}", channel):
            raise SourceError(f"{self.name} has no channel {channel!r}.\nGive a number, from 1.")
        if sample_type is not None and sample_type not in FORMATS:
            raise SourceError(
                f"{sample_type!r} is not a sample type of ALSA.\nChoose from {', '.join(FORMATS)}."
            )
        self._device = device
        self._rate_hz = rate_hz
        self._channel = int(channel or 1)
        self._sample_type = sample_type
        self._capture: libasound.Capture | None = None
        self._greeting: list[Block | Event] = []

    def open(self) -> None:
        try:
            libasound.load()
        except OSError as error:
            raise SourceError(
                f"{self.name} needs Linux and the ALSA library.\nRun: sudo apt install libasound2"
            ) from error
        try:
            self._capture = libasound.Capture(self._device)
            self._stream = self._configure(self._capture)
            self._capture.start()
        except OSError as error:
            raise DeviceUnavailableError(self._explain(error)) from error
        self._device = _stable_name(self._device)
        self._greeting = [connected(self.name, self._stream.rate_hz)]
        self._read_s = time.monotonic()

    def read(self) -> list[Block | Event]:
        greeting, self._greeting = self._greeting, []
        try:
            return greeting or self._read_or_recover()
        except OSError as error:
            raise DeviceUnavailableError(
                f"{self.name} has gone ({error.strerror}). It will be opened again when it returns."
            ) from error

    def close(self) -> None:
        if self._capture:
            self._capture.close()
            self._capture = None

    def explain_silence(self) -> str:
        return "Check its clock and wiring with `arecord`, or plug it in again."

    def _read_or_recover(self) -> list[Block | Event]:
        assert self._capture is not None
        started_s = time.monotonic()
        try:
            content = self._capture.read(
                frames=round(self._stream.rate_hz * 2 * READ_S),
                frame_bytes=self._stream.layout.stride_bytes,
                timeout_s=READ_S,
            )
        except BrokenPipeError:
            self._capture.start()
            lost_s, self._read_s = time.monotonic() - self._read_s, time.monotonic()
            return [self._stream.overrun(lost_s)]
        self._read_s = time.monotonic()
        return self._stream.feed(content, waited_s=self._read_s - started_s)

    def _configure(self, capture: libasound.Capture) -> RawStream:
        _, kind, bits, sample_bytes = self._choose_format(capture)
        channel_count = capture.choose_channels(self._channel)
        if channel_count < self._channel:
            raise SourceError(
                f"{self.name} has no channel {self._channel}.\nChoose up to {channel_count}."
            )
        rate_hz = capture.choose_near("rate", min(round(self._rate_hz or DEFAULT_RATE_HZ), 2**31))
        capture.choose_near("buffer_time", round(BUFFER_S * 1e6))
        capture.choose_near("period_time", round(PERIOD_S * 1e6))
        significant_bits = capture.apply()
        unused_bits = max(0, bits - significant_bits) if kind == "s" else 0
        layout = SampleLayout(
            kind=kind,
            bits=bits - unused_bits,
            shift=unused_bits,
            storage_bytes=sample_bytes,
            stride_bytes=sample_bytes * channel_count,
            offset_bytes=sample_bytes * (self._channel - 1),
        )
        return RawStream(layout, rate_hz=rate_hz)

    def _choose_format(self, capture: libasound.Capture) -> tuple[str, str, int, int]:
        # Hardware offers only what it has, so the finest is best. A plug-in takes any format and
        # cannot tell which is true: there, 16 bits is what other programs would use.
        first = [] if self._device.startswith("hw:") else ["int16"]
        names = [self._sample_type] if self._sample_type else [*first, *FORMATS]
        formats = {FORMATS[name][0]: FORMATS[name] for name in names}
        return formats[capture.choose_format(list(formats))]

    def _explain(self, error: OSError) -> str:
        if error.errno in (errno.EACCES, errno.EPERM):
            remedy = "Run `sudo usermod -aG audio $USER`, then log in again."
        elif error.errno == errno.EBUSY:
            remedy = "Stop the program that uses it: another monitor, PipeWire or PulseAudio."
        else:
            remedy = "Plug it in, and check its name with `hissgear check`."
        return f"{self.name} cannot be opened: {error.strerror}. {remedy}"


def capture_devices() -> list[str]:
    """Names that stay the same when cards are numbered anew."""
    return [
        _stable_name(f"hw:{path.parent.name.removeprefix('card')},{path.name[3:-1]}")
        for path in sorted(PROC_ASOUND.glob("card[0-9]*/pcm*c"))
    ]


def _stable_name(device: str) -> str:
    if match := re.fullmatch(r"hw:([0-9]+)(?:,([0-9]+))?", device):
        card_id = PROC_ASOUND / f"card{match[1]}" / "id"
        if card_id.exists():
            return f"hw:CARD={card_id.read_text().strip()},DEV={match[2] or 0}"
    return device
