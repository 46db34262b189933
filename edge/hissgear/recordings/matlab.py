"""MATLAB files of versions 4 to 7, through SciPy, one variable at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace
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
from hissgear.recordings.trace import Channels, Numbers
from hissgear.recordings.variables import Array, Variables, find_channels, loaded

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


def _large_column(path: Path, variable: str, name: str, index: int) -> Iterator[Numbers]:
    array = _flatten(variable, _load(path, [variable])[variable])[name]
    if isinstance(array, str) or array.dtype.kind == "c":  # the listing does not tell
        raise iq_record()
    yield from array.column(index)


def _let_go(path: Path, variable: str, found: Variables) -> Variables:
    """Large arrays are loaded again when they are read, so that only one is held at a time."""
    return {
        name: replace(item, column=partial(_large_column, path, variable, name))
        if isinstance(item, Array) and item.length > LARGE_VALUES
        else item
        for name, item in found.items()
    }


def _listing(path: Path) -> dict[str, Array | None]:
    """The variables that may matter; large arrays of numbers are described without loading them."""
    check_elements(path)
    with path.open("rb") as file:
        entries = scipy.io.whosmat(file)
    listing: dict[str, Array | None] = {}
    for name, shape, kind in entries:
        if kind in NUMBER_CLASSES | {"char", "struct", "cell"} and not name.startswith("__"):
            dtype = np.dtype(kind if kind in NUMBER_CLASSES else object)
            count = math.prod(map(int, shape))
            require_loadable(count * dtype.itemsize)
            is_large = kind in NUMBER_CLASSES and count > LARGE_VALUES
            column = partial(_large_column, path, name, name)
            listing[name] = Array(shape, dtype, column) if is_large else None
    return listing


def _variables(path: Path) -> Variables:
    listing = _listing(path)
    rest = _load(path, [name for name, array in listing.items() if array is None])
    variables: Variables = {}
    for name, array in listing.items():
        variables |= {name: array} if array else _let_go(path, name, _flatten(name, rest[name]))
    return variables


def read(path: Path) -> Channels:
    with library_reading("MATLAB"):
        variables = _variables(path)
    return find_channels(variables)
