from dataclasses import replace
from datetime import datetime

import pytest

from hissgear.survey import history
from hissgear.survey.recorder import Recorder
from tests.edge.survey.rig import hissgear, json_lines
from tests.edge.survey.signals import loud, quiet, stock_model
from tests.edge.survey.test_recorder import starts

VERDICTS = ("normal", "floating", "\x1b[2J沿面")


@pytest.fixture
def sixty_days(data_dir, monkeypatch):
    """Window N is from noon of the Nth day of 2021."""
    monkeypatch.setattr(history, "ROWS_PER_READ", 7)
    noon_s = datetime.fromisoformat("2020-12-31T12:00Z").timestamp()
    with Recorder(data_dir) as recorder:
        for day in range(1, 61):
            diagnosis = replace(quiet()[0].diagnosis, verdict=VERDICTS[day % 3])
            recorder.adopt_clock(noon_s + day * 86400)
            recorder.record(replace(quiet()[0], start_sample=day, diagnosis=diagnosis))
    return data_dir


@pytest.mark.parametrize(
    ("filters", "days"),
    [
        ([], range(1, 61)),
        (["--last", 9], range(52, 61)),
        (["--last", 900], range(1, 61)),
        (["--verdict", "floating"], range(1, 61, 3)),
        (["--verdict", "floating", "--verdict", "normal", "--last", 3], [57, 58, 60]),
        (["--verdict", "normal' OR '1'='1"], []),
        (["--since", "2021-01-10", "--until", "2021-01-12"], [10, 11, 12]),
        (["--until", "2021-01-03T11:00"], [1, 2]),
        (["--until", "2021-01-03T11:00-02:00"], [1, 2, 3]),
        (["--model-id", "%"], []),
        (["--point", "North"], []),
    ],
)
def test_filters(sixty_days, filters, days):
    assert starts(sixty_days, *filters) == list(days)


def test_a_model_is_named_by_the_start_of_its_id(sixty_days):
    assert len(starts(sixty_days, "--model-id", stock_model().model_id[:6])) == 60


def test_people_get_the_newest_rows_as_plain_text(sixty_days):
    outcome = hissgear("history", "--data-dir", sixty_days)
    lines = outcome.stdout.splitlines()
    assert len(lines) == 51
    assert lines[-1].startswith("2021-03-01 12:00:0")
    assert "no discharge heard" in lines[-1]
    assert "simulation" in lines[-1]
    assert "?[2J沿面" in lines[-2]
    assert "newest 50" in outcome.stderr


def test_an_ambiguous_date_is_refused(sixty_days):
    outcome = hissgear("history", "--data-dir", sixty_days, "--since", "01/02/2021")
    assert outcome.exit_code == 2
    assert "2026-03-31" in outcome.stderr


def test_the_windows_of_a_measurement_carry_its_point(bench, data_dir):
    bench.measure(loud(), "Östra", bay="Bay 3")
    bench.measure(quiet(), "Östra 2", bay="Bay 3")
    rows = json_lines("history", "--data-dir", data_dir, "--substation", "östra")
    assert [row["point"] for row in rows] == ["Östra / Bay 3"] * 4
    assert len(starts(data_dir, "--point", "BAY 3")) == 8
