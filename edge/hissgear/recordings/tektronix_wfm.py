"""Tektronix .wfm files. RigolWFM parses the header; the samples are streamed from the file."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from RigolWFM import tek

from hissgear.recordings.packed import Packed, c_string
from hissgear.recordings.refusals import (
    damaged,
    iq_record,
    library_reading,
    not_a_waveform,
    peak_detect,
    require_loadable,
)
from hissgear.recordings.trace import Channels, Trace, in_pieces
from hissgear.recordings.vocabulary import rate_from_step, tidy_unit

KIND = "Tektronix .wfm"
CODE_TYPES = ("i2", "i4", "u4", "u8", "f4", "f8", "u1", "i1")
VECTOR_DATA = 2
MAX_METADATA_BYTES = 1 << 16


def _parse(path: Path, signature: bytes) -> Any:
    version = "001" if signature.endswith(b"001") else "002"
    order = "le" if signature[0] == 0x0F else "be"
    parsers = import_module(f"RigolWFM.tektronix_wfm_{version}_{order}_wfm")
    with path.open("rb") as file:
        return getattr(parsers, f"TektronixWfm{version}{order.title()}Wfm").from_io(file)


def _require_waveform(header: Any, metadata: bytes) -> None:
    if b"IQ_" in metadata.partition(b"tekmeta!")[2]:
        raise iq_record()
    if header.data_type != VECTOR_DATA:
        raise not_a_waveform("digital lines, a picture or a measurement")
    if header.exp_dim1.storage_type.name == "explicit_min_max":
        raise peak_detect()
    if header.exp_dim1.storage_type.name != "explicit_sample":
        raise not_a_waveform("a histogram")
    if c_string(header.imp_dim1.units).lower() not in ("s", ""):
        raise not_a_waveform("a spectrum")


def _trace(path: Path, signature: bytes) -> Trace:
    parsed = _parse(path, signature)
    static, header = parsed.static_file_info, parsed.wfm_header
    curve, axis = header.curve, header.exp_dim1
    frames, frame_bytes = static.n_fast_frames_minus_1 + 1, curve.end_of_curve_buffer_offset
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - MAX_METADATA_BYTES))
        _require_waveform(header, file.read())
    dtype = np.dtype(("<" if signature[0] == 0x0F else ">") + CODE_TYPES[axis.format])
    if (
        not curve.data_start_offset < curve.postcharge_start_offset <= frame_bytes
        or dtype.itemsize != static.num_bytes_per_point
    ):
        raise damaged(KIND, "the lengths in its header disagree")
    # FastFrame may end with the average or the envelope of its frames, which is no trigger.
    if frames > 1 and getattr(header, "summary_frame_type", 0):
        frames -= 1
    start = static.byte_offset_to_curve_buffer + curve.data_start_offset
    packed = Packed(
        path=path,
        dtype=dtype,
        starts=range(start, start + frames * frame_bytes, frame_bytes),
        count=curve.num_valid_samples,
        gain=axis.dim_scale,
        offset=axis.dim_offset,
    )
    rate_hz = rate_from_step(header.imp_dim1.dim_scale)
    return packed.trace(rate_hz=rate_hz, unit=tidy_unit(c_string(axis.units)))


def _legacy_trace(path: Path) -> Trace:
    require_loadable(8 * path.stat().st_size)
    header = tek.from_file(str(path)).header
    volts = header.channel_data[0]
    return Trace(
        segment_lengths=(len(volts),),
        pieces=lambda _: in_pieces(volts),
        rate_hz=rate_from_step(header.x_increment),
        unit="V",
    )


def read(path: Path) -> Channels:
    with path.open("rb") as file:
        signature = file.read(10)
    with library_reading(KIND):
        trace = _legacy_trace(path) if b"LLWFM" in signature else _trace(path, signature)
    return {"trace": lambda: trace}
