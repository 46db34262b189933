"""The one path from samples to features, for training, files and live streams alike."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from hissgear.arrays import Floats, Samples
from hissgear.diagnosis import Indicators
from hissgear.errors import UnsuitableSignalError
from hissgear.features.flaws import NOT_FINITE, examine
from hissgear.features.recipe import Recipe
from hissgear.features.strangeness import CUES
from hissgear.features.window import Window
from hissgear.units import hertz, hertz_range, seconds

if TYPE_CHECKING:
    from hissgear.recordings import Recording

SAFE_SPAN = (1e-5, 1e7)
"""Outside it, fourth powers of the samples could leave the range of float32."""
RESAMPLED_AT_ONCE = 1 << 20
RATE_TOLERANCE = 0.005
"""Instruments' clocks and printed time columns are not exact."""
LEAST_LONG_WINDOWS = 1.5
"""A long window of fewer windows than this would hear little more than one does."""
MOST_LONG_WINDOWS = 16
"""Bounds the time that a second look takes."""
MAX_LONG_SAMPLES = 25_000_000
"""As recorded. Bounds the memory that a second look takes."""


@dataclass(frozen=True)
class Measurement:
    window: Window
    features: Floats
    cues: dict[str, float]
    scale: float
    """What the window's samples were divided by."""

    @property
    def indicators(self) -> Indicators:
        read = self.window.indicators
        if self.scale == 1:
            return read
        levels = ("rms", "peak", "mains_line", "twice_mains_line")
        return replace(read, **{name: getattr(read, name) * self.scale for name in levels})


def measure(
    recipe: Recipe,
    samples: Samples,
    *,
    rate_hz: float,
    mains_hz: float | None = None,
    clip_levels: tuple[float, float] | None = None,
    cue_measures: Mapping[str, Callable[[Window], float]] | None = None,
) -> tuple[Measurement | None, tuple[str, ...]]:
    """One window's measurement and flaws. A flat or non-finite window has flaws alone."""
    condition = examine(samples, clip_levels=clip_levels)
    if not condition.span > 0:
        return None, condition.flaws
    scale = 1.0 if SAFE_SPAN[0] < condition.span < SAFE_SPAN[1] else condition.span
    if scale != 1:
        samples = samples / np.float32(scale)
    analysis_rate_hz = recipe.analysis_rate_hz(rate_hz)
    if abs(analysis_rate_hz / rate_hz - 1) > 1e-6:
        samples = _resampled(samples, rate_hz, analysis_rate_hz)
    window = Window(
        samples, rate_hz=analysis_rate_hz, band_hz=recipe.band_hz, stated_mains_hz=mains_hz
    )
    if cue_measures is None:
        cue_measures = {name: CUES[name].measure for name in recipe.cues}
    cues = {name: cue(window) for name, cue in cue_measures.items()}
    features = recipe.features(window)
    if not np.isfinite(features).all():  # a classifier would give them an ordinary label
        return None, (*condition.flaws, NOT_FINITE)
    return Measurement(window, features, cues, scale), condition.flaws


def _resampled(samples: Samples, from_hz: float, to_hz: float) -> Samples:
    import soxr

    # The filter starts from zero, so an offset would ring at both ends like a pulse.
    offset = samples.mean()
    stream = soxr.ResampleStream(from_hz, to_hz, 1)
    pieces = np.array_split(samples, len(samples) // RESAMPLED_AT_ONCE + 1)
    return np.concatenate(
        [stream.resample_chunk(piece - offset, last=piece is pieces[-1]) for piece in pieces]
    )


def check_rate(recipe: Recipe, rate_hz: float, *, name: str) -> None:
    if not 0 < rate_hz < float("inf"):
        raise UnsuitableSignalError(f"{name} has a sample rate of {rate_hz}.\nGive it in Hz.")
    if rate_hz < recipe.min_rate_hz * (1 - RATE_TOLERANCE):
        raise UnsuitableSignalError(
            f"{name} is sampled at {hertz(rate_hz)}, but this model listens at "
            f"{hertz_range(recipe.band_hz)}.\nRecord at {hertz(recipe.min_rate_hz)} or more, "
            "or train a model on recordings like this one."
        )


def is_long_enough(recipe: Recipe, sample_count: int, rate_hz: float) -> bool:
    return sample_count >= round(recipe.min_duration_s * rate_hz * (1 - RATE_TOLERANCE))


def check_duration(recipe: Recipe, sample_count: int, rate_hz: float, *, name: str) -> None:
    if not sample_count or not is_long_enough(recipe, sample_count, rate_hz):
        raise UnsuitableSignalError(
            f"{name} lasts {seconds(sample_count / rate_hz)}, but this model needs at least "
            f"{seconds(recipe.min_duration_s)}.\n"
            "Record for longer, or train a model on recordings like this one."
        )


def windows(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """The windows of one segment, given in blocks of a window each.

    A remainder is filled up from the block before it, unless it is too small a part to matter.
    """
    previous, seen = None, 0
    for block in blocks:
        seen += len(block)
        if previous is None or len(block) == len(previous):
            yield block
        elif len(block) >= min(len(previous) / 2, seen / 10) or not np.isfinite(block).all():
            yield np.concatenate([previous[len(block) :], block])
        previous = block


def signal_windows(signal: Samples, size: int) -> Iterator[Samples]:
    return windows(signal[start : start + size] for start in range(0, len(signal), size))


def _suits_long_window(recipe: Recipe, sample_count: int, rate_hz: float) -> bool:
    return (
        recipe.long_window_s is not None
        and sample_count >= LEAST_LONG_WINDOWS * recipe.window_samples(rate_hz)
        and recipe.long_window_samples(rate_hz) <= MAX_LONG_SAMPLES
    )


def _spread_out(pieces: Iterator[Samples], *, count: float) -> Iterator[Samples]:
    return islice(pieces, 0, None, math.ceil(count / MOST_LONG_WINDOWS))


def long_signal_windows(recipe: Recipe, signal: Samples, rate_hz: float) -> Iterator[Samples]:
    """Spread over the signal. None, if it is hardly longer than a window."""
    if _suits_long_window(recipe, len(signal), rate_hz):
        size = recipe.long_window_samples(rate_hz)
        yield from _spread_out(signal_windows(signal, size), count=len(signal) / size)


def long_recording_windows(recipe: Recipe, recording: "Recording") -> Iterator[Samples]:
    """Spread over the recording. None, if no segment is much longer than a window."""
    rate_hz = recording.require_rate_hz()
    if _suits_long_window(recipe, max(recording.segment_lengths), rate_hz):
        size = recipe.long_window_samples(rate_hz)
        count = sum(recording.segment_lengths) / size
        yield from _spread_out(_segment_windows(recipe, recording, size), count=count)


def recording_windows(recipe: Recipe, recording: "Recording") -> Iterator[Samples]:
    """Raises UnsuitableSignalError, naming the file, if the recipe cannot judge it."""
    rate_hz, name = recording.require_rate_hz(), str(recording.path)
    check_rate(recipe, rate_hz, name=name)
    check_duration(recipe, max(recording.segment_lengths), rate_hz, name=name)
    yield from _segment_windows(recipe, recording, recipe.window_samples(rate_hz))


def _segment_windows(recipe: Recipe, recording: "Recording", size: int) -> Iterator[Samples]:
    for segment, length in enumerate(recording.segment_lengths):
        if is_long_enough(recipe, length, recording.require_rate_hz()):
            yield from windows(recording.blocks(segment, size))
