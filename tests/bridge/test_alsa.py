"""Through the real ALSA library, whose `file` plug-in stands in for a card."""

import errno

import numpy as np
import pytest

from hissgear_bridge import alsa, libasound
from hissgear_bridge.sources import open_source
from hissgear_bridge.stream import DeviceUnavailableError
from tests import needs
from tests.bridge.listening import joined, opened, read_samples
from tests.bridge.wire import blocks_in

COUNT = 200_000


@pytest.fixture(autouse=True)
def alsa_library():
    try:
        libasound.load()
    except OSError:
        needs.lacking("libasound2")


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Makes `alsa:fake` capture these bytes."""
    config = tmp_path / "asound.conf"
    config.write_text(
        'pcm.fake { type file; slave.pcm { type null }; file "/dev/null"; format "raw"; '
        f'infile "{tmp_path / "in.raw"}" }}'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(config))
    return (tmp_path / "in.raw").write_bytes


def codes(bits, shape=COUNT):
    return np.random.default_rng(bits).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), shape)


@pytest.mark.parametrize(
    ("sample_type", "bits", "width"),
    [(None, 16, 2), ("int24", 24, 3), ("int24in32", 24, 4), ("int32", 32, 4)],
)
def test_every_format_arrives_bit_for_bit(record, sample_type, bits, width):
    record(codes(bits).astype("<i4").view(np.uint8).reshape(-1, 4)[:, :width].tobytes())
    with opened(open_source("alsa:fake", sample_type=sample_type)) as source:
        items = read_samples(source, COUNT)
    assert np.array_equal(joined(items)[:COUNT], (codes(bits) / 2 ** (bits - 1)).astype(np.float32))
    assert {block.rate_hz for block in blocks_in(items)} == {384_000}


def test_a_channel_and_a_rate_can_be_chosen(record):
    stereo = codes(16, (COUNT, 2))
    record(stereo.astype("<i2").tobytes())
    with opened(open_source("alsa:fake", channel="2", rate_hz=192_000)) as source:
        items = read_samples(source, COUNT)
    assert np.array_equal(joined(items)[:COUNT], stereo[:, 1] / 32768)
    assert blocks_in(items)[0].rate_hz == 192_000


def test_an_overrun_is_a_gap_and_capture_goes_on(record, monkeypatch):
    record(codes(16).astype("<i2").tobytes())
    with opened(open_source("alsa:fake")) as source:
        read_samples(source, 1)
        with monkeypatch.context() as patch:
            patch.setattr(libasound.load(), "snd_pcm_readi", lambda *_: -errno.EPIPE)
            (event,) = source.read()
        (block,) = read_samples(source, 1)
    assert (event.kind, block.after_gap) == ("overrun", True)
    assert block.start_sample == event.details["at_sample"] + event.details["lost_samples"]


def test_an_unplugged_card_is_reported(record, monkeypatch):
    record(codes(16).astype("<i2").tobytes())
    with opened(open_source("alsa:fake")) as source:
        read_samples(source, 1)
        monkeypatch.setattr(libasound.load(), "snd_pcm_readi", lambda *_: -errno.ENODEV)
        with pytest.raises(DeviceUnavailableError, match="has gone"):
            source.read()


def test_an_absent_card_gives_one_message(record, capfd):
    with pytest.raises(DeviceUnavailableError, match="hissgear check"):
        open_source("alsa:absent").open()
    assert capfd.readouterr().err == ""


def test_cards_are_listed_by_names_that_last(tmp_path, monkeypatch):
    for card, card_id, device in (("card0", "Headphones", "pcm0p"), ("card1", "Ultramic", "pcm2c")):
        (tmp_path / card / device).mkdir(parents=True)
        (tmp_path / card / "id").write_text(f"{card_id}\n")
    monkeypatch.setattr(alsa, "PROC_ASOUND", tmp_path)
    assert alsa.capture_devices() == ["hw:CARD=Ultramic,DEV=2"]
