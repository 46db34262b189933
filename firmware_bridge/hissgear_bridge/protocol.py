"""The messages between a sensor board and its host, and their bytes. See docs/protocol.md."""

import math
import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import ClassVar, Self

VERSION = 1
SYNC = b"\xa5\x48"
HEADER = struct.Struct("<2sBBHH")
"""Sync, version, kind, payload length, check. The same in every version."""
CHECKED_HEADER_BYTES = 6
CRC = struct.Struct("<I")
MAX_PAYLOAD_BYTES = 32_780
MAX_FRAME_SAMPLES = 8_192
COUNTER_MODULUS = 2**32
NO_CROSSING = 0xFFFF
RATE_RANGE_HZ = (1.0, 1e12)

Buffer = bytes | bytearray | memoryview


class Encoding(IntEnum):
    """The value is the bits that one sample takes."""

    PACKED_12 = 12
    SIGNED_16 = 16
    FLOAT_32 = 32


@dataclass(frozen=True, kw_only=True)
class Hello:
    """A board's identity and settings, repeated every second."""

    KIND: ClassVar = 1
    LAYOUT: ClassVar = struct.Struct("<ddIBB16s16s")

    device_id: str
    stream_id: int
    """Changes whenever the sample counter starts again."""
    rate_hz: float
    scale: float
    """The value of one step of an integer sample, in `unit`."""
    unit: str
    adc_bits: int
    """Fixes the levels at which it clips. 0 when they are not known."""
    can_wait: bool = False

    def __post_init__(self) -> None:
        is_rate = RATE_RANGE_HZ[0] <= self.rate_hz <= RATE_RANGE_HZ[1]
        if not (is_rate and 1e-30 < self.scale < 1e34 and self.adc_bits <= 32):
            raise ValueError("senseless rate, scale or resolution")

    @cached_property
    def tag(self) -> int:
        """Sample frames carry this, so that none is read with the settings of another hello."""
        return zlib.crc32(self.payload())

    @property
    def clip_levels(self) -> tuple[float, float] | None:
        if not self.adc_bits:
            return None
        reach = math.ldexp(self.scale, self.adc_bits - 1)
        return -reach, reach - self.scale

    def payload(self) -> bytes:
        return self.LAYOUT.pack(
            self.rate_hz,
            self.scale,
            self.stream_id,
            self.adc_bits,
            self.can_wait,
            self.device_id.encode(),
            self.unit.encode(),
        )

    @classmethod
    def parse(cls, payload: Buffer) -> Self:
        rate_hz, scale, stream_id, adc_bits, flags, device_id, unit = cls.LAYOUT.unpack(payload)
        hello = cls(
            device_id=_text(device_id),
            stream_id=stream_id,
            rate_hz=rate_hz,
            scale=scale,
            unit=_text(unit),
            adc_bits=adc_bits,
            can_wait=bool(flags & 1),
        )
        vars(hello)["tag"] = zlib.crc32(payload)  # of the bytes as sent, before text was cleaned
        return hello


@dataclass(frozen=True, kw_only=True, slots=True)
class SampleFrame:
    KIND: ClassVar = 2
    LAYOUT: ClassVar = struct.Struct("<IIHBB")

    tag: int
    counter: int
    """The number of its first sample, modulo COUNTER_MODULUS."""
    encoding: int
    packed: bytes
    zero_crossing: int | None = None
    overrun: bool = False
    """The board lost samples just before these."""

    @property
    def count(self) -> int:
        return len(self.packed) * 8 // self.encoding

    def payload(self) -> bytes:
        crossing = NO_CROSSING if self.zero_crossing is None else self.zero_crossing
        fields = self.LAYOUT.pack(self.tag, self.counter, crossing, self.encoding, self.overrun)
        return fields + self.packed

    @classmethod
    def parse(cls, payload: Buffer) -> Self:
        tag, counter, crossing, encoding, flags = cls.LAYOUT.unpack_from(payload)
        packed = bytes(payload[cls.LAYOUT.size :])
        count, spare_bits = divmod(len(packed) * 8, Encoding(encoding))
        if spare_bits or not count or count <= crossing < NO_CROSSING:
            raise ValueError("the samples do not fit the frame")
        return cls(
            tag=tag,
            counter=counter,
            encoding=encoding,
            packed=packed,
            zero_crossing=None if crossing == NO_CROSSING else crossing,
            overrun=bool(flags & 1),
        )


@dataclass(frozen=True)
class Start:
    """From the host: begin a new stream. A rate of 0 leaves the choice to the board."""

    KIND: ClassVar = 3
    LAYOUT: ClassVar = struct.Struct("<I")

    rate_hz: int = 0

    def payload(self) -> bytes:
        return self.LAYOUT.pack(self.rate_hz)

    @classmethod
    def parse(cls, payload: Buffer) -> Self:
        return cls(*cls.LAYOUT.unpack(payload))


Message = Hello | SampleFrame | Start


def header_check(first_bytes: Buffer) -> int:
    return zlib.crc32(first_bytes) & 0xFFFF


def envelope(kind: int, payload: bytes, *, version: int = VERSION) -> bytes:
    fields = (SYNC, version, kind, len(payload))
    check = header_check(HEADER.pack(*fields, 0)[:CHECKED_HEADER_BYTES])
    body = HEADER.pack(*fields, check) + payload
    return body + CRC.pack(zlib.crc32(body))


def encode(message: Message) -> bytes:
    return envelope(message.KIND, message.payload())


def _text(field: bytes) -> str:
    """A device's words reach terminals and logs, so control characters are left out."""
    return "".join(filter(str.isprintable, field.decode(errors="ignore")))
