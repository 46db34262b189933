from dataclasses import replace

import numpy as np
import pytest

from hissgear.recordings import open_recording
from hissgear.survey.clips import unbroken_runs, written_clips
from hissgear.survey.database import StoreError
from tests.edge.survey.signals import in_sequence, loud, quiet


def clip_of(folder, **changes):
    with written_clips(folder, [[replace(loud()[0], **changes)]], kind="alarm") as [clip]:
        return clip


@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1, 0), (3e5, 0), (1, 1.65)])
def test_a_clip_keeps_22_bits_at_any_level(tmp_path, gain, offset):
    samples = loud()[0].samples * np.float32(gain) + np.float32(offset)
    clip = clip_of(tmp_path, samples=samples)
    assert np.abs(clip.read() - samples).max() <= np.abs(samples).max() * 2.0**-22


def test_sixteen_bit_samples_come_back_exactly(tmp_path):
    samples = np.random.default_rng(0).integers(-(2**15), 2**15, 9000).astype(np.float32) / 2**15
    np.testing.assert_array_equal(clip_of(tmp_path, samples=samples).read(), samples)


@pytest.mark.parametrize(
    ("rate_hz", "suffix"),
    [
        (250_000, ".flac"),
        (51_201, ".flac"),
        (655_350, ".flac"),
        (195_312.5, ".wav"),
        (768_000, ".wav"),
    ],
)
def test_the_file_itself_states_the_true_rate(tmp_path, rate_hz, suffix):
    clip = clip_of(tmp_path, rate_hz=rate_hz)
    assert (clip.path.suffix, clip.rate_hz) == (suffix, rate_hz)
    assert open_recording(clip.path).rate_hz == pytest.approx(rate_hz, abs=0.5)


@pytest.mark.parametrize(
    "change", [{"after_gap": True}, {"start_sample": 7}, {"rate_hz": 96_000}, {"unit": "Pa"}]
)
def test_no_run_crosses_a_gap(change):
    first, second, third = in_sequence(quiet(), 3)
    assert [len(run) for run in unbroken_runs([first, second, third])] == [3]
    assert [len(run) for run in unbroken_runs([first, second, replace(third, **change)])] == [2, 1]


def test_a_window_that_is_not_numbers_splits_the_run():
    first, second, third = in_sequence(quiet(), 3)
    second = replace(second, samples=np.full_like(second.samples, np.nan))
    assert unbroken_runs([first, second, third]) == [[first], [third]]


def test_a_clip_that_was_cut_short_is_an_error(tmp_path):
    clip = clip_of(tmp_path)
    clip.path.write_bytes(clip.path.read_bytes()[: clip.size_bytes // 2])
    with pytest.raises(StoreError, match="missing or damaged"):
        clip.read()
