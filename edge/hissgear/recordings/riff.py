"""The two things in a WAV file that libsndfile passes over: a cut-off end, and GUANO metadata."""

import os
import re
import struct
from dataclasses import dataclass
from typing import IO

from hissgear.recordings.refusals import Refusal, damaged, require_bytes

MAX_CHUNKS = 1000
MAX_GUANO_BYTES = 1 << 20
# A program that writes to a pipe cannot go back for the length: ffmpeg, arecord and sox put these.
UNKNOWN_LENGTHS = {0xFFFFFFFF, 0x80000000, 0x7FFFFFFF}
SOX_UNKNOWN_LENGTHS = range(0x7FFFF000 - 256, 0x7FFFF000 + 1)


@dataclass(frozen=True)
class Chunks:
    guano: str = ""
    states_length: bool = True


def read_chunks(file: IO[bytes]) -> Chunks:
    """Refuses a file whose samples are cut short."""
    file_bytes = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(24)
    if head.startswith(b"riff"):  # Wave64 gives the length of the whole
        require_bytes(int.from_bytes(head[16:], "little"), file_bytes)
    layout = {b"RIFF": "<4sI", b"RF64": "<4sI", b"RIFX": ">4sI"}.get(head[:4])
    position, long_data_bytes, guano = 12, None, ""
    for _ in range(MAX_CHUNKS):
        if layout is None or position + 8 > file_bytes:
            break
        file.seek(position)
        name, size = struct.unpack(layout, file.read(8))
        position += 8
        if name == b"ds64":
            long_data_bytes = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"guan":
            guano = file.read(min(size, MAX_GUANO_BYTES)).decode(errors="replace")
            require_bytes(size - 1, file_bytes - position)  # some count a pad that they omit
        elif name == b"data":
            if long_data_bytes is not None:
                size = long_data_bytes
            elif size in UNKNOWN_LENGTHS or size in SOX_UNKNOWN_LENGTHS:
                _require_reachable(file_bytes - position, size)
                return Chunks(guano, states_length=False)
            require_bytes(size, file_bytes - position)
        position += size + size % 2
    return Chunks(guano)


def _require_reachable(present: int, placeholder: int) -> None:
    if present > placeholder + MAX_GUANO_BYTES:
        raise Refusal("has outgrown the length that its WAV header can hold.\nSave it as RF64.")


def true_rate_hz(guano: str, header_rate_hz: float) -> float:
    """A time-expanded file plays slowly; GUANO gives the rate at which it was recorded."""
    fields = dict(re.findall(r"(?m)^ *(Samplerate|TE) *: *([^\s\0]+)", guano))
    try:
        return float(fields.get("Samplerate") or header_rate_hz * float(fields.get("TE", 1)))
    except ValueError as error:
        raise damaged("WAV", f"its GUANO metadata gives {fields}") from error
