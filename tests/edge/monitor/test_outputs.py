import shutil
from types import SimpleNamespace

import numpy as np
import soundfile

from hissgear.monitor import Event, LinkHealth, WindowResult
from hissgear.monitor.saving import WindowSaver
from hissgear.monitor.terminal import TerminalView
from tests.bridge.wire import kinds_in
from tests.edge.monitor.scripted import PlainModel, diagnosis

HEALTHY = LinkHealth(source="board", connected=True, rate_hz=250_000, dropped_samples=1234)


def window(verdict="normal", alarm=None):
    return WindowResult(
        start_sample=0,
        after_gap=True,
        rate_hz=250_000,
        samples=np.linspace(-3000, 1e-9, 10_000, dtype=np.float32),
        unit="mV",
        zero_crossings=np.empty(0, np.intp),
        diagnosis=diagnosis(verdict),
        model=PlainModel(),
        alarm=alarm,
    )


def test_saved_windows_are_exact_and_never_replace_each_other(tmp_path):
    for _ in range(2):
        saver = WindowSaver(tmp_path, limit_mb=1)
        assert saver.save(window()) + saver.save(window()) == []
    saved = [soundfile.read(path, dtype="float32") for path in tmp_path.iterdir()]
    assert len(saved) == 4
    assert all(rate == 250_000 and np.array_equal(s, window().samples) for s, rate in saved)


def test_saving_stops_at_its_limit_and_says_so_once(tmp_path):
    for _ in range(2):
        saver = WindowSaver(tmp_path, limit_mb=0.1)
        assert kinds_in(e for _ in range(5) for e in saver.save(window())) == ["not_saving"]
    assert len(list(tmp_path.iterdir())) == 2


def test_saving_leaves_room_on_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    (event,) = WindowSaver(tmp_path, limit_mb=100).save(window())
    assert "nearly full" in event.message
    assert not list(tmp_path.iterdir())


def test_the_panel_shows_verdict_alarm_and_drops(capsys):
    TerminalView(live=True).show(window(alarm="floating"), HEALTHY)
    shown = capsys.readouterr().out
    for text in ("no discharge heard", "ALARM: floating", "1,234 dropped", "simulated"):
        assert text in shown


def test_no_verdict_stands_on_the_panel_once_the_link_fails(capsys):
    view = TerminalView(live=True)
    view.show(window(), HEALTHY)
    capsys.readouterr()
    view.show(
        Event("silent", "Nothing comes."), LinkHealth(source="board", problem="Nothing comes.")
    )
    shown = capsys.readouterr().out
    assert "NO VERDICT" in shown
    assert "no discharge heard" not in shown


def test_a_label_cannot_steer_the_terminal(capsys):
    TerminalView(live=False).show(window("a\x1b]0;b\x07"), HEALTHY)
    assert capsys.readouterr().out.replace("\n", "").isprintable()
