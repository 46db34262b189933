"""Why a file is not read. Each message continues a sentence that starts with the file's name."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

MAX_LOADED_BYTES = 2 * 1024**3
MAX_CHANNELS = 10_000
MAX_SEGMENTS = 1_000_000


class Refusal(Exception):
    """Raised by a reader; `Recording` adds the file's name."""


def printable(text: str) -> str:
    """Messages quote the file, whose control characters must not reach a terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


def truncated(detail: str) -> Refusal:
    return Refusal(f"is cut short: {detail}.\nCopy or save it again.")


def damaged(kind: str, detail: object) -> Refusal:
    return Refusal(f"is a damaged or cut-short {kind} file ({detail}).\nCopy or save it again.")


def peak_detect() -> Refusal:
    return Refusal(
        "is a peak-detect (envelope) record: pairs of minima and maxima, not a waveform.\n"
        "Capture it again in sample or high-resolution mode."
    )


def not_a_waveform(what: str) -> Refusal:
    return Refusal(f"holds {what}, not a waveform.\nSave the sensor's channel against time.")


def iq_record() -> Refusal:
    return not_a_waveform("an IQ (complex) record")


def require_bytes(announced: int, present: int) -> None:
    if announced > present:
        raise truncated(
            f"its header announces {announced:,} bytes of data, and it holds {max(present, 0):,}"
        )


def require_loadable(size_bytes: int) -> None:
    """For the formats that cannot be streamed."""
    if size_bytes > MAX_LOADED_BYTES:
        raise Refusal(
            f"would take {size_bytes / 1024**3:,.1f} GiB of memory; the limit for its format is "
            f"{MAX_LOADED_BYTES // 1024**3} GiB.\nSplit it, or save it as WAV or NPY."
        )


@contextmanager
def library_reading(kind: str) -> Iterator[None]:
    """Libraries meet a damaged file with any exception at all, and with warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (Refusal, ModuleNotFoundError):
        raise
    except Exception as error:
        raise damaged(kind, str(error)[:200] or type(error).__name__) from error
