import os
import select

import numpy as np
import pytest

from hissgear_bridge.decoder import Decoder
from hissgear_bridge.emulator import Emulator, Fault, Track
from hissgear_bridge.emulator.board import Board
from hissgear_bridge.protocol import Hello, SampleFrame
from hissgear_bridge.receiver import Receiver
from hissgear_bridge.serial_link import SerialLink
from hissgear_bridge.stream import SourceError
from tests.bridge.listening import PATIENCE_S, joined, looped, opened, read_samples
from tests.bridge.wire import blocks_in, kinds_in

NOISE = np.random.default_rng(0).normal(size=10_007).astype(np.float32)
PCM = np.rint(NOISE * 3000) / 32768


def play(signals, *, bursts, faults=None, rate_hz=250_000, **settings):
    tracks = [s if isinstance(s, Track) else Track.from_samples(s, rate_hz) for s in signals]
    board = Board(tracks, **settings)
    stream = b"".join(board.next_burst((faults or {}).get(n)).content for n in range(bursts))
    return stream, Receiver().feed(stream)


@pytest.mark.parametrize(
    "signal",
    [
        PCM,
        np.float32([-1, 1, 32767 / 32768, 0]),
        NOISE * 1e-12,
        NOISE * 1e37,
        np.concatenate([PCM, np.float32([np.nan, np.inf]), NOISE]),
    ],
    ids=["pcm", "rails", "quiet", "huge", "not finite"],
)
@pytest.mark.parametrize("block_samples", [7, 2048, 100_000])
def test_samples_arrive_exactly(signal, block_samples):
    _, items = play([signal], bursts=12, block_samples=block_samples)
    received = joined(items)
    assert np.array_equal(received, looped(signal, 0, len(received)), equal_nan=True)
    assert all(block.clip_levels is None for block in blocks_in(items))


def test_pcm_goes_as_16_bits():
    stream, _ = play([PCM], bursts=5)
    assert {m.encoding for m in Decoder().feed(stream) if isinstance(m, SampleFrame)} == {16}


@pytest.mark.parametrize("bits", [12, 16])
def test_rounding_fits_each_signal_and_does_not_clip(bits):
    _, items = play([NOISE * 1e-6, NOISE * 50], bursts=6, bits=bits)
    for part, gain in zip(np.split(joined(items), 2), (1e-6, 50), strict=True):
        assert 0 < np.abs(part / gain - NOISE).max() < 2.2 * np.abs(NOISE).max() / 2**bits


def test_the_counter_runs_through_files_of_differing_rates():
    tracks = [Track.from_samples(PCM, 250_000), Track.from_samples(NOISE, 48_828.125)]
    _, items = play(tracks, bursts=30)
    assert kinds_in(items)[:3] == ["connected", "rate_change", "rate_change"]
    for block in blocks_in(items):
        expected = looped(np.concatenate([PCM, NOISE]), block.start_sample, len(block.samples))
        assert np.array_equal(block.samples, expected)
        assert block.rate_hz == tracks[block.start_sample // len(PCM) % 2].rate_hz


@pytest.mark.parametrize(("rate_hz", "mains_hz"), [(250_000, 50), (192_000, 60), (8_000, 60)])
def test_every_zero_crossing_is_sent(rate_hz, mains_hz):
    _, items = play([PCM], bursts=40, rate_hz=rate_hz, mains_hz=mains_hz, burst_s=0.1)
    sent = [block.start_sample + at for block in blocks_in(items) for at in block.zero_crossings]
    true = np.arange(0, len(joined(items)), rate_hz / mains_hz)
    assert len(sent) == len(true)
    assert np.abs(sent - true).max() <= 1


def test_a_hello_comes_each_second():
    stream, _ = play([PCM], bursts=300)
    since_hello = longest = 0
    for message in Decoder().feed(stream):
        since_hello = 0 if isinstance(message, Hello) else since_hello + message.count
        longest = max(longest, since_hello)
    assert 200_000 < longest <= 250_000


@pytest.mark.parametrize(
    ("fault", "kinds"),
    [
        (Fault.CORRUPT, ["corruption", "lost_frames"]),
        (Fault.TRUNCATE, ["corruption", "lost_frames"]),
        (Fault.GARBAGE, ["corruption"]),
        (Fault.DROP, ["lost_frames"]),
        (Fault.OVERRUN, ["overrun"]),
        (Fault.RESET, ["board_reset"]),
        (Fault.WRAP, ["board_reset", "counter_wrap"]),
        (Fault.RATE, ["rate_change"]),
    ],
)
def test_each_link_fault_gives_its_events(fault, kinds):
    _, items = play([PCM], bursts=60, faults={3: fault})
    assert kinds_in(items) == ["connected", *kinds]


def test_a_step_down_keeps_the_pitch():
    tone = np.sin(2 * np.pi * 40_000 / 250_000 * np.arange(100_000))
    _, items = play([tone], bursts=15, faults={0: Fault.RATE})
    spectrum = np.abs(np.fft.rfft(joined(items)[:19_200]))
    assert (blocks_in(items)[0].rate_hz, spectrum.argmax() * 10) == (192_000, 40_000)


@pytest.mark.parametrize("use_socket", [False, True])
def test_each_reader_hears_it_from_the_start_and_loses_nothing(use_socket):
    with Emulator([PCM, NOISE], 250_000, speed=1e6, use_socket=use_socket) as emulator:
        for _ in range(3):
            with opened(SerialLink(emulator.port)) as link:
                items = read_samples(link, 300_000)
            # A reader that comes at once may still catch the end of the last one's stream.
            resets = [n for n, i in enumerate(items) if getattr(i, "kind", "") == "board_reset"]
            received = joined(items[resets[-1] if resets else 0 :])
            assert np.array_equal(received, looped(np.concatenate([PCM, NOISE]), 0, len(received)))


def test_a_reader_that_sends_no_command_is_played_to():
    with Emulator([PCM], 250_000) as emulator:
        descriptor = os.open(emulator.port, os.O_RDONLY | os.O_NOCTTY)
        receiver, items = Receiver(), []
        while not blocks_in(items):
            assert select.select([descriptor], [], [], PATIENCE_S)[0]
            items += receiver.feed(os.read(descriptor, 4096))
        os.close(descriptor)
    assert np.array_equal(joined(items)[:100], PCM[:100])


def test_a_link_replaces_a_stale_link_but_never_a_file(tmp_path):
    link = tmp_path / "board"
    link.symlink_to(tmp_path / "gone")
    with Emulator([PCM], link=link) as emulator, opened(SerialLink(emulator.port)) as reader:
        assert emulator.port == str(link)
        assert joined(read_samples(reader, 1))[0] == PCM[0]
    link.write_text("mine")
    with pytest.raises(SourceError, match="new name"), Emulator([PCM], link=link):
        pass
    assert link.read_text() == "mine"


def test_a_track_that_fails_is_not_hidden():
    def blocks(size):
        yield PCM[:size]
        raise LookupError

    def listen():
        with (
            Emulator([Track(blocks, 250_000)]) as emulator,
            opened(SerialLink(emulator.port)) as link,
        ):
            while emulator.is_playing:
                link.read()

    with pytest.raises(LookupError):
        listen()
