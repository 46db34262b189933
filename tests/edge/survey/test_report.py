import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

from hissgear.recordings import open_recording
from hissgear.survey import report
from hissgear.survey.cards import ModelCard
from hissgear.survey.map_plot import map_svg
from tests.edge.survey.rig import hissgear, json_lines
from tests.edge.survey.signals import (
    RATE_HZ,
    discharges,
    hiss,
    in_sequence,
    loud,
    quiet,
    stock_model,
    windows_of,
)
from tests.edge.survey.test_recorder import record, with_alarms

MARKUP = '"><b id=typed>../x'


def written(data_dir, name, *filters):
    out = data_dir.parent / name
    [summary] = json_lines("report", "--data-dir", data_dir, "--out", out, *filters)
    assert summary["report"] == str(out)
    return out.read_text(encoding="utf-8-sig")


def table(data_dir, *filters):
    return list(csv.DictReader(written(data_dir, "survey.csv", *filters).splitlines(True)))


def plots_in(page):
    for drawing in re.findall("<svg.*?</svg>", page):
        ElementTree.fromstring(drawing)
        assert not re.search(r"\bnan\b|\binf\b", drawing)
    return re.findall(r'data-plot="(\w+)"', page)


@pytest.fixture
def survey(bench):
    bench.background()
    for position, results in [
        ("quiet", quiet()),
        ("weak", loud(0.05)),
        ("dead", windows_of(np.zeros(RATE_HZ, np.float32))),
        ("strong", quiet()),
        ("hissing", windows_of(4 * hiss(1))),
        ("cleared", loud(0.9)),
        ("strong", loud(0.5)),
    ]:
        bench.measure(results, position=position)
    bench.post("/measurements/6/label", label="interference")
    return bench


def test_findings_are_ranked_with_their_plots_and_the_models_limits(survey, data_dir):
    ranking = ["strong", "weak", "hissing", "dead", "cleared", "quiet"]
    page = written(data_dir, "survey.html")
    assert re.findall(r'<a href="#point-\d"><bdi>(\w+)', page) == ranking
    assert plots_in(page)[:9] == [*(four := ["phase", "flight", "spectrum", "map"]), "trend", *four]
    assert "true phase" in page
    assert "relative: no sync input" in page
    assert f"Model {stock_model().model_id}" in page
    assert "trained on simulation" in page
    assert not re.search(r'<script|src=|href="(?!#|data:)|url\(|@import', page)

    rows = table(data_dir)
    assert [row["position"] for row in rows] == [*ranking, "strong"]
    assert [row["rank"] for row in rows] == [*"123456", ""]
    assert float(rows[2]["rms_db_over_background"]) == pytest.approx(12.04, abs=0.2)
    assert rows[4]["confirmed_label"] == "interference" != rows[4]["verdict"]


def test_an_earlier_survey_is_reported_as_it_stood(bench, data_dir):
    for unix_time_s, results in ((1.6e9, loud()), (1.7e9, quiet())):
        bench.instrument.recorder.adopt_clock(unix_time_s)
        bench.measure(results)
    bench.measure(quiet(), "Northfield")
    [then] = table(data_dir, "--until", "2021-01-01")
    assert then["rank"] == "1"
    assert then["verdict"] != "normal"
    assert [row["verdict"] for row in table(data_dir, "--substation", "north")] == [
        "normal",
        then["verdict"],
    ]


def test_names_notes_and_labels_stay_text(bench, data_dir):
    bench.measure(loud(), MARKUP, bay="=1+1", phase="-A", position="@b", note=f"+{MARKUP}\nsecond")
    bench.post("/measurements/1/label", label=MARKUP)
    pages = [bench.text(address) for address in ("/", "/points", "/measurements/1", "/report")]
    for page in (*pages, bench.live()["task"].replace("=1+1", "&lt;b id=typed")):
        assert "<b id=typed" not in page
        assert "&lt;b id=typed" in page
    [row] = table(data_dir)
    assert [row[key] for key in ("substation", "bay", "phase", "position", "note")] == [
        *(MARKUP, "'=1+1", "'-A", "'@b"),
        f"'+{MARKUP}\nsecond",
    ]
    [clip] = data_dir.parent.rglob("*.flac")
    assert re.fullmatch("measurement-[0-9a-f]+.flac", clip.name)


def test_a_models_labels_stay_text_in_the_map():
    labels = (MARKUP, *(f"class {number}" for number in range(19)))
    card = ModelCard(
        **vars(ModelCard.of(stock_model()))
        | {"labels": labels, "map_shape": (4, 5), "map_labels": labels}
    )
    drawing = ElementTree.fromstring(map_svg(card, [(0, 0, 1)]))
    assert drawing.get("aria-label").endswith(MARKUP)
    assert {element.tag for element in drawing} == {"path", "text", "circle"}


def test_a_unit_that_only_monitored_reports_its_alarms(data_dir):
    record(data_dir, with_alarms(in_sequence(loud(), 4), [None, None, "floating", "floating"]))
    page = written(data_dir, "survey.html")
    assert "Alarms of the monitor" in page
    assert plots_in(page) == ["phase", "flight", "spectrum", "map"]
    next(data_dir.glob("clips/*")).unlink()
    assert "Alarms of the monitor" in written(data_dir, "survey.html")


def test_a_report_cannot_be_written_over_the_database(data_dir):
    record(data_dir, quiet())
    outcome = hissgear("report", "--data-dir", data_dir, "--out", data_dir / "survey.sqlite")
    assert outcome.exit_code == 2


def test_files_get_the_same_plots_of_the_part_that_holds_the_defect(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "PLOTTED_S", 2.0)
    signals = {
        "flat.wav": np.zeros(RATE_HZ),
        "late & <b>.wav": np.concatenate([hiss(4), discharges(2)]),
        "short.wav": hiss(0.2),
    }
    model, results = stock_model(), []
    for name, samples in signals.items():
        soundfile.write(tmp_path / name, samples, RATE_HZ, "FLOAT")
        recording = open_recording(tmp_path / name)
        results.append((recording, model.diagnose_recording(recording)))
    report.write_files_report(tmp_path / "files.html", model, results)
    late, *others = (tmp_path / "files.html").read_text().split("<article")[1:]
    short, flat = sorted(others, key=lambda article: "flat.wav" in article)
    assert "late &amp; &lt;b&gt;.wav" in late
    assert "2 s from 4 s on" in late
    assert "No pulses to plot" not in late
    assert plots_in(late) == plots_in(short) == ["phase", "flight", "spectrum", "map"]
    assert plots_in(flat) == []
