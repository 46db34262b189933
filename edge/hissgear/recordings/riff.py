"""What libsndfile passes over in a WAV file: a cut-off end, GUANO metadata and 64-bit PCM."""

import os
import re
import struct
from dataclasses import dataclass
from typing import IO

from hissgear.recordings.refusals import Refusal, damaged, require_bytes

MAX_CHUNKS = 1000
FORMAT_BYTES = 28
PCM, EXTENSIBLE = 1, 0xFFFE
MAX_GUANO_BYTES = 1 << 20
# A program that writes to a pipe cannot go back for the length: ffmpeg, arecord and sox put these.
UNKNOWN_LENGTHS = {0xFFFFFFFF, 0x80000000, 0x7FFFFFFF}
SOX_UNKNOWN_LENGTHS = range(0x7FFFF000 - 256, 0x7FFFF000 + 1)


@dataclass
class Chunks:
    order: str = "<"
    format: bytes = b""
    guano: str = ""
    data_start: int = 0
    data_bytes: int = 0
    stray_bytes: int = 0
    states_length: bool = True


def read_chunks(file: IO[bytes]) -> Chunks:
    """Refuses a file whose samples are cut short."""
    file_bytes = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(24)
    if head.startswith(b"riff"):  # Wave64 gives the length of the whole
        require_bytes(int.from_bytes(head[16:], "little"), file_bytes)
    chunks = Chunks(order=">" if head.startswith(b"RIFX") else "<")
    position, long_data_bytes = 12, None
    for _ in range(MAX_CHUNKS):
        if head[8:12] != b"WAVE" or position + 8 > file_bytes:
            break
        file.seek(position)
        name, size = struct.unpack(chunks.order + "4sI", file.read(8))
        if chunks.data_start and not re.fullmatch(rb"[ -~]{4}", name):
            chunks.stray_bytes = file_bytes - position
            break
        position += 8
        if name == b"ds64":
            long_data_bytes = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"fmt ":
            chunks.format = file.read(min(size, FORMAT_BYTES))
        elif name == b"guan":
            chunks.guano = file.read(min(size, MAX_GUANO_BYTES)).decode(errors="replace")
            require_bytes(size - 1, file_bytes - position)  # some count a pad that they omit
        elif name == b"data":
            if long_data_bytes is not None:
                size = long_data_bytes
            elif size in UNKNOWN_LENGTHS or size in SOX_UNKNOWN_LENGTHS:
                _require_reachable(file_bytes - position, size)
                size, chunks.states_length = file_bytes - position, False
            require_bytes(size, file_bytes - position)
            chunks.data_start, chunks.data_bytes = position, size
        position += size + size % 2
    return chunks


def wide_pcm(chunks: Chunks) -> tuple[int, int, int] | None:
    """Channels, rate and bytes per sample, if these are integers of more than 32 bits."""
    tag, channels, rate_hz, frame_bytes, inner_tag = struct.unpack(
        chunks.order + "HHI4xH10xI", chunks.format.ljust(FORMAT_BYTES, b"\0")
    )
    width, spare = divmod(frame_bytes, max(channels, 1))
    is_pcm = (inner_tag if tag == EXTENSIBLE else tag) == PCM
    return (channels, rate_hz, width) if is_pcm and 4 < width <= 8 and not spare else None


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
