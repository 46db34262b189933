"""The latest windows of a live signal, kept to be plotted, heard and saved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hissgear.diagnosis import Diagnosis
from hissgear.features.measurement import long_signal_windows
from hissgear.monitor import WindowResult
from hissgear.survey.clips import follows, unbroken_runs, zero_crossings_of
from hissgear.survey.pattern import TRACE_S, Pattern, pattern_of, traces_of_run
from hissgear.survey.trace import Trace
from hissgear.trust.evidence import Evidence
from hissgear.trust.second_look import with_second_look

MAX_SAMPLES = 16_000_000
"""Above about 1 MS/s a tape is cut short, to bound its memory."""


@dataclass(frozen=True, eq=False)
class _Stretch:
    """Unbroken windows that last about TRACE_S. Traced once, and only if someone looks."""

    results: tuple[WindowResult, ...]
    follows: bool

    @property
    def sample_count(self) -> int:
        return len(self.results) * len(self.results[0].samples)

    @cached_property
    def traces(self) -> list[Trace]:
        first = self.results[0]
        return traces_of_run(
            np.concatenate([result.samples for result in self.results]),
            rate_hz=first.rate_hz,
            band_hz=first.model.recipe.band_hz,
            mains_hz=first.diagnosis.mains_hz,
            zero_crossings=zero_crossings_of(self.results),
            follows=self.follows,
        )


@dataclass(frozen=True)
class Tape:
    """Windows of one model, rate and unit. It never changes, so threads share it freely."""

    length_s: float
    _stretches: tuple[_Stretch, ...] = ()

    @property
    def results(self) -> list[WindowResult]:
        return [result for stretch in self._stretches for result in stretch.results]

    @property
    def latest(self) -> WindowResult | None:
        return self._stretches[-1].results[-1] if self._stretches else None

    @property
    def filled(self) -> float:
        """1 or more once it holds its length."""
        if self.latest is None:
            return 0.0
        wanted = min(round(self.length_s * self.latest.rate_hz), MAX_SAMPLES)
        return sum(stretch.sample_count for stretch in self._stretches) / wanted

    def suits(self, result: WindowResult) -> bool:
        return self.latest is None or _setup(self.latest) == _setup(result)

    def extended(self, result: WindowResult) -> "Tape":
        """A full tape loses its oldest end, and one that does not suit starts again."""
        if self.latest is None or not self.suits(result):
            return Tape(self.length_s, (_Stretch((result,), follows=False),))
        *older, last = self._stretches[int(self.filled >= 1 and len(self._stretches) > 1) :]
        is_unbroken = follows(self.latest, result)
        if is_unbroken and last.sample_count < 0.75 * TRACE_S * result.rate_hz:
            return Tape(self.length_s, (*older, _Stretch((*last.results, result), last.follows)))
        return Tape(self.length_s, (*older, last, _Stretch((result,), is_unbroken)))

    def pattern(self) -> Pattern | None:
        traces = [trace for stretch in self._stretches for trace in stretch.traces]
        return pattern_of(traces, (result.diagnosis for result in self.results))


def gathered(results: Sequence[WindowResult]) -> Diagnosis:
    evidence = Evidence(results[0].model)
    for result in results:
        evidence.add(result.diagnosis)
    return with_second_look(evidence, _long_windows(results))


def _long_windows(results: Sequence[WindowResult]) -> Iterator[Diagnosis]:
    model = results[0].model
    if model.recipe.long_window_s is None:  # spares the live page a copy of its tape
        return
    for run in unbroken_runs(results):
        rate_hz, mains_hz = run[0].rate_hz, run[0].diagnosis.mains_hz
        signal = np.concatenate([result.samples for result in run])
        for samples in long_signal_windows(model.recipe, signal, rate_hz):
            yield model.diagnose_window(samples, rate_hz, mains_hz, None)


def duration_s(results: Sequence[WindowResult]) -> float:
    return sum(len(result.samples) for result in results) / results[0].rate_hz


def newest(results: Sequence[WindowResult], length_s: float) -> Sequence[WindowResult]:
    """At least one window."""
    return results[-max(1, round(length_s / duration_s(results[-1:]))) :]


def _setup(result: WindowResult) -> tuple[str, float, str]:
    return result.model.model_id, result.rate_hz, result.unit
