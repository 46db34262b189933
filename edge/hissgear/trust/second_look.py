"""Judging a recording again, in long windows, where its ordinary ones leave doubt.

A faint source adds up in step over the mains cycles of one long window, and a particle shows more
of its flights. Averaging the verdicts of short windows recovers neither.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from hissgear.diagnosis import BAD_SIGNAL, UNKNOWN, Diagnosis
from hissgear.features.flaws import CLIPPED
from hissgear.features.measurement import MOST_LONG_WINDOWS
from hissgear.trust.evidence import BAD_WINDOWS, INTERMITTENT, Evidence
from hissgear.trust.reasons import reasons_for
from hissgear.trust.rules import MAINS_MISMATCH, UNFAMILIAR, UNSURE, Rules
from hissgear.trust.tally import STRANGE_FLAGS

SECOND_LOOK = "second_look"
SETTLED_CONFIDENCE = 0.98
_RETRIED_CUES = {"locked", "unlocked", "whistle", "slow"}
"""A long window measures these better. It could blur the rest, such as a sweep into a rhythm."""
_SETTLING_FLAGS = {BAD_WINDOWS, MAINS_MISMATCH, *STRANGE_FLAGS} - {UNFAMILIAR, *_RETRIED_CUES}


def with_second_look(evidence: Evidence, long_windows: Iterable[Diagnosis]) -> Diagnosis:
    """The verdict of a recording. `long_windows` is read only if it is needed."""
    first, rules = evidence.result(), evidence.rules
    # A long window would spread one odd sound over all of its time.
    if _is_settled(first, rules) or evidence.tally.has_loud_exception:
        return first
    longer = Evidence(evidence)
    for window in islice(long_windows, MOST_LONG_WINDOWS):
        longer.add(window)
    second = longer.result()
    if not _overrules(second, evidence, first):
        return first
    if first.is_defect and second.verdict in rules.harmless_labels:
        second = replace(second, verdict=UNKNOWN, flags=(*second.flags, UNSURE))
    kept = (flag for flag in first.flags if flag in (CLIPPED, INTERMITTENT))
    flags = tuple(dict.fromkeys([*second.flags, *kept, SECOND_LOOK]))
    second = replace(second, windows=first.windows, flags=flags, indicators=first.indicators)
    return replace(second, reasons=reasons_for(second))


def _is_settled(first: Diagnosis, rules: Rules) -> bool:
    if first.windows == 1 or first.verdict == BAD_SIGNAL or _SETTLING_FLAGS & set(first.flags):
        return True
    is_heard = first.verdict not in (UNKNOWN, rules.normal_label)
    return is_heard and first.confidence >= SETTLED_CONFIDENCE


def _overrules(second: Diagnosis, evidence: Evidence, first: Diagnosis) -> bool:
    rules = evidence.rules
    if second.verdict in (BAD_SIGNAL, rules.normal_label):  # what was heard stays heard
        return False
    if second.is_defect:
        return True
    if first.is_defect and rules.is_defect(second.best_label):
        return UNFAMILIAR in second.flags and INTERMITTENT not in first.flags
    # One loud knock or gust takes over a long window, and hides the defect that the rest hold.
    if INTERMITTENT in first.flags or evidence.tally.sure_alarms >= 2:
        return False
    if rules.is_defect(first.best_label) and not first.is_defect:
        return False
    heard_it_all = second.windows <= MOST_LONG_WINDOWS // 2  # more may be a sample of the whole
    return heard_it_all or first.verdict == rules.normal_label
