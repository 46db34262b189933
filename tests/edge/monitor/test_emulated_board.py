"""Emulator, pseudo-terminal, monitor and stock model together."""

import numpy as np
import pytest

from hissgear.monitor import Event, Monitor, WindowResult, open_source
from hissgear_bridge.emulator import Emulator, Fault
from tests.bridge.listening import looped


@pytest.mark.parametrize(
    ("block_samples", "gain", "count"), [(37, 1, 2), (2048, 1, 30), (8191, 1.234e-6, 6)]
)
def test_verdicts_are_those_of_the_same_windows_given_to_the_model(
    stock, heard, block_samples, gain, count
):
    signals = [signal * np.float32(gain) for signal in heard.values()]
    with (
        Emulator(signals, 250_000, speed=1000, block_samples=block_samples) as emulator,
        Monitor(open_source(emulator.port), lambda: stock) as monitor,
    ):
        windows = [u for u in monitor.updates(count) if isinstance(u, WindowResult)]
    size = stock.window_samples(250_000)
    assert [window.start_sample for window in windows] == list(range(0, count * size, size))
    for window in windows:
        samples = looped(np.concatenate(signals), window.start_sample, size)
        assert window.diagnosis == stock.diagnose(samples, rate_hz=250_000)


@pytest.mark.parametrize(
    ("fault", "kind", "use_socket"),
    [
        (Fault.CORRUPT, "lost_frames", False),
        (Fault.RESET, "board_reset", False),
        (Fault.SILENCE, "silent", False),
        (Fault.UNPLUG, "disconnected", False),
        (Fault.UNPLUG, "disconnected", True),
    ],
)
def test_diagnosis_resumes_after_a_fault(stock, heard, fault, kind, use_socket):
    settings = {"speed": 20, "faults": [fault], "fault_every_s": 0.7, "use_socket": use_socket}
    with (
        Emulator([heard["floating"]], 250_000, **settings) as emulator,
        Monitor(open_source(emulator.port), lambda: stock) as monitor,
    ):
        updates = monitor.updates()
        next(update for update in updates if isinstance(update, Event) and update.kind == kind)
        window = next(update for update in updates if isinstance(update, WindowResult))
    expected = looped(heard["floating"], window.start_sample, len(window.samples))
    assert window.after_gap
    assert np.array_equal(window.samples, expected)


@pytest.mark.parametrize("bits", [None, 12])
@pytest.mark.parametrize(
    ("fault", "flag"),
    [(Fault.FLAT, "flat"), (Fault.STUCK, "flat"), (Fault.CLIP, "heavily_clipped")],
)
def test_a_failed_sensor_is_never_normal(stock, heard, fault, flag, bits):
    with Emulator([heard["normal"]], 250_000, speed=20, bits=bits) as emulator:
        emulator.inject(fault)
        with Monitor(open_source(emulator.port), lambda: stock) as monitor:
            *_, window = monitor.updates(1)
    assert window.diagnosis.verdict == "bad_signal"
    assert flag in window.diagnosis.flags
