import numpy as np
import pytest

from hissgear_trainer.svm import SmoSVC
from tests.trainer.estimators.tables import clustered


def fit_both(rows, labels, *, budget, **options):
    full = SmoSVC(**options).fit(rows, labels)
    return full, SmoSVC(**options, max_support_vectors=budget).fit(rows, labels)


def margin_error(full, reduced, rows):
    return np.sqrt(np.mean(np.square(full.pair_margins(rows) - reduced.pair_margins(rows))))


def test_a_fifth_of_the_vectors_keeps_the_accuracy_on_unseen_rows():
    rows, labels = clustered(8000, classes=7, features=40, separation=0.9)
    full, reduced = fit_both(rows[:2000], labels[:2000], budget=150, C=3)
    rows, labels = rows[2000:], labels[2000:]

    assert len(full.support_vectors_) > 5 * 150
    assert len(reduced.support_vectors_) == 150
    assert reduced.score(rows, labels) > full.score(rows, labels) - 0.005
    assert margin_error(full, reduced, rows) < 0.08


@pytest.mark.parametrize(
    "options", [{"C": 10}, {"C": 1000, "gamma": 1e-3}, {"C": 1, "gamma": 2.0}, {"C": 1e-3}], ids=str
)
def test_a_budget_that_is_not_reached_only_rounds(options):
    rows, labels = clustered(600, separation=0.6)
    full, reduced = fit_both(rows[:150], labels[:150], budget=300, **options)

    assert len(reduced.support_vectors_) == len(full.support_vectors_)
    assert margin_error(full, reduced, rows) < 0.02 * full.pair_margins(rows).std()


def test_one_wild_row_does_not_coarsen_the_other_centres():
    rows, labels = clustered(400)
    rows[0] *= 1e3
    full, reduced = fit_both(rows[:200], labels[:200], budget=300, gamma=0.05)
    assert margin_error(full, reduced, rows) < 0.02


@pytest.mark.parametrize("budget", [1, 2, 30])
@pytest.mark.parametrize("spread", [0, 1])
def test_tiny_budgets_and_constant_features_stay_finite(budget, spread):
    rows, labels = clustered(100, features=2)
    rows = np.column_stack([spread * rows, np.ones(len(rows))])
    reduced = SmoSVC(max_support_vectors=budget).fit(rows, labels)
    assert len(reduced.support_vectors_) <= budget
    assert np.isfinite(reduced.pair_margins(rows)).all()
