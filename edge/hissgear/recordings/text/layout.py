"""Finds where a table's numbers start, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from hissgear.recordings import vocabulary as words
from hissgear.recordings.refusals import MAX_CHANNELS, Refusal
from hissgear.recordings.text.dialect import MISSING, Dialect, find_dialect, is_number
from hissgear.recordings.trace import Numbers

MAX_HEAD_LINES = 20_000
MAX_HEAD_LETTERS = 1 << 22
MAX_LINE_LETTERS = 1 << 18
SAMPLE_ROWS = 128
# Tektronix and Siglent scopes put their settings in the three columns left of the samples.
SIDE_COLUMNS = 3
MIN_ROW_SAMPLES = 64
MATHCAD_LINES = 4

_NUMBERS_ONLY = re.compile(
    r"(?=.*(\d|nan|inf))([-+\d.,;|\"'\s\u2212\u2019\u221e]|(?<=[\d.])e|nan|inf(inity)?)*+",
    re.IGNORECASE,
)
_SURE_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]|volts?|sequence", re.IGNORECASE)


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
        and (is_number(row[first]) or row[first].lower() in MISSING - {""})
        and (first >= SIDE_COLUMNS or [_kind(cell) for cell in row[:first]] == kinds[:first])
    )


def _data_lines(rows: dict[int, list[str]], kinds: list[str], positions: list[int]) -> list[int]:
    """From the first row of numbers on. A spoilt row just above it counts, to be reported."""
    data = [n for n, row in rows.items() if positions and _is_data(row, kinds, positions)]
    for index, line in enumerate(data):
        if all(_kind(rows[line][position]) != "text" for position in positions):
            return data[index - (line - 1 in data) :]
    raise _no_numbers()


def _headings(above: list[list[str]], positions: list[int]) -> list[tuple[str, str]]:
    """Each column's name and unit, from the one or two rows above the numbers."""
    blank = [""] * len(positions)
    rows = [[row[n] for n in positions] if len(row) > positions[-1] else blank for row in above]
    upper, lower = [blank, blank, *(row for row in rows if not _is_setting(row))][-2:]
    if not _is_unit_row(lower) or (len(lower) == 1 and upper == blank):
        return [words.split_unit(name) for name in lower]
    names = [words.split_unit("" if name.lower() == "source" else name) for name in upper]
    units = [unit.strip(" ()[]-") for unit in lower]
    # With a unit of its own below it, `X(CH1)` is all name.
    return [
        (whole if own and unit and own != unit else name, unit or own)
        for whole, (name, own), unit in zip(upper, names, units, strict=True)
    ]


def _is_setting(cells: list[str]) -> bool:
    """Channels may be called 1 and 2, but not 0.125 or 250000."""
    return any(is_number(cell) and not re.fullmatch(r"\d{1,3}", cell) for cell in cells)


def _is_unit_row(cells: list[str]) -> bool:
    if any(words.TIME.fullmatch(words.squeeze(words.split_unit(cell)[0])) for cell in cells):
        return False
    units = [cell for cell in cells if cell]
    return any(
        words.squeeze(cell) in words.SECONDS | words.HERTZ or _SURE_UNIT.fullmatch(cell)
        for cell in units
    ) or (bool(units) and all(re.fullmatch(r"[mu]?V|-", cell) for cell in units))


def _is_mathcad_header(rows: list[list[str]]) -> bool:
    """A Tektronix .dat file starts with its length, its interval and its trigger's place."""
    text = " ".join(cell for row in rows for cell in row)
    pattern = rf"[1-9]\d{{2,}} [1-9](\.\d*)?[eE]-\d+ -?\d+ {words.NUMBER}"
    return re.fullmatch(pattern, text) is not None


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
    data = _data_lines({n: rows[n] for n in filled}, kinds, positions)
    if not data[0] and _is_mathcad_header([rows[n] for n in data[:MATHCAD_LINES]]):
        settings = [f"Record Length={head[0]}", f"Sample Interval={head[1]}"]
        head[:MATHCAD_LINES] = [*settings, "", ""]
        return Layout(dialect, head, MATHCAD_LINES, (Column(0, "", "", np.empty(0)),))
    above = [dialect.cells(head[n].lstrip("#%")) for n in filled if n < data[0]][-4:]
    columns = tuple(
        Column(position, name, unit, _values([rows[n][position] for n in data]))
        for position, (name, unit) in zip(positions, _headings(above, positions), strict=True)
    )
    return Layout(dialect, head, data[0], columns)


def _values(cells: list[str]) -> Numbers:
    return np.array([cell for cell in cells if is_number(cell)], float)
