"""LeCroy .trc files, from the maker's templates LECROY_2_x and LECROY_1_0.

The libraries join a sequence's triggers into one record, or read only one of the templates.
"""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from hissgear.recordings.packed import Packed, c_string
from hissgear.recordings.refusals import damaged, iq_record, not_a_waveform, peak_detect, truncated
from hissgear.recordings.trace import Channels
from hissgear.recordings.vocabulary import rate_from_step

HEAD_BYTES = 1024
# Each field's offset from the word WAVEDESC, and its struct code.
TEMPLATE_2 = {
    "block_bytes": (36, "6i"),
    "array_bytes": (60, "i"),
    "count": (116, "i"),
    "sparsing": (136, "i"),
    "segments": (144, "i"),
    "gain": (156, "f"),
    "offset": (160, "f"),
    "step_s": (176, "f"),
    "unit": (196, "48s"),
    "time_unit": (244, "48s"),
    "record_type": (316, "H"),
    "source": (344, "H"),
}
TEMPLATE_1 = {
    "block_bytes": (36, "3i"),
    "array_bytes": (48, "i"),
    "count": (92, "i"),
    "segments": (108, "i"),
    "gain": (120, "f"),
    "step_s": (134, "f"),
    "unit": (154, "48s"),
    "time_unit": (202, "48s"),
    "record_type": (270, "H"),
    "offset": (290, "f"),
    "source": (296, "H"),
}
WAVEFORM_TYPES = {0, 1, 7, 8}  # single sweep, interleaved, sequence, centred interleaved
COMPLEX_TYPE = 5
PEAK_TYPES = {6, 9}


def _fields(descriptor: bytes, order: str, template: dict[str, tuple[int, str]]) -> dict[str, Any]:
    fields = {}
    for name, (offset, code) in template.items():
        try:
            values = struct.unpack_from(order + code, descriptor, offset)
        except struct.error as error:
            raise truncated("it ends inside its header") from error
        fields[name] = values if len(values) > 1 else values[0]
    return fields


def _require_waveform(fields: dict[str, Any]) -> None:
    if fields["record_type"] in PEAK_TYPES:
        raise peak_detect()
    if fields["record_type"] == COMPLEX_TYPE:
        raise iq_record()
    if fields["record_type"] not in WAVEFORM_TYPES:
        raise not_a_waveform("a histogram, a trend or a filter")
    if (unit := c_string(fields["time_unit"])).lower() not in ("s", ""):
        raise not_a_waveform(f"values against {unit}")


def read(path: Path) -> Channels:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    origin = head.index(b"WAVEDESC")  # a transfer from the scope puts a length before it
    descriptor = head[origin:]
    order = "<" if descriptor[34:35] == b"\1" else ">"
    is_old = descriptor[16:].startswith(b"LECROY_1")
    fields = _fields(descriptor, order, TEMPLATE_1 if is_old else TEMPLATE_2)
    _require_waveform(fields)
    dtype = np.dtype(order + ("i2" if any(descriptor[32:34]) else "i1"))
    segments = max(fields["segments"], 1)
    count, spare = divmod(fields["count"], segments)
    total_bytes = fields["count"] * dtype.itemsize
    if spare or min(fields["block_bytes"]) < 0 or not 0 < total_bytes <= fields["array_bytes"]:
        raise damaged("LeCroy", "the lengths in its header disagree")
    start = origin + sum(fields["block_bytes"])
    packed = Packed(
        path=path,
        dtype=dtype,
        starts=range(start, start + total_bytes, count * dtype.itemsize),
        count=count,
        gain=fields["gain"],
        offset=-fields["offset"],
    )
    thinned = fields.get("sparsing", 1) > 1
    doubt = "only some of its points were transferred, so the rate in its header is not used."
    trace = packed.trace(
        rate_hz=None if thinned else rate_from_step(fields["step_s"]),
        unit=c_string(fields["unit"]),
        notes=(doubt,) if thinned else (),
    )
    number = fields["source"] + (0 if is_old else 1)
    return {f"C{number}" if 1 <= number <= 8 else "trace": lambda: trace}
