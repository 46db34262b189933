"""A table that lists recordings and their labels, as a person or a spreadsheet saved it."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from hissgear.recordings.refusals import printable
from hissgear_trainer.datasets.entry import DatasetError, Entry

MAX_BYTES = 64 * 1024**2
MAX_TITLE_ROWS = 50
DELIMITERS = ",;\t|"
COLUMNS = ("path", "label", "group", "rate_hz", "channel", "mains_hz", "sample_type", "simulated")
ALIASES = dict.fromkeys(("rate", "sample_rate", "sample_rate_hz"), "rate_hz") | {
    "mains": "mains_hz"
}
YES_OR_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
NOT_GIVEN = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}


class _BadRow(Exception):
    """The message continues 'manifest.csv, line 3: '."""


def read_manifest(manifest: Path) -> tuple[Entry, ...]:
    text = _read_text(manifest)
    entries = []
    has_lone_quote = text.count('"') % 2
    for line, cells in _records(manifest, text):
        try:
            if has_lone_quote and any("\n" in cell for cell in cells.values()):
                raise _BadRow("a cell runs over several lines.\nLook for an unclosed quote.")
            entries.append(_entry(manifest.parent, cells))
        except _BadRow as problem:
            raise DatasetError(printable(f"{manifest}, line {line}: {problem}")) from None
    if not entries:
        raise DatasetError(f"{manifest} lists no recordings.\nAdd a row for each one.")
    return tuple(entries)


def _read_text(manifest: Path) -> str:
    if manifest.stat().st_size > MAX_BYTES or not manifest.is_file():
        raise DatasetError(
            f"{manifest} is not a manifest, which is a file of at most {MAX_BYTES >> 20} MiB.\n"
            "Give a folder of class folders, or a table with the columns path and label."
        )
    try:
        return manifest.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DatasetError(
            f"{manifest} is not UTF-8 text.\nIf it is a manifest, save it as 'CSV UTF-8'. "
            "Otherwise give a folder of class folders."
        ) from error


def _rows(manifest: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield reader.line_num, row
    except csv.Error as error:
        raise DatasetError(
            f"{manifest}, line {reader.line_num}: {error}.\nLook for a quote that is not closed."
        ) from error


def _column_name(cell: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", cell.casefold()))
    name = ALIASES.get(name, name)
    return next((known for known in COLUMNS if known.replace("_", "") == name), name)


def _records(manifest: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The delimiter is the one under which a row names both `path` and `label`."""
    for delimiter in DELIMITERS:
        rows = _rows(manifest, text, delimiter)
        for line, row in islice(rows, MAX_TITLE_ROWS):
            header = [_column_name(cell) for cell in row]
            if not {"path", "label"} <= set(header):
                continue
            if twice := [name for name in COLUMNS if header.count(name) > 1]:
                raise DatasetError(
                    f"{manifest}, line {line}: two columns are called {twice[0]}.\nKeep one."
                )
            return _body(manifest, header, rows)
    raise DatasetError(
        f"{manifest} has no header row that names the columns path and label.\n"
        "Start it with a line such as: path,label,group,rate_hz"
    )


def _body(
    manifest: Path, header: list[str], rows: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[int, dict[str, str]]]:
    width = max(index for index, name in enumerate(header) if name) + 1
    for line, row in rows:
        if _is_furniture(header, row):
            continue
        if any(cell.strip() for cell in row[width:]):
            raise DatasetError(
                f"{manifest}, line {line}: it has more cells than the header.\n"
                "Put quotes round any cell that holds the separator."
            )
        yield line, {name: _unguarded(cell) for name, cell in zip(header, row, strict=False)}


def _is_furniture(header: list[str], row: list[str]) -> bool:
    """A comment, the header again (two manifests joined), or a row of units."""
    filled = [cell.strip() for cell in row if cell.strip()]
    is_comment = filled[0].startswith("# ") or (filled[0].startswith("#") and len(row) == 1)
    is_units = all(re.fullmatch(r"[(\[].*[)\]]|hz|-+", cell, re.IGNORECASE) for cell in filled)
    return is_comment or is_units or [_column_name(cell) for cell in row] == header


def _unguarded(cell: str) -> str:
    """Drops the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return cell[1:] if re.match(r"'[=+\-@'\t\r\n]", cell) else cell


def _is_given(column: str, cell: str) -> bool:
    is_users_text = column in ("path", "label", "group")
    return cell.strip().lower() not in ({""} if is_users_text else NOT_GIVEN)


def _entry(folder: Path, cells: dict[str, str]) -> Entry:
    given = {name: cell.strip() for name, cell in cells.items() if _is_given(name, cell)}
    for name in ("path", "label"):
        if name not in given:
            raise _BadRow(f"it has no {name}.\nFill it in, or delete the row.")
        if re.search(r"[\0\n]", given[name]):
            raise _BadRow(f"its {name} is not one line of text.\nLook for an unclosed quote.")
    simulated = YES_OR_NO.get(given.get("simulated", "no").lower())
    if simulated is None:
        raise _BadRow(f"simulated is {given['simulated']!r}.\nWrite yes or no.")
    mains_hz = _frequency_hz("mains_hz", given)
    if mains_hz not in (None, 50, 60):
        raise _BadRow(f"mains_hz is {given['mains_hz']!r}.\nWrite 50 or 60, or leave it empty.")
    return Entry(
        path=_locate(folder, given["path"]),
        label=cells["label"],
        group=cells["group"] if "group" in given else None,
        rate_hz=_frequency_hz("rate_hz", given),
        channel=given.get("channel"),
        mains_hz=int(mains_hz) if mains_hz else None,
        sample_type=given.get("sample_type"),
        simulated=simulated,
    )


def _frequency_hz(column: str, given: dict[str, str]) -> float | None:
    if column not in given:
        return None
    cell = given[column]
    match = re.fullmatch(
        r"\+?([\d.,]+)(e[+-]?\d+)?([kmg]?)(hz|sa?/s)?", re.sub(r"[\s'_\u2019]", "", cell.lower())
    )
    if match and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", match[1]) and not (match[2] or match[3]):
        raise _BadRow(
            f"{column} is {cell!r}, where the mark could be for thousands or for decimals.\n"
            "Write it without a thousands mark, such as 250000."
        )
    try:
        value = float(_plain(match[1]) + (match[2] or "")) * PREFIXES[match[3]] if match else 0.0
    except ValueError:
        value = 0.0
    if not 0 < value < math.inf:
        raise _BadRow(f"{column} is {cell!r}, which is not a frequency.\nWrite a number of Hz.")
    return value


def _plain(digits: str) -> str:
    """Without thousands marks, and with a decimal point."""
    grouped = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?", digits)
    if grouped and (grouped[2] or grouped[3]):
        digits = digits.replace(grouped[1], "")
    return digits.replace(",", ".")


def _locate(folder: Path, written: str) -> Path:
    """Finds the file as Windows or macOS would have, where the manifest may have been written."""
    path = folder / written.replace("\\", "/")
    try:
        if path.exists():
            return path
        found = Path(path.anchor)
        for part in path.parts[1 if path.anchor else 0 :]:
            if not (found / part).exists():
                (part,) = (item.name for item in found.iterdir() if _fold(item.name) == _fold(part))
            found /= part
    except (OSError, ValueError):  # no such file, or two; opening it will say so
        return path
    return found


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
