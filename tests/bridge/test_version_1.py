"""A capture in protocol version 1. Every later release must read it alike: never regenerate it."""

from pathlib import Path

from hissgear_bridge.receiver import Receiver
from tests.bridge.wire import blocks_in, is_right, kinds_in


def test_the_version_1_capture_reads_as_it_always_has():
    items = Receiver().feed((Path(__file__).parent / "data" / "protocol-v1.bin").read_bytes())
    assert kinds_in(items) == ["connected", "corruption", "overrun", "rate_change"]
    assert items[0].details["device"] == "E6614103E7"
    blocks = blocks_in(items)
    assert [(b.start_sample, len(b.samples), b.rate_hz, b.zero_crossings) for b in blocks] == [
        (16, 16, 250_000, [3]),
        (32, 16, 250_000, []),
        (48, 16, 250_000, []),
        (80, 16, 250_000, []),
        (96, 16, 192_000, []),
    ]
    assert all(is_right(block) and block.unit == "full scale" for block in blocks)
