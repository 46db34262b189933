import itertools
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hissgear.errors import UnsuitableSignalError
from hissgear.monitor import Event, Monitor, WindowResult, backlog, loop, reader
from hissgear.monitor.windows import WindowCutter
from hissgear_bridge.stream import DeviceUnavailableError, SourceError
from tests.bridge.listening import PATIENCE_S
from tests.bridge.wire import kinds_in
from tests.edge.monitor.scripted import PlainModel, ScriptedSource, block


def run(steps, model=PlainModel, count=None):
    with Monitor(ScriptedSource(steps), model) as monitor:
        return list(monitor.updates(count)), monitor.health()


def windows_in(updates):
    return [update for update in updates if isinstance(update, WindowResult)]


def wait_until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.005)


@given(st.lists(st.tuples(st.integers(1, 250), st.sampled_from([0, 0, 0, 1, 50])), max_size=20))
def test_windows_are_unbroken_and_every_sample_is_accounted_for(sizes_and_gaps):
    cutter, start, windows = WindowCutter(), 0, []
    for size, gap in sizes_and_gaps:
        start += gap
        cutter.add(block(start, size, zero_crossings=list(range(-start % 20, size, 20))))
        start += size
        windows += iter(lambda: cutter.cut(100), None)
    cutter.discard()
    end = None
    for window in windows:
        assert window.after_gap == (window.start_sample != end)
        end = window.start_sample + 100
        assert np.array_equal(window.samples, np.arange(window.start_sample, end))
        assert window.zero_crossings == np.flatnonzero(window.samples % 20 == 0).tolist()
    assert 100 * len(windows) + cutter.discarded_samples == sum(s for s, _ in sizes_and_gaps)


@pytest.mark.parametrize("change", [{"after_gap": True}, {"rate_hz": 768}, {"unit": "mV"}])
@pytest.mark.parametrize("first_count", [100, 150])
def test_a_break_that_the_counter_does_not_show_still_ends_the_window(change, first_count):
    updates, _ = run([block(0, first_count), block(first_count, 100, **change)])
    assert [(w.start_sample, w.after_gap) for w in updates] == [(0, True), (first_count, True)]


def test_gaps_that_leave_no_whole_window_are_named_as_the_problem():
    steps = itertools.chain((block(at, 90) for at in range(0, 2000, 100)), itertools.repeat(None))
    with Monitor(ScriptedSource(steps), PlainModel) as monitor:
        assert next(monitor.updates()).kind == "no_whole_window"
        assert monitor.health().problem is not None


def test_count_counts_windows_not_events():
    updates, health = run([Event("connected", ""), block(0, 1000)], count=3)
    assert (len(windows_in(updates)), health.windows) == (3, 3)


def test_reading_goes_on_while_diagnosis_stalls_and_the_oldest_is_dropped():
    steps = [Event("connected", ""), *(block(start, 250) for start in range(0, 50_000, 250))]
    with Monitor(ScriptedSource(steps), PlainModel) as monitor:
        wait_until(lambda: monitor.health().received_samples == 50_000)
        wait_until(lambda: not monitor.health().connected)
        assert monitor.health().lag_s == backlog.MAX_LAG_S
        updates, health = list(monitor.updates()), monitor.health()
    assert kinds_in(updates) == ["dropped", "connected"]
    assert updates[0].details["dropped_samples"] == health.dropped_samples == 45_000
    assert [w.start_sample for w in windows_in(updates)] == list(range(45_000, 50_000, 100))


def test_a_sender_that_can_wait_loses_nothing():
    steps = (block(start, 250, can_wait=True) for start in range(0, 50_000, 250))
    with Monitor(ScriptedSource(steps), PlainModel) as monitor:
        wait_until(lambda: monitor.health().lag_s >= backlog.WAITING_LAG_S)
        assert monitor.health().received_samples <= 2_250
        assert [w.start_sample for w in monitor.updates()] == list(range(0, 50_000, 100))


def test_a_flood_of_events_is_bounded_and_counted():
    queue = backlog.Backlog()
    for _ in range(10_000):
        queue.put(Event("corruption", ""))
    report, *kept = iter(lambda: queue.get(0), None)
    assert len(kept) == 10_000 - report.details["dropped_events"] == 2 * backlog.MAX_ITEMS


def test_a_late_device_is_reported_once_and_retried_ever_more_slowly(monkeypatch):
    waits_s = []

    class Late(ScriptedSource):
        def open(self):
            if len(waits_s) < 8:
                raise DeviceUnavailableError("Not yet.")

    class Impatient(threading.Event):
        def wait(self, timeout):
            waits_s.append(timeout)

    queue = backlog.Backlog()
    reader.Reader(Late([block(0, 1), DeviceUnavailableError("Gone.")]), queue, Impatient()).run()
    assert kinds_in([queue.get(0) for _ in range(3)]) == ["waiting", "disconnected"]
    assert waits_s == [0.1, 0.2, 0.4, 0.8, 1.6, 2, 2, 2, 0.1]


def test_silence_is_reported_once_and_the_device_is_opened_again(monkeypatch):
    monkeypatch.setattr(reader, "SILENT_AFTER_S", 0.02)
    monkeypatch.setattr(reader, "REOPEN_AFTER_S", 0.05)
    source = ScriptedSource(itertools.chain([block(0, 100)], itertools.repeat(None)))
    with Monitor(source, PlainModel) as monitor:
        wait_until(lambda: source.openings >= 3)
        health, started_s = monitor.health(), time.monotonic()
        threading.Thread(
            target=lambda: (
                wait_until(lambda: monitor.last_beat_s > started_s + 0.1),
                monitor.stop(),
            )
        ).start()
        assert kinds_in(monitor.updates()) == ["silent"]
    assert (health.connected, health.problem) == (False, "No samples from scripted. Try this.")


def test_a_fatal_error_of_the_source_reaches_the_caller():
    with pytest.raises(SourceError, match="hopeless"):
        run([block(0, 10), SourceError("hopeless")])


def test_the_model_changes_between_windows_and_no_sample_is_skipped():
    models = [PlainModel()]
    with Monitor(ScriptedSource([block(0, 700)]), lambda: models[-1]) as monitor:
        updates = monitor.updates()
        next(updates)
        models.append(PlainModel("longer", size=300))
        event, *windows = updates
    assert event.kind == "model_changed"
    assert [(w.start_sample, w.model.model_id) for w in windows] == [
        (100, "longer"),
        (400, "longer"),
    ]


def test_an_unsuitable_rate_gives_an_event_and_no_verdict_until_it_changes():
    steps = [block(0, 500, rate_hz=500), block(500, 500, rate_hz=500), block(1000, 100)]
    (event, window), health = run(steps, lambda: PlainModel(min_rate_hz=900))
    assert (event.kind, window.start_sample) == ("unsuitable_model", 1000)
    assert health.discarded_samples == 1000


def test_a_counted_run_does_not_wait_for_ever_for_a_suitable_rate(monkeypatch):
    monkeypatch.setattr(loop, "UNSUITABLE_PATIENCE_S", 0.01)
    steps = itertools.chain([block(0, 500)], itertools.repeat(None))
    with pytest.raises(UnsuitableSignalError, match="too slow"):
        run(steps, lambda: PlainModel(min_rate_hz=2000), count=1)


@pytest.mark.parametrize(("period", "mains_hz"), [(20, 50), (17, 60), (10, None), (200, None)])
def test_the_sync_input_gives_the_mains_frequency(period, mains_hz):
    (window,), _ = run([block(0, 100, zero_crossings=list(range(0, 100, period)))])
    assert window.diagnosis.mains_hz == mains_hz
