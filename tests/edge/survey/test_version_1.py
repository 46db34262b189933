"""Every release must open what the first one stored. Never regenerate the sample."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

from hissgear.survey.clips import stored_clips
from hissgear.survey.database import opened
from hissgear.survey.points import Point
from hissgear_trainer.datasets import load_dataset
from tests.edge.survey.rig import json_lines, saved
from tests.edge.survey.signals import quiet
from tests.edge.survey.test_report import plots_in, table, written

SAMPLE = Path(__file__).parents[1] / "data" / "survey-v1"
SAMPLES_SHA256 = "3902b2a7929f34d74f79db0a4e26f1474e1df40d1ed4ebd1da8dd81f13130d99"
HISTORY = [json.loads(line) for line in (SAMPLE / "history.jsonl").read_text().splitlines()]


@pytest.fixture
def data_dir(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "data")


def test_history_gives_every_stored_value(data_dir):
    rows = json_lines("history", "--data-dir", data_dir)
    assert len(rows) == len(HISTORY) == 11
    assert all(row.items() >= then.items() for row, then in zip(rows, HISTORY, strict=True))


def test_the_measurement_and_both_clips_are_whole(data_dir):
    [measurement] = saved(data_dir)
    assert measurement.point == Point("Östra", "Bay 3", "B", "Spacer")
    assert (measurement.note, measurement.confirmed_label) == ("Louder at the flange.", "floating")
    assert measurement.diagnosis.confidence == pytest.approx(0.99821067)
    levels_db = [level.db for level in measurement.levels.values()]
    assert levels_db == pytest.approx([19.43, 30.23, 13.26, 49.78], abs=0.01)
    with opened(data_dir) as db:
        clips = stored_clips(db, data_dir, measurement_id=1, alarm_id=11)
    assert [(clip.rate_hz, clip.unit, len(clip.zero_crossings)) for clip in clips] == [
        (96_000, "V", 25)
    ] * 2
    assert {hashlib.sha256(clip.read().tobytes()).hexdigest() for clip in clips} == {SAMPLES_SHA256}


def test_it_is_reported_and_exported(data_dir, tmp_path):
    page = written(data_dir, "survey.html")
    assert plots_in(page) == ["phase", "flight", "spectrum", "map"] * 2
    assert re.findall(r"(\d+) pulses in", page)[0] == "49"
    assert "Model 027015f9053f" in page
    assert table(data_dir)[0]["peak_db_over_background"] == "30.23"
    json_lines("export", "--data-dir", data_dir, "--out", tmp_path / "out")
    [entry] = load_dataset([tmp_path / "out"]).entries
    assert (entry.label, entry.group, entry.open().rate_hz) == ("floating", "Östra", 96_000)


def test_the_next_survey_carries_on_from_it(bench):
    bench.background()
    bench.measure(quiet(), "östra", bay="Bay 3", phase="B", position="Spacer")
    assert "trend" in plots_in(bench.text("/measurements/1"))
