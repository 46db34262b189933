from dataclasses import replace

import pytest

from hissgear_trainer.planning import field
from hissgear_trainer.planning.outline import Outline, lowest_rate_hz, window_lengths_s


def outline(rate_hz, *, window_s=0.5, peak_hz=40e3, top_hz=1e9):
    return Outline(
        rate_hz=rate_hz,
        window_s=window_s,
        min_duration_s=0.8 * window_s,
        mains_hz=None,
        band_hz=None,
        peak_hz=peak_hz,
        top_hz=top_hz,
    )


@pytest.mark.parametrize(
    ("facts", "bands_hz"),
    [
        (outline(96_000), [(20e3, 80e3), (432, 43_200)]),
        (outline(50e6), [(20e3, 80e3), (2250, 225e3)]),
        (outline(20_000), [(90, 9000)]),
        (outline(44_100, top_hz=4000), [(250, 5000), (198.45, 19_845)]),
        (outline(1e9, window_s=1e-5), [(5e5, 5e7)]),
    ],
)
def test_bands_follow_the_data(facts, bands_hz):
    assert [recipe.band_hz for recipe in field.candidates(facts)] == bands_hz


@pytest.mark.parametrize(("peak_hz", "least_hz"), [(30e3, 96e3), (70e3, 146e3)])
def test_an_envelope_model_needs_a_rate_that_holds_its_sensor(peak_hz, least_hz):
    facts = outline(250_000, peak_hz=peak_hz)
    assert field.for_envelope_alone(field.candidates(facts)[0], facts).min_rate_hz == least_hz


@pytest.mark.parametrize(
    ("window_s", "duration_s", "long_window_s"),
    [(0.5, 15, 2), (0.5, 1, 1), (0.5, 0.6, None), (2, 15, None), (0.02, 15, None)],
)
def test_a_long_window_is_no_longer_than_the_recordings(window_s, duration_s, long_window_s):
    facts = replace(outline(250_000, window_s=window_s), usual_duration_s=duration_s)
    assert {recipe.long_window_s for recipe in field.candidates(facts)} == {long_window_s}


def test_a_stray_slow_or_short_recording_does_not_spoil_the_settings():
    assert lowest_rate_hz([96e3] * 20 + [48e3]) == 96e3
    assert lowest_rate_hz([96e3] * 8 + [8e3]) == 96e3
    assert lowest_rate_hz([384e3] * 20 + [96e3]) == 96e3
    assert lowest_rate_hz([48e3] * 20 + [44.1e3]) == 44.1e3
    assert window_lengths_s([2.0] * 20 + [0.03], None) == (0.5, 0.2)
    assert window_lengths_s([0.02] * 20, None) == (0.02, 0.016)
