"""Settings of the `voiceprint` recipe that suit a data set."""

import math

from hissgear.arrays import Band
from hissgear.features.recipe import MAX_WINDOW_SAMPLES, Recipe
from hissgear.features.voiceprint import (
    MAX_DECIMATION,
    MAX_FRAME_SAMPLES,
    MAX_WAVELET_LEVELS,
    Voiceprint,
)
from hissgear_trainer.planning.outline import ULTRASOUND_HZ, WHOLE_BAND_SHARE, Outline

PAPER_CARRIER_HZ = 38_400.0
PAPER_SENSOR_HZ = 40_000.0
SHIFTED_BANDWIDTH_HZ = 8_000.0
UNIT_RATE_HZ = 250_000.0
HIGHEST_KEPT_RATE_HZ = 400_000.0
"""Faster recordings come from an oscilloscope, and are analysed at the unit's rate."""
FRAMES_PER_WINDOW = 10
BINS_PER_BAND = 16


def candidates(outline: Outline) -> list[Recipe]:
    """The paper's method where the data allows it, then the unshifted band, denoised and not.

    Denoising takes a steady sound for noise, and so can take the very thing that names a class.
    """
    band_hz = outline.band_hz or (0.0, _whole_band_top_hz(outline))
    shifted = [
        _recipe(outline, band, carrier_hz=sum(band) / 2, denoised=True)
        for band in _shiftable_bands(outline)
        if band[1] <= _highest_rate_hz(outline) / 2
        and 2.5 * band[1] <= (band[1] - band[0]) * MAX_DECIMATION
        and (band[1] - band[0]) / 2 * _frame_s(outline) >= BINS_PER_BAND / 2
    ]
    unshifted = [_recipe(outline, band_hz, carrier_hz=None, denoised=d) for d in (True, False)]
    is_audible = not outline.band_hz and outline.peak_hz < ULTRASOUND_HZ[0]
    return [*unshifted, *shifted] if is_audible else [*shifted, *unshifted]


def _frame_s(outline: Outline) -> float:
    """One mains period, unless that would leave a window too few frames."""
    period_s = 1 / (outline.mains_hz or 50)
    return min(period_s, outline.window_s / FRAMES_PER_WINDOW, outline.min_duration_s)


def _highest_rate_hz(outline: Outline) -> float:
    return min(outline.rate_hz, MAX_WINDOW_SAMPLES // outline.window_s)


def _whole_band_top_hz(outline: Outline) -> float:
    wanted_hz = max(ULTRASOUND_HZ[1], 1.5 * outline.peak_hz, BINS_PER_BAND / _frame_s(outline))
    return float(round(min(wanted_hz, WHOLE_BAND_SHARE * _highest_rate_hz(outline))))


def _shiftable_bands(outline: Outline) -> list[Band]:
    if outline.band_hz:
        low_hz, high_hz = outline.band_hz
        return [outline.band_hz] if high_hz <= 2 * low_hz else []
    carriers_hz = [PAPER_CARRIER_HZ]
    # A sensor that rings elsewhere gets a carrier as far below its peak as the paper's is.
    offset_hz = round(outline.peak_hz - PAPER_SENSOR_HZ, -2)
    if outline.peak_hz >= ULTRASOUND_HZ[0] and abs(offset_hz) > SHIFTED_BANDWIDTH_HZ / 2:
        carriers_hz.insert(0, PAPER_CARRIER_HZ + offset_hz)
    return [(hz - SHIFTED_BANDWIDTH_HZ, hz + SHIFTED_BANDWIDTH_HZ) for hz in carriers_hz]


def _recipe(
    outline: Outline, band_hz: Band, *, carrier_hz: float | None, denoised: bool
) -> Voiceprint:
    rate_hz = _highest_rate_hz(outline)
    if rate_hz > HIGHEST_KEPT_RATE_HZ:
        rate_hz = min(rate_hz, max(UNIT_RATE_HZ, 2.5 * band_hz[1]))
    low_hz, high_hz = band_hz[0], min(band_hz[1], rate_hz / 2)
    octaves_to_band = math.ceil(math.log2(rate_hz / 2 / low_hz)) if low_hz else 0
    frame_s = _frame_s(outline)
    if carrier_hz is None:
        frame_s = min(frame_s, (MAX_FRAME_SAMPLES - 1) / rate_hz)
    return Voiceprint(
        window_s=outline.window_s,
        min_duration_s=outline.min_duration_s,
        band_hz=(low_hz, high_hz),
        min_rate_hz=2 * high_hz,
        rate_hz=rate_hz,
        wavelet_levels=min(max(4, octaves_to_band), MAX_WAVELET_LEVELS) if denoised else 0,
        carrier_hz=carrier_hz,
        frame_s=frame_s,
    )
