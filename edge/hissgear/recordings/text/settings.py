"""What an instrument says about its record in the lines above, or beside, the numbers."""

import re
from collections.abc import Iterator
from itertools import pairwise

from hissgear.recordings import vocabulary as words
from hissgear.recordings.refusals import iq_record, not_a_waveform, peak_detect
from hissgear.recordings.text.layout import SIDE_COLUMNS, Layout

MAX_SETTING_LINES = 200
MODE_KEYS = "ptfmt|pointformat|(waveform)?type|(acq(uisition|uire)?)?mode"


def _pairs(layout: Layout) -> Iterator[tuple[str, str]]:
    beside = layout.columns[0].position >= SIDE_COLUMNS
    lines = layout.head[: MAX_SETTING_LINES if beside else min(layout.start, MAX_SETTING_LINES)]
    rows = [_cells(line, layout) for line in lines]
    for row in rows:
        for key, value, unit in zip(row, row[1:], [*row[2:], ""], strict=False):
            has_unit = words.squeeze(unit) in words.SECONDS | words.HERTZ
            yield key, f"{value} {unit}" if has_unit else value
    # Rigol puts the value of Increment under its name.
    for upper, lower in pairwise(rows):
        if "increment" in (names := [name.lower() for name in upper][: len(lower)]):
            yield "increment", lower[names.index("increment")]


def _cells(line: str, layout: Layout) -> list[str]:
    # Siglent names the channel before each value: `CH1:0.000002 CH2:0.000002`.
    line = re.sub(r"(?i)(?<=[,;\t])(?:CH\d|Analog):([^ ,;\t]*(?:,\d+\b)?)[^,;\t]*", r"\1", line)
    if layout.dialect.delimiter != ",":
        line = layout.dialect.plain(re.sub(r"(?<!\d),", ";", line))
    elif '"' in line:
        line = layout.dialect.plain(line)
    cells = re.split(r'[=:]"? *[,;\t|]|[,;\t|=:]', line)
    if len(cells) == 1:  # `Sample rate 250 kHz`
        cells = re.split(r" (?=\d)", line, maxsplit=1)
    return [cell.strip(' "#%') for cell in cells]


class Settings:
    def __init__(self, layout: Layout) -> None:
        self._pairs = [(words.squeeze(key), value) for key, value in _pairs(layout) if value]

    def _all(self, keys: str) -> list[str]:
        return [value for key, value in self._pairs if re.fullmatch(keys, key)]

    def text(self, keys: str) -> str:
        return next(iter(self._all(keys)), "")

    def count(self, keys: str) -> int | None:
        counts = (float(text) for text in self._all(keys) if re.fullmatch(words.NUMBER, text))
        return next((int(count) for count in counts if 1 <= count < 1e15), None)

    @property
    def rate_hz(self) -> float | None:
        """An interval describes the rows; a rate may be the converter's, before thinning."""
        pairs = sorted(self._pairs, key=lambda pair: not words.INTERVAL.match(pair[0]))
        rates = (words.stated_rate_hz(re.sub("^rate", "samplerate", k), v) for k, v in pairs)
        return next((rate_hz for rate_hz in rates if rate_hz), None)

    @property
    def time_unit(self) -> str:
        return words.squeeze(self.text("(horizontal|x)units?"))

    def require_waveform(self) -> None:
        for mode in map(words.squeeze, self._all(MODE_KEYS)):
            if mode.startswith(("env", "peak", "pkdetect", "pdetect")):
                raise peak_detect()
            if mode == "iq":
                raise iq_record()
            if mode == "digital":
                raise not_a_waveform("digital lines")
        if self.time_unit in words.HERTZ:
            raise not_a_waveform("a spectrum")
