"""Counts of what a recording's windows were, in constant memory."""

from collections import Counter, deque

import numpy as np

from hissgear.arrays import Floats
from hissgear.diagnosis import BAD_SIGNAL, UNKNOWN, Diagnosis, Indicators
from hissgear.features.strangeness import CUES
from hissgear.trust.rules import FAR_FROM_MAP, UNFAMILIAR, Rules

LEAST_PROBABILITY = 1e-4
"""Limits the say of any one window."""
BURST, BURST_SPAN = 4, 8
SURE_CONFIDENCE = 0.95
PLAINLY_HEARD_BELOW = 0.1
"""The probability of the normal label. A model of few recordings never gives one far lower."""
LOUD_BELOW, LOUD_CONFIDENCE = 0.02, 0.9
"""The same probability, or else the confidence in another label, of a window that stands out."""
STRANGE_FLAGS = {UNFAMILIAR, FAR_FROM_MAP, *CUES}
_STRANGE_IN_NOISE = {UNFAMILIAR, "unlocked"}


def log_evidence(probabilities: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(probabilities, LEAST_PROBABILITY)))


class Pool:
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


class Tally:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.all, self.calm, self.alarms = (Pool(len(rules.labels)) for _ in range(3))
        self.quiet = self.loud = self.plain_alarms = self.sure_alarms = 0
        self.doubts = self.faint_doubts = 0
        self.alarm_run = _Run()
        self.alarm_labels: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.mains: Counter[float] = Counter()
        self.alarm_burst, self.sure_burst, self.doubt_burst = _Burst(), _Burst(), _Burst()

    def add(self, window: Diagnosis) -> None:
        self.flags.update(window.flags)
        if window.verdict == BAD_SIGNAL:
            return
        self.all.add(window)
        normal, is_strange = self._rules.normal_label, UNFAMILIAR in window.flags
        normal_share = 0.0 if normal is None else window.probabilities[normal]
        is_plain = normal_share < PLAINLY_HEARD_BELOW
        is_sure_alarm = window.is_defect and window.confidence >= SURE_CONFIDENCE
        if window.is_defect:
            self.alarms.add(window)
            self.alarm_labels[window.verdict] += 1
            self.plain_alarms += is_plain
        elif not self._rules.is_defect(window.best_label):
            self.calm.add(window)
            self.quiet += window.best_label == normal and not is_strange
        if window.mains_hz:
            self.mains[window.mains_hz] += 1
        is_flagged = window.is_defect or window.verdict == UNKNOWN
        # Noise that leans towards a discharge lacks its mains lines, and that is no surprise.
        is_odd = is_plain or bool(STRANGE_FLAGS.intersection(window.flags) - _STRANGE_IN_NOISE)
        is_doubt = is_flagged and is_odd
        self.loud += normal_share < LOUD_BELOW or (is_plain and window.confidence > LOUD_CONFIDENCE)
        self.sure_alarms += is_sure_alarm
        self.doubts += is_doubt
        self.faint_doubts += is_flagged and not is_doubt
        self.alarm_run.add(window.verdict if window.is_defect else None)
        self.alarm_burst.add(window.is_defect)
        self.sure_burst.add(is_sure_alarm)
        self.doubt_burst.add(is_doubt)

    @property
    def has_loud_exception(self) -> bool:
        """Whether nearly all windows are harmless, and the rest differ beyond doubt."""
        nearly_all = min(0.75 * self.all.count, self.all.count - 1)
        if self.loud == 1 and 2 * self.quiet >= self.all.count:
            return True
        if self.quiet >= nearly_all:
            return self.loud > 0
        return self.calm.count >= nearly_all and self.sure_alarms > 0
