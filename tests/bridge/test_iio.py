"""A folder stands in for sysfs, and a FIFO for the character device."""

import os
import struct

import numpy as np
import pytest

from hissgear_bridge import iio, iio_sysfs
from hissgear_bridge.sources import attached_sources, open_source
from hissgear_bridge.stream import DeviceUnavailableError, SourceError
from tests.bridge.listening import joined, opened, read_samples
from tests.bridge.wire import blocks_in, kinds_in


class Kernel:
    def __init__(self, root, *, buffer, scan_elements):
        self.folder = root / "sys" / "iio:device3"
        self.buffer, self.scan_elements = self.folder / buffer, self.folder / scan_elements
        for folder in (self.buffer, self.scan_elements):
            folder.mkdir(parents=True, exist_ok=True)
        for name in ("enable", "length", "watermark"):
            (self.buffer / name).write_text("0\n")
        self.set(name="ad7476", sampling_frequency=200_000)
        self.add_channel("timestamp", 0, "le:s64/64>>0")
        os.mkfifo(root / "iio:device3")
        self.device = os.fdopen(os.open(root / "iio:device3", os.O_RDWR), "wb", buffering=0)

    def set(self, **attributes):
        for name, value in attributes.items():
            (self.folder / name).write_text(f"{value}\n")

    def add_channel(self, name, index, channel_type):
        for suffix, value in (("en", 1), ("index", index), ("type", channel_type)):
            (self.scan_elements / f"in_{name}_{suffix}").write_text(f"{value}\n")

    def enabled(self):
        return [p.name for p in self.scan_elements.glob("*_en") if int(p.read_text())]


@pytest.fixture(params=[("buffer", "scan_elements"), ("buffer0", "buffer0")], ids=["old", "5.11"])
def kernel(request, tmp_path, monkeypatch):
    monkeypatch.setattr(iio_sysfs, "SYSFS", tmp_path / "sys")
    monkeypatch.setattr(iio, "DEV", tmp_path)
    kernel = Kernel(tmp_path, buffer=request.param[0], scan_elements=request.param[1])
    with kernel.device:
        yield kernel


@pytest.mark.parametrize(
    ("channel_type", "content", "codes"),
    [
        ("le:s12/16>>4", "ff7f 0f80 f5ff", [2047, -2048, -1]),
        ("be:u12/16>>0", "ffff a001", [4095, 1]),
        ("be:s14/16>>1", "c001 3ffe", [-8192, 8191]),
        ("be:s24/32>>8", "800000ff 00000155", [-(2**23), 1]),
        ("le:s18/32>>3", "f8ff1f00 0f00e0ff", [-1, 1]),
        ("be:s20/24>>4", "fffff0 00002f", [-1, 2]),
        ("le:u8/8", "00 ff", [0, 255]),
        ("le:s16/16X4>>0", "0100090009000900 feff090009000900", [1, -2]),
        ("le:s64/64>>0", "fdffffffffffffff", [-3]),
        ("be:f32/32>>0", "3fc00000", [1.5]),
    ],
)
def test_odd_channel_types_give_millivolts(kernel, channel_type, content, codes):
    kernel.add_channel("voltage0", 4, channel_type)
    kernel.set(in_voltage_scale=0.5, in_voltage0_offset=-1)
    with opened(open_source("iio:ad7476")) as source:
        kernel.device.write(bytes.fromhex(content))
        items = read_samples(source, len(codes))
    assert joined(items).tolist() == [(code - 1) * 0.5 for code in codes]
    assert (blocks_in(items)[0].unit, blocks_in(items)[0].rate_hz) == ("mV", 200_000)


@pytest.mark.parametrize(("channel", "switch"), [(None, "accel_y"), ("in_accel_x", "accel_x")])
def test_one_channel_is_enabled_and_the_buffer_is_stopped_after(kernel, channel, switch):
    kernel.add_channel("accel_x", 10, "le:s16/16>>0")
    kernel.add_channel("accel_y", 2, "le:s16/16>>0")
    with opened(open_source("iio:device3", channel=channel, rate_hz=26_667)):
        assert kernel.enabled() == [f"in_{switch}_en"]
        assert (kernel.buffer / "enable").read_text() == "1"
        assert (kernel.folder / "sampling_frequency").read_text() == "26667"
    assert (kernel.buffer / "enable").read_text() == "0"


def test_a_channels_own_scale_wins_and_sets_its_clip_levels(kernel):
    kernel.add_channel("voltage0-voltage1", 1, "le:s12/16>>0")
    kernel.set(**{"in_voltage0-voltage1_scale": 2, "in_voltage-voltage_scale": 3})
    with opened(open_source("iio:ad7476")) as source:
        kernel.device.write(struct.pack("<h", 5))
        (block,) = blocks_in(read_samples(source, 1))
    assert (block.samples[0], block.clip_levels) == (10, (-4096, 4094))


def test_a_full_buffer_is_followed_by_a_gap(kernel):
    kernel.add_channel("voltage0", 1, "le:s16/16>>0")
    with opened(open_source("iio:ad7476", rate_hz=1000)) as source:
        length = int((kernel.buffer / "length").read_text())
        kernel.device.write(np.arange(length + 10, dtype="<i2").tobytes())
        items = read_samples(source, length + 10)
    assert kinds_in(items) == ["connected", "overrun"]
    assert [(len(b.samples), b.after_gap) for b in blocks_in(items)] == [(length, True), (10, True)]


def test_a_device_that_goes_is_reported(kernel):
    kernel.add_channel("voltage0", 1, "le:s16/16>>0")
    with opened(open_source("iio:ad7476")) as source:
        kernel.device.close()
        with pytest.raises(DeviceUnavailableError, match="has gone"):
            read_samples(source, 1)


def test_mistakes_name_their_remedy(kernel):
    assert "iio:ad7476" not in attached_sources()  # a timestamp is no signal
    kernel.add_channel("voltage0", 1, "le:s16/16>>0")
    kernel.add_channel("voltage1", 2, "le:s16/16>>9")
    assert "iio:ad7476" in attached_sources()
    (kernel.folder / "sampling_frequency").unlink()
    for options, remedy in (
        ({"channel": "x"}, "voltage0, voltage1"),
        ({}, "--rate"),
        ({"channel": "voltage1", "rate_hz": 9}, "not known"),
    ):
        with pytest.raises(SourceError, match=remedy), opened(open_source("iio:ad7476", **options)):
            pass
    with pytest.raises(DeviceUnavailableError, match="driver"):
        open_source("iio:absent").open()
