"""MATLAB files of versions 4 to 7, through SciPy, one variable at a time."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from hissgear.recordings.matlab_elements import check_elements
from hissgear.recordings.refusals import (
    iq_record,
    library_reading,
    require_loadable,
)
from hissgear.recordings.trace import Channels, Numbers, in_pieces
from hissgear.recordings.variables import Array, Variables, column_of, find_channels, loaded

NUMBER_CLASSES = {"double", "single"} | {f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}
# Smaller variables are loaded together, in one pass over the file.
LARGE_VALUES = 1 << 20


def _load(path: Path, names: list[str]) -> dict[str, Any]:
    with library_reading("MATLAB"), path.open("rb") as file:
        content = scipy.io.loadmat(file, variable_names=names)
        return {name: content[name] for name in names}


def _flatten(name: str, value: Any) -> Variables:
    if not isinstance(value, np.ndarray) or isinstance(value, scipy.io.matlab.MatlabOpaque):
        return {}
    if not value.dtype.hasobject:
        return loaded(name, value)
    variables: Variables = {}
    for index, item in enumerate(value.ravel(order="F")):
        item_name = name if value.size == 1 else f"{name}.{index + 1}"
        if value.dtype.names is None:  # a cell array
            variables |= _flatten(item_name, item)
        for field in value.dtype.names or ():
            variables |= _flatten(f"{item_name}.{field}", item[field])
    return variables


def _large_column(path: Path, name: str, index: int) -> Iterator[Numbers]:
    values = _load(path, [name])[name]
    if values.dtype.kind == "c":
        raise iq_record()
    yield from in_pieces(column_of(values, index))


def read(path: Path) -> Channels:
    with library_reading("MATLAB"):
        check_elements(path)
        with path.open("rb") as file:
            listing = scipy.io.whosmat(file)
    wanted = {
        name: (shape, kind)
        for name, shape, kind in listing
        if kind in NUMBER_CLASSES | {"char", "struct", "cell"} and not name.startswith("__")
    }
    large = {}
    for name, (shape, kind) in wanted.items():
        dtype = np.dtype(kind if kind in NUMBER_CLASSES else object)
        require_loadable(math.prod(map(int, shape)) * dtype.itemsize)
        if kind in NUMBER_CLASSES and math.prod(shape) > LARGE_VALUES:
            large[name] = Array(shape, dtype, partial(_large_column, path, name))
    small = _load(path, [name for name in wanted if name not in large])
    variables: Variables = {}
    with library_reading("MATLAB"):
        for name in wanted:
            variables |= {name: large[name]} if name in large else _flatten(name, small[name])
    return find_channels(variables)
