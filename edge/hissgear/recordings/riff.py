"""The two things in a WAV file that libsndfile passes over: a cut-off end, and GUANO metadata."""

import os
import re
import struct
from typing import IO

from hissgear.recordings.refusals import damaged, require_bytes

MAX_CHUNKS = 1000
MAX_GUANO_BYTES = 1 << 20
# A program that writes to a pipe cannot go back for the length: ffmpeg, arecord and sox put these.
UNKNOWN_LENGTHS = {0xFFFFFFFF, 0x80000000, 0x7FFFFFFF}
SOX_UNKNOWN_LENGTHS = range(0x7FFFF000 - 256, 0x7FFFF000 + 1)


def read_guano(file: IO[bytes]) -> str:
    """Walks the chunks, refusing a file whose samples are cut short. Empty if there is no GUANO."""
    file_bytes = file.seek(0, os.SEEK_END)
    file.seek(0)
    layout = {b"RIFF": "<4sI", b"RF64": "<4sI", b"RIFX": ">4sI"}.get(file.read(4))
    position, long_data_bytes, guano = 12, None, b""
    for _ in range(MAX_CHUNKS):
        if layout is None or position + 8 > file_bytes:
            break
        file.seek(position)
        name, size = struct.unpack(layout, file.read(8))
        position += 8
        if name == b"ds64":
            long_data_bytes = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"guan":
            guano = file.read(min(size, MAX_GUANO_BYTES))
            require_bytes(size - 1, file_bytes - position)  # some count a pad that they omit
        elif name == b"data":
            if long_data_bytes is not None:
                size = long_data_bytes
            elif size in UNKNOWN_LENGTHS or size in SOX_UNKNOWN_LENGTHS:
                break
            require_bytes(size, file_bytes - position)
        position += size + size % 2
    return guano.decode(errors="replace")


def true_rate_hz(guano: str, header_rate_hz: float) -> float:
    """A time-expanded file plays slowly; GUANO gives the rate at which it was recorded."""
    fields = dict(re.findall(r"(?m)^\s*?(Samplerate|TE) *: *([^\s\0]+)", guano))
    try:
        return float(fields.get("Samplerate") or header_rate_hz * float(fields.get("TE", 1)))
    except ValueError as error:
        raise damaged("WAV", f"its GUANO metadata gives {fields}") from error
