"""What holds for every format."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hissgear.errors import RecordingError
from hissgear.recordings import open_recording
from tests.edge.recordings.writers import WRITERS, noise, options_for, read_all, volts

RATE_HZ = 250_000
NO_STATED_LENGTH = {"bare.raw", "table.csv"}


def saved(folder, name, codes):
    WRITERS[name](folder / name, codes, RATE_HZ)
    return folder / name


@pytest.mark.parametrize("name", WRITERS)
def test_values_and_rate_come_back(tmp_path, name):
    codes = noise(140_000)
    recording, values = read_all(saved(tmp_path, name, codes), **options_for(name, RATE_HZ))
    assert recording.rate_hz == RATE_HZ
    assert recording.segment_lengths == (len(codes),)
    assert len(recording.channels) == 1
    assert recording.notes == ()
    assert values.dtype == np.float32
    np.testing.assert_allclose(values, volts(codes), atol=1e-7)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    "prefix", ["气隙 ü", "\udcc6\udcf8" if sys.platform == "linux" else "x"], ids="ab"
)
def test_name_may_be_upper_case_and_in_any_script(tmp_path, name, prefix):
    path = saved(tmp_path, name, noise()).rename(tmp_path / f"{prefix} {name.upper()}")
    _, values = read_all(path, **options_for(name, RATE_HZ))
    np.testing.assert_allclose(values, volts(noise()), atol=1e-7)


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - NO_STATED_LENGTH))
@pytest.mark.parametrize("kept", [0.002, 0.02, 0.3, 0.6, 0.97])
def test_truncated_file_is_an_error_that_names_it(tmp_path, name, kept):
    path = saved(tmp_path, name, noise(6000))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(RecordingError, match=name):
        read_all(path, **options_for(name, RATE_HZ))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", bytes(range(256)) * 3 + b"!"])
def test_empty_or_foreign_file_is_an_error_with_a_remedy(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RecordingError, match=rf"(?s){name}.*\.\n.+\."):
        open_recording(tmp_path / name)


@given(count=st.integers(1, 300_000), block_samples=st.integers(500, 400_000))
def test_blocks_are_full_until_the_last(tmp_path_factory, count, block_samples):
    codes = noise(count)
    path = saved(tmp_path_factory.getbasetemp(), "lecroy.trc", codes)
    blocks = list(open_recording(path).blocks(0, block_samples))
    assert all(len(block) == block_samples for block in blocks[:-1])
    np.testing.assert_array_equal(np.concatenate(blocks), volts(codes))


def test_overwriting_a_block_does_not_change_the_recording(tmp_path):
    recording = open_recording(saved(tmp_path, "table.csv", noise()))
    next(recording.blocks(0, 600))[:] = 0
    assert next(recording.blocks(0, 600)).any()


def test_file_cut_after_it_was_opened(tmp_path):
    path = saved(tmp_path, "keysight.bin", noise())
    recording = open_recording(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(RecordingError, match="cut short"):
        list(recording.blocks(0, 100))


def test_own_rate_wins_with_a_note(tmp_path):
    recording = open_recording(saved(tmp_path, "pcm.wav", noise()), rate_hz=48_000)
    assert recording.rate_hz == RATE_HZ
    assert "not the stated 48 kHz" in recording.notes[0]


def test_missing_rate_is_never_guessed(tmp_path):
    recording = open_recording(saved(tmp_path, "array.npy", noise()))
    assert recording.rate_hz is None
    with pytest.raises(RecordingError, match="--rate"):
        recording.require_rate_hz()


def test_missing_file_folder_and_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    for name, cause in (("gone.wav", "No such file"), (".", "a folder"), ("pipe.wav", "a pipe")):
        with pytest.raises(RecordingError, match=cause):
            open_recording(tmp_path / name)


@pytest.mark.parametrize(
    ("sample_type", "dtype"), [("int16", "<i2"), ("INT16BE", ">i2"), ("float64_le", "<f8")]
)
def test_headerless_samples(tmp_path, sample_type, dtype):
    noise().astype(dtype).tofile(tmp_path / "bare.bin")
    _, values = read_all(tmp_path / "bare.bin", sample_type=sample_type)
    np.testing.assert_array_equal(values, noise())


def test_headerless_samples_need_a_type_that_fits(tmp_path):
    noise(601).tofile(tmp_path / "bare.bin")
    for sample_type, cause in ((None, "--sample-type"), ("i2", "int16"), ("int32", "whole number")):
        with pytest.raises(RecordingError, match=cause):
            open_recording(tmp_path / "bare.bin", sample_type=sample_type)


def test_sample_type_does_not_overrule_a_header(tmp_path):
    _, values = read_all(saved(tmp_path, "lecroy.trc", noise()), sample_type="int8")
    np.testing.assert_array_equal(values, volts(noise()))


def test_sample_type_does_not_turn_text_into_codes(tmp_path):
    path = saved(tmp_path, "table.csv", noise()).rename(tmp_path / "table.dat")
    assert open_recording(path, sample_type="int8").segment_lengths == (600,)


BASE_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["scipy", "h5py", "nptdms", "RigolWFM", "matplotlib"]))
from hissgear.errors import RecordingError
from hissgear.recordings import open_recording
for path in sys.argv[1:]:
    try:
        print(open_recording(path, sample_type="float32").segment_lengths)
    except RecordingError as error:
        print(str(error).splitlines()[-1])
"""


def test_base_install_reads_what_it_can_and_names_the_extra_for_the_rest(tmp_path):
    paths = [saved(tmp_path, name, noise()) for name in WRITERS]
    output = subprocess.check_output([sys.executable, "-c", BASE_INSTALL, *paths], text=True)
    for path, line in zip(paths, output.splitlines(), strict=True):
        assert ("[train]" if path.suffix in (".mat", ".tdms", ".wfm") else "(600,)") in line
