import io
import time
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from hissgear.survey import instrument
from hissgear.survey.clips import stored_clips
from hissgear.survey.database import database_path, opened
from tests.edge.survey.rig import json_lines, saved
from tests.edge.survey.signals import RATE_HZ, discharges, hiss, loud, quiet, windows_of
from tests.edge.survey.test_recorder import no_room_beyond


def clips_of(measurement, data_dir):
    with opened(data_dir) as db:
        return stored_clips(db, data_dir, measurement_id=measurement.id)


def test_before_any_signal_there_is_no_verdict_and_nothing_to_measure(bench):
    state = bench.live()
    assert (state["stale"], state["diagnosis"]) == (True, None)
    assert "No signal" in state["reading"]
    assert "no signal" in bench.post("/measure", substation="North").json["error"]


@pytest.mark.parametrize("trouble", [{"lag_s": 2000.0}, {"problem": "Plug the board in."}])
def test_an_old_verdict_is_not_shown(bench, trouble):
    bench.play(quiet())
    assert "no discharge heard" in bench.live()["reading"]
    bench.health = replace(bench.health, **trouble)
    state = bench.live()
    assert state["stale"]
    assert "no discharge heard" not in state["reading"]


def test_a_dead_sensor_shows_at_once(bench):
    bench.play(quiet(), 20)
    bench.play(windows_of(np.zeros(RATE_HZ // 2, np.float32)))
    assert "bad signal" in bench.live()["reading"]


def test_levels_are_over_the_background(bench):
    bench.background()
    measurement = bench.measure(windows_of(10 * hiss(1)))
    assert measurement.over_background_db("rms") == pytest.approx(20, abs=0.2)
    assert measurement.over_background_db("peak") == pytest.approx(20, abs=0.2)
    for page in (bench.live()["reading"], bench.text("/measurements/1")):
        assert "<b>+20</b> dB" in page
        assert "well above background" in page


def test_the_two_lines_tell_one_burst_a_cycle_from_two(bench):
    bench.background()
    twice = bench.measure(loud())
    once = bench.measure(windows_of(discharges(1, [270])))
    assert (
        twice.over_background_db("twice_mains_line") > twice.over_background_db("mains_line") + 20
    )
    assert once.over_background_db("mains_line") > twice.over_background_db("mains_line") + 20


def test_a_background_does_not_outlive_its_sensor(bench):
    bench.background()
    bench.health = replace(bench.health, device="another board")
    assert bench.measure(quiet()).background is None


def test_a_bad_signal_is_no_background_and_a_defect_is_pointed_out(bench):
    bench.background(windows_of(np.zeros(RATE_HZ, np.float32)))
    assert bench.instrument.background is None
    assert "The signal is bad" in bench.live()["task"]
    bench.background(loud())
    assert "The background itself sounded like" in bench.live()["reading"]


def test_a_measurement_is_saved_whole_without_the_window_of_the_tap(bench, data_dir):
    bench.begin(" North ", bay="Bay  3", phase="B", position="Spacer", note="Wet\r\nflange")
    bench.play(quiet(), 1)
    bench.play(loud(), 4)
    [measurement] = saved(data_dir)
    assert measurement == bench.instrument.task.measurement
    assert (measurement.point.name, measurement.note) == (
        "North / Bay 3 / B / Spacer",
        "Wet\nflange",
    )
    assert (measurement.duration_s, measurement.confirmed_label) == (2, None)
    assert measurement.diagnosis.is_defect
    [clip] = clips_of(measurement, data_dir)
    np.testing.assert_allclose(clip.read(), np.tile(discharges(1), 2), rtol=0, atol=1e-7)
    assert clip.zero_crossings.tolist() == list(range(0, 2 * RATE_HZ, RATE_HZ // 50))


def test_a_gap_gives_two_clips_and_the_page_says_so(bench, data_dir):
    bench.begin()
    bench.play(loud(), 4)
    bench.instrument.hear(loud()[0])
    bench.instrument.finish_saving()
    lengths = [clip.sample_count / RATE_HZ for clip in clips_of(saved(data_dir)[0], data_dir)]
    assert lengths == [1.5, 0.5]
    assert "in 2 parts" in bench.text("/measurements/1")


def test_a_measurement_of_no_numbers_is_saved_as_a_bad_signal(bench):
    bench.background()
    measurement = bench.measure(windows_of(np.full(RATE_HZ, np.nan, np.float32)))
    assert measurement.label == "bad_signal"
    for address in ("/measurements/1", "/points", "/report"):
        assert "bad signal" in bench.text(address)


@pytest.mark.parametrize("upset", ["cancel", "rate", "silence"])
def test_an_upset_measurement_saves_nothing(bench, data_dir, monkeypatch, upset):
    bench.begin()
    bench.play(loud(), 3)
    assert "in hand" in bench.post("/background").json["error"]
    if upset == "cancel":
        bench.post("/dismiss")
    elif upset == "rate":
        bench.instrument.hear(replace(loud()[0], rate_hz=250_000))
    else:
        monkeypatch.setattr(instrument, "ABANDON_AFTER_S", -1.0)
    bench.play(loud(), 10)
    assert saved(data_dir) == []
    assert ("Measure again" in bench.live()["task"]) == (upset != "cancel")


def test_on_a_full_disk_the_page_goes_on_and_the_measurement_waits(bench, data_dir):
    bench.begin()
    bench.live()
    with no_room_beyond(100):
        bench.play(loud(), 10)
        state = bench.live()
    assert state["diagnosis"]["is_defect"]
    assert "Not recording" in state["reading"]
    assert "Not saved" in state["task"]
    assert saved(data_dir) == []

    bench.post("/retry")
    bench.play(quiet())
    assert len(saved(data_dir)) == len(list((data_dir / "clips").iterdir())) == 1
    assert "Not recording" not in bench.live()["reading"]


def test_the_live_view_outlives_its_database(bench, data_dir):
    bench.instrument.recorder.__exit__()
    database_path(data_dir).write_bytes(b"rubbish" * 99)
    assert "Measure" in bench.text("/")
    assert bench.client.get("/points").status_code == 503
    bench.play(quiet())
    assert "The database was damaged" in bench.live()["reading"]


@pytest.mark.parametrize(
    ("typed", "stored"),
    [(" PARTICLE ", "particle"), ("No discharge heard", "normal"), ("沿面", "沿面"), ("", None)],
)
def test_a_label_takes_the_known_spelling_and_the_verdict_stays(bench, data_dir, typed, stored):
    measurement = bench.measure(loud())
    bench.post("/measurements/1/label", label="surface")
    assert bench.post("/measurements/1/label", label=typed).status_code == 200
    assert saved(data_dir) == [replace(measurement, confirmed_label=stored)]


def test_what_cannot_be_accepted_is_explained(bench, data_dir):
    measurement = bench.measure(loud())
    for address, fields, words in [
        ("/measure", {"substation": " "}, "Name the substation"),
        ("/measure", {"substation": "x" * 81}, "too long"),
        ("/measure", {"substation": "a\x1b[2J"}, "control character"),
        ("/measure", {"substation": "\ud800"}, "control character"),
        ("/measure", {"substation": ["North"]}, "is text"),
        ("/measurements/1/label", {"label": "Unknown"}, "no label to train on"),
        ("/measurements/1/note", {"note": "x" * 2001}, "too long"),
        ("/measurements/2/label", {"label": "normal"}, "no such measurement"),
        (f"/measurements/{10**30}/note", {}, "not found"),
    ]:
        response = bench.post(address, **fields)
        assert response.status_code in (400, 404)
        assert words in response.json["error"]
    assert saved(data_dir) == [measurement]


def test_deleting_takes_only_that_measurement_and_its_clip(bench, data_dir):
    kept = bench.measure(loud())
    bench.measure(quiet(), "Typo")
    bench.post("/measurements/2/delete")
    assert saved(data_dir) == [kept]
    assert list((data_dir / "clips").iterdir()) == [clips_of(kept, data_dir)[0].path]
    assert "Typo" not in bench.text("/")
    assert bench.measure(quiet()).id == 3


def test_a_point_has_its_trend_and_its_neighbours(bench):
    bench.background()
    for substation, bay, phase in [
        ("North", "Bay 2", "A"),
        ("North", "Bay 10", "B"),
        ("North", "Bay 10", "C"),
        ("South", "Bay 2", "C"),
        ("North", "Bay 2", "B"),
        ("NORTH", "bay 2", "b"),
    ]:
        bench.measure(quiet(), substation, bay=bay, phase=phase)
    page = bench.text("/measurements/6")
    neighbours, history = page.split('id="neighbours"')[1].split('id="history"')

    def linked(part):
        return [link[0] for link in part.split('href="/measurements/')[1:]]

    assert linked(neighbours) == ["1", "6", "2"]
    assert linked(history) == ["6", "5"]
    assert 'data-plot="trend"' in page


@pytest.mark.parametrize(("client", "is_adopted"), [("10.42.0.7", True), ("127.0.0.1", False)])
def test_dates_come_from_the_phone_when_the_clock_is_wrong(bench, data_dir, client, is_adopted):
    bench.client.environ_base["REMOTE_ADDR"] = client
    measurement = bench.measure(quiet(), clock_s="3000000000")
    assert measurement.time[:4] == ("2065" if is_adopted else time.strftime("%Y", time.gmtime()))
    assert json_lines("history", "--data-dir", data_dir)[-1]["time"][:4] == measurement.time[:4]


def test_each_window_is_heard_once(bench):
    bench.measure(loud())
    after = bench.client.get("/live/audio").headers["X-After"]
    assert bench.client.get(f"/live/audio?after={after}").status_code == 204
    bench.play(loud(), 1)
    for address, duration_s in ((f"/live/audio?after={after}", 0.5), ("/measurements/1/audio", 2)):
        assert soundfile.info(io.BytesIO(bench.client.get(address).data)).duration == duration_s
