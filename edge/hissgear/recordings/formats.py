"""Tells a file's format from its first bytes, and imports only that format's reader."""

import re
import stat
from importlib import import_module
from pathlib import Path

from hissgear.recordings.refusals import Refusal
from hissgear.recordings.trace import Channels

HEAD_BYTES = 512

SIGNATURES = {
    "audio": rb"(RIFF|RIFX|RF64)....WAVE|fLaC|riff\x2e\x91|ID3[\x02-\x04]\0",
    "npy": rb"\x93NUMPY|PK\x03\x04.{26}[^\0]{1,200}\.npy",
    "hdf5": rb"MATLAB.{118}\0\x02IM",
    "matlab": rb"MATLAB 5\.0|.{124}(\0\x01IM|\x01\0MI)",
    "tdms": rb"TDSm",
    "keysight": rb"(AG|RG)(01|03|10).{4,8}\0",
    "lecroy": rb".*WAVEDESC[\0 ]{8}LECROY_",
    "tektronix_wfm": rb"(\x0f\x0f|\xf0\xf0):WFM#|.{0,3}LLWFM",
    "tektronix_isf": rb"(?i)\s*:?WFM(OUT|IN)?P(RE)?:|.*BYT_NR? \d;.*:CURVE? ",
    "rigol": rb"\xa5\xa5(\xa4\x01|\x38\0|\0\0)|\xa1\xa5\0\0|\x01\xff\xff\xff|\x02\0\0\0",
}
TEXT_SUFFIXES = {".csv", ".tsv", ".txt"}
HEADED_SUFFIXES = {".wav", ".wave", ".rf64", ".w64", ".flac", ".npy", ".npz"}
HEADED_SUFFIXES |= {".tdms", ".trc", ".wfm", ".isf"}
SUFFIXES = TEXT_SUFFIXES | HEADED_SUFFIXES | {".mat", ".bin", ".raw", ".pcm", ".dat"}


def _head(path: Path) -> bytes:
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):  # opening a pipe would wait for ever
        what = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
        raise Refusal(f"is {what}, not a file.\nName the recordings themselves.")
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _signed_format(head: bytes, suffix: str) -> str | None:
    matches = (name for name, mark in SIGNATURES.items() if re.match(mark, head, re.DOTALL))
    name = next(matches, None)
    # Rigol's signatures are values that bare samples may well start with.
    return None if name == "rigol" and suffix != ".wfm" else name


def looks_like_recording(path: Path) -> bool:
    """By its extension, or failing that its first bytes: old scopes number their extensions."""
    try:
        suffix = path.suffix.lower()
        return suffix in SUFFIXES or _signed_format(_head(path), suffix) is not None
    except (OSError, Refusal):
        return False


def read_channels(path: Path, sample_type: str | None) -> Channels:
    head, suffix = _head(path), path.suffix.lower()
    if not head:
        raise Refusal("is empty.\nRecord or copy it again.")
    name = _signed_format(head, suffix)
    if name is None and suffix == ".mat":  # version 4 has no signature
        name = "matlab"
    if name is None and suffix in HEADED_SUFFIXES:
        raise Refusal(
            f"is not a {suffix} recording of a known kind: it does not start like one.\n"
            "Copy it again, or export it as WAV or CSV."
        )
    is_text = suffix in TEXT_SUFFIXES or re.fullmatch(rb"([\t\r -~]*\n){4,}[\t\r -~]*", head)
    if name is None and not is_text:
        if sample_type is not None:
            from hissgear.recordings.packed import read_headerless

            return read_headerless(path, sample_type)
        if re.search(rb"[\x00-\x08\x0e-\x19]", head):
            raise Refusal(
                "is not a recording in a known format.\nIf it holds bare samples, give "
                "--sample-type (such as int16) and --rate; otherwise export it as WAV or CSV."
            )
    channels: Channels = import_module(f"{__package__}.{name or 'text'}").read(path)
    return channels
