"""Settings of the `field` recipe that suit a data set."""

from dataclasses import replace

from hissgear.arrays import Band
from hissgear.features.field import MIN_RHYTHM_S, Field
from hissgear.features.measurement import LEAST_LONG_WINDOWS
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe
from hissgear.features.window import USABLE_SHARE_OF_RATE
from hissgear_trainer.planning.outline import (
    LOWEST_ULTRASONIC_RATE_HZ,
    ULTRASOUND_HZ,
    WHOLE_BAND_SHARE,
    Outline,
)

HIGHEST_ACOUSTIC_HZ = 225_000.0
LONG_WINDOW_S = 2.0
FEWEST_PERIODS = 500
"""Of the band's top, in a window. Shorter records are of something faster than sound."""


def _usable_rate_hz(outline: Outline) -> float:
    return min(outline.rate_hz, MAX_WINDOW_SAMPLES / outline.window_s)


def _whole_band_top_hz(outline: Outline) -> float:
    wanted_hz = max(HIGHEST_ACOUSTIC_HZ, FEWEST_PERIODS / outline.window_s)
    return float(round(min(wanted_hz, WHOLE_BAND_SHARE * _usable_rate_hz(outline))))


def candidates(outline: Outline) -> list[Recipe]:
    """The ultrasonic band, or else the band that the data occupies; then the whole band."""
    if outline.band_hz:
        return [_recipe(outline, outline.band_hz)]
    top_hz = _whole_band_top_hz(outline)
    whole = _recipe(outline, (top_hz / 100, top_hz))
    if (
        _usable_rate_hz(outline) < 0.995 * LOWEST_ULTRASONIC_RATE_HZ
        or outline.window_s * ULTRASOUND_HZ[1] < FEWEST_PERIODS
    ):
        # A heterodyne detector fills a corner of its recorder's band; the rest holds artefacts.
        occupied_hz = round(min(1.25 * outline.top_hz, top_hz), -2)
        if FEWEST_PERIODS / outline.window_s < occupied_hz < top_hz / 2:
            return [_recipe(outline, (occupied_hz / 20, occupied_hz)), whole]
        return [whole]
    return [_recipe(outline, ULTRASOUND_HZ), whole]


def _long_window_s(outline: Outline) -> float | None:
    """No longer than the recordings, so that it can be learnt and validated."""
    length_s = min(LONG_WINDOW_S, outline.usual_duration_s)
    is_worthwhile = length_s >= LEAST_LONG_WINDOWS * outline.window_s
    top_hz = outline.band_hz[1] if outline.band_hz else _whole_band_top_hz(outline)
    fits = 2 * top_hz * length_s <= MAX_WINDOW_SAMPLES
    return length_s if is_worthwhile and fits and outline.min_duration_s >= MIN_RHYTHM_S else None


def _recipe(outline: Outline, band_hz: Band) -> Field:
    return Field(
        window_s=outline.window_s,
        long_window_s=_long_window_s(outline),
        min_duration_s=outline.min_duration_s,
        band_hz=band_hz,
        min_rate_hz=min(outline.rate_hz, 2 * band_hz[1]),
    )


def for_envelope_alone(recipe: Recipe, outline: Outline) -> Recipe:
    """The envelope needs the sensor's resonance, and not the whole ultrasonic band."""
    if recipe.band_hz != ULTRASOUND_HZ:
        return recipe
    needed_hz = max(LOWEST_ULTRASONIC_RATE_HZ, round(outline.peak_hz / USABLE_SHARE_OF_RATE, -3))
    return replace(recipe, min_rate_hz=min(recipe.min_rate_hz, needed_hz))
