"""The firmware on an emulated RP2040, into the real monitor: `make firmware-test`."""

import json
import struct
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile

from hissgear_bridge.serial_link import SerialLink
from hissgear_bridge.stream import DeviceUnavailableError
from hissgear_trainer.simulator import draw_site, record
from tests.bridge.listening import joined, looped, opened, read_samples, read_until
from tests.bridge.wire import blocks_in, kinds_in

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build" / "firmware"
RANDOM_CODES = np.random.default_rng(0).integers(0, 4096, 100_003)


@pytest.fixture
def board(tmp_path):
    @contextmanager
    def run(codes, *options):
        codes.astype("<u2").tofile(tmp_path / "codes")
        script = ROOT / "firmware_bridge" / "rp2040" / "emulated" / "board.js"
        command = ["node", script, BUILD / "hissgear-emulated.uf2", tmp_path / "codes", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as chip:
            try:
                yield chip.stdout.readline().strip(), chip.stdout
            finally:
                chip.kill()

    return run


def full_scale(codes):
    return (codes - 2048) / 2048


def test_a_defect_on_the_adc_comes_out_of_the_monitor(board, tmp_path):
    rng = np.random.default_rng(5)
    site = draw_site(rng, rate_hz=250_000, mains_hz=50)
    signal = record(site, "floating", rng, duration_s=2, snr_db=25)
    codes = np.rint(signal / np.abs(signal).max() * 1800).astype(int) + 2048
    with board(codes, "--mains", "50") as (port, _):
        command = ["monitor", port, "--count", "4", "--json", "--save-windows", tmp_path / "saved"]
        output = subprocess.check_output([sys.executable, "-m", "hissgear", *command], timeout=600)
    lines = [json.loads(line) for line in output.splitlines()]
    assert [line["event"] for line in lines if "event" in line and line["event"] != "alarm"] == [
        "connected"
    ]
    assert (lines[0]["device"], lines[0]["rate_hz"]) == ("E661000000002040", 250_000)
    windows = [line for line in lines if "verdict" in line]
    assert [(w["verdict"], w["mains_sync"]) for w in windows] == [("floating", True)] * 4
    saved = np.concatenate([soundfile.read(p)[0] for p in sorted((tmp_path / "saved").iterdir())])
    assert np.array_equal(saved, looped(full_scale(codes), 0, sum(w["samples"] for w in windows)))


@pytest.mark.parametrize(("rate_hz", "mains_hz"), [(250_000, 50), (192_000, 60), (48_000, 60)])
def test_the_host_sets_the_rate_and_crossings_are_true(board, rate_hz, mains_hz):
    with (
        board(RANDOM_CODES, "--mains", str(mains_hz)) as (port, _),
        opened(SerialLink(port, rate_hz=rate_hz)) as link,
    ):
        items = read_samples(link, rate_hz // 2)
    received = joined(items)
    assert np.array_equal(received, looped(full_scale(RANDOM_CODES), 0, len(received)))
    assert {block.rate_hz for block in blocks_in(items)} == {rate_hz}
    crossings = np.array([b.start_sample + at for b in blocks_in(items) for at in b.zero_crossings])
    period = rate_hz / mains_hz
    crossings = crossings[crossings > period / 2]  # the first edge coincides with the start
    true = np.arange(period, len(received) - 5, period)
    assert len(crossings) >= len(true)
    assert np.abs(crossings[: len(true)] - true).max() / period * 360 < 1


def test_a_slow_link_gives_overruns_and_then_a_lower_rate(board):
    def heard_slower(items):
        return sum(len(b.samples) for b in blocks_in(items) if b.rate_hz == 192_000) > 300_000

    with board(RANDOM_CODES, "--link", "330000") as (port, _), opened(SerialLink(port)) as link:
        items = read_until(link, heard_slower)
    kinds = kinds_in(items)
    assert set(kinds) == {"connected", "overrun", "rate_change"}
    slower = [block for block in blocks_in(items) if block.rate_hz == 192_000]
    assert not any(block.after_gap for block in slower[len(slower) // 4 :])
    last = joined(slower)[-50_000:].tobytes()
    assert last in np.tile(full_scale(RANDOM_CODES), 2).astype(np.float32).tobytes()
    for block in blocks_in(items):
        if block.rate_hz == 250_000:  # the counter stays true across each overrun
            expected = looped(full_scale(RANDOM_CODES), block.start_sample, len(block.samples))
            assert np.array_equal(block.samples, expected)


def test_the_watchdog_restarts_a_board_whose_adc_stops(board):
    with board(RANDOM_CODES, "--adc-dies-at", "10000") as (port, output):
        with opened(SerialLink(port)) as link, suppress(DeviceUnavailableError):
            read_until(link, lambda _: False)
        assert output.readline() == "watchdog\n"


def test_the_uf2_holds_the_image_and_a_second_stage_that_the_boot_rom_accepts():
    uf2, image = (BUILD / "hissgear.uf2").read_bytes(), b""
    for number, at in enumerate(range(0, len(uf2), 512)):
        assert uf2[at : at + 8] + uf2[at + 508 : at + 512] == b"UF2\nWQ]\x9e0o\xb1\n"
        header = struct.unpack_from("<6I", uf2, at + 8)
        assert header == (0x2000, 0x10000000 + len(image), 256, number, len(uf2) // 512, 0xE48BFF56)
        image += uf2[at + 32 : at + 288]
    assert image.startswith((BUILD / "hissgear.bin").read_bytes())
    crc = 0xFFFFFFFF
    for bit in np.unpackbits(np.frombuffer(image[:252], np.uint8)).tolist():
        crc = (crc << 1 & 0xFFFFFFFF) ^ (0x04C11DB7 if crc >> 31 != bit else 0)
    assert crc.to_bytes(4, "little") == image[252:256]
