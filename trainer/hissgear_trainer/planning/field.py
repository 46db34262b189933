"""Settings of the `field` recipe that suit a data set."""

from dataclasses import replace

from hissgear.arrays import Band
from hissgear.features.field import Field
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe
from hissgear.features.window import USABLE_SHARE_OF_RATE
from hissgear_trainer.planning.outline import (
    LOWEST_ULTRASONIC_RATE_HZ,
    ULTRASOUND_HZ,
    WHOLE_BAND_SHARE,
    Outline,
)

HIGHEST_ACOUSTIC_HZ = 225_000.0
FEWEST_PERIODS = 500
"""Of the band's top, in a window. Shorter records are of something faster than sound."""


def candidates(outline: Outline) -> list[Recipe]:
    """The ultrasonic band, or else the band that the data occupies; then the whole band."""
    if outline.band_hz:
        return [_recipe(outline, outline.band_hz)]
    wanted_hz = max(HIGHEST_ACOUSTIC_HZ, FEWEST_PERIODS / outline.window_s)
    reach_hz = WHOLE_BAND_SHARE * min(outline.rate_hz, MAX_WINDOW_SAMPLES / outline.window_s)
    top_hz = float(round(min(wanted_hz, reach_hz)))
    whole = _recipe(outline, (top_hz / 100, top_hz))
    if (
        min(outline.rate_hz, reach_hz / WHOLE_BAND_SHARE) < 0.995 * LOWEST_ULTRASONIC_RATE_HZ
        or outline.window_s * ULTRASOUND_HZ[1] < FEWEST_PERIODS
    ):
        # A heterodyne detector fills a corner of its recorder's band; the rest holds artefacts.
        occupied_hz = round(min(1.25 * outline.top_hz, top_hz), -2)
        if FEWEST_PERIODS / outline.window_s < occupied_hz < top_hz / 2:
            return [_recipe(outline, (occupied_hz / 20, occupied_hz)), whole]
        return [whole]
    return [_recipe(outline, ULTRASOUND_HZ), whole]


def _recipe(outline: Outline, band_hz: Band) -> Field:
    return Field(
        window_s=outline.window_s,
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
