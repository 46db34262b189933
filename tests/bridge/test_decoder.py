import math
import struct
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hissgear_bridge.decoder import MAX_FRAME_BYTES, Decoder, Garbage, OtherVersion
from hissgear_bridge.packing import pack, unpack
from hissgear_bridge.protocol import SYNC, Encoding, Hello, SampleFrame, Start, encode, envelope
from hissgear_bridge.receiver import Receiver
from tests.bridge.wire import blocks_in, frame, hello, is_right

NOISE = st.lists(
    st.sampled_from([SYNC, SYNC[:1], frame(0, 4000)[:8], b"\0" * 9]) | st.binary(max_size=20),
    max_size=4,
).map(b"".join)
"""Random bytes, false starts and true headers that promise a long frame."""


@st.composite
def damaged_streams(draw):
    """The bytes, and the ranges of samples whose frames are still whole."""
    stream, whole, start = encode(hello()), [], 0
    for _ in range(draw(st.integers(1, 8))):
        count = 2 * draw(st.integers(1, 60))
        content = frame(start, count, encoding=draw(st.sampled_from(Encoding)))
        at = draw(st.integers(0, len(content) - 1))
        damage = draw(st.sampled_from(["none", "none", "flip", "insert", "lose"]))
        if damage == "flip":
            content = (
                content[:at] + bytes([content[at] ^ draw(st.integers(1, 255))]) + content[at + 1 :]
            )
        elif damage == "insert":
            content = content[:at] + draw(NOISE) + content[at:]
        elif damage == "lose":
            content = content[:at] + content[at + draw(st.integers(1, 300)) :]
        else:
            whole.append(range(start, start + count))
        stream += draw(NOISE) + content
        start += count
    return stream, whole


def cut(stream, cuts):
    edges = sorted({0, len(stream), *(at % len(stream) for at in cuts)})
    return [stream[a:b] for a, b in pairwise(edges)]


CUTS = st.lists(st.integers(0, 10_000), max_size=30)


@settings(max_examples=200)
@given(damaged_streams(), CUTS)
def test_damage_gives_no_wrong_sample_and_costs_no_whole_frame(damaged, cuts):
    stream, whole = damaged
    receiver = Receiver()
    items = [item for piece in cut(stream, cuts) for item in receiver.feed(piece)]
    blocks = blocks_in(items + receiver.finish())
    assert all(map(is_right, blocks))
    received = {block.start_sample + at for block in blocks for at in range(len(block.samples))}
    assert received >= {number for span in whole for number in span}


@given(damaged_streams(), CUTS)
def test_cutting_changes_nothing(damaged, cuts):
    stream, _ = damaged
    decoder = Decoder()
    found = [message for piece in cut(stream, cuts) for message in decoder.feed(piece)]
    assert found == Decoder().feed(stream)


@given(NOISE.filter(bool))
def test_endless_noise_is_not_hoarded(noise):
    decoder = Decoder()
    for _ in range(8):
        decoder.feed((noise + bytes(50)) * (10_000 // (len(noise) + 50)))
        assert decoder.held_bytes < MAX_FRAME_BYTES


def test_every_single_bit_error_is_caught():
    content, following = frame(0, 8), frame(8, 8)
    for bit in range(8 * len(content)):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        garbage, message = Decoder().feed(bytes(damaged) + following)
        assert (garbage, message.counter) == (Garbage(len(content)), 8)


@pytest.mark.parametrize("message", [hello(unit="µV", can_wait=True), Start(192_000)])
def test_messages_come_back_as_sent(message):
    assert Decoder().feed(encode(message)) == [message]


@pytest.mark.parametrize("encoding", [Encoding.PACKED_12, Encoding.SIGNED_16])
def test_every_code_survives_packing(encoding):
    steps = np.arange(-(2 ** (encoding - 1)), 2 ** (encoding - 1), dtype=np.float32)
    for values in (steps, steps[::-1]):
        assert np.array_equal(unpack(pack(values, encoding), encoding, scale=0.5), values / 2)


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        (Hello.KIND, b"short"),
        (Hello.KIND, struct.pack("<d", math.nan) + hello().payload()[8:]),
        (Hello.KIND, struct.pack("<dd", 1000, 0) + hello().payload()[16:]),
        (SampleFrame.KIND, SampleFrame.LAYOUT.pack(0, 0, 0, 13, 0) + bytes(13)),
        (SampleFrame.KIND, SampleFrame.LAYOUT.pack(0, 0, 0, 12, 0) + bytes(4)),
        (SampleFrame.KIND, SampleFrame.LAYOUT.pack(0, 0, 2, 16, 0) + bytes(4)),
        (SampleFrame.KIND, SampleFrame.LAYOUT.pack(0, 0, 0xFFFF, 16, 0)),
    ],
)
def test_senseless_content_is_garbage_despite_its_checksum(kind, payload):
    content = envelope(kind, payload)
    assert Decoder().feed(content + encode(Start())) == [Garbage(len(content)), Start()]


def test_later_kinds_are_passed_over_and_later_versions_named():
    stream = envelope(99, b"new") + envelope(1, b"newer", version=2)
    assert Decoder().feed(stream) == [OtherVersion(2)]
