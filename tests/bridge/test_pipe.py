import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hissgear_bridge.pipe import PipeSource
from hissgear_bridge.raw import RawStream, SampleLayout
from hissgear_bridge.stream import SourceError
from tests.bridge.listening import joined, opened, read_samples

INT16 = SampleLayout(kind="s", bits=16, storage_bytes=2, stride_bytes=2)


def piped(tmp_path, content, sample_type, count):
    (tmp_path / "raw").write_bytes(content)
    with (tmp_path / "raw").open("rb") as file:
        source = PipeSource(rate_hz=1000, sample_type=sample_type, descriptor=file.fileno())
        with opened(source):
            items = read_samples(source, count)
            with pytest.raises(EOFError):
                source.read()
    return joined(items).tolist()


@pytest.mark.parametrize(
    ("sample_type", "content"),
    [
        (None, "0080 0040 ff"),
        ("int16be", "8000 4000"),
        ("uint8", "00 c0"),
        ("int24", "000080 000040"),
        ("UINT32_LE", "00000000 000000c0"),
        ("float32", "000080bf 0000003f"),
        ("float64be", "bff0000000000000 3fe0000000000000"),
    ],
)
def test_each_sample_type_comes_out_in_full_scale(tmp_path, sample_type, content):
    assert piped(tmp_path, bytes.fromhex(content), sample_type, 2) == [-1, 0.5]


def test_a_file_header_is_not_taken_for_samples(tmp_path):
    with pytest.raises(SourceError, match="-t raw"):
        piped(tmp_path, b"RIFF\n\0\0\0WAVEfmt ", None, 1)


@given(st.integers(1, 41))
def test_cutting_changes_nothing(size):
    content = np.arange(-50, 50, dtype="<i2").tobytes()
    stream = RawStream(INT16, rate_hz=1000)
    pieces = [content[at : at + size] for at in range(0, len(content), size)]
    items = [item for piece in pieces for item in stream.feed(piece, waited_s=0)]
    assert np.array_equal(joined(items) * 32768, np.arange(-50, 50))


@pytest.mark.parametrize(("waited_s", "can_wait"), [(0.001, True), (1.0, False), (3.0, True)])
def test_only_a_sender_that_keeps_real_time_is_never_held_up(waited_s, can_wait):
    stream = RawStream(INT16, rate_hz=1000)
    for _ in range(5):
        (block,) = stream.feed(bytes(2000), waited_s=waited_s)
    assert block.can_wait == can_wait
