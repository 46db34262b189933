"""From a recording to its rows of features."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from hissgear.arrays import Mask, Samples
from hissgear.errors import UnsuitableSignalError
from hissgear.features import flaws
from hissgear.features.measurement import (
    MOST_LONG_WINDOWS,
    Measurement,
    long_recording_windows,
    measure,
    recording_windows,
)
from hissgear.features.recipe import Recipe
from hissgear_trainer.datasets import Entry
from hissgear_trainer.training.pauses import SILENT_ABOVE
from hissgear_trainer.training.recolour import draw_colouring, recoloured
from hissgear_trainer.training.table import Rows


@dataclass(frozen=True)
class Effort:
    windows: int
    """The most to take from one recording, evenly spread."""
    copies: int = 0
    """Recoloured copies of the recording."""
    copied_windows: int = 1
    """Windows in each copy."""
    long_copies: int = 0
    """Recoloured copies of a long window."""


@dataclass(frozen=True)
class _Row:
    features: list[np.ndarray]
    cues: list[list[float]]
    copy: int
    is_long: bool
    follows_mains: bool
    flaws: tuple[str, ...]

    @classmethod
    def of(
        cls, measured: Sequence[Measurement], copy: int, found: tuple[str, ...], *, is_long: bool
    ) -> "_Row":
        return cls(
            [each.features for each in measured],
            [list(each.cues.values()) for each in measured],
            copy,
            is_long,
            measured[0].window.mains.found,
            found,
        )


def _measure_all(
    recipes: Sequence[Recipe], samples: Samples, rate_hz: float, mains_hz: float | None
) -> tuple[list[Measurement], tuple[str, ...]]:
    """No measurements at all, unless every recipe gives one."""
    results = [measure(recipe, samples, rate_hz=rate_hz, mains_hz=mains_hz) for recipe in recipes]
    measured = [each for each, _ in results if each]
    return measured if len(measured) == len(recipes) else [], results[0][1]


def _spread(count: int, most: int) -> list[int]:
    return [(2 * index + 1) * count // (2 * min(count, most)) for index in range(min(count, most))]


def _recoloured_rows(
    recipes: Sequence[Recipe],
    originals: Sequence[Sequence[Measurement]],
    *,
    copies: int,
    windows_each: int,
    is_long: bool,
) -> Iterable[_Row]:
    rng = np.random.default_rng(zlib.crc32(originals[0][0].window.samples.tobytes()))
    shortest_s = recipes[0].window_s if is_long else recipes[0].min_duration_s
    for copy in range(1, copies + 1):
        colouring = draw_colouring(originals[0][0].window, rng)
        for turn in range(min(windows_each, len(originals))):
            original = originals[(copy * windows_each + turn) % len(originals)]
            window = max((each.window for each in original), key=lambda each: each.rate_hz)
            site = replace(colouring[0], rate_hz=window.rate_hz)
            samples = recoloured(window, (site, colouring[1]), rng, min_duration_s=shortest_s)
            measured, _ = _measure_all(recipes, samples, window.rate_hz, window.stated_mains_hz)
            # A copy that the noise has swallowed would teach that noise is a defect.
            if measured and not _is_silent(measured[0]) > _is_silent(original[0]):
                yield _Row.of(measured, copy, (), is_long=is_long)


def _is_silent(measured: Measurement) -> bool:
    return measured.cues["featureless"] > SILENT_ABOVE


def rows_of(
    windows: Iterable[Samples],
    recipes: Sequence[Recipe],
    effort: Effort,
    *,
    long_windows: Iterable[Samples] = (),
    rate_hz: float,
    mains_hz: float | None = None,
    name: str,
) -> Rows:
    rows: list[_Row] = []
    found: tuple[str, ...] = ()
    for is_long, pieces, copies, each in (
        (False, windows, effort.copies, effort.copied_windows),
        (True, long_windows, effort.long_copies, 1),
    ):
        originals: list[list[Measurement]] = []
        for samples in pieces:
            measured, found = _measure_all(recipes, samples, rate_hz, mains_hz)
            if measured:
                rows.append(_Row.of(measured, 0, found, is_long=is_long))
                if len(originals) < copies * each:
                    originals.append(measured)
        if not rows:
            meaning = flaws.MEANINGS[found[0] if found else flaws.NOT_FINITE]
            raise UnsuitableSignalError(f"{name} holds no usable signal.\n{meaning}")
        if originals:
            rows += _recoloured_rows(
                recipes, originals, copies=copies, windows_each=each, is_long=is_long
            )
    return Rows(
        features=tuple(map(np.array, zip(*(row.features for row in rows), strict=True))),
        cues=tuple(map(np.array, zip(*(row.cues for row in rows), strict=True))),
        copies=np.array([row.copy for row in rows]),
        is_long=np.array([row.is_long for row in rows]),
        follows_mains=np.array([row.follows_mains for row in rows]),
        flaws=tuple(row.flaws for row in rows),
    )


def extract(entry: Entry, recipes: Sequence[Recipe], effort: Effort) -> Rows:
    recording = entry.open()
    rate_hz = recording.require_rate_hz()
    strictest = max(recipes, key=lambda recipe: recipe.min_rate_hz)
    size = strictest.window_samples(rate_hz)
    count = sum(-(-length // size) for length in recording.segment_lengths)
    wanted = set(_spread(count, effort.windows))
    windows = (
        samples
        for position, samples in enumerate(recording_windows(strictest, recording))
        if position in wanted
    )
    long_windows = long_recording_windows(strictest, recording)
    return rows_of(
        windows,
        recipes,
        effort,
        long_windows=islice(long_windows, min(MOST_LONG_WINDOWS, effort.windows // 2)),
        rate_hz=rate_hz,
        mains_hz=entry.mains_hz,
        name=str(entry.path),
    )


def kept_rows(rows: Rows, keep: Mask) -> Rows:
    return Rows(
        features=tuple(each[keep] for each in rows.features),
        cues=tuple(each[keep] for each in rows.cues),
        copies=rows.copies[keep],
        is_long=rows.is_long[keep],
        follows_mains=rows.follows_mains[keep],
        flaws=tuple(each for each, is_kept in zip(rows.flaws, keep, strict=True) if is_kept),
    )
