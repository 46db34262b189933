"""Streams whose every sample can be checked from its number alone."""

import numpy as np

from hissgear_bridge.packing import pack
from hissgear_bridge.protocol import COUNTER_MODULUS, Encoding, Hello, SampleFrame, encode
from hissgear_bridge.stream import Block, Event

SCALE = 2.0**-11


def hello(**changes):
    fields = {
        "device_id": "E6614103E7",
        "stream_id": 7,
        "rate_hz": 250_000.0,
        "scale": SCALE,
        "unit": "full scale",
        "adc_bits": 12,
    }
    return Hello(**fields | changes)


def steps_at(start, count):
    numbers = np.arange(start, start + count, dtype=np.int64)
    return ((numbers * 2_654_435_761 >> 7) % 4096 - 2048).astype(np.float32)


def frame(start, count, *, after=None, encoding=Encoding.PACKED_12, **fields):
    values = steps_at(start, count) * (SCALE if encoding == Encoding.FLOAT_32 else 1)
    return encode(
        SampleFrame(
            tag=(after or hello()).tag,
            counter=start % COUNTER_MODULUS,
            encoding=encoding,
            packed=pack(values, encoding),
            **fields,
        )
    )


def blocks_in(items):
    return [item for item in items if isinstance(item, Block)]


def kinds_in(items):
    return [item.kind for item in items if isinstance(item, Event)]


def is_right(block):
    return np.array_equal(block.samples, steps_at(block.start_sample, len(block.samples)) * SCALE)
