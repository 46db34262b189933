from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.svm import SVC

from hissgear.errors import HissgearError
from hissgear_trainer.svm import ConvergenceError, SmoSVC, curvature
from hissgear_trainer.svm.duels import vote_scores
from tests.trainer.estimators.tables import clustered


def dual_objective(machine, kernel):
    coefficients = machine.dual_coef_[0]
    gram = kernel(machine.support_vectors_, machine.support_vectors_)
    return np.abs(coefficients).sum() - coefficients @ gram @ coefficients / 2


def assert_optimal(machine, rows, labels, bounds):
    """The Karush-Kuhn-Tucker conditions, from margins computed afresh."""
    signs = 2.0 * labels - 1
    alphas = np.zeros(len(rows))
    alphas[machine.support_] = machine.dual_coef_[0] * signs[machine.support_]
    margins = signs * machine.decision_function(rows)
    assert np.all((alphas >= 0) & (alphas <= bounds * (1 + 1e-9)))
    assert abs(alphas @ signs) < 1e-8 * alphas.sum()
    assert np.all(margins[alphas < bounds * (1 - 1e-9)] > 1 - 2 * machine.tol)
    assert np.all(margins[alphas > 0] < 1 + 2 * machine.tol)


def check_random_problem(seed, row_count):
    rng = np.random.default_rng(seed)
    features = int(rng.choice([1, 2, 5, 20, 70]))
    rows, labels = clustered(
        row_count, classes=2, features=features, separation=rng.uniform(0, 1), seed=seed
    )
    rows += rng.choice([0, 3])
    weights = rng.uniform(0.2, 3, row_count) if seed % 3 == 0 else np.ones(row_count)
    if seed % 4 == 0:
        options = {"kernel": "linear", "C": 10 ** rng.uniform(-3, 0.5)}
        kernel = linear_kernel
    else:
        options = {"gamma": 10 ** rng.uniform(-2, 1) / features, "C": 10 ** rng.uniform(-2, 3)}
        kernel = lambda a, b: rbf_kernel(a, b, gamma=options["gamma"])  # noqa: E731

    ours = SmoSVC(**options).fit(rows, labels, weights)
    theirs = SVC(**options).fit(rows, labels, weights)

    assert dual_objective(ours, kernel) == pytest.approx(dual_objective(theirs, kernel), rel=1e-4)
    assert_optimal(ours, rows, labels, options["C"] * weights)


@pytest.mark.parametrize("seed", range(40))
def test_small_problems_reach_libsvms_optimum(seed):
    check_random_problem(seed, row_count=2 + seed * 8)


@pytest.mark.parametrize("seed", range(100, 106))
def test_problems_that_need_working_sets_reach_libsvms_optimum(seed):
    check_random_problem(seed, row_count=2000)


def test_a_cache_that_overflows_changes_nothing(monkeypatch):
    monkeypatch.setattr(curvature, "_CACHE_BYTES", 0)
    rows, labels = clustered(2000, classes=2, separation=0.4)
    machine = SmoSVC().fit(rows, labels)
    assert len(machine.support_) > 512
    assert_optimal(machine, rows, labels, 1.0)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5.0, 3: 0.2}])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_many_unequal_classes_match_libsvm(kernel, class_weight):
    rows, labels = clustered(1500, classes=5, separation=0.7)
    kept = np.random.default_rng(0).random(len(rows)) < np.array([1, 0.05, 0.3, 1, 0.5])[labels]
    options = {"kernel": kernel, "class_weight": class_weight, "tol": 1e-5}
    ours = SmoSVC(**options, decision_function_shape="ovo").fit(rows[kept], labels[kept])
    theirs = SVC(**options, decision_function_shape="ovo").fit(rows[kept], labels[kept])

    np.testing.assert_allclose(
        ours.decision_function(rows), theirs.decision_function(rows), atol=5e-3
    )
    theirs.set_params(decision_function_shape="ovr", break_ties=True)
    assert np.mean(ours.predict(rows) == theirs.predict(rows)) > 0.998


@pytest.mark.parametrize("classes", [2, 4])
def test_a_positive_margin_means_the_first_class_of_its_pair(classes):
    rows, labels = clustered(80, classes=classes, separation=3)
    margins = SmoSVC(C=10).fit(rows, labels).pair_margins(rows)
    for column, (first, second) in zip(margins.T, combinations(range(classes), 2), strict=True):
        assert column[labels == first].min() > 0 > column[labels == second].max()


def test_summed_margins_break_a_tie_but_never_outweigh_a_vote():
    circular = [0.1, -0.2, 0.9]
    assert vote_scores(np.array([circular, [0.01, 0.01, 1e6]]), 3).argmax(axis=1).tolist() == [1, 0]


def test_a_narrow_valley_is_solved_in_few_steps():
    """libsvm takes millions of steps on this problem."""
    rows, labels = clustered(300, classes=2, features=5, separation=0.3)
    machine = SmoSVC(kernel="linear", C=1000, max_iter=20_000).fit(rows, labels)
    assert_optimal(machine, rows, labels, 1000.0)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_the_features_unit_and_origin_do_not_matter(scale, shift):
    rows, labels = clustered(200)
    expected = SmoSVC().fit(rows, labels).pair_margins(rows)
    moved = rows * scale + shift
    np.testing.assert_allclose(SmoSVC().fit(moved, labels).pair_margins(moved), expected, atol=5e-3)


def test_one_wild_row_does_not_spoil_the_rest():
    rows, labels = clustered(200, classes=2)
    rows[0] *= 1e4
    assert_optimal(SmoSVC(gamma=0.05).fit(rows, labels), rows, labels, 1.0)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_identical_rows_under_two_labels_give_the_commoner_label(kernel):
    machine = SmoSVC(kernel=kernel).fit(np.ones((5, 3)), ["a", "b", "b", "b", "a"])
    assert machine.predict(np.ones((1, 3))) == ["b"]


def test_a_shuffled_table_trains_the_same_machine():
    rows, labels = clustered(200)
    order = np.random.default_rng(0).permutation(len(rows))
    np.testing.assert_allclose(
        SmoSVC().fit(rows[order], labels[order]).pair_margins(rows),
        SmoSVC().fit(rows, labels).pair_margins(rows),
        atol=1e-12,
    )


def test_a_class_without_weight_is_never_predicted():
    rows, labels = clustered(120, classes=3, separation=2)
    machine = SmoSVC().fit(rows, labels, sample_weight=labels != 1)
    assert set(machine.predict(rows)) == {0, 2}


def test_running_out_of_steps_is_an_error_with_a_remedy():
    rows, labels = clustered(200)
    with pytest.raises(
        ConvergenceError, match=r"(?s)did not converge in 5 steps.*max_iter"
    ) as caught:
        SmoSVC(max_iter=5).fit(rows, labels)
    assert isinstance(caught.value, HissgearError)


@pytest.mark.parametrize(
    ("options", "labels", "weights", "message"),
    [
        ({}, [0, 0, 0], None, "two classes"),
        ({}, [0, 1, 0], [1, 0, 1], "two classes"),
        ({}, [0, 1, 0], [1, -1, 1], "Negative"),
        ({"class_weight": {0: -1}}, [0, 1, 0], None, "not negative"),
        ({"C": 0}, [0, 1, 0], None, "'C'"),
        ({"kernel": "poly"}, [0, 1, 0], None, "'kernel'"),
        ({"max_support_vectors": 0}, [0, 1, 0], None, "'max_support_vectors'"),
    ],
)
def test_bad_input_is_named(options, labels, weights, message):
    with pytest.raises(ValueError, match=message):
        SmoSVC(**options).fit(np.eye(3), labels, weights)
