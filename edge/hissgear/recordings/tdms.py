"""NI TDMS files, streamed through npTDMS. A channel is named `group/channel`."""

import logging
import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from hissgear.recordings.refusals import (
    damaged,
    library_reading,
    not_a_waveform,
    require_bytes,
    truncated,
)
from hissgear.recordings.trace import Channels, Numbers, Trace, in_pieces
from hissgear.recordings.variables import Array, NoSignal, Variables, find_channels
from hissgear.recordings.vocabulary import HERTZ, SECONDS, rate_from_step, squeeze

LEAD_IN_BYTES = 28
BIG_ENDIAN = 1 << 6
NEVER_CLOSED = 2**64 - 1

log_manager.set_level(logging.ERROR)


def _require_whole(path: Path) -> None:
    """npTDMS reads what it can of a cut-off file, and at most logs a warning."""
    file_bytes = path.stat().st_size
    with path.open("rb") as file:
        while lead_in := file.read(LEAD_IN_BYTES):
            if len(lead_in) < LEAD_IN_BYTES:
                raise truncated("it ends inside a segment's header")
            if not lead_in.startswith(b"TDSm"):
                raise damaged("TDMS", "a segment is out of place")
            (size,) = struct.unpack_from(">Q" if lead_in[4] & BIG_ENDIAN else "<Q", lead_in, 12)
            if size == NEVER_CLOSED:
                raise truncated("the program that wrote it stopped before closing it")
            require_bytes(size, file_bytes - file.tell())
            file.seek(size, 1)


def _pieces(path: Path, group: str, name: str, _index: int) -> Iterator[Numbers]:
    # Given a path, npTDMS would trust a .tdms_index beside it, which may be out of date.
    with path.open("rb") as file:
        with library_reading("TDMS"):
            chunks = TdmsFile.open(file)[group][name].data_chunks()
        while True:
            with library_reading("TDMS"):
                if (chunk := next(chunks, None)) is None:
                    return
                values = chunk[:]
            yield from in_pieces(values)


def _with_properties(load: Callable[[], Trace], properties: dict[str, Any]) -> Trace:
    time_unit = squeeze(str(properties.get("wf_xunit_string", "")))
    if time_unit in HERTZ or squeeze(str(properties.get("wf_xname", ""))) == "frequency":
        raise not_a_waveform("a spectrum")
    trace = replace(load(), unit=str(properties.get("unit_string", "")))
    step = properties.get("wf_increment")
    # LabVIEW writes a step of 1 for samples that have no timing.
    if not isinstance(step, float) or step in (0, 1):
        return trace
    rate_hz = rate_from_step(step * SECONDS.get(time_unit, 1.0))
    return replace(trace, rate_hz=rate_hz, rate_assumes_seconds=False, notes=())


def _group_channels(path: Path, group: Any, shared: dict[str, Any]) -> Channels:
    numeric = [item for item in group.channels() if len(item) and item.dtype.kind in "iuf"]
    variables: Variables = {key: str(value) for key, value in (shared | group.properties).items()}
    for item in numeric:
        if len(item) > path.stat().st_size * 8:
            raise damaged("TDMS", f"it announces {len(item):,} samples")
        column = partial(_pieces, path, group.name, item.name)
        variables[item.name] = Array((len(item),), item.dtype, column)
    try:
        found = find_channels(variables)
    except NoSignal:
        return {}
    return {
        name: partial(_with_properties, load, group[name].properties)
        for name, load in found.items()
    }


def read(path: Path) -> Channels:
    _require_whole(path)
    analogue: Channels = {}
    digital: Channels = {}
    with library_reading("TDMS"), path.open("rb") as file:
        content = TdmsFile.read_metadata(file)
        for group in content.groups():
            for name, load in _group_channels(path, group, content.properties).items():
                channels = digital if group[name].dtype == np.uint8 else analogue
                channels[f"{group.name}/{name}"] = load
    return analogue | digital
