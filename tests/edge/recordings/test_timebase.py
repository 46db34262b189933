import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hissgear.recordings.refusals import Refusal
from hissgear.recordings.timebase import Clock, is_ramp

rates = st.sampled_from([8e3, 44_100, 48e3, 96e3, 250e3, 781_250, 1e6, 3e6, 50e6])
starts = st.sampled_from([0.0, -1e-3, -0.0123, 0.4])
piece_sizes = st.sampled_from([700, 1500, 10_000])
COUNT = 3000


def printed(times, style):
    return np.array([format(time, style) for time in times], float)


def clock_of(times, piece_size):
    clock = Clock()
    for start in range(0, len(times), piece_size):
        clock.add(times[start : start + piece_size])
    assert clock.segment_lengths() == (len(times),)
    return clock


@settings(max_examples=200)
@given(
    rates,
    starts,
    st.sampled_from([".6f", ".9f", ".4e", ".5e", ".7e", ".6g", ""]),
    st.booleans(),
    piece_sizes,
)
def test_rounding_is_not_unevenness(rate_hz, start_s, style, single, piece_size):
    exact = start_s + np.arange(COUNT) / rate_hz
    times = printed(exact.astype(np.float32).astype(float) if single else exact, style)
    assume(len(np.unique(times)) > 30)
    error = 2 * np.abs(times - exact).max() / (COUNT - 1)
    assert clock_of(times, piece_size).step().size == pytest.approx(1 / rate_hz, abs=error + 1e-15)


@settings(max_examples=200)
@given(
    rates,
    starts,
    st.sampled_from([".10f", ".9e", ""]),
    st.integers(1, COUNT - 2),
    st.booleans(),
    piece_sizes,
)
def test_one_lost_or_repeated_row_is_found(rate_hz, start_s, style, row, lost, piece_size):
    times = printed(start_s + np.arange(COUNT) / rate_hz, style)
    times = np.delete(times, row) if lost else np.insert(times, row, times[row])
    with pytest.raises(Refusal, match="uneven"):
        clock_of(times, piece_size).step()


@given(rates, piece_sizes, st.sampled_from([0.05, 0.3]))
def test_jitter_is_found(rate_hz, piece_size, jitter):
    times = (np.arange(COUNT) + np.random.default_rng(0).uniform(0, jitter, COUNT)) / rate_hz
    with pytest.raises(Refusal, match="uneven"):
        clock_of(times, piece_size).step()


@given(piece_sizes, st.sampled_from([700, 1499, 2000]))
def test_change_of_rate_is_found(piece_size, row):
    times = np.cumsum(np.where(np.arange(COUNT) <= row, 1, 2)) * 1e-6
    with pytest.raises(Refusal, match="uneven"):
        clock_of(times, piece_size).step()


def test_ramps():
    counts = np.arange(500)
    for clock in (counts, counts // 7, np.delete(counts, 9), counts % 100):
        assert is_ramp(clock)
    for signal in (np.sin(counts / 9), np.zeros(500), counts > 250, np.full(500, np.nan)):
        assert not is_ramp(signal)


def test_times_worked_out_in_single_precision():
    times = np.float32(-2.6e-3) + np.arange(500_000, dtype=np.float32) * np.float32(1e-8)
    assert clock_of(times, 30_000).step().size == pytest.approx(1e-8, rel=1e-5)


@pytest.mark.filterwarnings("error")
def test_signalling_nan_raises_no_warning():
    assert not is_ramp(np.full(20, 0x7F800001, np.uint32).view(np.float32))
