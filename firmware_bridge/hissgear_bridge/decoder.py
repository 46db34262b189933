"""Finds whole, checked messages in a stream of bytes, however it is cut or damaged. No I/O."""

import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from hissgear_bridge.protocol import (
    CHECKED_HEADER_BYTES,
    CRC,
    HEADER,
    MAX_PAYLOAD_BYTES,
    SYNC,
    VERSION,
    Buffer,
    Hello,
    Message,
    SampleFrame,
    Start,
    header_check,
)

MAX_FRAME_BYTES = HEADER.size + MAX_PAYLOAD_BYTES + CRC.size

_PARSERS: dict[int, Callable[[Buffer], Message]] = {
    Hello.KIND: Hello.parse,
    SampleFrame.KIND: SampleFrame.parse,
    Start.KIND: Start.parse,
}


@dataclass(frozen=True)
class Garbage:
    """Bytes between two messages that belong to neither."""

    byte_count: int


@dataclass(frozen=True)
class OtherVersion:
    """An intact frame of a protocol version that this release cannot read."""

    version: int


Decoded = Message | Garbage | OtherVersion


class Decoder:
    """Between calls it holds fewer than MAX_FRAME_BYTES."""

    def __init__(self) -> None:
        self._held = b""
        self._garbage_bytes = 0

    @property
    def held_bytes(self) -> int:
        return len(self._held)

    def feed(self, chunk: bytes) -> list[Decoded]:
        return self._scan(self._held + chunk, is_last=False)

    def finish(self) -> list[Decoded]:
        """No more will come: gives any whole frames that lie behind an unfinished one."""
        return self._scan(self._held, is_last=True)

    def _scan(self, stream: bytes, *, is_last: bool) -> list[Decoded]:
        found: list[Decoded] = []
        view = memoryview(stream)
        used = search_from = 0
        while (start := stream.find(SYNC, search_from)) >= 0:
            end = _claimed_end(view, start)
            if end is not None and end > len(stream) and not is_last:
                break
            if (
                end is None
                or end > len(stream)
                or not self._take(view[start:end], start - used, found)
            ):
                search_from = start + 1  # a real frame may begin inside a damaged one
            else:
                used = search_from = end
        else:
            start = max(used, len(stream) - len(SYNC) + 1)
        self._garbage_bytes += start - used
        self._held = stream[start:]
        return found

    def _take(self, frame: memoryview, skipped_bytes: int, found: list[Decoded]) -> bool:
        body = frame[: -CRC.size]
        if zlib.crc32(body) != CRC.unpack_from(frame, len(body))[0]:
            return False
        _, version, kind, _, _ = HEADER.unpack_from(frame)
        message: Decoded | None = None  # kinds that later boards may add are passed over
        if version != VERSION:
            message = OtherVersion(version)
        elif kind in _PARSERS:
            try:
                message = _PARSERS[kind](body[HEADER.size :])
            except (ValueError, struct.error):
                return False
        if garbage_bytes := self._garbage_bytes + skipped_bytes:
            found.append(Garbage(garbage_bytes))
            self._garbage_bytes = 0
        if message is not None:
            found.append(message)
        return True


def _claimed_end(view: memoryview, start: int) -> int | None:
    """Where a frame at `start` would end, at the earliest. None when its header is false."""
    if start + HEADER.size > len(view):
        return start + HEADER.size
    _, _, _, length, check = HEADER.unpack_from(view, start)
    if length > MAX_PAYLOAD_BYTES or check != header_check(
        view[start : start + CHECKED_HEADER_BYTES]
    ):
        return None
    return int(start + HEADER.size + length + CRC.size)
