from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hissgear.features.window import Window
from hissgear_trainer.planning import spectrum, voiceprint
from hissgear_trainer.planning.outline import Outline

PAPER = Outline(
    rate_hz=250_000, window_s=0.5, min_duration_s=0.2, mains_hz=None, band_hz=None, peak_hz=40_000
)


def test_the_papers_records_get_the_papers_settings_first():
    first = voiceprint.candidates(PAPER)[0]
    assert (first.carrier_hz, first.frame_s, first.wavelet_levels) == (38_400, 0.02, 4)
    assert first.min_rate_hz <= 96_000


def test_a_frame_is_a_mains_period_or_a_tenth_of_a_short_record():
    assert voiceprint.candidates(replace(PAPER, mains_hz=60))[0].frame_s == 1 / 60
    short = replace(PAPER, window_s=0.02, min_duration_s=0.016)
    assert {each.frame_s for each in voiceprint.candidates(short)} == {0.002}


@pytest.mark.parametrize("peak_hz", [25_000, 70_000, 150_000])
def test_the_carrier_follows_the_sensor(peak_hz):
    recipes = voiceprint.candidates(replace(PAPER, rate_hz=1e6, peak_hz=peak_hz))
    assert recipes[0].carrier_hz == peak_hz - 1600
    assert recipes[-1].band_hz[1] > peak_hz


def test_speech_is_not_shifted():
    recipes = voiceprint.candidates(replace(PAPER, rate_hz=8000, peak_hz=500))
    assert {(each.carrier_hz, each.band_hz) for each in recipes} == {(None, (0, 3600))}


@pytest.mark.parametrize("planner", [voiceprint, spectrum])
def test_an_oscilloscopes_model_accepts_the_units_rate(planner):
    for recipe in planner.candidates(replace(PAPER, rate_hz=50e6)):
        assert recipe.min_rate_hz <= 192_000
        assert recipe.analysis_rate_hz(50e6) <= 250_000


@pytest.mark.parametrize("planner", [voiceprint, spectrum])
def test_a_given_band_is_kept(planner):
    recipes = planner.candidates(replace(PAPER, band_hz=(30_000, 50_000)))
    assert {each.band_hz for each in recipes} == {(30_000, 50_000)}


def test_an_accelerometer_gets_its_whole_band():
    (recipe,) = spectrum.candidates(replace(PAPER, rate_hz=20_000, peak_hz=1500))
    assert (recipe.band_hz, recipe.min_rate_hz) == ((0, 10_000), 20_000)


@st.composite
def outlines(draw):
    rate_hz = 10 ** draw(st.floats(3, 9))
    window_s = min(30, 10 ** draw(st.floats(2.5, 8)) / rate_hz)
    return replace(
        PAPER,
        rate_hz=rate_hz,
        window_s=window_s,
        min_duration_s=window_s * draw(st.floats(0.25, 1)),
        mains_hz=draw(st.sampled_from([None, 50, 60])),
        peak_hz=rate_hz / 2 * 10 ** draw(st.floats(-4, 0)),
    )


@pytest.mark.parametrize("planner", [voiceprint, spectrum])
@settings(max_examples=300)
@given(outline=outlines())
def test_every_candidate_accepts_its_own_data(planner, outline):
    recipes = planner.candidates(outline)
    assert 1 <= len(set(recipes)) == len(recipes) <= 4
    for recipe in recipes:
        assert recipe.min_rate_hz <= outline.rate_hz
        rate_hz = recipe.analysis_rate_hz(outline.rate_hz)
        if (count := int(recipe.min_duration_s * rate_hz)) < 50_000:
            samples = np.random.default_rng(0).standard_normal(count, np.float32)
            row = recipe.features(Window(samples, rate_hz=rate_hz, band_hz=recipe.band_hz))
            assert 0 < np.abs(row).max() < np.inf
