"""Turns a table's lines into numbers, a piece of the file at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np

from hissgear.recordings.refusals import Refusal, truncated
from hissgear.recordings.text.dialect import MISSING, is_number
from hissgear.recordings.text.layout import MAX_LINE_LETTERS, Layout
from hissgear.recordings.trace import Numbers

PIECE_LETTERS = 1 << 20
MAX_FOOTER_LINES = 100


@dataclass(frozen=True)
class Piece:
    """`values` has a column for each position asked for. `gaps` are rows whose last was empty."""

    values: Numbers
    gaps: Sequence[int] = ()


class Rows:
    """The rows under a layout's header. `footer` is the first line of any text after them."""

    def __init__(self, layout: Layout, positions: Sequence[int]) -> None:
        self._layout, self._positions = layout, positions
        self._line_number = layout.start + 1
        self.footer: tuple[int, str] | None = None

    def pieces(self, file: IO[str]) -> Iterator[Piece]:
        for text in self._texts(file):
            lines = self._layout.dialect.plain(text).split("\n")
            if (piece := self._piece(lines)) is not None:
                yield piece
            self._line_number += len(lines)

    def _texts(self, file: IO[str]) -> Iterator[str]:
        for _ in islice(file, self._layout.start):
            pass
        rest = ""
        while text := file.read(PIECE_LETTERS):
            if self._layout.is_one_row:
                text = text.replace(self._layout.dialect.delimiter or " ", "\n")
            whole, newline, rest = (rest + text).rpartition("\n")
            if len(rest) > MAX_LINE_LETTERS:
                raise Refusal("has a line that is too long.\nSave each signal as a column.")
            if newline:
                yield whole
        if rest.strip("\x1a \t"):
            self._require_whole(rest)
            yield rest

    def _require_whole(self, last_line: str) -> None:
        """A file that was cut in the middle of a row ends unlike its other rows."""
        layout = self._layout
        if layout.is_one_row or not re.match(r"[\s,;\"]*[-+.\d]", last_line):
            return
        shapes = {self._ending(line) for line in layout.head[layout.start : -1] if line.strip()}
        if len(shapes) == 1 and len(layout.head) > 16 and self._ending(last_line) < shapes.pop():
            raise truncated(f"its last row, {last_line[:60]!r}, is incomplete")

    def _ending(self, line: str) -> tuple[int, bool, int]:
        """How many cells it has, whether the last has an exponent, and its final run of digits."""
        dialect = self._layout.dialect
        cells = [cell for cell in dialect.cells(dialect.plain(line)) if cell] or [""]
        tail = re.search(r"([.eE])[+-]?(\d*)$", cells[-1])
        return len(cells), bool(tail and tail[1] != "."), len(tail[2]) if tail else 0

    def _piece(self, lines: list[str]) -> Piece | None:
        if not any(map(str.strip, lines)):
            return None
        if self.footer is None:
            try:
                return Piece(self._numbers(lines, self._layout.dialect.delimiter, self._positions))
            except ValueError:
                pass  # not only numbers: see what else is there
        rows = [row for n, line in enumerate(lines) if (row := self._tidied(n, line))]
        if not rows:
            return None
        tidy = [",".join(cell or "nan" for cell in row) for row in rows]
        gaps = [index for index, row in enumerate(rows) if not row[-1]]
        return Piece(self._numbers(tidy, ",", range(len(self._positions))), gaps)

    @staticmethod
    def _numbers(lines: list[str], delimiter: str | None, positions: Sequence[int]) -> Numbers:
        return np.loadtxt(lines, delimiter=delimiter, usecols=positions, comments=None, ndmin=2)

    def _tidied(self, offset: int, line: str) -> list[str] | None:
        """The wanted cells, with missing values empty; None for a line that is no row of data."""
        cells = self._layout.dialect.cells(line)
        if not any(cells) or re.match(r'\s*"?(#(?![A-Z/0]+[!?]|N/A)|%|//)', line):
            return None
        number = self._line_number + offset
        wanted = [cells[n] if n < len(cells) else "" for n in self._positions]
        wanted = ["" if cell.lower() in MISSING else cell for cell in wanted]
        first = next(cell for cell in cells if cell)
        stray = next((cell for cell in wanted if cell and not is_number(cell)), None)
        is_words = re.match(r"[^\W\d]|[-=*_]{3}", first) and first.lower() not in MISSING
        if is_words and (stray or not wanted[0] or self._starts_with_numbers(first)):
            self.footer = self.footer or (number, line)
            if number - self.footer[0] < MAX_FOOTER_LINES:
                return None
        if self.footer is not None:
            raise _not_a_number(*self.footer)
        if stray is not None:
            raise _not_a_number(number, stray)
        if len(cells) <= max(self._positions):
            raise truncated(f"line {number:,} has too few cells")
        return wanted

    def _starts_with_numbers(self, first_cell: str) -> bool:
        """So that `Total,12.5` is not a row, even where only its second cell is wanted."""
        return self._layout.columns[0].position == 0 and not is_number(first_cell)


def _not_a_number(line_number: int, text: str) -> Refusal:
    return Refusal(
        f"has {text.strip()[:40]!r} on line {line_number:,}, where a number should be.\n"
        "Correct that line, or export one record again."
    )
