"""WAV, RF64 and FLAC, through libsndfile."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import soundfile

from hissgear.recordings.refusals import Refusal, damaged
from hissgear.recordings.riff import read_chunks, true_rate_hz
from hissgear.recordings.trace import PIECE_SAMPLES, Channels, Numbers, Trace
from hissgear.units import hertz

PCM_BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
UNKNOWN_FRAMES = 2**63 - 1


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(path) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        raise damaged("audio", error.error_string.rstrip(".")) from error


def _pieces(path: Path, column: int, _segment: int) -> Iterator[Numbers]:
    with _opened(path) as sound:
        frames = max(1, PIECE_SAMPLES // sound.channels)
        while len(piece := sound.read(frames, dtype="float32", always_2d=True)):
            yield piece[:, column]


def read(path: Path) -> Channels:
    with path.open("rb") as file:
        chunks = read_chunks(file)
    with _opened(path) as sound:
        frames, header_rate_hz, columns = sound.frames, sound.samplerate, sound.channels
        bits = PCM_BITS.get(sound.subtype)
        if (sound.subtype or "").startswith("MPEG"):
            raise Refusal("is MP3, which alters what it stores.\nRecord as WAV or FLAC.")
        if frames == UNKNOWN_FRAMES:
            raise Refusal("was never closed: it states no length.\nEncode it again, to a file.")
        if sound.format == "FLAC" and frames:
            sound.seek(frames - 1)  # fails at once if the end is missing
    rate_hz = true_rate_hz(chunks.guano, header_rate_hz)
    notes = [] if chunks.states_length else ["does not state its length, so is read to its end."]
    if rate_hz != header_rate_hz:
        notes.append(f"time-expanded; its GUANO metadata gives a true rate of {hertz(rate_hz)}.")

    def trace(column: int) -> Trace:
        return Trace(
            segment_lengths=(frames,),
            pieces=partial(_pieces, path, column),
            rate_hz=rate_hz,
            unit="full scale",
            clip_levels=(-1.0, 1.0 - 2.0 ** (1 - bits)) if bits else None,
            notes=tuple(notes),
        )

    return {str(column + 1): partial(trace, column) for column in range(columns)}
