import io
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from hissgear.survey.listening import audible_wav
from hissgear.survey.pattern import FLIGHT_BINS
from hissgear.survey.phase import PHASE_BINS
from hissgear.survey.tape import Tape
from tests.edge.survey.signals import (
    HISS_RMS,
    RATE_HZ,
    bursts,
    discharges,
    hiss,
    in_sequence,
    quiet,
    windows_of,
)


def pattern_of_windows(results):
    tape = Tape(60)
    for result in results:
        tape = tape.extended(result)
    return tape.pattern()


def columns_of(cells):
    return np.repeat([cell[0] for cell in cells], [cell[2] for cell in cells]) + 0.5


def mean_direction(pattern):
    """Its angle is the pulses' mean phase. Its length is 1 when all share that phase."""
    return np.exp(2j * np.pi * columns_of(pattern.phase_cells) / PHASE_BINS).mean()


@pytest.mark.parametrize("mains_hz", [49.7, 60.0])
def test_with_sync_the_pulses_fall_at_their_true_phase(mains_hz):
    samples = discharges(3, [270], mains_hz=mains_hz)
    pattern = pattern_of_windows(windows_of(samples, sync_hz=mains_hz))
    assert pattern.true_phase
    assert np.angle(mean_direction(pattern), deg=True) % 360 == pytest.approx(270, abs=6)
    assert abs(mean_direction(pattern)) > 0.98
    assert np.argmax(pattern.cycle_db) * 360 / PHASE_BINS == pytest.approx(270, abs=8)


def test_crossings_that_are_not_the_mains_give_no_true_phase():
    assert not pattern_of_windows(windows_of(discharges(1), sync_hz=100)).true_phase


def test_without_sync_a_cluster_stays_sharp_through_drift_and_gaps():
    parts = [
        discharges(2, [at], mains_hz=hz) for at, hz in ((10, 49.8), (150, 50.05), (300, 50.23))
    ]
    pattern = pattern_of_windows([result for part in parts for result in windows_of(part)])
    assert not pattern.true_phase
    assert abs(mean_direction(pattern)) > 0.98


def test_a_source_too_sparse_for_one_window_still_shows_its_cluster():
    rng = np.random.default_rng(2)
    turns = rng.choice(500, 60, replace=False) + rng.normal(0, 0.04, 60)
    results = windows_of(bursts(turns / 50.17, 10))
    assert sum(result.diagnosis.mains_hz is not None for result in results) < 5
    assert abs(mean_direction(pattern_of_windows(results))) > 0.9
    turns = np.append(turns[turns < 475], np.arange(477, 500))
    assert abs(mean_direction(pattern_of_windows(windows_of(bursts(turns / 50.17, 10))))) > 0.9


def test_pulses_unrelated_to_the_mains_are_not_turned_into_a_cluster():
    times_s = np.random.default_rng(1).uniform(0, 10, 500)
    pattern = pattern_of_windows(windows_of(bursts(times_s, 10)))
    assert len(columns_of(pattern.phase_cells)) > 400
    assert abs(mean_direction(pattern)) < 0.12


@pytest.mark.parametrize(("after_gap", "flights_lost"), [(False, 1), (True, 4)])
def test_a_flight_crosses_from_window_to_window_but_never_a_gap(after_gap, flights_lost):
    times_s = np.arange(0.011, 1.99, 0.0332)
    pattern = pattern_of_windows(windows_of(bursts(times_s, 2), after_gap=after_gap))
    flights_ms = columns_of(pattern.flight_cells) * pattern.flight_span_ms / FLIGHT_BINS
    assert len(flights_ms) == len(times_s) - flights_lost
    np.testing.assert_allclose(flights_ms, 33.2, atol=0.6)


def test_the_spectrum_has_the_right_level_and_shows_a_tone_in_its_place():
    tone = 0.01 * np.sin(2 * np.pi * 33_333 * np.arange(RATE_HZ) / RATE_HZ, dtype=np.float32)
    pattern = pattern_of_windows(windows_of(hiss(1) + tone))
    density_db = 10 * np.log10(HISS_RMS**2 / (RATE_HZ / 2))
    assert np.median(pattern.spectrum_db) == pytest.approx(density_db, abs=0.5)
    bin_hz = pattern.top_hz / len(pattern.spectrum_db)
    assert (np.argmax(pattern.spectrum_db) + 0.5) * bin_hz == pytest.approx(33_333, abs=bin_hz)


@pytest.mark.parametrize("value", [0.0, np.nan, np.inf, 1e30])
def test_an_unfit_window_is_left_out_of_the_plots(value):
    good, bad = in_sequence(quiet(), 2)
    bad = replace(bad, samples=np.full_like(bad.samples, value))
    assert pattern_of_windows([bad]) is None
    assert pattern_of_windows([good, bad]).duration_s == 0.5


def test_a_tape_holds_only_its_length():
    tape = Tape(2)
    for result in (results := in_sequence(quiet(), 9)):
        tape = tape.extended(result)
    assert tape.results == results[-4:]


@pytest.mark.parametrize(("tone_hz", "gain"), [(27_000, 1e-4), (71_500, 100)])
def test_listening_brings_any_band_and_level_into_hearing(tone_hz, gain):
    tone = 0.003 * np.sin(2 * np.pi * tone_hz * np.arange(RATE_HZ) / RATE_HZ)
    samples = (gain * (hiss(1) + tone)).astype(np.float32)
    pattern = pattern_of_windows(windows_of(samples))
    audio, rate_hz = soundfile.read(
        io.BytesIO(audible_wav([samples], rate_hz=RATE_HZ, pattern=pattern))
    )
    assert len(audio) / rate_hz == pytest.approx(1, abs=0.001)
    assert 1000 < np.abs(np.fft.rfft(audio)).argmax() < 3000
    assert 0.02 < audio.std() < 0.2
