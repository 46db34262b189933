"""The binary formats of oscilloscopes."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from RigolWFM import Wfm

from hissgear.errors import RecordingError
from hissgear.recordings import open_recording
from tests.edge.recordings import writers
from tests.edge.recordings.writers import STEP, noise, read_all, segments_of, volts

rates = st.sampled_from([1e3, 250e3, 2.5e6, 50e6, 1e9, 12.5e9])
counts = st.integers(1, 300)
orders = st.sampled_from("<>")
offsets = st.sampled_from([0.0, -0.25, 3.0])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("scopes")


def floats(seed=0, count=600):
    return volts(noise(count, seed)).astype("<f4")


@given(rates, counts, st.integers(1, 9), orders, st.sampled_from(["i1", "i2"]), offsets)
def test_lecroy_sequence_stays_separate(folder, rate_hz, count, segments, order, kind, offset):
    codes = noise(count * segments).astype(kind)
    extra = [(160, "f", offset)]
    writers.lecroy(folder / "a.trc", codes, rate_hz, segments=segments, order=order, extra=extra)
    recording = open_recording(folder / "a.trc")
    assert (recording.rate_hz, recording.channel, recording.unit) == (rate_hz, "C2", "V")
    np.testing.assert_array_equal(
        segments_of(recording), volts(codes).reshape(segments, -1) - offset
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"record_type": 9}, "peak-detect"),
        ({"record_type": 6}, "peak-detect"),
        ({"record_type": 5}, "IQ"),
        ({"record_type": 2}, "histogram"),
        ({"extra": [(244, "48s", b"Hz")]}, "against Hz"),
        ({"extra": [(116, "i", 2**30), (60, "i", 2**31 - 1)]}, "damaged"),
        ({"extra": [(116, "i", 2**29), (60, "i", 2**30)]}, "cut short"),
        ({"extra": [(176, "f", 0)]}, "time step"),
        ({"extra": [(156, "f", np.nan)]}, "scale"),
    ],
)
def test_lecroy_refusals(tmp_path, options, cause):
    writers.lecroy(tmp_path / "a.trc", noise(), 1e6, **options)
    with pytest.raises(RecordingError, match=cause):
        open_recording(tmp_path / "a.trc")


def test_thinned_lecroy_transfer_states_no_rate(tmp_path):
    writers.lecroy(tmp_path / "a.trc", noise(), 1e6, extra=[(136, "i", 10)])
    assert open_recording(tmp_path / "a.trc").rate_hz is None


@given(
    rates,
    counts,
    st.sampled_from(["i1", "u1", "i2", "u2"]),
    st.sampled_from(["MSB", "LSB"]),
    offsets,
)
def test_isf_codes(folder, rate_hz, count, kind, order, offset):
    codes = np.append(noise(count), [0x0A0A, 0x0D0A]).astype(kind)  # codes that look like line ends
    writers.isf(folder / "a.isf", codes, rate_hz, BYT_OR=order, YOFF=100, YZERO=offset)
    recording, values = read_all(folder / "a.isf")
    assert (recording.rate_hz, recording.channel) == (rate_hz, "CH1")
    np.testing.assert_allclose(values, (codes - 100.0) * STEP + offset, rtol=1e-6)


def test_isf_with_several_curves(tmp_path):
    curves = [
        writers.isf_curve(noise(), 1e6),
        writers.isf_curve(noise(20), 1e3, PT_FMT="ENV"),
        writers.isf_curve(noise(seed=1), 1e6, WFID='"Ch3, AC"'),
    ]
    (tmp_path / "a.isf").write_bytes(b";".join(curves))
    recording, values = read_all(tmp_path / "a.isf", channel="3")
    assert recording.channels == ("CH1", "CH3")
    np.testing.assert_array_equal(values, volts(noise(seed=1)))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"PT_FMT": "ENV"}, "peak-detect"),
        ({"XUNIT": '"Hz"'}, "spectrum"),
        ({"NR_PT": 10**12}, "cut short"),
        ({"XINCR": "soon"}, "damaged"),
    ],
)
def test_isf_refusals(tmp_path, changes, cause):
    writers.isf(tmp_path / "a.isf", noise(), 1e6, **changes)
    with pytest.raises(RecordingError, match=cause):
        open_recording(tmp_path / "a.isf")


@given(
    rates, counts, st.integers(1, 5), st.sampled_from([b"AG10", b"AG01", b"AG03", b"RG01", b"RG03"])
)
def test_bin_segments_and_channels(folder, rate_hz, count, segments, cookie):
    size = "Q" if cookie.endswith(b"03") else "I"
    waveforms = [
        writers.bin_waveform(
            floats(10 * n + k, count), rate_hz, label=b"%d" % n, segment=k, size=size
        )
        for k in range(1, segments + 1)
        for n in (2, 4)
    ]
    writers.bin_file(folder / "a.bin", waveforms, cookie)
    recording = open_recording(folder / "a.bin", channel="4")
    assert (recording.channels, recording.rate_hz) == (("CH2", "CH4"), rate_hz)
    expected = [floats(40 + k, count) for k in range(1, segments + 1)]
    np.testing.assert_array_equal(segments_of(recording), expected)


def test_bin_default_is_the_first_analogue_channel(tmp_path):
    logic = writers.bin_waveform(np.ones(600, "u1"), 1e6, label=b"POD1", kind=6, buffers=(6,))
    writers.bin_file(tmp_path / "a.bin", [logic, writers.bin_waveform(floats(), 1e6, label=b"2")])
    assert open_recording(tmp_path / "a.bin").channels == ("CH2",)
    with pytest.raises(RecordingError, match="no channel called '1'"):
        open_recording(tmp_path / "a.bin", channel="1")


def test_bin_channels_without_labels_are_not_segments(tmp_path):
    waveforms = [writers.bin_waveform(floats(n), 1e6, label=b"", segment=1) for n in range(2)]
    writers.bin_file(tmp_path / "a.bin", waveforms, b"RG01")
    recording = open_recording(tmp_path / "a.bin")
    assert (recording.channels, recording.segment_lengths) == (("CH1", "CH2"), (600,))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": 2, "buffers": (3, 2)}, "peak-detect"),
        ({"buffers": (2,)}, "peak-detect"),
        ({"x_unit": 6}, "spectrum"),
        ({"kind": 6}, "no analogue channel"),
    ],
)
def test_bin_refusals(tmp_path, options, cause):
    writers.bin_file(tmp_path / "a.bin", [writers.bin_waveform(floats(), 1e6, **options)])
    with pytest.raises(RecordingError, match=cause):
        open_recording(tmp_path / "a.bin")


def test_bin_whose_header_describes_only_part_of_it(tmp_path):
    writers.bin_file(
        tmp_path / "a.bin", [writers.bin_waveform(floats(), 1e12) + bytes(999)], b"RG01"
    )
    with pytest.raises(RecordingError, match="CSV export"):
        open_recording(tmp_path / "a.bin")


@given(rates, counts, st.integers(1, 5), orders)
def test_tektronix_frames_stay_separate(folder, rate_hz, count, frames, order):
    codes = noise(count * frames)
    writers.tektronix_wfm(folder / "a.wfm", codes, rate_hz, frames=frames, order=order)
    recording = open_recording(folder / "a.wfm")
    assert recording.rate_hz == rate_hz
    np.testing.assert_array_equal(segments_of(recording), volts(codes).reshape(frames, -1))


@pytest.mark.parametrize("version", [b"001", b"002"])
def test_older_tektronix_versions_agree_with_the_library(tmp_path, version):
    path = tmp_path / "a.wfm"
    writers.tektronix_wfm(path, noise(), 1e6)
    content = bytearray(path.read_bytes())
    # They have a shorter field in each of four axes, and the first has no summary frame.
    for start in (740, 604, 468, 308):
        del content[start : start + 4]
    if version == b"001":
        del content[154:156]
    content[7:10] = version
    struct.pack_into("<i", content, 16, 838 - (path.stat().st_size - len(content)))
    path.write_bytes(content)
    recording, values = read_all(path)
    assert recording.rate_hz == 1e6
    np.testing.assert_array_equal(values, volts(noise()))
    np.testing.assert_array_equal(values, Wfm.from_file(str(path)).channels[0].volts)


def test_tektronix_summary_frame_is_left_out(tmp_path):
    writers.tektronix_wfm(tmp_path / "a.wfm", noise(), 1e6, frames=3, extra=[(154, "H", 2)])
    assert open_recording(tmp_path / "a.wfm").segment_lengths == (200, 200)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"extra": [(244, "i", 1)]}, "peak-detect"),
        ({"extra": [(244, "i", 1)], "tail": b"tekmeta!\1\0\0\0\7\0\0\0IQ_span"}, "IQ"),
        ({"extra": [(122, "i", 6)]}, "digital"),
        ({"extra": [(508, "20s", b"Hz")]}, "spectrum"),
        ({"extra": [(72, "I", 2**31)]}, "cut short"),
    ],
)
def test_tektronix_refusals(tmp_path, options, cause):
    writers.tektronix_wfm(tmp_path / "a.wfm", noise(), 1e6, **options)
    with pytest.raises(RecordingError, match=cause):
        open_recording(tmp_path / "a.wfm")


@pytest.mark.parametrize("count", [600, 512])  # 512 starts the data header with a zero byte
def test_dho_channel_has_its_own_name_and_scale(tmp_path, count):
    codes = np.c_[noise(count, 1), noise(count, 2)]
    writers.rigol_dho(tmp_path / "a.wfm", codes, 2.5e6, enabled=(2, 3))
    recording, values = read_all(tmp_path / "a.wfm", channel="CH3")
    assert recording.channels == ("CH2", "CH3")
    np.testing.assert_allclose(values, 3 * volts(codes[:, 1]), atol=1e-6)


def ds1000e(path, codes, *, alternate):
    """Two channels at 1 V/div; with alternate triggering, CH2 has a time base of its own."""
    header = bytearray(276)
    struct.pack_into("<4s24xI", header, 0, b"\xa5\xa5\0\0", len(codes))
    for start in (34, 58):
        struct.pack_into("<2xihxxfBBBxih", header, start, 10**6, 0, 1.0, 0, 1, 0, 10**6, 0)
    struct.pack_into("<f", header, 100, 1e6)
    header[142] = 4 if alternate else 0
    struct.pack_into("<f", header, 252, 5e6)
    path.write_bytes(header + codes.tobytes() + codes[::-1].tobytes())


@pytest.mark.parametrize(("alternate", "rate_hz"), [(False, 1e6), (True, 5e6)])
def test_rigol_eight_bit(tmp_path, alternate, rate_hz):
    codes = noise().astype("u1")
    ds1000e(tmp_path / "a.wfm", codes, alternate=alternate)
    recording, values = read_all(tmp_path / "a.wfm", channel="2")
    assert (recording.channels, recording.rate_hz) == (("CH1", "CH2"), rate_hz)
    np.testing.assert_allclose(values, (125.0 - codes[::-1]) / 25, atol=1e-6)


@pytest.mark.parametrize(
    ("signature", "points_at", "channels", "header_bytes"),
    [(b"\xa5\xa5\xa4\x01", 60, 4, 420), (b"\xa1\xa5\0\0", 28, 2, 256)],
    ids=["DS1000B", "DS1000C"],
)
def test_older_rigols_agree_with_the_library(
    tmp_path, signature, points_at, channels, header_bytes
):
    header = bytearray(signature.ljust(header_bytes, b"\0"))
    struct.pack_into("<I", header, points_at, 600)
    for start in range(points_at + 8, points_at + 8 + 24 * channels, 24):
        struct.pack_into("<ih2xf4Bih", header, start, 10**6, 9, 1.0, 0, 1, 1, 0, 10**6, 9)
    struct.pack_into("<f", header, points_at + 24 + 24 * channels, 1e6)
    (tmp_path / "a.wfm").write_bytes(header + noise(600 * channels).astype("u1").tobytes())
    recording, values = read_all(tmp_path / "a.wfm", channel="2")
    assert (len(recording.channels), recording.rate_hz) == (channels, 1e6)
    expected = Wfm.from_file(str(tmp_path / "a.wfm")).channels[1].volts
    assert np.ptp(expected) > 1
    np.testing.assert_allclose(values, expected, atol=1e-5)


def test_ds1000z_is_sent_to_the_csv_export(tmp_path):
    (tmp_path / "a.wfm").write_bytes(b"\x01\xff\xff\xff" + bytes(5000))
    with pytest.raises(RecordingError, match=r"(?s)DS1054Z.*CSV export"):
        open_recording(tmp_path / "a.wfm")
