"""WAV, RF64 and FLAC, through libsndfile."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from hissgear.recordings.packed import read_packed
from hissgear.recordings.refusals import Refusal, damaged
from hissgear.recordings.riff import Chunks, read_chunks, true_rate_hz, wide_pcm
from hissgear.recordings.trace import PIECE_SAMPLES, Channels, Numbers, Trace
from hissgear.units import hertz

PCM_BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
UNKNOWN_FRAMES = 2**63 - 1
MAX_TAG_BYTES = 4096


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        # soundfile cannot encode a name that is not UTF-8, as old zip files leave them.
        with soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path)) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        raise damaged("audio", error.error_string.rstrip(".")) from error


def _pieces(path: Path, column: int, _segment: int) -> Iterator[Numbers]:
    with _opened(path) as sound:
        frames = max(1, PIECE_SAMPLES // sound.channels)
        while len(piece := sound.read(frames, dtype="float32", always_2d=True)):
            yield piece[:, column]


def _traces(path: Path) -> list[Trace]:
    with _opened(path) as sound:
        if sound.subtype.startswith("MPEG"):
            raise Refusal("is MP3, which alters what it stores.\nRecord as WAV or FLAC.")
        if sound.frames == UNKNOWN_FRAMES:
            raise Refusal("was never closed: it states no length.\nEncode it again, to a file.")
        if sound.format == "FLAC" and sound.frames:
            sound.seek(sound.frames - 1)  # fails at once if the end is missing
        bits = PCM_BITS.get(sound.subtype)
        return [
            Trace(
                segment_lengths=(sound.frames,),
                pieces=partial(_pieces, path, column),
                rate_hz=sound.samplerate,
                clip_levels=(-1.0, 1.0 - 2.0 ** (1 - bits)) if bits else None,
            )
            for column in range(sound.channels)
        ]


def _wide_traces(path: Path, chunks: Chunks, columns: int, rate_hz: int, width: int) -> list[Trace]:
    """The top 32 bits of each sample are more than a float32 keeps."""
    top = width - 4 if chunks.order == "<" else 0

    def pieces(column: int, _segment: int) -> Iterator[Numbers]:
        sample = np.dtype(f"V{top},{chunks.order}i4,V{width - 4 - top}")
        with path.open("rb") as file:
            file.seek(chunks.data_start + column * width)
            yield from (piece["f1"] / 2**31 for piece in read_packed(file, sample, frames, columns))

    frames = chunks.data_bytes // (columns * width or 1)
    return [
        Trace(segment_lengths=(frames,), pieces=partial(pieces, column), rate_hz=rate_hz)
        for column in range(columns)
    ]


def _finished(trace: Trace, chunks: Chunks) -> Trace:
    rate_hz = true_rate_hz(chunks.guano, trace.rate_hz or 0)
    notes = [] if chunks.states_length else ["does not state its length, so is read to its end."]
    if chunks.stray_bytes > MAX_TAG_BYTES:
        notes.append(
            f"the last {chunks.stray_bytes:,} bytes, which its header omits, are not read."
        )
    if rate_hz != trace.rate_hz:
        notes.append(f"time-expanded; its GUANO metadata gives a true rate of {hertz(rate_hz)}.")
    return replace(trace, rate_hz=rate_hz, unit="full scale", notes=tuple(notes))


def read(path: Path) -> Channels:
    with path.open("rb") as file:
        chunks = read_chunks(file)
    traces = _wide_traces(path, chunks, *wide) if (wide := wide_pcm(chunks)) else _traces(path)
    return {str(n): partial(_finished, trace, chunks) for n, trace in enumerate(traces, start=1)}
