"""The firmware's portable C, built with the host's compiler. It shares its vectors with Python."""

import ctypes
import json
import os
import random
import subprocess
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_size_t, c_uint8, c_uint16, c_uint32
from pathlib import Path

import pytest

from hissgear_bridge.decoder import Decoder
from hissgear_bridge.packing import unpack
from hissgear_bridge.protocol import NO_CROSSING, Hello, Start, encode
from tests import needs

SOURCES = Path(__file__).parents[2] / "firmware_bridge" / "rp2040"
VECTORS = json.loads((Path(__file__).parent / "data" / "vectors.json").read_text())


class CHello(ctypes.Structure):
    _fields_ = (
        ("rate_hz", c_double),
        ("scale", c_double),
        ("stream_id", c_uint32),
        ("adc_bits", c_uint8),
        ("device_id", c_char_p),
        ("unit", c_char_p),
    )


class CSampleFrame(ctypes.Structure):
    _fields_ = (
        ("tag", c_uint32),
        ("counter", c_uint32),
        ("zero_crossing", c_uint16),
        ("overrun", c_bool),
        ("codes", POINTER(c_uint16)),
        ("count", c_size_t),
    )


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    path = tmp_path_factory.mktemp("firmware") / "portable.so"
    flags = [
        "-std=c11",
        "-pedantic",
        "-Wall",
        "-Wextra",
        "-Wconversion",
        "-Werror",
        "-shared",
        "-fPIC",
    ]
    sources = [SOURCES / name for name in ("protocol.c", "outbox.c", "strain.c")]
    subprocess.run(
        [needs.program("gcc", os.environ.get("CC", "cc")), *flags, *sources, "-o", path], check=True
    )
    library = ctypes.CDLL(path)
    library.encode_hello.restype = c_uint32
    library.read_start.restype = library.outbox_put.restype = c_bool
    library.is_link_too_slow.restype = c_bool
    return library


@pytest.mark.parametrize("vector", VECTORS["hellos"])
def test_hellos_agree(firmware, vector):
    content = bytes.fromhex(vector["bytes"])
    fields = {name: vector[name] for name, _ in CHello._fields_}
    (hello,) = Decoder().feed(content)
    assert (hello, hello.tag, encode(Hello(**fields))) == (Hello(**fields), vector["tag"], content)

    out = ctypes.create_string_buffer(len(content))
    texts = {name: fields[name].encode() for name in ("device_id", "unit")}
    assert firmware.encode_hello(out, byref(CHello(**fields | texts))) == vector["tag"]
    assert out.raw == content


@pytest.mark.parametrize("vector", VECTORS["sample_frames"])
def test_sample_frames_agree(firmware, vector):
    content, codes = bytes.fromhex(vector["bytes"]), vector["codes"]
    fields = {name: vector[name] for name in ("tag", "counter", "zero_crossing", "overrun")}
    (frame,) = Decoder().feed(content)
    assert {name: getattr(frame, name) for name in fields} == fields
    assert (unpack(frame.packed, frame.encoding, scale=1) + 2048).tolist() == codes

    out = ctypes.create_string_buffer(len(content))
    if fields["zero_crossing"] is None:
        fields["zero_crossing"] = NO_CROSSING
    c_frame = CSampleFrame(**fields, codes=(c_uint16 * len(codes))(*codes), count=len(codes))
    assert firmware.encode_samples(out, byref(c_frame)) == len(content)
    assert out.raw == content


@pytest.mark.parametrize("vector", VECTORS["starts"])
def test_a_start_command_is_found_among_a_modem_managers_chatter(firmware, vector):
    content = bytes.fromhex(vector["bytes"])
    assert encode(Start(vector["rate_hz"])) == content
    reader, rate_hz = ctypes.create_string_buffer(len(content)), c_uint32(1)
    stream = b"AT+GCAP\r" + content[:-1] + content
    found = [firmware.read_start(reader, byte, byref(rate_hz)) for byte in stream]
    assert (found.index(True), rate_hz.value) == (len(stream) - 1, vector["rate_hz"])


def test_the_outbox_keeps_order_and_refuses_what_does_not_fit(firmware):
    rng, expected, refusals = random.Random(0), bytearray(), 0
    firmware.outbox_clear()
    for _ in range(500):
        content = rng.randbytes(rng.randrange(9000))
        is_taken = firmware.outbox_put(content, c_size_t(len(content)))
        assert is_taken == (len(expected) + len(content) <= 128 * 1024)
        expected += content * is_taken
        refusals += not is_taken
        oldest = ctypes.c_void_p()
        size = min(firmware.outbox_peek(byref(oldest)), rng.randrange(7000))
        assert ctypes.string_at(oldest, size) == expected[:size]
        firmware.outbox_remove(c_size_t(size))
        del expected[:size]
    assert refusals


CLEAN, STRAINED, STALLED = (122, 0), (110, 12), (0, 122)


@pytest.mark.parametrize(
    ("seconds", "steps_down"),
    [
        ([STRAINED] * 3, True),
        ([STRAINED, CLEAN, CLEAN] * 3, True),
        ([STRAINED, *[STALLED] * 20, STRAINED, CLEAN], False),
        ([STRAINED, STRAINED, *[CLEAN] * 10] * 5, False),
    ],
    ids=["slow link", "marginal link", "paused host", "rare hiccups"],
)
def test_it_steps_down_for_a_slow_link_only(firmware, seconds, steps_down):
    strain = (c_uint32 * 2)()
    assert any(firmware.is_link_too_slow(strain, *second) for second in seconds) == steps_down
