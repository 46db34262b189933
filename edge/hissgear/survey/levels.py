"""A meter's readings, in dB over the background."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hissgear.diagnosis import Diagnosis, Indicators

NAMES = {
    "rms": "RMS",
    "peak": "Peak",
    "mains_line": "Mains",
    "twice_mains_line": "Twice mains",
}
LINE_FLOOR = 0.01
"""Of the background's RMS. Noise alone gives lines about this high, and by chance far lower."""


@dataclass(frozen=True, kw_only=True)
class Background:
    """What the sensor heard on dead metal."""

    time: str
    indicators: Indicators
    spectrum_db: Sequence[float]
    sounded_like: str | None
    """The defect that the model heard in it, if any: then it was no background."""


@dataclass(frozen=True)
class Level:
    name: str
    db: float | None
    """Over the background if there is one, else over one of the signal's units."""


def decibels(amplitude: float) -> float:
    return 20 * math.log10(max(amplitude, 1e-20))


def levels_of(diagnosis: Diagnosis, background: Background | None) -> dict[str, Level]:
    return {
        key: Level(name, _level_db(key, diagnosis.indicators, background))
        for key, name in NAMES.items()
    }


def _level_db(key: str, heard: Indicators | None, background: Background | None) -> float | None:
    if heard is None:
        return None
    if background is None:
        return decibels(getattr(heard, key))
    quiet = background.indicators
    return decibels(getattr(heard, key)) - decibels(
        max(getattr(quiet, key), LINE_FLOOR * quiet.rms)
    )


def decibel_unit(unit: str) -> str:
    return {"V": "dBV", "full scale": "dBFS", "": "dB"}.get(unit, f"dB re 1 {unit}")
