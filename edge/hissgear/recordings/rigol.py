"""Rigol .wfm files, through RigolWFM. Its codes are scaled a piece at a time, to save memory."""

import struct
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np
from RigolWFM import Channel, detect_model, dho

from hissgear.recordings.packed import Packed, scaled
from hissgear.recordings.refusals import (
    Refusal,
    damaged,
    library_reading,
    peak_detect,
    require_loadable,
)
from hissgear.recordings.trace import Channels, Trace, in_pieces
from hissgear.recordings.vocabulary import rate_from_step

KIND = "Rigol .wfm"
PARSERS = {"B": "1000b", "C": "1000c", "E": "1000e", "2": "2000", "4": "4000", "6": "6000"}
UNITS = {"v": "V", "a": "A", "w": "W"}
PEAK_MODE = 2

DHO_HEAD_BYTES = 1 << 22
DHO_PADDING_BYTES = 24
# Samples of all channels, step in ticks, samples of one channel, and that count again.
DHO_DATA_HEADER = struct.Struct("<Q8xI4xII8x")
DHO800_SETTINGS, DHO1000_SETTINGS = 5, 9
DHO_TICKS_S = {DHO800_SETTINGS: 0.8e-9, DHO1000_SETTINGS: 10e-9}


class _Codes(Channel):  # type: ignore[misc]
    """A channel without the float64 volts and times, which take 16 bytes for each sample."""

    def calc_times_and_volts(self, midpoint: float = 127.0, **_: Any) -> None:
        self.midpoint = midpoint


def _parse(file: IO[bytes], family: str) -> Any:
    series = PARSERS[family]
    parsers = import_module(f"RigolWFM.rigol_{series}_wfm")
    return getattr(parsers, f"Rigol{series}Wfm").from_io(file)


def _is_peak_detect(header: Any, family: str) -> bool:
    # The DS4000's header has the DS2000's layout, but the library has not named this field.
    mode = header.unknown_3 & 0xFFFF if family == "4" else getattr(header, "acquisition_mode", 0)
    return bool(mode == PEAK_MODE)


def _eight_bit_trace(path: Path, family: str, number: int) -> Trace:
    with library_reading(KIND), path.open("rb") as file:
        parsed = _parse(file, family)
        header = parsed.header
        if _is_peak_detect(header, family):
            raise peak_detect()
        channel = _Codes(parsed, number, f"wfm{PARSERS[family]}", str(number))
        codes, gain = channel.raw, -channel.y_scale
        offset = channel.y_scale * channel.midpoint - channel.y_offset
        own_time_base = family == "E" and number == 2 and header.trigger_mode.name == "alt"
        step_s = 1 / header.time2.sample_rate_hz if own_time_base else channel.seconds_per_point
        return Trace(
            segment_lengths=(len(codes),),
            pieces=lambda _: (scaled(piece, gain, offset) for piece in in_pieces(codes)),
            rate_hz=rate_from_step(step_s),
            unit=UNITS.get(channel.unit.name),
        )


def _eight_bit_channels(path: Path, family: str) -> Channels:
    require_loadable(path.stat().st_size)
    with path.open("rb") as file:
        parsed = _parse(file, family)
        name = f"wfm{PARSERS[family]}"
        numbers = range(1, len(parsed.header.ch) + 1)
        enabled = [number for number in numbers if _Codes(parsed, number, name, "").enabled]
    return {f"CH{number}": partial(_eight_bit_trace, path, family, number) for number in enabled}


def _dho_data_header(head: bytes, padding_start: int) -> tuple[int, int, int, int]:
    """It follows a run of zeros, and its first bytes may be zeros too."""
    first_set = len(head) - len(head[padding_start:].lstrip(b"\0"))
    usual = padding_start + DHO_PADDING_BYTES
    start = usual if 0 <= first_set - usual < 4 else first_set
    total, ticks, count, count_again = DHO_DATA_HEADER.unpack_from(head, start)
    if not (count and count == count_again and 1 <= (lanes := round(total / count)) <= 4):
        raise damaged(KIND, "its samples cannot be found")
    return start + DHO_DATA_HEADER.size, lanes, count, ticks


def _dho_channels(path: Path) -> Channels:
    # The library's public reader needs 20 bytes for each sample, and takes a lone CH2 for CH1.
    with path.open("rb") as file:
        head = file.read(DHO_HEAD_BYTES)
    blocks, end = dho._parse_blocks(head)
    is_dho800, scales = dho._extract_volt_calibration(blocks)
    kind = DHO800_SETTINGS if is_dho800 else DHO1000_SETTINGS
    settings = {block.block_id: content for block, content, _ in blocks if block.block_type == kind}
    enabled = [number for number in sorted(scales) if settings[number][0]]
    start, lanes, count, ticks = _dho_data_header(head, end)
    if lanes not in (len(enabled), 4):
        raise Refusal("stores its channels in an unknown order.\nUse the scope's .bin export.")

    def trace(number: int) -> Trace:
        gain, _, offset = scales[number]
        packed = Packed(
            path=path,
            dtype=np.dtype("<u2"),
            starts=(start,),
            count=count,
            lanes=lanes,
            lane=number - 1 if lanes == 4 else enabled.index(number),
            gain=gain,
            offset=offset,
        )
        return packed.trace(rate_hz=rate_from_step(ticks * DHO_TICKS_S[kind]), unit="V")

    return {f"CH{number}": partial(trace, number) for number in enabled}


def read(path: Path) -> Channels:
    with library_reading(KIND):
        family = detect_model(str(path))
        if family == "Z":
            raise Refusal(
                "is from a Rigol DS1000Z series scope (such as the DS1054Z), whose .wfm files "
                "cannot be turned into the right volts.\nUse the scope's CSV export."
            )
        return _dho_channels(path) if family == "DHO" else _eight_bit_channels(path, family)
