"""NumPy, MATLAB and TDMS files, whose contents have names."""

import h5py
import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from hissgear.errors import RecordingError
from hissgear.recordings import open_recording
from tests.edge.recordings import writers
from tests.edge.recordings.writers import noise, read_all, volts

SIGNAL, OTHER = volts(noise(seed=1)), volts(noise(seed=2))
TIMES = np.arange(600) / 250e3
SAVERS = {
    "a.npz": lambda path, variables: np.savez_compressed(path, **variables),
    "a.mat": savemat,
    "b.mat": writers.mat73_variables,
}


@pytest.fixture(params=SAVERS)
def save(request, tmp_path):
    def save(**variables):
        SAVERS[request.param](tmp_path / request.param, variables)
        return tmp_path / request.param

    return save


@pytest.mark.parametrize(
    "timing",
    [
        {"Fs": 250_000},
        {"rate_hz": 250e3},
        {"rate": 250e3},
        {"SampleFrequency": 250e3},
        {"fs_khz": 250},
        {"Tinterval": np.float32(4e-6)},
        {"dt_us": 4},
        {"rate": 25, "sr": 250_000},
        {"t": TIMES},
        {"time_ms": TIMES * 1e3},
        {"time": TIMES.astype(np.float32)},
        {"a": TIMES - 1e-3},
        {"n": np.arange(600), "fs": 250e3},
        {"t": TIMES * 1e6, "fs": 250e3},
        {"calibration": [3.0, 1.0, 2.0], "fs": 250e3},
    ],
)
def test_rate_from_a_variable(save, timing):
    recording, values = read_all(save(**timing, y=SIGNAL))
    assert (recording.rate_hz, recording.channel) == (250e3, "y")
    np.testing.assert_array_equal(values, SIGNAL)


@pytest.mark.parametrize(
    "timing", [{}, {"n": np.arange(600)}, {"fs": 1e3, "sr": 2e3}, {"rate": 25}]
)
def test_no_rate(save, timing):
    recording = open_recording(save(**timing, y=SIGNAL))
    assert (recording.rate_hz, recording.channels) == (None, ("y",))


@pytest.mark.parametrize("turn", [np.asarray, np.transpose, np.asfortranarray])
def test_matrix_with_a_time_column(save, turn):
    recording, values = read_all(save(m=turn(np.c_[TIMES, SIGNAL, OTHER])), channel="m.3")
    assert (recording.channels, recording.rate_hz) == (("m.2", "m.3"), 250e3)
    np.testing.assert_array_equal(values, OTHER)


def test_time_is_not_taken_for_a_signal_that_also_climbs(save):
    assert open_recording(save(m=np.c_[TIMES, np.arange(600.0)])).channels == ("m.2",)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"t": np.delete(np.arange(601) / 250e3, 300), "y": SIGNAL}, "uneven"),
        ({"t": np.tile(TIMES[:200], 3), "y": SIGNAL}, "separate records"),
        ({"y": SIGNAL + 1j * OTHER}, "IQ"),
        ({"t": TIMES + 1j, "y": SIGNAL}, "complex"),
        ({"y": SIGNAL.reshape(6, 10, 10)}, "shape"),
        ({"freq": np.arange(600.0), "y": SIGNAL}, "spectrum"),
        ({"fs": 5, "time": TIMES}, "no array of samples"),
    ],
)
def test_refusals(save, variables, cause):
    with pytest.raises(RecordingError, match=cause):
        open_recording(save(**variables))


def test_each_structure_has_its_own_rate_and_unit(tmp_path):
    first = {"Data": SIGNAL, "XInc": 1e-6, "YUnits": "Volt"}
    savemat(tmp_path / "a.mat", {"Channel_1": first, "Channel_2": {"Data": OTHER, "XInc": 2e-6}})
    assert open_recording(tmp_path / "a.mat").unit == "V"
    recording, values = read_all(tmp_path / "a.mat", channel="2")
    assert (recording.channel, recording.rate_hz) == ("Channel_2.Data", 500e3)
    np.testing.assert_array_equal(values, OTHER)


def test_cell_array(tmp_path):
    savemat(tmp_path / "a.mat", {"runs": np.array([SIGNAL, "note", OTHER[:500]], dtype=object)})
    assert open_recording(tmp_path / "a.mat").channels == ("runs.1", "runs.3")


@pytest.mark.parametrize("in_structure", [False, True])
def test_large_matlab_variable(tmp_path, in_structure):
    codes = noise(1_100_000)
    variables = {"A": codes, "Tinterval": 1e-6}
    savemat(tmp_path / "a.mat", {"run": variables} if in_structure else variables)
    np.testing.assert_array_equal(read_all(tmp_path / "a.mat")[1], codes)


def test_hdf5_that_claims_more_than_it_holds_or_points_elsewhere(tmp_path):
    path = tmp_path / "a.mat"
    writers.mat73_variables(tmp_path / "other.mat", {"y": SIGNAL})
    writers.mat73_variables(path, {"fs": 1e6})
    with h5py.File(path, "r+") as file:
        file["y"] = h5py.ExternalLink(str(tmp_path / "other.mat"), "y")
    with pytest.raises(RecordingError, match="no array"):
        open_recording(path)
    with h5py.File(path, "r+") as file:
        file.create_dataset("z", (1, 10**12), "f8", chunks=(1, 1000))
    with pytest.raises(RecordingError, match="limit"):
        open_recording(path)


@pytest.mark.parametrize("dtype", ["<i2", ">f8", "<f2", "u1"])
@pytest.mark.parametrize("shape", [(600,), (600, 1), (1, 600)])
def test_npy_types_and_shapes(tmp_path, dtype, shape):
    array = noise().astype(dtype).reshape(shape)
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(read_all(tmp_path / "a.npy")[1], array.ravel())


def test_npy_records(tmp_path):
    np.save(tmp_path / "a.npy", np.rec.fromarrays([TIMES, SIGNAL], names="time_s,volts"))
    recording, values = read_all(tmp_path / "a.npy")
    assert (recording.channels, recording.rate_hz) == (("volts",), 250e3)
    np.testing.assert_array_equal(values, SIGNAL)


def test_npy_record_field_without_a_name(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.rec.fromarrays([TIMES, SIGNAL], names="t,y"))
    path.write_bytes(path.read_bytes().replace(b"'y',", b"'' ,", 1))
    np.testing.assert_array_equal(read_all(path)[1], SIGNAL)


def test_pickle_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    np.save(tmp_path / "a.npy", np.array([Trap(), Trap()]))
    with pytest.raises(RecordingError, match="no array"):
        open_recording(tmp_path / "a.npy")
    assert not (tmp_path / "sprung").exists()


def test_npz_with_a_changed_byte(tmp_path):
    writers.npz(tmp_path / "a.npz", noise(60_000), 1e6)
    content = bytearray((tmp_path / "a.npz").read_bytes())
    content[100_000] ^= 1
    (tmp_path / "a.npz").write_bytes(content)
    with pytest.raises(RecordingError, match="damaged"):
        read_all(tmp_path / "a.npz")


def tdms(path, *channels):
    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject(*channel) for channel in channels])
    return path


def test_tdms_channels(tmp_path):
    path = tdms(
        tmp_path / "a.tdms",
        ("Lines", "line 0", noise().astype("u1") & 1, {"wf_increment": 1e-3}),
        ("Bay", "Time", TIMES),
        ("Bay", "left", SIGNAL, {"wf_increment": 1.0}),
        ("Bay", "Dev1/ai1", OTHER, {"wf_increment": 2.0, "wf_xunit_string": "us"}),
        ("Notes", "text", ["a", "b"]),
    )
    recording = open_recording(path)
    assert recording.channels == ("Bay/left", "Bay/Dev1/ai1", "Lines/line 0")
    assert recording.rate_hz == 250e3
    for name in ("Dev1/ai1", "ai1", "/'Bay'/'Dev1/ai1'"):
        recording, values = read_all(path, channel=name)
        assert recording.rate_hz == 500e3
        np.testing.assert_array_equal(values, OTHER)


def test_tdms_spectrum(tmp_path):
    path = tdms(
        tmp_path / "a.tdms", ("G", "C", SIGNAL, {"wf_increment": 2.0, "wf_xunit_string": "Hz"})
    )
    with pytest.raises(RecordingError, match="spectrum"):
        open_recording(path)


@pytest.mark.parametrize(("offset", "byte"), [(176, 0x63), (145, 0x08)])  # a type, and a flag
def test_damage_that_would_crash_scipy(tmp_path, offset, byte):
    savemat(tmp_path / "a.mat", {"y": SIGNAL, "fs": 1e6})
    content = bytearray((tmp_path / "a.mat").read_bytes())
    content[offset] = byte
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(RecordingError, match="damaged"):
        open_recording(tmp_path / "a.mat")


def test_slow_signal_is_not_taken_for_time(save):
    recording = open_recording(save(t=TIMES, mains=np.sin(314 * TIMES), ts=SIGNAL))
    assert recording.channels == ("mains", "ts")
