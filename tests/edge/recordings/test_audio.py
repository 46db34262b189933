import struct

import numpy as np
import pytest
import soundfile

from hissgear.errors import RecordingError
from hissgear.recordings import open_recording
from tests.edge.recordings.writers import add_guano, noise, read_all, volts, wav


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "W64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_every_kind_of_sample(tmp_path, container, subtype):
    expected = volts(noise(601))
    soundfile.write(tmp_path / "a.wav", expected, 96_000, subtype, format=container)
    recording, values = read_all(tmp_path / "a.wav")
    np.testing.assert_allclose(values, expected, atol=2**-7 if subtype == "PCM_U8" else 2**-15)
    assert (recording.clip_levels is None) == (subtype in ("FLOAT", "DOUBLE"))


@pytest.mark.parametrize("options", [{"endian": "BIG"}, {"format": "W64"}, {"format": "WAVEX"}])
def test_other_containers_are_refused_when_cut(tmp_path, options):
    path = tmp_path / "a.wav"
    wav(path, noise(), 96_000, **options)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(RecordingError, match="cut short"):
        open_recording(path)


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize(
    ("fields", "rate_hz"),
    [
        (b"Samplerate: 384000\nTE: 10", 384_000),
        (b"TE:10\r\n", 384_000),
        (b"Make: X\nWA|Samplerate: 5", 38_400),
        (b"TE: 1\nSamplerate:\nLength: 3", 38_400),
    ],
)
def test_guano_gives_the_true_rate(tmp_path, fields, rate_hz, first):
    wav(tmp_path / "a.wav", noise(), 38_400)
    add_guano(tmp_path / "a.wav", b"GUANO|Version: 1.0\n" + fields, first=first)
    recording, values = read_all(tmp_path / "a.wav")
    assert recording.rate_hz == rate_hz
    assert bool(recording.notes) == (rate_hz != 38_400)
    assert len(values) == 600


@pytest.mark.parametrize("rate", [b"fast", b"0", b"nan", b"-5"])
def test_senseless_guano_rate_is_refused(tmp_path, rate):
    wav(tmp_path / "a.wav", noise(), 38_400)
    add_guano(tmp_path / "a.wav", b"GUANO|Version: 1.0\nSamplerate: " + rate)
    with pytest.raises(RecordingError, match="damaged"):
        open_recording(tmp_path / "a.wav")


@pytest.mark.parametrize("length", [0xFFFFFFFF, 0x7FFFF000, 0x80000000])
def test_wav_written_to_a_pipe_is_read_to_its_end(tmp_path, length):
    path = tmp_path / "a.wav"
    wav(path, noise(), 96_000)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 40, length)
    path.write_bytes(content)
    recording, values = read_all(path)
    np.testing.assert_array_equal(values, volts(noise()))
    assert "does not state its length" in recording.notes[0]


def test_channels(tmp_path):
    path = tmp_path / "a.wav"
    wav(path, np.c_[noise(seed=1), noise(seed=2)], 96_000)
    assert "channel 1 of 1, 2; --channel" in open_recording(path).notes[0]
    for name in ("2", "CH2", " channel 2"):
        recording, values = read_all(path, channel=name)
        np.testing.assert_array_equal(values, volts(noise(seed=2)))
        assert recording.notes == ()
    with pytest.raises(RecordingError, match="choose one of: 1, 2"):
        open_recording(path, channel="3")


def test_header_without_samples(tmp_path):
    wav(tmp_path / "a.wav", noise(0), 96_000)
    with pytest.raises(RecordingError, match="no samples"):
        open_recording(tmp_path / "a.wav")


def test_nan_passes_through(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0.5, np.nan], 96_000, "FLOAT")
    np.testing.assert_array_equal(read_all(tmp_path / "a.wav")[1], [0.5, np.nan])


@pytest.mark.parametrize("width", [5, 6, 8])
@pytest.mark.parametrize(("magic", "order"), [(b"RIFF", "little"), (b"RIFX", "big")])
def test_pcm_of_more_than_32_bits(tmp_path, width, magic, order):
    codes = np.c_[noise(seed=1), noise(seed=2)].ravel().tolist()
    data = b"".join((code << 8 * width - 16).to_bytes(width, order, signed=True) for code in codes)
    fields = (b"fmt ", 16, 1, 2, 8000, 16_000 * width, 2 * width, 8 * width, b"data", len(data))
    layout = ("<" if order == "little" else ">") + "I4s4sIHHIIHH4sI"
    (tmp_path / "a.wav").write_bytes(
        magic + struct.pack(layout, 36 + len(data), b"WAVE", *fields) + data
    )
    recording, values = read_all(tmp_path / "a.wav", channel="2")
    assert recording.rate_hz == 8000
    np.testing.assert_array_equal(values, volts(noise(seed=2)))


def test_samples_that_the_header_omits_are_reported(tmp_path):
    path = tmp_path / "a.wav"
    wav(path, noise(), 96_000)
    path.write_bytes(path.read_bytes() + noise(5000, 1).tobytes())
    assert "last 10,000 bytes" in open_recording(path).notes[0]
