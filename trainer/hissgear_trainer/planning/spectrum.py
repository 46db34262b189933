"""Settings of the `spectrum` recipe that suit a data set."""

from hissgear.arrays import Band
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe
from hissgear.features.spectrum import Spectrum, highest_top_hz
from hissgear_trainer.planning.outline import Outline

PAPER_TOP_HZ = 25_600.0
ULTRASOUND_TOP_HZ = 80_000.0
FEWEST_BINS = 32


def candidates(outline: Outline) -> list[Recipe]:
    """The paper's range and the ultrasonic one, as far as the data reaches."""
    reach_hz = min(outline.rate_hz, MAX_WINDOW_SAMPLES // outline.window_s) / 2
    reach_hz = min(reach_hz, highest_top_hz(outline.window_s))
    if outline.band_hz:
        return [_recipe(outline, (outline.band_hz[0], min(outline.band_hz[1], reach_hz)))]
    tops_hz = [PAPER_TOP_HZ, max(ULTRASOUND_TOP_HZ, round(1.5 * outline.peak_hz, -3))]
    if outline.peak_hz > PAPER_TOP_HZ:
        tops_hz.reverse()
    # A very short recording resolves nothing in a low band.
    least_hz = FEWEST_BINS / outline.min_duration_s
    reachable_hz = (min(max(top_hz, least_hz), reach_hz) for top_hz in tops_hz)
    return [_recipe(outline, (0.0, top_hz)) for top_hz in dict.fromkeys(reachable_hz)]


def _recipe(outline: Outline, band_hz: Band) -> Spectrum:
    return Spectrum(
        window_s=outline.window_s,
        min_duration_s=outline.min_duration_s,
        band_hz=band_hz,
        min_rate_hz=2 * band_hz[1],
    )
