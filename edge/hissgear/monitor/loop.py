"""From a live source to a verdict for each window."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from hissgear.errors import UnsuitableSignalError
from hissgear.monitor.alarm import Alarm
from hissgear.monitor.backlog import Backlog
from hissgear.monitor.mains import synced_mains_hz
from hissgear.monitor.reader import Reader
from hissgear.monitor.results import LinkHealth, WindowResult
from hissgear.monitor.windows import WindowCutter
from hissgear.units import hertz
from hissgear_bridge.stream import Block, Event, Source

if TYPE_CHECKING:
    from hissgear.model import Model

BEAT_S = 0.5
UNSUITABLE_PATIENCE_S = 5.0
MAX_WINDOW_SAMPLES = 32_000_000
STARVED_AFTER_WINDOWS = 4
STARVED = (
    "Gaps come so often that no window is whole. "
    "Use a short shielded cable and no hub, or try a lower --rate."
)


class Monitor:
    """Reads in a thread of its own, and diagnoses in the thread that iterates over `updates`.

    `current_model` is called between windows, so the model can change while it runs.
    """

    def __init__(
        self, source: Source, current_model: Callable[[], "Model"], *, mains_hz: float | None = None
    ) -> None:
        self.last_beat_s = time.monotonic()
        """When the loop last turned. It turns at least twice a second, even with no device."""
        self.has_ended = False
        """Whether `updates` ran to the end of the input."""
        self._source = source
        self._current_model = current_model
        self._mains_hz = mains_hz
        self._stopping = threading.Event()
        self._backlog = Backlog()
        self._reader = Reader(source, self._backlog, self._stopping)
        self._cutter = WindowCutter()
        self._alarm = Alarm()
        self._model: Model | None = None
        self._rate_hz = 0.0
        self._window_samples = 0
        self._unsuitable: str | None = None
        self._is_starved = False
        self._discarded_at_last_window = 0
        self._windows = 0
        self._last_window = math.inf
        self._suited_s = time.monotonic()
        self._mains_sync = False
        self._stop_requested = False

    def __enter__(self) -> Self:
        self._model = self._current_model()
        self._reader.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._backlog.close()
        self._reader.join(timeout=2.0)  # a driver may hang in open; the thread is a daemon

    def stop(self) -> None:
        """Ends `updates`. It takes no lock, so any thread or signal handler may call it."""
        self._stop_requested = True

    def health(self) -> LinkHealth:
        link = self._reader.health
        return replace(
            link,
            problem=link.problem or self._unsuitable or (STARVED if self._is_starved else None),
            mains_sync=link.connected and self._mains_sync,
            lag_s=self._backlog.lag_s,
            windows=self._windows,
            dropped_samples=self._backlog.dropped_samples,
            discarded_samples=self._cutter.discarded_samples,
        )

    def updates(self, count: int | None = None) -> Iterator[WindowResult | Event]:
        """Runs until `stop` is called, the input ends or `count` windows have been judged.

        A rate that does not suit the model gives an event, since either may change. With `count`,
        or at the end of the input, it also raises UnsuitableSignalError if it persists.
        """
        self._last_window = self._windows + (count or math.inf)
        while self._is_wanted():
            self.last_beat_s = time.monotonic()
            try:
                item = self._backlog.get(BEAT_S)
            except EOFError:
                self._cutter.discard()
                self.has_ended = True
                break
            if isinstance(item, Block):
                self._cutter.add(item)
                yield from self._judge_whole_windows(item.rate_hz)
            elif item is not None:
                yield item
            if not self._unsuitable:
                self._suited_s = time.monotonic()
            elif count and time.monotonic() - self._suited_s > UNSUITABLE_PATIENCE_S:
                raise UnsuitableSignalError(self._unsuitable)
        if self._reader.failure:
            raise self._reader.failure
        if self.has_ended and self._unsuitable:
            raise UnsuitableSignalError(self._unsuitable)

    def _is_wanted(self) -> bool:
        return not self._stop_requested and self._windows < self._last_window

    def _judge_whole_windows(self, rate_hz: float) -> Iterator[WindowResult | Event]:
        while self._is_wanted():
            self.last_beat_s = time.monotonic()
            if rate_hz == self._rate_hz and self._cutter.held_samples < self._window_samples:
                yield from self._report_starvation()
                return
            model = self._current_model()
            yield from self._adopt(model, rate_hz)
            if self._unsuitable:
                self._cutter.discard()
                self._note_progress()
                return
            if window := self._cutter.cut(self._window_samples):
                self._note_progress()
                yield from self._judge(model, window)

    def _note_progress(self) -> None:
        self._is_starved = False
        self._discarded_at_last_window = self._cutter.discarded_samples

    def _report_starvation(self) -> Iterator[Event]:
        wasted_samples = self._cutter.discarded_samples - self._discarded_at_last_window
        if wasted_samples > STARVED_AFTER_WINDOWS * self._window_samples and not self._is_starved:
            self._is_starved = True
            yield Event("no_whole_window", STARVED)

    def _adopt(self, model: "Model", rate_hz: float) -> Iterator[Event]:
        changed = self._model is not None and model.model_id != self._model.model_id
        if not changed and rate_hz == self._rate_hz:
            return
        self._model, self._rate_hz = model, rate_hz
        self._unsuitable = _why_unsuitable(model, rate_hz, self._source.name)
        self._window_samples = 0 if self._unsuitable else model.window_samples(rate_hz)
        details = {"model_id": model.model_id, "rate_hz": rate_hz}
        if changed:
            yield Event("model_changed", f"Now using model {model.model_id}.", details)
        if self._unsuitable:
            yield Event("unsuitable_model", self._unsuitable, details)

    def _judge(self, model: "Model", window: Block) -> Iterator[WindowResult | Event]:
        crossings = np.array(window.zero_crossings, dtype=np.intp)
        diagnosis = model.diagnose(
            window.samples,
            rate_hz=window.rate_hz,
            mains_hz=self._mains_hz or synced_mains_hz(crossings, window.rate_hz),
            clip_levels=window.clip_levels,
        )
        alarm_event = self._alarm.update(diagnosis)
        self._windows += 1
        self._mains_sync = len(crossings) > 0
        yield WindowResult(
            start_sample=window.start_sample,
            after_gap=window.after_gap,
            rate_hz=window.rate_hz,
            samples=window.samples,
            unit=window.unit,
            zero_crossings=crossings,
            diagnosis=diagnosis,
            model=model,
            alarm=self._alarm.label,
        )
        if alarm_event:
            yield alarm_event


def _why_unsuitable(model: "Model", rate_hz: float, source_name: str) -> str | None:
    try:
        model.check_rate(rate_hz, name=source_name)
    except UnsuitableSignalError as error:
        return str(error)
    if model.window_samples(rate_hz) > MAX_WINDOW_SAMPLES:
        return (
            f"{source_name} is sampled at {hertz(rate_hz)}, so one window would hold more than "
            f"{MAX_WINDOW_SAMPLES:,} samples.\nSample more slowly, or use `hissgear diagnose`."
        )
    return None
