"""One verdict from many windows, in constant memory.

A quiet window is no evidence against a defect that comes and goes, and one odd window is no
evidence for one.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from hissgear.arrays import Floats, Indices
from hissgear.diagnosis import Diagnosis
from hissgear.features.flaws import NOT_FINITE
from hissgear.trust.judgement import unjudged
from hissgear.trust.reasons import reasons_for
from hissgear.trust.rules import MAINS_MISMATCH, UNFAMILIAR, UNSURE, Rules
from hissgear.trust.tally import STRANGE_FLAGS, Pool, Tally

INTERMITTENT = "intermittent"
ODD_WINDOW = "odd_window"
BAD_WINDOWS = "bad_windows"

MAX_POOLED_WINDOWS = 16
"""Beyond this, more of the same sound adds no certainty."""
CHANCE_SHARE = 0.025
"""Of a long, quiet recording's windows, this many may plainly sound like a defect by chance."""
FAINT_ALARM_SHARE, FAINT_DOUBT_SHARE = 0.05, 0.12
"""Noise alone makes more of them faintly like a defect, and yet more too close to call."""
MAX_BAD_SHARE = 0.1


class HasRules(Protocol):
    @property
    def rules(self) -> Rules: ...


def pooled(mean_logs: Floats, windows: Indices | int, exponent: float) -> Floats:
    """Probabilities, along the last axis, from the mean of the windows' `log_evidence`."""
    logs = mean_logs * np.minimum(windows, MAX_POOLED_WINDOWS) ** exponent
    odds: Floats = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


class Evidence:
    def __init__(self, model: HasRules) -> None:
        self.rules = model.rules
        self._first: Diagnosis | None = None
        self._windows = 0

    @cached_property
    def tally(self) -> Tally:
        """Made only when a second window comes, since the monitor judges one at a time."""
        return Tally(self.rules)

    def add(self, window: Diagnosis) -> None:
        self._windows += 1
        if self._windows == 1:  # a window on its own is its own result
            self._first = window
            return
        if self._first:
            self.tally.add(self._first)
            self._first = None
        self.tally.add(window)

    def result(self) -> Diagnosis:
        if self._first:
            diagnosis = self._first
        elif self.tally.all.count:
            diagnosis = self._gathered()
        else:
            diagnosis = unjudged(self.rules, list(self.tally.flags), windows=self._windows)
        return replace(diagnosis, reasons=reasons_for(diagnosis))

    def _best_label(self, pool: Pool) -> str:
        return self.rules.labels[int(pool.logs.argmax())]

    def _deciding_pool(self) -> tuple[Pool, list[str]]:
        rules, tally = self.rules, self.tally
        count, alarms = tally.all.count, tally.alarms.count
        needed = max(2, math.ceil(1 + CHANCE_SHARE * count))
        label = self._best_label(tally.all)
        if rules.is_defect(label):
            if count > 1 and tally.calm.count == count - 1:
                return tally.calm, [ODD_WINDOW] if count > 2 else [UNSURE]
            return tally.all, [INTERMITTENT] if 3 * tally.quiet >= count else []
        if label == rules.normal_label:
            # Faint alarms that are scattered, or name different defects, are what chance gives.
            is_heard = (
                max(tally.plain_alarms, tally.alarm_run.longest) >= needed
                or max(tally.alarm_labels.values(), default=0) >= 1.25 + FAINT_ALARM_SHARE * count
                or tally.alarm_burst.happened
            )
            # Quiet windows cannot vouch for those in which something unexplained was heard.
            is_doubtful = (
                tally.doubts >= needed
                or tally.doubt_burst.happened
                or tally.doubts + tally.faint_doubts >= 1.5 + FAINT_DOUBT_SHARE * count
            )
        else:  # rain sounds like a particle now and then, so it takes more
            is_heard = tally.sure_alarms >= needed and 4 * alarms >= count - tally.quiet
            is_heard |= tally.sure_burst.happened
            is_doubtful = tally.sure_alarms > needed
        if is_heard:
            return tally.alarms, [INTERMITTENT]
        if is_doubtful or 2 * alarms >= count or 2 * (alarms + tally.flags[UNSURE]) > count:
            return tally.all, [UNSURE]
        return tally.all, [ODD_WINDOW] if alarms or tally.doubts else []

    def _is_unfamiliar(self, label: str) -> bool:
        tally = self.tally
        strange, count = tally.flags[UNFAMILIAR], tally.all.count
        if label == self.rules.normal_label:
            return strange >= min(max(2, count / 4), count / 2)
        # Without a normal class, the pauses of a defect are strange only for being silent.
        if tally.alarms.count >= 2 and tally.flags["featureless"] == strange:
            return False
        return strange > 0 and 2 * strange >= count - tally.quiet

    def _gathered(self) -> Diagnosis:
        rules, tally = self.rules, self.tally
        pool, flags = self._deciding_pool()
        probabilities = pooled(pool.logs / pool.count, pool.count, rules.pooling_exponent).tolist()
        label = self._best_label(pool)
        best = rules.labels.index(label)
        if rules.is_unsure(best, probabilities) and UNSURE not in flags:
            flags.append(UNSURE)
        dropped = {UNSURE} if self._is_unfamiliar(label) else {UNSURE, *STRANGE_FLAGS}
        if tally.flags[MAINS_MISMATCH] < min(max(2, self._windows / 10), self._windows / 2):
            dropped.add(MAINS_MISMATCH)
        flags += [flag for flag in tally.flags if flag not in dropped]
        if bad := self._windows - tally.all.count:
            flags.append(BAD_WINDOWS)
        # A defect heard between dropouts is still a defect; silence between them proves nothing.
        has_alarm = rules.is_defect(label) and tally.alarms.count >= min(2, bad)
        unexcused = tally.flags[NOT_FINITE] if has_alarm else bad
        is_unfit = unexcused >= MAX_BAD_SHARE * self._windows
        is_unfit |= not has_alarm and NOT_FINITE in tally.flags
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
            mains_hz=max(tally.mains, key=tally.mains.__getitem__, default=None),
        )
