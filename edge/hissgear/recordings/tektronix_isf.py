"""Tektronix .isf files: the scope's waveform preamble as text, then a block of codes.

RigolWFM averages a peak-detect record into a waveform, and takes every code as signed.
"""

import re
from functools import partial
from pathlib import Path

import numpy as np

from hissgear.recordings.packed import Packed
from hissgear.recordings.refusals import (
    Refusal,
    damaged,
    iq_record,
    not_a_waveform,
    peak_detect,
    require_bytes,
    truncated,
)
from hissgear.recordings.trace import Channels, Trace, unused_name
from hissgear.recordings.vocabulary import rate_from_step, tidy_unit

MAX_PREAMBLE_BYTES = 4096
MAX_CURVES = 16
# A key may be written in full, or cut down to these letters.
KEYS = ("BYT_N", "BN_F", "BYT_O", "WFI", "NR_P", "PT_F", "XUN", "XIN")
SCALE_KEYS = ("YUN", "YMU", "YOF", "YZE")
CODE_TYPES = {"RI": "i", "RP": "u", "FP": "f"}


def _preamble(text: str) -> dict[str, str]:
    pairs = re.findall(r'(\w+) +("[^"]*"|[^;]*)', text)
    return {
        short: value.strip('" \r\n')
        for key, value in pairs
        for short in KEYS + SCALE_KEYS
        if key.upper().startswith(short)
    }


def _require_waveform(fields: dict[str, str]) -> None:
    layout = fields.get("PT_F", "Y").upper()
    if layout.startswith("ENV"):
        raise peak_detect()
    if "IQ" in layout:
        raise iq_record()
    if layout != "Y" or fields.get("XUN", "s").lower() not in ("s", "sec", "seconds", ""):
        raise not_a_waveform("a spectrum or an XY plot")


def _trace(path: Path, fields: dict[str, str], start: int, size_bytes: int) -> Trace:
    _require_waveform(fields)
    try:
        order = "<" if fields.get("BYT_O", "MSB").upper() == "LSB" else ">"
        dtype = np.dtype(f"{order}{CODE_TYPES[fields['BN_F'].upper()]}{int(fields['BYT_N'])}")
        count, spare = divmod(size_bytes, dtype.itemsize)
        announced = int(fields.get("NR_P", count))
        step_s, gain = float(fields["XIN"]), float(fields["YMU"])
        offset = float(fields.get("YZE", 0)) - gain * float(fields.get("YOF", 0))
    except (KeyError, TypeError, ValueError) as error:
        raise damaged("ISF", f"its preamble is incomplete: {error}") from error
    if spare or announced > count:
        raise truncated(f"its header announces {announced:,} samples, and it holds {count:,}")
    packed = Packed(
        path=path, dtype=dtype, starts=(start,), count=announced, gain=gain, offset=offset
    )
    return packed.trace(rate_hz=rate_from_step(step_s), unit=tidy_unit(fields.get("YUN", "")))


def read(path: Path) -> Channels:
    channels: Channels = {}
    position, file_bytes = 0, path.stat().st_size
    with path.open("rb") as file:
        for _ in range(MAX_CURVES):
            file.seek(position)
            text = file.read(MAX_PREAMBLE_BYTES).decode("latin-1")
            curve = re.search(r"(?ai)CURVE? +#([1-9])(\d+)", text)
            if curve is None or len(curve[2]) < int(curve[1]):
                break
            size_bytes = int(curve[2][: int(curve[1])])
            start = position + curve.start(2) + int(curve[1])
            require_bytes(size_bytes, file_bytes - start)
            fields = _preamble(text[: curve.start()])
            # Some scopes add a short envelope of the same channel, for their own display.
            if not (channels and fields.get("PT_F", "").upper().startswith("ENV")):
                name = fields.get("WFI", "").partition(",")[0].strip().upper() or "trace"
                trace = partial(_trace, path, fields, start, size_bytes)
                channels[unused_name(name, channels)] = trace
            position = start + size_bytes
    if not channels:
        raise Refusal(
            "has a Tektronix preamble but no binary curve: it is cut short, or its curve is "
            "text.\nCopy it again, or save it with binary encoding."
        )
    return channels
