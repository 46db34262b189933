"""NumPy's NPY and NPZ files, streamed. Nothing is ever unpickled."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from hissgear.recordings.packed import read_packed
from hissgear.recordings.refusals import (
    MAX_CHANNELS,
    Refusal,
    damaged,
    library_reading,
    require_bytes,
    require_loadable,
)
from hissgear.recordings.trace import Channels, Numbers
from hissgear.recordings.variables import Array, Variables, find_channels, loaded

MAX_SETTING_BYTES = 4096

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def _variables(name: str, opener: Opener, size_bytes: int) -> Variables:
    with library_reading("NumPy"), opener() as file:
        first_version = np.lib.format.read_magic(file) == (1, 0)
        shape, by_columns, dtype = (
            np.lib.format.read_array_header_1_0(file)
            if first_version
            else np.lib.format.read_array_header_2_0(file)
        )
        start, count = file.tell(), math.prod(shape)
        if dtype.hasobject:
            return {}
        if min(shape, default=0) < 0:
            raise damaged("NumPy", f"its shape is {shape}")
        require_bytes(count * dtype.itemsize, size_bytes - start)
        if count == 1 and dtype.itemsize <= MAX_SETTING_BYTES:
            return loaded(name, np.frombuffer(file.read(dtype.itemsize), dtype))
    sizes = [size for size in shape if size > 1] or [count]
    length = max(sizes)
    interleaved = (sizes[0] == length) != by_columns

    def column(field: str, index: int) -> Iterator[Numbers]:
        stride, skipped = (count // length, index) if interleaved else (1, index * length)
        with opener() as file:
            file.seek(start + skipped * dtype.itemsize)
            for piece in read_packed(file, dtype, length, stride):
                yield piece[field] if dtype.names else piece

    kinds = {field: dtype[field] for field in dtype.names or ()} or {"": dtype}
    return {
        f"{name}.{field}".strip("."): Array(shape, kind, partial(column, field))
        for field, kind in kinds.items()
        if kind.kind in "iufc" and count
    }


def _archive(path: Path) -> Variables:
    import zipfile
    import zlib

    @contextmanager
    def member(name: str) -> Iterator[IO[bytes]]:
        try:
            with zipfile.ZipFile(path) as archive, archive.open(name) as file:
                yield file
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise damaged("NPZ", error) from error

    with library_reading("NPZ"), zipfile.ZipFile(path) as archive:
        members = [item for item in archive.infolist() if item.filename.endswith(".npy")]
    if len(members) > MAX_CHANNELS // 10:
        raise Refusal(f"holds {len(members):,} arrays.\nSave each recording in a file of its own.")
    variables: Variables = {}
    for item in members:
        if item.compress_type != zipfile.ZIP_STORED:
            require_loadable(item.file_size)
        name = item.filename.removesuffix(".npy")
        variables |= _variables(name, partial(member, item.filename), item.file_size)
    return variables


def read(path: Path) -> Channels:
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if is_archive:
        return find_channels(_archive(path))
    return find_channels(_variables("", lambda: path.open("rb"), path.stat().st_size))
