"""Checks the framing of a version 5 MATLAB file before SciPy reads it.

SciPy sets aside whatever a header asks for, does not notice a cut in a variable that it skips,
and crashes the interpreter on an element of an unknown type.
"""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from hissgear.recordings.refusals import damaged, require_bytes, require_loadable

HEADER_BYTES = 128
MATRIX, COMPRESSED = 14, 15
PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
COMPLEX_FLAG = 0x800
# Flags, shape, name and values, for text and for each class of numbers.
PLAIN_CLASS_ELEMENTS = {4: 4, 5: 6} | dict.fromkeys(range(6, 16), 4)


def _elements(file: IO[bytes], order: str, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """The type, start and size of each element between two offsets."""
    while start < stop:
        file.seek(start)
        kind, size = struct.unpack(f"{order}II", file.read(8))
        start += 8
        if kind >> 16:  # up to four bytes are stored inside the tag
            kind, size = kind & 0xFFFF, 0
        require_bytes(size, stop - start)
        yield kind, start, size
        start += size if kind == COMPRESSED else size + -size % 8


def _check_matrix(file: IO[bytes], order: str, start: int, size: int) -> None:
    if not size:
        return
    file.seek(start + 8)
    (flags,) = struct.unpack(f"{order}I", file.read(4))
    needed = PLAIN_CLASS_ELEMENTS.get(flags & 0xFF)
    count = 0
    for kind, inner_start, inner_size in _elements(file, order, start, start + size):
        count += 1
        if kind == MATRIX and needed is None:
            _check_matrix(file, order, inner_start, inner_size)
        elif kind not in PLAIN_TYPES:
            raise damaged("MATLAB", f"it has an element of type {kind}")
    if needed is not None and count < needed + bool(flags & COMPLEX_FLAG):
        raise damaged("MATLAB", "an array lacks its values")


def check_elements(path: Path) -> None:
    with path.open("rb") as file:
        order = {b"IM": "<", b"MI": ">"}.get(file.read(HEADER_BYTES)[-2:])
        if order is None:
            return
        for kind, start, size in _elements(file, order, HEADER_BYTES, path.stat().st_size):
            require_loadable(size)
            if kind == MATRIX:
                _check_matrix(file, order, start, size)
            elif kind == COMPRESSED:  # zlib's checksum guards what is inside
                tag = zlib.decompressobj().decompress(file.read(min(size, 4096)), 8)
                require_loadable(struct.unpack(f"{order}II", tag)[1])
