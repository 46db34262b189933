"""Reports as one printable HTML file: of a survey, or of diagnosed recordings."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hissgear.arrays import Samples
from hissgear.atomic import write_atomically
from hissgear.diagnosis import Diagnosis
from hissgear.survey.cards import ModelCard, stored_cards
from hissgear.survey.clips import stored_clips
from hissgear.survey.database import StoreError
from hissgear.survey.findings import concern_of, findings_of, measurement_concern
from hissgear.survey.history import Alarm, Selection, count_verdicts, newest_alarms
from hissgear.survey.measurements import Measurement, stored_measurements, stored_pattern
from hissgear.survey.pattern import pattern_of, traces_of_run
from hissgear.survey.plots import Plot, plots_of, trend_plot
from hissgear.survey.rendering import render
from hissgear.survey.tape import MAX_SAMPLES

if TYPE_CHECKING:
    from hissgear.model import Model
    from hissgear.recordings import Recording

LISTED_ALARMS = 50
PLOTTED_ALARMS = 3
PLOTTED_S = 15.0


def survey_report(
    db: sqlite3.Connection, data_dir: Path, selection: Selection, *, in_page: bool = False
) -> str:
    """`in_page` adds the page's navigation, which a unit's own screen has no other way to."""
    findings = findings_of(stored_measurements(db), selection)
    alarms = newest_alarms(db, selection, limit=LISTED_ALARMS)
    cards = stored_cards(db)
    used = {f.latest.card.model_id for f in findings} | {alarm.model_id for alarm in alarms}
    # The model that ran last is named too: it judged the windows that are only counted.
    used.update(
        row[0] for row in db.execute("SELECT model_id FROM windows ORDER BY id DESC LIMIT 1")
    )
    return render(
        "survey_report.html",
        in_page=in_page,
        selection=selection,
        findings=findings,
        concerns=Counter(measurement_concern(finding.latest).name for finding in findings),
        plots=[measurement_plots(db, finding.latest, finding.trend) for finding in findings],
        alarms=alarms,
        alarms_are_cut=len(alarms) == LISTED_ALARMS,
        alarm_plots=[
            (alarm, _alarm_plots(db, data_dir, alarm, cards[alarm.model_id]))
            for alarm in alarms[:PLOTTED_ALARMS]
        ],
        verdict_counts=count_verdicts(db, selection),
        cards=[card for model_id, card in cards.items() if model_id in used],
    )


def measurement_plots(
    db: sqlite3.Connection, measurement: Measurement, trend: Sequence[Measurement]
) -> list[Plot]:
    plots = plots_of(
        stored_pattern(db, measurement.id),
        measurement.card,
        unit=measurement.unit,
        background=measurement.background,
    )
    return [*plots, *filter(None, [trend_plot(trend)])]


def _alarm_plots(
    db: sqlite3.Connection, data_dir: Path, alarm: Alarm, card: ModelCard
) -> list[Plot]:
    """Of the last unbroken stretch before the alarm. Empty when that clip is gone."""
    for clip in stored_clips(db, data_dir, alarm_id=alarm.window_id)[-1:]:
        try:
            samples = clip.read()
        except StoreError:
            break
        traces = traces_of_run(
            samples,
            rate_hz=clip.rate_hz,
            band_hz=card.band_hz,
            mains_hz=alarm.diagnosis.mains_hz,
            zero_crossings=clip.zero_crossings,
        )
        return plots_of(pattern_of(traces, [alarm.diagnosis]), card, unit=clip.unit)
    return []


@dataclass(frozen=True)
class _File:
    recording: "Recording"
    diagnosis: Diagnosis
    plots: list[Plot]
    plotted_from_s: float
    plotted_s: float

    @property
    def name(self) -> str:
        """A name that is not UTF-8 must still go into the page."""
        return str(self.recording.path).encode(errors="replace").decode()

    @property
    def duration_s(self) -> float:
        return sum(self.recording.segment_lengths) / self.recording.require_rate_hz()


def write_files_report(
    out_path: Path, model: "Model", results: Sequence[tuple["Recording", Diagnosis]]
) -> None:
    """The survey's plots for each recording, the most pressing first."""
    ranked = sorted(results, key=lambda result: (concern_of(result[1]), -result[1].confidence))
    files = [_plotted(model, *result) for result in ranked]
    page = render("files_report.html", files=files, cards=[ModelCard.of(model)])
    out_path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out_path, page.encode())


def _plotted(model: "Model", recording: "Recording", diagnosis: Diagnosis) -> _File:
    rate_hz = recording.require_rate_hz()
    start_s, runs = _telling_excerpt(model, recording, diagnosis)
    traces = [
        trace
        for run in runs
        for trace in traces_of_run(
            run,
            rate_hz=rate_hz,
            band_hz=model.recipe.band_hz,
            mains_hz=diagnosis.mains_hz,
            zero_crossings=np.empty(0, np.intp),
        )
    ]
    pattern = pattern_of(traces, [diagnosis])
    plots = plots_of(pattern, ModelCard.of(model), unit=recording.unit or "")
    return _File(recording, diagnosis, plots, start_s, sum(map(len, runs)) / rate_hz)


def _telling_excerpt(
    model: "Model", recording: "Recording", diagnosis: Diagnosis
) -> tuple[float, list[Samples]]:
    """The first excerpt that shows the recording's defect, which may come and go."""
    rate_hz = recording.require_rate_hz()
    length = min(round(PLOTTED_S * rate_hz), MAX_SAMPLES)
    if diagnosis.is_defect and sum(recording.segment_lengths) > length:
        for start, runs in _excerpts(recording, length):
            verdicts = (
                model.diagnose(run, rate_hz=rate_hz, mains_hz=diagnosis.mains_hz).verdict
                for run in runs
                if len(run) >= model.recipe.min_duration_s * rate_hz
            )
            if diagnosis.verdict in verdicts:
                return start / rate_hz, runs
    return 0.0, next(_excerpts(recording, length))[1]


def _excerpts(recording: "Recording", length: int) -> Iterator[tuple[int, list[Samples]]]:
    """Where each starts, and its unbroken runs, which together hold about `length` samples."""
    runs: list[Samples] = []
    start = held = 0
    for segment in range(len(recording.segment_lengths)):
        for block in recording.blocks(segment, length):
            runs.append(block)
            held += len(block)
            if held >= length:
                yield start, runs
                runs, start, held = [], start + held, 0
    if runs:
        yield start, runs
