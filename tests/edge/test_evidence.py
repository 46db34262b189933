from types import SimpleNamespace

import pytest

from hissgear.trust.evidence import Evidence
from hissgear.trust.judgement import judge, unjudged
from hissgear.trust.rules import Rules
from hissgear.trust.second_look import with_second_look

RULES = Rules(
    labels=("normal", "interference", "particle", "surface"),
    normal_label="normal",
    harmless_labels=("normal", "interference"),
    simulated=False,
    min_confidence=0.4,
    max_defect_risk=0.25,
    max_map_distance=1.0,
    cue_limits={},
    tolerated_flaws=(),
    pooling_exponent=0.3,
)


def window(*probabilities, map_distance=0.5, **options):
    return judge(RULES, list(probabilities), map_distance=map_distance, cues={}, **options)


WINDOWS = {
    ".": window(0.9, 0.08, 0.01, 0.01),
    "r": window(0.0, 0.9, 0.1, 0.0),
    "p": window(0.0, 0.3, 0.7, 0.0),
    "P": window(0.0, 0.0, 1.0, 0.0),
    "S": window(0.0, 0.0, 0.0, 1.0),
    "d": window(0.0, 0.6, 0.2, 0.2),
    "f": window(0.3, 0.0, 0.2, 0.5),
    "s": window(0.05, 0.04, 0.04, 0.87),  # as sure as a model of few recordings gets
    "g": window(0.3, 0.0, 0.5, 0.2),
    "~": window(0.6, 0.05, 0.2, 0.15),
    "u": window(0.1, 0.2, 0.36, 0.34),
    "?": window(0.0, 0.0, 1.0, 0.0, map_distance=3),
    "m": window(0.9, 0.08, 0.01, 0.01, contradicts_mains=True),
    "_": unjudged(RULES, ["flat"]),
    "N": unjudged(RULES, ["not_finite"]),
}


def gathered(pattern, long_pattern=""):
    evidence = Evidence(SimpleNamespace(rules=RULES))
    for letter in pattern:
        evidence.add(WINDOWS[letter])
    return with_second_look(evidence, map(WINDOWS.__getitem__, long_pattern))


@pytest.mark.parametrize(
    ("pattern", "verdict"),
    [
        ("....", "normal"),
        ("P", "particle"),
        ("PPPP", "particle"),
        ("..P.", "normal"),
        (".P.", "normal"),
        (".P", "unknown"),
        ("..S.....S...........", "surface"),
        ("." * 3000 + "SSSS" + "." * 3000, "surface"),
        (("." * 500 + "P") * 6, "normal"),
        ("rrprrprr", "interference"),
        ("rrSrSrrr", "surface"),
        ("r" * 25 + "S" * 4 + "r" * 25, "surface"),
        ("r" * 9 + "SSS" + "r" * 8, "unknown"),
        (("~" + "." * 19) * 50, "normal"),
        ("~.~.", "unknown"),
        ("~..." * 10, "unknown"),
        ("..f.....f...", "surface"),
        ("f.g.", "unknown"),
        ("..f" + "." * 30 + "f.......", "normal"),
        ("..s" + "." * 28 + "s.......", "surface"),
        ("..ff" + "." * 36, "surface"),
        ("..P.....S...", "particle"),
        ("dddd", "unknown"),
        ("rdddrSdd", "unknown"),
        ("????", "unknown"),
        ("..??..P?", "unknown"),
        ("PPP?", "particle"),
        ("...?....", "normal"),
        ("." * 100 + "????" + "." * 100, "unknown"),
        ("..d....d............", "unknown"),
        ("." * 50 + "N", "bad_signal"),
        ("mmmm", "unknown"),
        ("____", "bad_signal"),
        ("..._", "bad_signal"),
        ("PP__", "particle"),
        ("PPPN", "bad_signal"),
        ("." * 50 + "_", "normal"),
    ],
    ids=lambda value: value[:20],
)
def test_verdict_of_a_recording(pattern, verdict):
    result = gathered(pattern)
    assert (result.verdict, result.windows) == (verdict, len(pattern))
    assert result.is_defect == (verdict in ("particle", "surface"))
    assert verdict in (result.best_label, "unknown", "bad_signal")


@pytest.mark.parametrize(
    ("pattern", "long_pattern", "verdict"),
    [
        ("....", "S", "surface"),
        (".f..", "S", "surface"),
        ("....", "u", "unknown"),
        ("....", ".", "normal"),
        ("....", "_", "normal"),
        ("dddd", "r", "interference"),
        ("pppp", "r", "unknown"),
        ("PPPr", "r", "particle"),
        ("PrPr" * 2, "rr", "particle"),
        ("pppp", "?", "unknown"),
        # A long window never makes a doubt or a defect `normal`, nor dilutes what comes and goes.
        ("dddd", ".", "unknown"),
        ("ffff", ".", "surface"),
        ("ffff", "u", "surface"),
        ("ff..........", "rrr", "surface"),
        ("d" * 100, "r" * 25, "unknown"),
        # Nor does it turn one odd window, a stranger or a broken signal into an alarm.
        ("..P.", "P", "normal"),
        (".~P.", "P", "unknown"),
        ("rrSr", "S", "interference"),
        ("." * 32, "...S....", "normal"),
        ("????", "P", "unknown"),
        ("..._", "P", "bad_signal"),
        ("mmmm", "r", "unknown"),
        ("PPPP", "r", "particle"),
    ],
    ids=lambda value: value[:20],
)
def test_a_second_look(pattern, long_pattern, verdict):
    result = gathered(pattern, long_pattern)
    assert (result.verdict, result.windows) == (verdict, len(pattern))
    if verdict != gathered(pattern).verdict:
        assert any("judged again" in line for line in result.reasons)


def test_what_was_set_aside_is_said():
    assert "odd_window" in gathered("..P.").flags
    assert "odd_window" in gathered("...?....").flags
    assert "intermittent" in gathered("..S.....S...").flags
    assert "bad_windows" in gathered("PP__").flags
    assert any("part of the recording" in line for line in gathered("..S.....S...").reasons)


def test_agreeing_windows_raise_the_confidence_and_probabilities_sum_to_one():
    result = gathered("pppp")
    assert result.confidence > WINDOWS["p"].confidence
    assert sum(result.probabilities.values()) == pytest.approx(1)
