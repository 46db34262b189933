"""Samples to and from the bytes of a sample frame."""

import numpy as np

from hissgear_bridge.protocol import Encoding
from hissgear_bridge.stream import Samples

MID_12 = 2048


def pack(values: Samples, encoding: Encoding) -> bytes:
    """For the integer encodings, `values` are whole numbers of steps from zero, within range."""
    if encoding == Encoding.FLOAT_32:
        return values.astype("<f4").tobytes()
    if encoding == Encoding.SIGNED_16:
        return values.astype("<i2").tobytes()
    codes = (values + MID_12).astype("<u4")
    pairs = (codes[0::2] | codes[1::2] << 12).astype("<u4")
    return np.ndarray(len(pairs), "V3", pairs, strides=4).tobytes()


def unpack(packed: bytes, encoding: int, *, scale: float) -> Samples:
    if encoding == Encoding.FLOAT_32:
        return np.frombuffer(packed, "<f4").astype(np.float32)
    if encoding == Encoding.SIGNED_16:
        samples = np.frombuffer(packed, "<i2").astype(np.float32)
    else:
        samples = _unpack_12(packed)
    with np.errstate(over="ignore"):
        samples *= np.float32(scale)
    return samples


def _unpack_12(packed: bytes) -> Samples:
    # Three bytes hold two samples: overlapping 16-bit views reach both without copying.
    pair_count = len(packed) // 3
    samples = np.empty(2 * pair_count, np.float32)
    samples[0::2] = np.ndarray(pair_count, "<u2", packed, offset=0, strides=3) & 0x0FFF
    samples[1::2] = np.ndarray(pair_count, "<u2", packed, offset=1, strides=3) >> 4
    samples -= MID_12
    return samples
