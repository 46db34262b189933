import math
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hissgear.features.spectrum import Spectrum
from hissgear.features.voiceprint import Voiceprint
from hissgear.features.window import Window

RATE_HZ = 100_000
SHIFTED = Voiceprint(
    window_s=0.2,
    min_duration_s=0.02,
    band_hz=(30_400, 46_400),
    min_rate_hz=92_800,
    rate_hz=RATE_HZ,
    wavelet_levels=4,
    carrier_hz=38_400,
    frame_s=0.02,
)
UNSHIFTED = replace(SHIFTED, band_hz=(0, 45_000), carrier_hz=None, wavelet_levels=0)
SPECTRUM = Spectrum(window_s=0.2, min_duration_s=0.01, band_hz=(0, 25_600), min_rate_hz=51_200)
RECIPES = [SHIFTED, UNSHIFTED, SPECTRUM]


def features(recipe, samples, *, rate_hz=RATE_HZ, mains_hz=None):
    samples = np.asarray(samples, np.float32)
    row = recipe.features(
        Window(samples, rate_hz=rate_hz, band_hz=recipe.band_hz, stated_mains_hz=mains_hz)
    )
    assert (row.shape, row.dtype) == ((recipe.feature_count,), np.float32)
    assert np.isfinite(row).all()
    return row


def bursts(count=20_000):
    return np.random.default_rng(0).standard_normal(count) * (
        1 + 9 * (np.arange(count) % 2000 < 200)
    )


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1e9, 0), (-1, 0), (1, 2048)])
def test_gain_and_offset_drop_out(recipe, gain, offset):
    changed = features(recipe, gain * bursts() + offset)
    np.testing.assert_allclose(changed, features(recipe, bursts()), atol=5e-3)


@pytest.mark.parametrize("recipe", RECIPES)
@given(share=st.floats(0, 1))
def test_any_allowed_length_is_judged(recipe, share):
    duration_s = recipe.min_duration_s + share * (recipe.window_s - recipe.min_duration_s)
    assert features(recipe, bursts(int(duration_s * RATE_HZ))).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(
    "samples",
    [np.full(20_000, 3), np.arange(20_000) == 777, np.arange(20_000) % 2, np.sin(np.arange(2e4))],
    ids=["flat", "click", "nyquist", "tone"],
)
def test_signals_that_denoise_to_nothing_give_finite_features(recipe, samples):
    assert np.abs(features(recipe, samples)).max() < 100


@pytest.mark.parametrize("recipe", RECIPES)
def test_samples_may_be_a_read_only_column(recipe):
    table = np.stack([bursts(), bursts()], axis=1).astype(np.float32)
    table.flags.writeable = False
    np.testing.assert_array_equal(features(recipe, table[:, 0]), features(recipe, bursts()))


def test_spectrum_is_the_mean_amplitude_in_equal_bands():
    samples = np.random.default_rng(3).standard_normal(10_240).cumsum()
    amplitudes = np.abs(np.fft.rfft(samples.reshape(10, 1024))).mean(axis=0)
    amplitudes[0] = 0
    # A band's edges fall in the middle of a bin.
    bands = ((amplitudes[:-1] + amplitudes[1:]) / 2).reshape(64, 8).mean(axis=1)
    found = features(SPECTRUM, samples, rate_hz=51_200, mains_hz=50)
    np.testing.assert_allclose(found, bands / np.linalg.norm(bands), atol=1e-5)


@pytest.mark.parametrize("rate_hz", [51_200, 96_000, 192_000])
@pytest.mark.parametrize("mains_hz", [50, 60])
def test_spectrum_places_tones_alike_at_any_rate_and_mains(rate_hz, mains_hz):
    angles = 2 * np.pi * np.arange(rate_hz // 5) / rate_hz
    samples = 4 * np.sin(3000 * angles) + 3 * np.sin(15_000 * angles)
    row = features(SPECTRUM, samples, rate_hz=rate_hz, mains_hz=mains_hz)
    assert row[[3000 // 400, 15_000 // 400]] == pytest.approx([0.8, 0.6], abs=0.09)


@pytest.mark.parametrize(
    "change",
    [
        {"rate_hz": 1e9},
        {"rate_hz": 48_000},
        {"wavelet_levels": 1000},
        {"wavelet_levels": 2.5},
        {"carrier_hz": 60_000},
        {"band_hz": (38_399, 38_401)},
        {"frame_s": 1e-6},
        {"frame_s": 1.0},
    ],
    ids=str,
)
def test_senseless_or_costly_voiceprint_settings_are_refused(change):
    with pytest.raises(ValueError, match=r"must|too narrow"):
        replace(SHIFTED, **change)


@pytest.mark.parametrize("recipe", [SHIFTED, SPECTRUM])
@pytest.mark.parametrize("value", [math.nan, math.inf, -1])
def test_no_setting_may_be_negative_or_not_finite(recipe, value):
    for field in fields(recipe):
        with pytest.raises(ValueError, match=r"must|at most"):
            replace(recipe, **{field.name: (0, value) if field.name == "band_hz" else value})
