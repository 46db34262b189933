"""Finds where a table's numbers start, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from hissgear.recordings import vocabulary as words
from hissgear.recordings.refusals import MAX_CHANNELS, Refusal
from hissgear.recordings.text.dialect import Dialect, find_dialect, is_number
from hissgear.recordings.trace import Numbers

MAX_HEAD_LINES = 20_000
MAX_HEAD_LETTERS = 1 << 22
MAX_LINE_LETTERS = 1 << 18
SAMPLE_ROWS = 128
# Tektronix and Siglent scopes put their settings in the three columns left of the samples.
SIDE_COLUMNS = 3
MIN_ROW_SAMPLES = 64

_NUMBERS_ONLY = re.compile(
    r"(?=.*(\d|nan|inf))([-+\d.,;|\"'\s\u2212\u2019\u221e]|(?<=[\d.])e|nan|inf(inity)?)*+",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[].*[)\]]|[mkuμ]?(v|volts?|a|amps?|ampere|pa|g)|value|sequence|-|", re.I)


@dataclass(frozen=True)
class Column:
    position: int
    name: str
    unit: str
    first_values: Numbers


@dataclass(frozen=True)
class Layout:
    """`head` is the lines read so far; the numbers start at `head[start]`."""

    dialect: Dialect
    head: Sequence[str]
    start: int
    columns: tuple[Column, ...]
    is_one_row: bool = False


def _read_head(file: IO[str]) -> tuple[list[str], list[int]]:
    """The first lines, and which of them hold only numbers."""
    lines: list[str] = []
    numeric: list[int] = []
    letters = 0
    while len(numeric) < SAMPLE_ROWS and len(lines) < MAX_HEAD_LINES and letters < MAX_HEAD_LETTERS:
        if not (line := file.readline(MAX_LINE_LETTERS)):
            break
        if "\0" in line:
            raise Refusal(
                "is not UTF-8 text.\nSave a table as 'CSV UTF-8'. For bare binary samples, "
                "name the file .bin and give --sample-type."
            )
        if _NUMBERS_ONLY.fullmatch(line):
            numeric.append(len(lines))
        lines.append(line.rstrip("\n"))
        letters += len(line)
        if len(line) == MAX_LINE_LETTERS:
            break
    return lines, numeric


def _kind(cell: str) -> str:
    if is_number(cell):
        return "number"
    return "date" if cell[:1].isdigit() else "text" if cell else "empty"


def _usual_kinds(rows: list[list[str]]) -> list[str]:
    """A column of numbers may have gaps."""
    width = Counter(len(row) for row in rows).most_common(1)[0][0]
    if width > MAX_CHANNELS:
        raise Refusal(f"has over {MAX_CHANNELS:,} columns.\nSave each signal as a column.")
    counts = [Counter(_kind(row[n]) for row in rows if n < len(row)) for n in range(width)]
    return [
        "number" if count["number"] * 4 > len(rows) else count.most_common(1)[0][0]
        for count in counts
    ]


def _is_data(row: list[str], kinds: list[str], positions: list[int]) -> bool:
    first = positions[0]
    return (
        len(row) > positions[-1]
        and is_number(row[first])
        and all(_kind(row[position]) != "text" for position in positions)
        and (first >= SIDE_COLUMNS or [_kind(cell) for cell in row[:first]] == kinds[:first])
    )


def _headings(above: list[list[str]], positions: list[int]) -> list[tuple[str, str]]:
    """Each column's name and unit, from the one or two rows above the numbers."""
    wide = [
        [row[position] for position in positions] if len(row) > positions[-1] else None
        for row in above
    ]
    blank = [""] * len(positions)
    upper, lower = ([None, None, *wide])[-2:]
    if lower is None:
        return list(zip(blank, blank, strict=True))
    if _is_unit_row(lower) and (upper or len(lower) > 1):
        names = upper or blank
        if len(names) > 1 and words.squeeze(names[0]) == "source":
            names[0] = ""
        return [
            (words.split_unit(name)[0], unit.strip(" ()[]") or words.split_unit(name)[1])
            for name, unit in zip(names, lower, strict=True)
        ]
    if len(lower) > 1 and words.stated_rate_hz(lower[0], lower[1]):
        lower = blank
    return [words.split_unit(name) for name in lower]


def _is_unit_row(cells: list[str]) -> bool:
    is_time_unit = words.squeeze(cells[0]) in words.SECONDS | words.HERTZ
    return is_time_unit or all(_UNIT.fullmatch(cell) for cell in cells)


def _no_numbers() -> Refusal:
    return Refusal("is not a recording: it has no column of numbers.\nExport the waveform itself.")


def find_layout(file: IO[str]) -> Layout:
    head, numeric = _read_head(file)
    filled = [n for n, line in enumerate(head) if re.search(r"[^\s,;|\"]", line)]
    # Dates or labels may stand beside the numbers; then the later rows are the surest.
    typical = numeric if 2 * len(numeric) > len(filled[:16]) or len(numeric) > 1 else []
    typical = typical or [n for n in filled if re.search(r"\d", head[n])][len(filled) // 2 :]
    if not (typical := (typical or numeric)[-SAMPLE_ROWS:]):
        raise _no_numbers()
    heading = next((head[n] for n in reversed(filled) if n < typical[0]), "")
    dialect = find_dialect([head[n] for n in typical], heading)
    rows = {n: dialect.cells(dialect.plain(head[n])) for n in {*filled, *typical}}
    if len(typical) == 1 and len(rows[typical[0]]) >= MIN_ROW_SAMPLES:
        return Layout(dialect, head, typical[0], (Column(0, "", "", np.empty(0)),), is_one_row=True)
    kinds = _usual_kinds([rows[n] for n in typical])
    positions = [position for position, kind in enumerate(kinds) if kind == "number"]
    data = [n for n in filled if positions and _is_data(rows[n], kinds, positions)]
    if not data:
        raise _no_numbers()
    above = [dialect.cells(head[n].lstrip("#%")) for n in filled if n < data[0]][-2:]
    columns = tuple(
        Column(position, name, unit, _values([rows[n][position] for n in data]))
        for position, (name, unit) in zip(positions, _headings(above, positions), strict=True)
    )
    return Layout(dialect, head, data[0], columns)


def _values(cells: list[str]) -> Numbers:
    return np.array([cell for cell in cells if is_number(cell)], float)
