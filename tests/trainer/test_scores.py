from types import SimpleNamespace

import pytest
from scipy.stats import binomtest

from hissgear_trainer.scores import Scores, wilson_interval
from tests.edge.test_evidence import RULES


@pytest.mark.parametrize(("hits", "count"), [(0, 3), (7, 10), (75, 80), (20, 20)])
def test_intervals_are_wilsons(hits, count):
    expected = binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson_interval(hits, count) == pytest.approx(tuple(expected), abs=1e-4)


def test_scores_of_a_worked_example():
    cases = [
        ("normal", "normal", "normal", 0.95),
        ("normal", "surface", "surface", 0.95),
        ("particle", "particle", "particle", 0.65),
        ("particle", "unknown", "particle", 0.65),
        ("particle", "interference", "interference", 0.65),
        ("particle", "particle", "particle", 0.65),
    ]
    diagnoses = [SimpleNamespace(verdict=v, best_label=b, confidence=c) for _, v, b, c in cases]
    scores = Scores([case[0] for case in cases], diagnoses, RULES).as_json()
    assert scores["balanced_accuracy"] == 0.5
    assert scores["best_label_balanced_accuracy"] == 0.625
    assert (scores["missed_defect_share"], scores["false_alarm_share"]) == (0.25, 0.5)
    assert scores["unknown_share"] == pytest.approx(1 / 6)
    assert scores["calibration_error"] == pytest.approx((2 * 0.45 + 4 * 0.1) / 6)
