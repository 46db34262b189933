"""The live view: what the browser asks for twice a second, and the buttons beneath it."""

import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, request

from hissgear.survey.access import is_loopback
from hissgear.survey.cards import ModelCard
from hissgear.survey.clips import unbroken_runs
from hissgear.survey.database import StoreError, opened
from hissgear.survey.instrument import MEASUREMENT_S, Instrument, live_diagnosis
from hissgear.survey.listening import audible_wav
from hissgear.survey.pattern import Pattern
from hissgear.survey.plots import plots_of
from hissgear.survey.points import Point, stored_points, typed_note
from hissgear.survey.rendering import render
from hissgear.survey.tape import Tape, newest

REDRAW_S = 0.4
AUDIO_BACKLOG_S = 1.0
PLAUSIBLE_UNIX_TIMES_S = (1.7e9, 4e9)


def sent_text(name: str) -> str:
    """A field of the request. Only JSON is taken, which no other site's form can send."""
    fields = request.get_json()
    if not isinstance(fields, dict) or not isinstance(fields.get(name, ""), str):
        abort(HTTPStatus.BAD_REQUEST, f"Send a JSON object whose {name} is text.")
    return str(fields.get(name, ""))


class _Drawing:
    """The live plots. However many browsers watch, they are drawn at most every REDRAW_S."""

    def __init__(self, instrument: Instrument) -> None:
        self._instrument = instrument
        self._lock = threading.Lock()
        self._tape: Tape | None = None
        self._drawn_at_s = -REDRAW_S
        self._drawn: tuple[Pattern | None, str] = None, ""

    def current(self) -> tuple[Pattern | None, str]:
        with self._lock:
            tape, now_s = self._instrument.tape, time.monotonic()
            if tape.latest and tape is not self._tape and now_s >= self._drawn_at_s + REDRAW_S:
                pattern = tape.pattern()
                card, background = ModelCard.of(tape.latest.model), self._instrument.background
                plots = plots_of(pattern, card, unit=tape.latest.unit, background=background)
                self._drawn = pattern, render("live_plots.html", plots=plots)
                self._tape, self._drawn_at_s = tape, now_s
            return self._drawn


def live_routes(instrument: Instrument, model_problem: Callable[[], str | None]) -> Blueprint:
    routes = Blueprint("live", __name__)
    drawing = _Drawing(instrument)

    @routes.get("/")
    def page() -> str:
        return render("live.html", points=_known_points(instrument), measurement_s=MEASUREMENT_S)

    @routes.get("/live")
    def state() -> dict[str, Any]:
        return _state(instrument, model_problem()) | {"plots": drawing.current()[1]}

    @routes.get("/live/audio")
    def audio() -> Response:
        return _audio(instrument.tape, drawing.current()[0], request.args.get("after", type=int))

    @routes.post("/background")
    def background() -> dict[str, str]:
        _adopt_clock(instrument)
        instrument.start(None)
        return {}

    @routes.post("/measure")
    def measure() -> dict[str, str]:
        _adopt_clock(instrument)
        point = Point.typed(*map(sent_text, ("substation", "bay", "phase", "position")))
        instrument.start(point, typed_note(sent_text("note")))
        return {}

    @routes.post("/dismiss")
    def dismiss() -> dict[str, str]:
        instrument.dismiss()
        return {}

    @routes.post("/retry")
    def retry() -> dict[str, str]:
        instrument.retry()
        return {}

    return routes


def _known_points(instrument: Instrument) -> list[Point]:
    """For suggestions. The live view must work even when the store does not."""
    try:
        with opened(instrument.recorder.data_dir) as db:
            return list(stored_points(db).values())
    except StoreError:
        return []


def _state(instrument: Instrument, model_problem: str | None) -> dict[str, Any]:
    tape, health, task = instrument.tape, instrument.health(), instrument.current_task()
    is_stale = instrument.is_stale or health.problem is not None
    diagnosis = live_diagnosis(tape) if tape.latest else None
    problems = instrument.recorder.problem, model_problem, *instrument.notices.values()
    reading = render(
        "live_reading.html",
        instrument=instrument,
        latest=tape.latest,
        diagnosis=diagnosis,
        health=health,
        is_stale=is_stale,
        problems=list(filter(None, problems)),
        background=instrument.background,
    )
    return {
        "stale": is_stale,
        "diagnosis": diagnosis and diagnosis.as_json(),
        "health": health.as_json(),
        "stage": task and task.stage,
        "progress": task and min(task.tape.filled, 1.0),
        "task": render("live_task.html", task=task),
        "reading": reading,
    }


def _audio(tape: Tape, pattern: Pattern | None, after: int | None) -> Response:
    """What is new since the window that starts at `after`. The answer names the next `after`."""
    recent = list(newest(tape.results, AUDIO_BACKLOG_S)) if tape.latest else []
    starts = [result.start_sample for result in recent]
    runs = unbroken_runs(recent[starts.index(after) + 1 :] if after in starts else recent)
    if not runs or pattern is None:
        return Response(status=HTTPStatus.NO_CONTENT)
    samples = [np.concatenate([result.samples for result in run]) for run in runs]
    wav = audible_wav(samples, rate_hz=recent[0].rate_hz, pattern=pattern)
    return Response(wav, mimetype="audio/wav", headers={"X-After": str(starts[-1])})


def _adopt_clock(instrument: Instrument) -> None:
    clock = sent_text("clock_s")
    earliest_s, latest_s = PLAUSIBLE_UNIX_TIMES_S
    has_own_clock = not is_loopback(request.remote_addr or "")  # the unit's screen has not
    if has_own_clock and clock.isdecimal() and earliest_s < float(clock) < latest_s:
        instrument.recorder.adopt_clock(float(clock))
