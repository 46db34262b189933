"""The state behind the live page: what is heard now, the background, and the task in hand.

The monitor's thread only ever appends here. Plots are drawn in the threads that serve the page,
and a measurement is saved in a thread of its own, so neither can hold up diagnosis.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal

from hissgear.diagnosis import BAD_SIGNAL, Diagnosis
from hissgear.monitor import Event, LinkHealth, WindowResult
from hissgear.survey import measurements
from hissgear.survey.cards import ModelCard
from hissgear.survey.clips import unbroken_runs
from hissgear.survey.database import StoreError, connect_creating
from hissgear.survey.levels import Background
from hissgear.survey.points import EntryError, Point
from hissgear.survey.recorder import Recorder, cause_of
from hissgear.survey.tape import Tape, duration_s, gathered, newest

MEASUREMENT_S = 15.0
BACKGROUND_S = 3.0
LIVE_PLOT_S = 10.0
LIVE_VERDICT_S = 3.0
STALE_AFTER_S = 3.0
ABANDON_AFTER_S = 10.0
"""After so long without signal, the sensor may be somewhere else."""
BACKGROUND_LIFE_S = 12 * 3600
LASTING_EVENTS = ("store_set_aside", "storage_full")


@dataclass(frozen=True, kw_only=True)
class Task:
    """Recording the background (no point), or measuring a point."""

    point: Point | None
    note: str = ""
    tape: Tape
    window_ids: tuple[int, ...] = ()
    stage: Literal["settling", "listening", "saving", "saved", "unsaved", "failed"] = "settling"
    problem: str | None = None
    measurement: measurements.Measurement | None = None

    @property
    def is_listening(self) -> bool:
        return self.stage in ("settling", "listening")


class Instrument:
    def __init__(
        self,
        recorder: Recorder,
        health: Callable[[], LinkHealth],
        *,
        simulated_signal: bool = False,
    ) -> None:
        self.recorder = recorder
        self.health = health
        self.simulated_signal = simulated_signal
        self.tape = Tape(LIVE_PLOT_S)
        self.task: Task | None = None
        self.background: Background | None = None
        self._background_at_s = time.monotonic()
        self.notices: dict[str, str] = {}
        self._chain: object = None
        self._heard_at_s = time.monotonic()
        self._saver: threading.Thread | None = None
        self._lock = threading.Lock()

    @property
    def age_s(self) -> float:
        """Of the newest result's signal."""
        return time.monotonic() - self._heard_at_s + self.health().lag_s

    @property
    def background_age_s(self) -> float:
        return time.monotonic() - self._background_at_s

    @property
    def is_stale(self) -> bool:
        return self.tape.latest is None or self._is_overdue(STALE_AFTER_S)

    def hear(self, result: WindowResult) -> list[Event]:
        """Stores the result, and only then lets the page see it."""
        events = self.recorder.record(result)
        chain = self.health().device, result.rate_hz, result.unit, result.model.recipe.band_hz
        with self._lock:
            self.notices = self.notices | {
                event.kind: event.message for event in events if event.kind in LASTING_EVENTS
            }
            self._abandon_if_silent()
            # Levels from another sensor, band or day do not compare.
            if chain != self._chain or self.background_age_s > BACKGROUND_LIFE_S:
                self._chain, self.background = chain, None
            tape = Tape(LIVE_PLOT_S) if self._is_overdue(ABANDON_AFTER_S) else self.tape
            self.tape, self._heard_at_s = tape.extended(result), time.monotonic()
            if self.task and self.task.is_listening:
                self.task = self._advanced(self.task, result)
        return events

    def start(self, point: Point | None, note: str = "") -> None:
        """Measures the point and saves it. With no point, records the background."""
        with self._lock:
            self._abandon_if_silent()
            if self.task and (self.task.is_listening or self.task.stage in ("saving", "unsaved")):
                raise EntryError("A measurement is in hand. Let it finish, or cancel it.")
            if self.is_stale:
                raise EntryError("There is no signal to measure. Check the sensor and its cable.")
            length_s = MEASUREMENT_S if point else BACKGROUND_S
            self.task = Task(point=point, note=note, tape=Tape(length_s))

    def current_task(self) -> Task | None:
        with self._lock:
            self._abandon_if_silent()
            return self.task

    def dismiss(self) -> None:
        with self._lock:
            if self.task and self.task.stage != "saving":
                self.task = None

    def retry(self) -> None:
        with self._lock:
            if self.task and self.task.stage == "unsaved":
                self.task = self._begin_saving(self.task)

    def finish_saving(self) -> None:
        if self._saver:
            self._saver.join()

    def _is_overdue(self, limit_s: float) -> bool:
        latest = self.tape.latest
        return latest is not None and self.age_s > limit_s + duration_s([latest])

    def _abandon_if_silent(self) -> None:
        if self.task and self.task.is_listening and self._is_overdue(ABANDON_AFTER_S):
            self.task = _failed(self.task, "The signal was lost. Measure again.")

    def _advanced(self, task: Task, result: WindowResult) -> Task:
        if task.stage == "settling":  # this window began before the tap
            return replace(task, stage="listening")
        if not task.tape.suits(result):
            return _failed(task, "The model or the sample rate changed. Measure again.")
        window_id = self.recorder.last_window_id
        window_ids = (*task.window_ids, window_id) if window_id else task.window_ids
        task = replace(task, tape=task.tape.extended(result), window_ids=window_ids)
        if task.tape.filled < 1:
            return task
        if task.point is None:
            return self._begin_saving(task)
        return self._begin_saving(replace(task, measurement=self._measured(task, task.point)))

    def _measured(self, task: Task, point: Point) -> measurements.Measurement:
        results, health = task.tape.results, self.health()
        return measurements.Measurement(
            time=self.recorder.now(),
            point=point,
            card=ModelCard.of(results[0].model),
            note=task.note,
            device=health.device or health.source,
            simulated_signal=self.simulated_signal,
            unit=results[0].unit,
            duration_s=duration_s(results),
            diagnosis=gathered(results),
            background=self.background,
        )

    def _begin_saving(self, task: Task) -> Task:
        self._saver = threading.Thread(target=self._save, args=[task], name="hissgear-saver")
        self._saver.start()
        return replace(task, stage="saving", problem=None)

    def _save(self, task: Task) -> None:
        outcome = replace(task, stage="unsaved", problem="It could not be saved.")
        try:
            if task.measurement is None:
                outcome = self._adopt_background(task)
            else:
                saved = replace(task.measurement, id=self._store(task, task.measurement))
                outcome = replace(task, stage="saved", measurement=saved, tape=Tape(0))
        except (sqlite3.Error, OSError, StoreError) as error:
            outcome = replace(outcome, problem=f"It could not be saved: {cause_of(error)}.")
        finally:
            with self._lock:
                self.task = outcome

    def _store(self, task: Task, measurement: measurements.Measurement) -> int:
        with closing(connect_creating(self.recorder.data_dir)) as db:
            return measurements.save(
                db,
                self.recorder.data_dir,
                measurement,
                pattern=task.tape.pattern(),
                runs=unbroken_runs(task.tape.results),
                window_ids=task.window_ids,
            )

    def _adopt_background(self, task: Task) -> Task:
        diagnosis, pattern = gathered(task.tape.results), task.tape.pattern()
        if diagnosis.verdict == BAD_SIGNAL or not (diagnosis.indicators and pattern):
            return _failed(task, "The signal is bad. Check the sensor, and record it again.")
        self._background_at_s = time.monotonic()
        self.background = Background(
            time=self.recorder.now(),
            indicators=diagnosis.indicators,
            spectrum_db=pattern.spectrum_db,
            sounded_like=diagnosis.verdict if diagnosis.is_defect else None,
        )
        return replace(task, stage="saved", tape=Tape(0))


def live_diagnosis(tape: Tape) -> Diagnosis:
    """Steadier than one window's, except that a sensor fault shows at once."""
    results = newest(tape.results, LIVE_VERDICT_S)
    latest = results[-1].diagnosis
    return latest if latest.verdict == BAD_SIGNAL else gathered(results)


def _failed(task: Task, problem: str) -> Task:
    return replace(task, stage="failed", problem=problem, tape=Tape(0))
