"""From a window's probabilities, cues and flaws to its diagnosis."""

from collections.abc import Mapping, Sequence
from typing import Any

from hissgear.diagnosis import BAD_SIGNAL, Diagnosis
from hissgear.trust.rules import MAINS_MISMATCH, UNFAMILIAR, UNSURE, Rules


def judge(
    rules: Rules,
    probabilities: Sequence[float],
    *,
    map_distance: float,
    cues: Mapping[str, float],
    flaws: Sequence[str] = (),
    contradicts_mains: bool = False,
    remarks: Sequence[str] = (),
    **details: Any,
) -> Diagnosis:
    """`remarks` are flags that change no verdict; `details` are further fields of the diagnosis."""
    confidence = max(probabilities)
    best = probabilities.index(confidence)
    label = rules.labels[best]
    flags = [*flaws, *remarks]
    if strange := rules.strange_cues(best, cues, map_distance):
        flags += [UNFAMILIAR, *strange]
    if rules.is_unsure(best, probabilities):
        flags.append(UNSURE)
    if contradicts_mains:
        flags.append(MAINS_MISMATCH)
    verdict = rules.verdict(label, flags, is_unfit=rules.is_unfit(label, flaws))
    return Diagnosis(
        verdict=verdict,
        best_label=label,
        confidence=confidence,
        probabilities=dict(zip(rules.labels, probabilities, strict=True)),
        is_defect=rules.is_defect(verdict),
        simulated_model=rules.simulated,
        flags=tuple(flags),
        map_distance=map_distance,
        **details,
    )


def unjudged(rules: Rules, flags: Sequence[str], *, windows: int = 1) -> Diagnosis:
    return Diagnosis(
        verdict=BAD_SIGNAL,
        best_label=None,
        confidence=0.0,
        probabilities={},
        is_defect=False,
        simulated_model=rules.simulated,
        windows=windows,
        flags=tuple(flags),
    )
