from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from hissgear.features.field import Field
from hissgear.features.flaws import examine
from hissgear.features.measurement import measure, windows
from hissgear.features.strangeness import CUES
from hissgear.features.succession import succession_features
from hissgear.features.window import Window
from tests.signals import RATE_HZ, corona, noise, ringing, sparks, tone

BAND_HZ = (20e3, 80e3)
RECIPE = Field(window_s=0.5, min_duration_s=0.2, band_hz=BAND_HZ, min_rate_hz=96e3)


def window_of(samples, rate_hz=RATE_HZ):
    return Window(samples, rate_hz=rate_hz, band_hz=BAND_HZ)


def features_of(samples, rate_hz=RATE_HZ):
    return measure(RECIPE, samples, rate_hz=rate_hz)[0].features


def test_the_filter_bank_is_a_short_time_fourier_transform():
    window = window_of(noise(0.01))
    hop, filters = window.bank.hop, window.squares.shape[1] // 2
    positions = np.arange(2 * hop) + 0.5
    hann = np.sin(np.pi * positions / (2 * hop)) ** 2 / hop
    for frame, number in [(0, 0), (7, 3), (20, filters - 1)]:
        centre_hz = 20e3 + 60e3 * (number + 0.5) / filters
        part = window.samples[frame * hop :][: 2 * hop]
        wave = np.exp(2j * np.pi * centre_hz * positions / RATE_HZ)
        trend = np.polyval(np.polyfit(positions, part, 1, w=np.sqrt(hann)), positions)
        expected = abs(np.sum((part - trend) * hann * wave)) ** 2
        found = window.squares[frame, 2 * number : 2 * number + 2].sum()
        assert found == pytest.approx(expected, rel=1e-3)


def test_the_level_is_the_rms_inside_the_band():
    inside = noise(2)
    band_pass = signal.butter(10, BAND_HZ, "band", fs=RATE_HZ, output="sos")
    indicators = window_of(inside + 5 + tone(50, 2) + 0.3 * tone(3000, 2)).indicators
    assert indicators.rms == pytest.approx(signal.sosfilt(band_pass, inside).std(), rel=0.03)


@pytest.mark.parametrize(("line_hz", "name"), [(50, "mains_line"), (100, "twice_mains_line")])
def test_the_lines_are_the_amplitudes_of_the_envelopes_swing(line_hz, name):
    read = window_of(noise(2) * (1 + 0.5 * tone(line_hz, 2))).indicators
    assert getattr(read, name) / read.rms == pytest.approx(0.5 / np.sqrt(1.125), abs=0.03)
    assert min(read.mains_line, read.twice_mains_line) < 0.03 * read.rms


@pytest.mark.parametrize("mains_hz", [49.6, 50, 50.23, 59.85, 60, 60.4])
@pytest.mark.parametrize("source", [corona, sparks])
def test_mains_is_found_and_tracked(source, mains_hz):
    window = window_of(source(mains_hz=mains_hz))
    assert window.found_mains_hz == round(mains_hz, -1)
    assert window.tracked_mains_hz == pytest.approx(mains_hz, abs=0.11)


def test_hum_names_the_mains_of_a_quiet_tank_and_noise_names_none():
    assert window_of(noise() + 0.01 * tone(60)).found_mains_hz == 60
    assert {window_of(noise(seed=seed)).found_mains_hz for seed in range(40)} == {None}


def test_pulses_are_found_once_each_and_not_in_noise():
    times_s = np.array([0.03, 0.1, 0.107, 0.25, 0.4])
    pulses = window_of(ringing(times_s, [0.3, 1, 0.5, 0.2, 0.8])).pulses
    np.testing.assert_allclose(pulses.times_s, times_s, atol=7e-4)
    assert pulses.amplitudes.argsort().tolist() == [3, 0, 2, 4, 1]
    assert len(window_of(noise()).pulses.times_s) == 0


def test_a_loud_converter_tone_does_not_hide_a_discharge():
    quiet, whistling = window_of(corona()), window_of(corona() + 0.5 * tone(70e3))
    assert np.corrcoef(quiet.shape, whistling.shape)[0, 1] > 0.95


@pytest.mark.parametrize(("gain", "offset"), [(1e-20, 0), (1e-3, 0), (3e4, 2048), (1e25, 0)])
def test_features_do_not_depend_on_gain_or_offset(gain, offset):
    samples = corona()
    scaled = measure(RECIPE, samples * np.float32(gain) + offset, rate_hz=RATE_HZ)[0]
    np.testing.assert_allclose(scaled.features, features_of(samples), atol=0.01)
    assert scaled.indicators.rms == pytest.approx(
        gain * window_of(samples).indicators.rms, rel=1e-3
    )


def test_cycle_features_depend_on_the_defect_far_more_than_on_the_start_phase():
    cycle = slice(57, 98)
    first, *shifted = (features_of(np.roll(corona(), n))[cycle] for n in (0, 700, 1900, 3100))
    other_defect = np.linalg.norm(features_of(sparks())[cycle] - first)
    assert max(np.linalg.norm(each - first) for each in shifted) < 0.1 * other_defect


@pytest.mark.parametrize("wander", [0, 0.3])
@pytest.mark.parametrize("quality", [1, 20, 100])
def test_noise_is_featureless_through_any_sensor_and_a_discharge_is_not(quality, wander):
    sensor, cue = signal.iirpeak(40e3, quality, fs=RATE_HZ), CUES["featureless"]
    for seed in range(5):
        for source, is_blank in [(noise, True), (corona, False)]:
            heard = signal.lfilter(*sensor, source(seed=seed)) * (1 + wander * tone(3))
            assert (cue.measure(window_of(heard)) > cue.always_allowed) == is_blank


def test_succession_is_the_correlation_of_loudness_with_level_in_bands_of_lag():
    times_s = np.random.default_rng(0).uniform(0, 0.5, 40)
    window = window_of(ringing(times_s, np.linspace(0.1, 1, 40)))
    blocks = window.shape[: len(window.shape) // 4 * 4].reshape(-1, 4).mean(axis=1)
    loud, level = blocks - 1, np.log(blocks + 0.01) - np.log(blocks + 0.01).mean()
    expected = [
        np.mean([later[lag:] @ earlier[:-lag] for lag in lags])
        / np.sqrt((later @ later) * (earlier @ earlier))
        for later, earlier in [(loud, loud), (loud, level), (level, loud)]
        for lags in (range(*edges_ms) for edges_ms in pairwise([2, 4, 7, 12, 20, 36, 64]))
    ]
    found = succession_features(window)[:18]
    np.testing.assert_allclose(found, np.arcsinh(20 * np.array(expected)), atol=1e-3)


@given(
    seed=st.integers(0, 1000),
    rate_hz=st.sampled_from([4000, 8000, 44_100, 96_000, 250_000]),
    duration_s=st.floats(0.1, 0.5),
    density=st.sampled_from([1e-4, 1e-2, 1.0]),
)
def test_features_are_finite_and_counted(seed, rate_hz, duration_s, density):
    band_hz = (rate_hz / 200, 0.45 * rate_hz)
    recipe = Field(window_s=0.5, min_duration_s=0.1, band_hz=band_hz, min_rate_hz=rate_hz)
    rng = np.random.default_rng(seed)
    samples = noise(duration_s, rate_hz=rate_hz, seed=seed)
    samples *= rng.random(len(samples)) < density
    samples[rng.integers(len(samples))] = 1
    measured, _ = measure(recipe, samples, rate_hz=rate_hz)
    assert measured.features.shape == (recipe.feature_count,)
    assert np.isfinite([*measured.features, *measured.cues.values()]).all()


@pytest.mark.parametrize(
    ("samples", "flaws"),
    [
        (noise(), ()),
        (np.round(noise() * 150), ()),
        (np.full(1000, 3.0, np.float32), ("flat",)),
        (np.append(noise(), np.float32("nan")), ("not_finite",)),
        (np.append(noise(), np.float32("inf")), ("not_finite",)),
        (sparks().clip(-0.3, 0.3), ("clipped",)),
        (np.round(sparks().clip(None, 0.3) * 4000), ("clipped",)),
        (noise().clip(-0.01, 0.01), ("clipped", "heavily_clipped")),
        (np.append(noise(0.3), np.zeros(40_000, np.float32)), ("stuck",)),
        (np.round(noise() * 40).clip(-1, 1), ("coarse",)),
    ],
)
def test_flaws(samples, flaws):
    assert examine(samples).flaws == flaws


@pytest.mark.parametrize(
    ("length", "starts"),
    [(7, [0]), (10, [0]), (22, [0, 10]), (13, [0, 3]), (25, [0, 10, 15]), (30, [0, 10, 20])],
)
def test_a_long_remainder_is_judged_in_a_full_window(length, starts):
    samples = np.arange(length)
    cut = list(windows(samples[start : start + 10] for start in range(0, length, 10)))
    assert [each[0] for each in cut] == starts
    assert {len(each) for each in cut} == {min(10, length)}
