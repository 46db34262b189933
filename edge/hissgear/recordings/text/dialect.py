"""How a table separates its cells and writes its numbers."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.recordings.refusals import Refusal
from hissgear.recordings.timebase import is_ramp
from hissgear.recordings.vocabulary import NUMBER

OVER_RANGE = 9.9e37
"""What SCPI instruments write for a sample that is off the screen. PicoScope writes infinity."""

MISSING = {"", "na", "n/a", "#n/a", "null"}
SPELLINGS = {
    "\u221e": str(OVER_RANGE),
    "Infinity": str(OVER_RANGE),
    "\u2212": "-",
    "\u00a0": " ",
    "\u202f": " ",
}
_NUMBER = re.compile(rf"{NUMBER}|[+-]?(nan|inf(inity)?)", re.IGNORECASE | re.ASCII)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


@dataclass(frozen=True)
class Dialect:
    """A delimiter of None is any run of blanks."""

    delimiter: str | None
    decimal_comma: bool = False
    thousands: str = ""

    def plain(self, text: str) -> str:
        """The same text, with its numbers as NumPy reads them."""
        for spelling, plain in SPELLINGS.items():
            if spelling[0] in text:
                text = text.replace(spelling, plain)
        if self.delimiter == ",":
            return re.sub(r'"[^"\n]*"', self._plain_quoted, text) if '"' in text else text
        return self._plain_marks(text)

    def _plain_quoted(self, cell: re.Match[str]) -> str:
        return self._plain_marks(cell[0])

    def _plain_marks(self, text: str) -> str:
        if self.thousands:
            text = re.sub(rf"(?<=\d){re.escape(self.thousands)}(?=\d{{3}}(?!\d))", "", text)
        return text.replace(",", ".") if self.decimal_comma else text

    def cells(self, line: str) -> list[str]:
        if self.delimiter is None:  # a unit in brackets belongs to the word before it
            cells = re.findall(r'"[^"]*"|(?:[^\s(\[]+ ?)?[(\[][^()\[\]]{0,20}[)\]]|\S+', line)
        elif '"' in line:
            try:
                cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
            except csv.Error:
                cells = [line]
        else:
            cells = line.split(self.delimiter)
        return [cell.strip().strip('"').strip() for cell in cells]


def _ambiguous(line: str, readings: str) -> Refusal:
    return Refusal(
        f"is ambiguous: {line.strip()[:40]!r} could be {readings}.\n"
        "Save it with decimal points and no thousands marks, under a row of column names."
    )


def _comma_separates(rows: Sequence[str], heading: str) -> bool:
    """Without a decimal point in sight, `12,5` is one number or two."""
    text = "\n".join(rows)
    if re.search(r'[."]|, |,[+-]', text):
        return True
    if re.search(r"\d +[+-]?\d+,\d|,\d+ +[+-]?\d", text) and ":" not in text:
        return False
    if re.search(r",.*,|[:/]|,$", text, re.MULTILINE):
        return True
    if re.search(r"(?m)^ *-0,|,0\d|,\d+[eE]", text) or not all("," in row for row in rows):
        return False
    leading = [cell for row in rows if is_number(cell := row.partition(",")[0].strip())]
    if is_ramp(np.array(leading, float)) or (heading and "," in heading):
        return True
    if heading or set(leading) == {"0"}:
        return False
    raise _ambiguous(rows[0], "one number with a decimal comma, or two columns")


def _delimiter(rows: Sequence[str], heading: str) -> str | None:
    for mark in ";\t|,":
        if 2 * sum(mark in row for row in rows) > len(rows):
            return None if mark == "," and not _comma_separates(rows, heading) else mark
    return None


def _thousands_mark(cells: list[str]) -> str:
    for cell in cells:
        grouped = re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,' \u2019])\d{3}(\1\d{3})*([.,]\d+)?", cell)
        if grouped and (grouped[2] or grouped[3] or grouped[1] not in ".,"):
            return grouped[1]
    return ""


def _require_clear_marks(column: Sequence[str], marks: str) -> None:
    """Beside 512, is 1,024 a thousand or one? Decimals would not all have three digits."""
    marked = [cell for cell in column if re.search(r"\d[.,]\d", cell)]
    if (
        marked
        and any(re.fullmatch(r"[+-]?\d{3}", cell) for cell in column)
        and all(re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}[{marks}]\d{{3}}", cell) for cell in marked)
    ):
        raise _ambiguous(marked[0], "written with a decimal mark or with a thousands mark")


def find_dialect(rows: Sequence[str], heading: str) -> Dialect:
    """From some rows of numbers, and the line above them."""
    rows = [Dialect(";").plain(row) for row in rows]
    delimiter = _delimiter(rows, heading)
    table = [Dialect(delimiter).cells(row) for row in rows]
    if not (thousands := _thousands_mark([cell for row in table for cell in row])):
        for column in zip(*table, strict=False):
            _require_clear_marks(column, "," if delimiter == "," else ".,")
    return Dialect(delimiter, decimal_comma=thousands != ",", thousands=thousands)
