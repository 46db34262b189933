"""Recognising a recording by its samples, whatever its name or file format."""

import base64
import hashlib
from collections.abc import Iterable

from hissgear.recordings import Recording

FINGERPRINT_BYTES = 6
MAX_FINGERPRINTS = 20_000
"""Bounds the model's size. A larger training set is remembered by a fair sample."""
_BLOCK_SAMPLES = 1 << 18


def digest(recording: Recording) -> bytes:
    hasher = hashlib.sha256()
    for segment in range(len(recording.segment_lengths)):
        for block in recording.blocks(segment, _BLOCK_SAMPLES):
            hasher.update(block.data)
    return hasher.digest()


def fingerprint(full_digest: bytes) -> bytes:
    return full_digest[:FINGERPRINT_BYTES]


def pack(digests: Iterable[bytes]) -> str:
    kept = sorted(map(fingerprint, digests))[:MAX_FINGERPRINTS]
    return base64.b64encode(b"".join(kept)).decode()


def unpack(text: str) -> set[bytes]:
    packed = base64.b64decode(text)
    starts = range(0, len(packed), FINGERPRINT_BYTES)
    return {packed[start : start + FINGERPRINT_BYTES] for start in starts}
