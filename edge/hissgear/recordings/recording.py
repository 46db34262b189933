"""One channel of a file, whatever its format."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hissgear.arrays import Samples
from hissgear.errors import RecordingError
from hissgear.recordings.formats import read_channels
from hissgear.recordings.refusals import Refusal, damaged, printable, truncated
from hissgear.recordings.trace import Numbers, Trace
from hissgear.units import hertz

SAME_RATE_TOLERANCE = 1e-4
LISTED_CHANNELS = 12


@dataclass(frozen=True, kw_only=True)
class Recording:
    """Segments are separate triggers. `notes` are lines for people. No file is held open."""

    path: Path
    rate_hz: float | None
    channels: tuple[str, ...]
    channel: str
    unit: str | None
    segment_lengths: tuple[int, ...]
    clip_levels: tuple[float, float] | None
    notes: tuple[str, ...]
    _trace: Trace = field(repr=False)

    def require_rate_hz(self) -> float:
        if self.rate_hz is None:
            raise RecordingError(
                f"{self.path} does not state its sample rate.\n"
                "Give it with --rate HZ, or in the rate_hz column of a manifest."
            )
        return self.rate_hz

    def blocks(self, segment: int, block_samples: int) -> Iterator[Samples]:
        """New arrays of `block_samples` each; the last may be shorter."""
        length = self.segment_lengths[segment]
        with _naming(self.path):
            pieces = self._trace.pieces(segment)
            piece: Numbers = np.empty(0)
            for start in range(0, length, block_samples):
                block = np.empty(min(block_samples, length - start), np.float32)
                piece = _fill(block, piece, pieces)
                if start + block_samples >= length:
                    # Lets the reader check its checksum, close its file and free its memory.
                    piece = next(pieces, np.empty(0))
                yield block


def _fill(block: Samples, piece: Numbers, pieces: Iterator[Numbers]) -> Numbers:
    """Returns what is left of the last piece."""
    # Values beyond float32 become infinite, which the model reports as a bad signal.
    with np.errstate(over="ignore", invalid="ignore"):
        while len(piece) < len(block):
            block[: len(piece)] = piece
            block = block[len(piece) :]
            if (following := next(pieces, None)) is None:
                raise truncated("its samples end before its header says they do")
            piece = following
        block[:] = piece[: len(block)]
    return piece[len(block) :]


def open_recording(
    path: Path | str,
    *,
    rate_hz: float | None = None,
    channel: str | None = None,
    sample_type: str | None = None,
) -> Recording:
    """`rate_hz` serves a file that states no rate, and `sample_type` one that has no header."""
    path = Path(path)
    with _naming(path):
        channels = read_channels(path, sample_type)
        names = tuple(channels)
        if not names:
            raise Refusal("holds no analogue channel.\nSave the sensor's channel.")
        chosen = names[0] if channel is None else _find_channel(channel, names)
        trace = channels[chosen]()
        _check(trace)
    rate_hz, rate_notes = _settle_rate(trace, rate_hz)
    notes = [*trace.notes, *rate_notes]
    if channel is None and len(names) > 1:
        notes.insert(0, f"using channel {chosen} of {_listed(names)}; --channel picks another.")
    return Recording(
        path=path,
        rate_hz=rate_hz,
        channels=names,
        channel=chosen,
        unit=trace.unit or None,
        segment_lengths=trace.segment_lengths,
        clip_levels=trace.clip_levels,
        notes=tuple(f"{path}: {printable(note)}" for note in notes),
        _trace=trace,
    )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise RecordingError(f"{path} {printable(str(refusal))}") from refusal
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        raise RecordingError(
            f"{path} is in a format that needs {library}, which is not installed.\n"
            "In the hissgear source folder, run: pip install '.[train]'"
        ) from error
    except UnicodeEncodeError as error:
        raise RecordingError(
            f"{path} has a name that this computer's locale cannot spell.\nSet LANG=C.UTF-8."
        ) from error
    except OSError as error:
        raise RecordingError(
            f"{path} cannot be read: {error.strerror or error}.\n"
            "Check the path and its permissions."
        ) from error


def _check(trace: Trace) -> None:
    if not trace.segment_lengths or min(trace.segment_lengths) <= 0:
        raise Refusal("holds no samples.\nRecord or save it again.")
    if trace.rate_hz is not None and not 0 < trace.rate_hz < math.inf:
        raise damaged("recording", f"its sample rate is {trace.rate_hz}")


def _settle_rate(trace: Trace, stated_hz: float | None) -> tuple[float | None, list[str]]:
    own_hz = trace.rate_hz
    if own_hz is None:
        return stated_hz, []
    if stated_hz is None:
        doubt = "its times have no unit and were read as seconds; if they are not, give --rate."
        return own_hz, [doubt] if trace.rate_assumes_seconds else []
    if math.isclose(own_hz, stated_hz, rel_tol=SAME_RATE_TOLERANCE):
        return stated_hz if trace.rate_assumes_seconds else own_hz, []
    own, stated = hertz(own_hz), hertz(stated_hz)
    if trace.rate_assumes_seconds:
        return stated_hz, [f"using the stated {stated}; its times, if seconds, would give {own}."]
    return own_hz, [f"using its own rate of {own}, not the stated {stated}."]


def _bare(name: str) -> str:
    """`CH2`, `C2`, `Channel 2` and `2` all mean the same socket."""
    squeezed = "".join(name.casefold().replace("'", "").split()).lstrip("/")
    return re.sub(r"^(channel|kanal|canal|chan|ch|c)_?(?=(\d+|[a-h])$)", "", squeezed)


def _parts(name: str) -> list[str]:
    """A channel may be asked for without its group or structure, and a matrix without a column."""
    return [name.partition("/")[2], name.partition(".")[2], *re.split(r"[./]", name)]


def _find_channel(wanted: str, names: tuple[str, ...]) -> str:
    if wanted in names:
        return wanted
    bare = _bare(wanted)
    matches = [name for name in names if _bare(name) == bare] or [
        name for name in names if bare in map(_bare, _parts(name))
    ]
    if len(matches) == 1:
        return matches[0]
    # Where names hold numbers, counting would turn a request for CH1 into CH2.
    if not any(letter.isdigit() for name in names for letter in name):
        for position, name in enumerate(names, start=1):
            if bare == str(position):
                return name
    problem = "more than one channel" if matches else "no channel"
    raise Refusal(
        f"has {problem} called {wanted!r}.\n"
        f"With --channel, choose one of: {_listed(tuple(matches) or names)}."
    )


def _listed(names: tuple[str, ...]) -> str:
    more = len(names) - LISTED_CHANNELS
    return ", ".join(names[:LISTED_CHANNELS]) + (f" and {more} more" if more > 0 else "")
