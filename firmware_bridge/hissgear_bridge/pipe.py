"""Raw samples of one channel on standard input, from any other acquisition program."""

import os
import re
import select
import sys
import time

from hissgear_bridge.raw import RawStream, SampleLayout
from hissgear_bridge.stream import READ_S, Block, Event, Source, SourceError, connected

DEFAULT_SAMPLE_TYPE = "int16"
READ_BYTES = 1 << 18
HEADER_BYTES = 12
FILE_HEADERS = re.compile(rb"(RIFF|RF64)....WAVE|fLaC|\x93NUMPY", re.DOTALL)


class PipeSource(Source):
    name = "standard input"
    reconnects = False

    def __init__(
        self, *, rate_hz: float | None, sample_type: str | None, descriptor: int = 0
    ) -> None:
        if rate_hz is None:
            raise SourceError("raw samples do not state their rate.\nGive it with --rate HZ.")
        self._stream = RawStream(_layout(sample_type or DEFAULT_SAMPLE_TYPE), rate_hz=rate_hz)
        self._descriptor = descriptor
        self._first_bytes = b""
        self._has_ended = False

    def open(self) -> None:
        if os.isatty(self._descriptor):
            raise SourceError(
                "standard input is the keyboard.\nPipe samples in: PROGRAM | hissgear monitor -"
            )

    def read(self) -> list[Block | Event]:
        if self._has_ended:
            raise EOFError
        started_s = time.monotonic()
        content = self._gather(started_s + READ_S)
        is_first = bool(content) and not self._first_bytes
        self._first_bytes += content[: HEADER_BYTES - len(self._first_bytes)]
        if FILE_HEADERS.match(self._first_bytes):
            raise SourceError(
                "standard input begins with a file header, but must hold raw samples.\n"
                "Use `hissgear diagnose` for a file, or give arecord or sox the option `-t raw`."
            )
        items = self._stream.feed(content, waited_s=time.monotonic() - started_s)
        return [connected(self.name, self._stream.rate_hz), *items] if is_first else items

    def close(self) -> None:
        """Standard input belongs to the process."""

    def explain_silence(self) -> str:
        return "Check the program that feeds it."

    def _gather(self, deadline_s: float) -> bytes:
        content = bytearray()
        while len(content) < READ_BYTES and (left_s := deadline_s - time.monotonic()) > 0:
            # Windows cannot wait on a pipe with a timeout.
            if sys.platform == "win32" or select.select([self._descriptor], [], [], left_s)[0]:
                chunk = os.read(self._descriptor, READ_BYTES)
                content += chunk
                if not chunk:
                    self._has_ended = True
                    break
        return bytes(content)


def _layout(sample_type: str) -> SampleLayout:
    pattern = r"(u?int(?:8|16|24|32)|float(?:32|64))[_-]?(le|be)?"
    if not (match := re.fullmatch(pattern, sample_type.strip().lower())):
        raise SourceError(
            f"{sample_type!r} is not a sample type.\nChoose int or uint with 8, 16, 24 or 32 bits, "
            "float32 or float64; add be for big-endian, as in int16be."
        )
    bits = int(match[1].lstrip("uintfloa"))
    return SampleLayout(
        kind={"i": "s", "u": "u", "f": "f"}[match[1][0]],
        bits=bits,
        storage_bytes=bits // 8,
        stride_bytes=bits // 8,
        big_endian=match[2] == "be",
    )
