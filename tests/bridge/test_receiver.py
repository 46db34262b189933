from hissgear_bridge.protocol import COUNTER_MODULUS, encode, envelope
from hissgear_bridge.receiver import Receiver
from tests.bridge.wire import SCALE, blocks_in, frame, hello, is_right, kinds_in


def after_start(*parts):
    """What follows a hello and samples 0 to 9."""
    receiver = Receiver()
    receiver.feed(encode(hello()) + frame(0, 10))
    return receiver.feed(b"".join(parts))


def test_a_reader_can_join_at_any_byte():
    stream = frame(0, 10) + frame(10, 10) + encode(hello()) + frame(20, 10)
    for start in range(2 * len(frame(0, 10))):
        items = Receiver().feed(stream[start:])
        (block,) = blocks_in(items)
        assert (kinds_in(items), block.start_sample, is_right(block)) == (["connected"], 20, True)


def test_consecutive_frames_make_one_block_with_their_crossings():
    (block,) = after_start(
        frame(10, 10, zero_crossing=0), encode(hello()), frame(20, 10, zero_crossing=9)
    )
    assert (block.start_sample, block.zero_crossings, block.after_gap) == (10, [0, 19], False)
    assert block.clip_levels == (-1, 1 - SCALE)


def test_lost_frames_are_counted():
    event, block = after_start(frame(40, 10))
    assert (event.kind, event.details["lost_samples"], block.after_gap) == ("lost_frames", 30, True)


def test_an_overrun_is_a_gap_even_when_the_counter_shows_none():
    event, block = after_start(frame(10, 10, overrun=True))
    assert (event.kind, block.after_gap) == ("overrun", True)


def test_garbage_between_whole_frames_loses_nothing():
    event, block = after_start(b"noise", frame(10, 10))
    assert (event.details, block.after_gap) == ({"corrupt_bytes": 5}, False)


def test_the_count_goes_on_through_a_counter_wrap():
    first = COUNTER_MODULUS - 14
    items = Receiver().feed(encode(hello()) + b"".join(frame(first + at, 10) for at in (0, 10, 20)))
    assert kinds_in(items) == ["connected", "counter_wrap"]
    last = blocks_in(items)[-1]
    assert (last.start_sample, last.after_gap, is_right(last)) == (first + 20, False, True)


def test_a_reset_is_seen_even_when_the_counter_happens_to_continue():
    rebooted = hello(stream_id=8)
    event, block = after_start(encode(rebooted), frame(10, 10, after=rebooted))
    assert (event.kind, block.after_gap) == ("board_reset", True)


def test_a_counter_that_runs_backwards_is_a_reset():
    event, block = after_start(frame(0, 10))
    assert (event.kind, block.start_sample, block.after_gap) == ("board_reset", 0, True)


def test_samples_wait_for_the_hello_that_gives_their_rate():
    slower = hello(rate_hz=192_000.0)
    items = after_start(frame(10, 10, after=slower), encode(slower), frame(20, 10, after=slower))
    assert kinds_in(items) == ["rate_change", "lost_frames"]
    assert [(block.start_sample, block.rate_hz) for block in blocks_in(items)] == [(20, 192_000)]


def test_a_newer_protocol_is_reported_once():
    (event,) = Receiver().feed(3 * envelope(1, b"", version=2))
    assert event.kind == "unsupported_protocol"
    assert "Upgrade hissgear" in event.message


def test_a_board_cannot_steer_the_terminal():
    rude = hello(device_id="a\x1b[2Jb")
    event, block = Receiver().feed(encode(rude) + frame(0, 10, after=rude))
    assert event.details["device"] == "a[2Jb"
    assert is_right(block)
