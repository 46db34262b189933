"""One verdict from many windows, in constant memory.

A quiet window is no evidence against a defect that comes and goes, and one odd window is no
evidence for one.
"""

import math
from collections import Counter, deque
from dataclasses import replace
from typing import Protocol

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.diagnosis import BAD_SIGNAL, UNKNOWN, Diagnosis, Indicators
from hissgear.features.flaws import NOT_FINITE
from hissgear.features.strangeness import CUES
from hissgear.trust.judgement import unjudged
from hissgear.trust.reasons import reasons_for
from hissgear.trust.rules import FAR_FROM_MAP, MAINS_MISMATCH, UNFAMILIAR, UNSURE, Rules

INTERMITTENT = "intermittent"
ODD_WINDOW = "odd_window"
BAD_WINDOWS = "bad_windows"

LEAST_PROBABILITY = 1e-4
"""Limits the say of any one window."""
MAX_POOLED_WINDOWS = 16
"""Beyond this, more of the same sound adds no certainty."""
CHANCE_SHARE = 0.025
"""Of a long, quiet recording's windows, this many may plainly sound like a defect by chance."""
FAINT_ALARM_SHARE, FAINT_DOUBT_SHARE = 0.05, 0.12
"""Noise alone makes more of them faintly like a defect, and yet more too close to call."""
BURST, BURST_SPAN = 4, 8
SURE_CONFIDENCE = 0.95
PLAINLY_HEARD_BELOW = 0.02
"""The probability of the normal label."""
MAX_BAD_SHARE = 0.1
STRANGE_FLAGS = {UNFAMILIAR, FAR_FROM_MAP, *CUES}
_STRANGE_IN_NOISE = {UNFAMILIAR, "unlocked"}


class HasRules(Protocol):
    @property
    def rules(self) -> Rules: ...


def log_evidence(probabilities: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(probabilities, LEAST_PROBABILITY)))


def pooled(mean_logs: Floats, windows: Indices | int, exponent: float) -> Floats:
    """Probabilities, along the last axis, from the mean of the windows' `log_evidence`."""
    logs = mean_logs * np.minimum(windows, MAX_POOLED_WINDOWS) ** exponent
    odds: Floats = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


class _Pool:
    def __init__(self, label_count: int) -> None:
        self.count = 0
        self.logs = np.zeros(label_count)
        self.readings = np.zeros(6)
        self.peak = 0.0
        self.examples: dict[str | None, Diagnosis] = {}

    def add(self, window: Diagnosis) -> None:
        self.count += 1
        self.logs += log_evidence(np.array(list(window.probabilities.values())))
        if window.indicators:
            self.readings += np.square(list(vars(window.indicators).values()))
            self.peak = max(self.peak, window.indicators.peak)
        example = self.examples.get(window.best_label)
        if example is None or window.confidence > example.confidence:
            self.examples[window.best_label] = window

    def indicators(self) -> Indicators:
        rms, _, _, mains, twice_mains, pulses = np.sqrt(self.readings / self.count).tolist()
        return Indicators(rms, self.peak, self.peak / rms if rms else 0, mains, twice_mains, pulses)


class _Burst:
    """Whether BURST of any BURST_SPAN windows in a row counted."""

    def __init__(self) -> None:
        self._recent: deque[bool] = deque(maxlen=BURST_SPAN)
        self.happened = False

    def add(self, counts: bool) -> None:
        self._recent.append(counts)
        self.happened |= sum(self._recent) >= BURST


class _Run:
    """The most windows in a row that named one defect."""

    def __init__(self) -> None:
        self._label: str | None = None
        self._length = self.longest = 0

    def add(self, label: str | None) -> None:
        self._length = 0 if label is None else 1 + self._length * (label == self._label)
        self._label, self.longest = label, max(self.longest, self._length)


class Evidence:
    def __init__(self, model: HasRules) -> None:
        self.rules = model.rules
        self._all, self._calm, self._alarms = (_Pool(len(self.rules.labels)) for _ in range(3))
        self._first: Diagnosis | None = None
        self._windows = self._quiet = self._plain = self.sure_alarms = 0
        self._doubts = self._faint_doubts = self._plain_alarms = 0
        self._alarm_run = _Run()
        self._alarm_labels: Counter[str] = Counter()
        self._flags: Counter[str] = Counter()
        self._mains: Counter[float] = Counter()
        self._alarm_burst, self._sure_burst, self._doubt_burst = _Burst(), _Burst(), _Burst()

    def add(self, window: Diagnosis) -> None:
        self._windows += 1
        if self._windows == 1:  # a window on its own is its own result
            self._first = window
            return
        if self._first:
            self._pool(self._first)
            self._first = None
        self._pool(window)

    def _pool(self, window: Diagnosis) -> None:
        self._flags.update(window.flags)
        if window.verdict == BAD_SIGNAL:
            return
        self._all.add(window)
        normal, is_strange = self.rules.normal_label, UNFAMILIAR in window.flags
        is_plain = normal is None or window.probabilities[normal] < PLAINLY_HEARD_BELOW
        is_sure_alarm = window.is_defect and window.confidence >= SURE_CONFIDENCE
        if window.is_defect:
            self._alarms.add(window)
            self._alarm_labels[window.verdict] += 1
            self._plain_alarms += is_plain
        elif not self.rules.is_defect(window.best_label):
            self._calm.add(window)
            self._quiet += window.best_label == normal and not is_strange
        if window.mains_hz:
            self._mains[window.mains_hz] += 1
        is_flagged = window.is_defect or window.verdict == UNKNOWN
        # Noise that leans towards a discharge lacks its mains lines, and that is no surprise.
        is_odd = is_plain or bool(STRANGE_FLAGS.intersection(window.flags) - _STRANGE_IN_NOISE)
        is_doubt = is_flagged and is_odd
        self._plain += is_plain
        self.sure_alarms += is_sure_alarm
        self._doubts += is_doubt
        self._faint_doubts += is_flagged and not is_doubt
        self._alarm_run.add(window.verdict if window.is_defect else None)
        self._alarm_burst.add(window.is_defect)
        self._sure_burst.add(is_sure_alarm)
        self._doubt_burst.add(is_doubt)

    @property
    def has_plain_exception(self) -> bool:
        """Whether nearly all windows are harmless, and the rest differ beyond doubt."""
        nearly_all = min(0.75 * self._all.count, self._all.count - 1)
        if self._plain == 1 and 2 * self._quiet >= self._all.count:
            return True
        if self._quiet >= nearly_all:
            return self._plain > 0
        return self._calm.count >= nearly_all and self.sure_alarms > 0

    def result(self) -> Diagnosis:
        if self._first:
            diagnosis = self._first
        elif self._all.count:
            diagnosis = self._gathered()
        else:
            diagnosis = unjudged(self.rules, list(self._flags), windows=self._windows)
        return replace(diagnosis, reasons=reasons_for(diagnosis))

    def _best_label(self, pool: _Pool) -> str:
        return self.rules.labels[int(pool.logs.argmax())]

    def _deciding_pool(self) -> tuple[_Pool, list[str]]:
        rules, count, alarms = self.rules, self._all.count, self._alarms.count
        needed = max(2, math.ceil(1 + CHANCE_SHARE * count))
        label = self._best_label(self._all)
        if rules.is_defect(label):
            if count > 1 and self._calm.count == count - 1:
                return self._calm, [ODD_WINDOW] if count > 2 else [UNSURE]
            return self._all, [INTERMITTENT] if 3 * self._quiet >= count else []
        if label == rules.normal_label:
            # Faint alarms that are scattered, or name different defects, are what chance gives.
            is_heard = (
                max(self._plain_alarms, self._alarm_run.longest) >= needed
                or max(self._alarm_labels.values(), default=0) >= 1.25 + FAINT_ALARM_SHARE * count
                or self._alarm_burst.happened
            )
            # Quiet windows cannot vouch for those in which something unexplained was heard.
            is_doubtful = (
                self._doubts >= needed
                or self._doubt_burst.happened
                or self._doubts + self._faint_doubts >= 1.5 + FAINT_DOUBT_SHARE * count
            )
        else:  # rain sounds like a particle now and then, so it takes more
            is_heard = self.sure_alarms >= needed and 4 * alarms >= count - self._quiet
            is_heard |= self._sure_burst.happened
            is_doubtful = self.sure_alarms > needed
        if is_heard:
            return self._alarms, [INTERMITTENT]
        if is_doubtful or 2 * alarms >= count or 2 * (alarms + self._flags[UNSURE]) > count:
            return self._all, [UNSURE]
        return self._all, [ODD_WINDOW] if alarms or self._doubts else []

    def _is_unfamiliar(self, label: str) -> bool:
        strange, count = self._flags[UNFAMILIAR], self._all.count
        if label == self.rules.normal_label:
            return strange >= min(max(2, count / 4), count / 2)
        # Without a normal class, the pauses of a defect are strange only for being silent.
        if self._alarms.count >= 2 and self._flags["featureless"] == strange:
            return False
        return strange > 0 and 2 * strange >= count - self._quiet

    def _gathered(self) -> Diagnosis:
        rules = self.rules
        pool, flags = self._deciding_pool()
        probabilities = pooled(pool.logs / pool.count, pool.count, rules.pooling_exponent).tolist()
        label = self._best_label(pool)
        best = rules.labels.index(label)
        if rules.is_unsure(best, probabilities) and UNSURE not in flags:
            flags.append(UNSURE)
        dropped = {UNSURE} if self._is_unfamiliar(label) else {UNSURE, *STRANGE_FLAGS}
        if self._flags[MAINS_MISMATCH] < min(max(2, self._windows / 10), self._windows / 2):
            dropped.add(MAINS_MISMATCH)
        flags += [flag for flag in self._flags if flag not in dropped]
        if bad := self._windows - self._all.count:
            flags.append(BAD_WINDOWS)
        # A defect heard between dropouts is still a defect; silence between them proves nothing.
        has_alarm = rules.is_defect(label) and self._alarms.count >= min(2, bad)
        unexcused = self._flags[NOT_FINITE] if has_alarm else bad
        is_unfit = unexcused >= MAX_BAD_SHARE * self._windows
        is_unfit |= not has_alarm and NOT_FINITE in self._flags
        verdict = rules.verdict(label, flags, is_unfit=is_unfit)
        example = pool.examples.get(label) or next(iter(pool.examples.values()))
        return replace(
            example,
            verdict=verdict,
            best_label=label,
            confidence=probabilities[best],
            probabilities=dict(zip(rules.labels, probabilities, strict=True)),
            is_defect=rules.is_defect(verdict),
            windows=self._windows,
            flags=tuple(flags),
            indicators=example.indicators and pool.indicators(),
            mains_hz=max(self._mains, key=self._mains.__getitem__, default=None),
        )
