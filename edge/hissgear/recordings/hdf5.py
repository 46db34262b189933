"""MATLAB files of version 7.3, which are HDF5, streamed through h5py."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hissgear.recordings.refusals import (
    MAX_CHANNELS,
    Refusal,
    library_reading,
    require_loadable,
)
from hissgear.recordings.trace import PIECE_SAMPLES, Channels, Numbers
from hissgear.recordings.variables import Array, Variables, find_channels, loaded

MAX_TEXT_LETTERS = 256
MAX_DEPTH = 8
OTHER_CLASSES = ("MATLAB_empty", "MATLAB_object_decode", "MATLAB_sparse")


def _column(path: Path, address: str, index: int) -> Iterator[Numbers]:
    with library_reading("MATLAB 7.3"):
        file = h5py.File(path, "r", locking=False)
    with file:
        with library_reading("MATLAB 7.3"):
            dataset = file[address]
        # HDF5 lists MATLAB's axes backwards, so on a tie the last one runs down a column.
        length, axis = max((size, axis) for axis, size in enumerate(dataset.shape))
        where: list[int | slice] = [index if size > 1 else 0 for size in dataset.shape]
        for start in range(0, length, PIECE_SAMPLES):
            where[axis] = slice(start, start + PIECE_SAMPLES)
            with library_reading("MATLAB 7.3"):
                piece = dataset[tuple(where)]
            yield piece


def _dataset(path: Path, name: str, dataset: Any) -> Variables:
    kind = np.bytes_(dataset.attrs.get("MATLAB_class", b""))
    if dataset.external or dataset.is_virtual or kind == b"logical":
        return {}
    if dataset.nbytes > dataset.id.get_storage_size():  # compressed, or never written
        require_loadable(dataset.nbytes)
    if kind == b"char":
        short = dataset.size <= MAX_TEXT_LETTERS
        return {name: "".join(map(chr, dataset[()].ravel()))} if short else {}
    dtype = np.dtype(complex) if dataset.dtype.names == ("real", "imag") else dataset.dtype
    if dtype.kind not in "iufc":
        return {}
    if dataset.size <= 1:
        return loaded(name, np.asarray(dataset[()]))
    return {name: Array(dataset.shape, dtype, partial(_column, path, dataset.name))}


def _children(name: str, item: Any) -> Iterator[tuple[str, Any]]:
    """A structure's fields or a cell array's cells. Links to other files are not followed."""
    if isinstance(item, h5py.Group):
        for key in item:
            if not key.startswith("#") and isinstance(item.get(key, getlink=True), h5py.HardLink):
                yield f"{name}.{key}".lstrip("."), item[key]
    elif item.size <= MAX_CHANNELS:
        for index, reference in enumerate(item[()].ravel()):
            yield f"{name}.{index + 1}", item.file[reference]


def _datasets(name: str, item: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if any(mark in item.attrs for mark in OTHER_CLASSES):
        return
    if isinstance(item, h5py.Dataset) and not h5py.check_ref_dtype(item.dtype):
        yield name, item
    elif depth < MAX_DEPTH:
        for child in _children(name, item):
            yield from _datasets(*child, depth + 1)


def read(path: Path) -> Channels:
    variables: Variables = {}
    with library_reading("MATLAB 7.3"), h5py.File(path, "r", locking=False) as file:
        for count, (name, dataset) in enumerate(_datasets("", file, 0)):
            if count >= MAX_CHANNELS:
                raise Refusal(f"holds over {MAX_CHANNELS:,} variables.\nSave the signal alone.")
            variables |= _dataset(path, name, dataset)
    return find_channels(variables)
