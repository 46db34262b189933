"""The views of what is saved: the points, one measurement, and the report."""

import io
import sqlite3
from http import HTTPStatus
from itertools import groupby
from pathlib import Path

from flask import Blueprint, Response, abort, request, send_file

from hissgear.survey import measurements
from hissgear.survey.clips import stored_clips
from hissgear.survey.database import opened
from hissgear.survey.findings import findings_of, neighbours_of
from hissgear.survey.history import Selection
from hissgear.survey.listening import audible_wav
from hissgear.survey.live_routes import sent_text
from hissgear.survey.rendering import render
from hissgear.survey.report import measurement_plots, survey_report
from hissgear.survey.spreadsheet import measurements_csv

MEASUREMENT = f"/measurements/<int(max={2**62}):measurement_id>"


def saved_routes(data_dir: Path) -> Blueprint:
    routes = Blueprint("saved", __name__)

    @routes.get("/points")
    def points() -> str:
        with opened(data_dir) as db:
            findings = findings_of(measurements.stored_measurements(db), Selection())
        findings.sort(key=lambda finding: finding.latest.point.walking_order)
        sites = groupby(findings, lambda finding: finding.latest.point.substation.casefold())
        substations = [list(site) for _, site in sites]
        substations.sort(key=lambda site: -max(finding.latest.id for finding in site))
        return render("points.html", substations=substations)

    @routes.get(MEASUREMENT)
    def measurement(measurement_id: int) -> str:
        with opened(data_dir) as db:
            return _measurement_page(db, data_dir, measurement_id)

    @routes.get(f"{MEASUREMENT}/audio")
    def audio(measurement_id: int) -> Response:
        with opened(data_dir) as db:
            clips = stored_clips(db, data_dir, measurement_id=measurement_id)
            pattern = measurements.stored_pattern(db, measurement_id)
        if not clips or pattern is None:
            abort(HTTPStatus.NOT_FOUND, "This measurement has no sound.")
        wav = audible_wav([c.read() for c in clips], rate_hz=clips[0].rate_hz, pattern=pattern)
        return send_file(io.BytesIO(wav), mimetype="audio/wav")

    @routes.post(f"{MEASUREMENT}/<any(label, note, delete):change>")
    def edit(measurement_id: int, change: str) -> dict[str, str]:
        text = sent_text(change)
        with opened(data_dir) as db:
            _find(measurements.stored_measurements(db), measurement_id)
            if change == "delete":
                measurements.delete(db, data_dir, measurement_id)
                return {"go": "/points"}
            setter = measurements.set_label if change == "label" else measurements.set_note
            setter(db, measurement_id, text)
        return {"go": f"/measurements/{measurement_id}"}

    @routes.get("/report")
    def report() -> str:
        with opened(data_dir) as db:
            return survey_report(db, data_dir, _selection(), in_page=True)

    @routes.get("/report.<any(html, csv):kind>")
    def download(kind: str) -> Response:
        with opened(data_dir) as db:
            if kind == "csv":
                content = measurements_csv(measurements.stored_measurements(db), _selection())
            else:
                content = survey_report(db, data_dir, _selection()).encode()
        return send_file(io.BytesIO(content), as_attachment=True, download_name=f"survey.{kind}")

    return routes


def _selection() -> Selection:
    return Selection(substation=request.args.get("substation") or None)


def _find(stored: list[measurements.Measurement], measurement_id: int) -> measurements.Measurement:
    found = next((each for each in stored if each.id == measurement_id), None)
    if found is None:
        abort(HTTPStatus.NOT_FOUND, "There is no such measurement. It may have been deleted.")
    return found


def _measurement_page(db: sqlite3.Connection, data_dir: Path, measurement_id: int) -> str:
    stored = measurements.stored_measurements(db)
    measurement = _find(stored, measurement_id)
    trend = [each for each in stored if each.point.key == measurement.point.key]
    return render(
        "measurement.html",
        measurement=measurement,
        plots=measurement_plots(db, measurement, trend),
        trend=trend,
        neighbours=neighbours_of(measurement, findings_of(stored, Selection())),
        labels=measurements.known_labels(db),
        clips=stored_clips(db, data_dir, measurement_id=measurement_id),
    )
