import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from hissgear_trainer.svm import Split, duels, search_margins
from tests.trainer.estimators.tables import clustered


def make_split(row_count, *, classes=3, features=10, seed=0):
    rows, labels = clustered(row_count + 30, classes=classes, features=features, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, row_count)
    return Split(rows[30:], labels[30:], weights, rows[:30])


def libsvm_margins(split, *, cost, gamma):
    machine = SVC(C=cost, gamma=gamma, tol=1e-5, decision_function_shape="ovo")
    machine.fit(split.train_rows, split.train_classes, split.train_weights)
    return machine.decision_function(split.test_rows)


@pytest.mark.parametrize("sizes", [(20, 150, 61), (1200, 40, 700)])
def test_every_setting_of_unequal_splits_matches_libsvm(sizes):
    splits = [make_split(size, features=5 + 6 * seed, seed=seed) for seed, size in enumerate(sizes)]
    costs, gammas = [100, 0.1, 1, 10, 1], [0.1, 0.01]

    results = search_margins(splits, class_count=3, costs=costs, gammas=gammas)

    for split, margins in zip(splits, results, strict=True):
        expected = [[libsvm_margins(split, cost=c, gamma=g) for c in costs] for g in gammas]
        np.testing.assert_allclose(margins, expected, atol=0.04, rtol=0.02)
        assert np.abs(margins - expected).mean() < 0.004


def test_a_long_climb_from_a_tiny_cost_does_not_gather_rounding():
    split, costs = make_split(200), np.logspace(-8, 2, 11)
    (margins,) = search_margins([split], class_count=3, costs=costs, gammas=[0.01])
    expected = libsvm_margins(split, cost=100, gamma=0.01)
    np.testing.assert_allclose(margins[0, -1], expected, atol=0.04)


def test_absent_classes_lose_their_duels():
    split = make_split(60)
    shifted = replace(split, train_classes=np.array([1, 2, 4])[split.train_classes])
    alone = replace(split, train_classes=np.full(60, 3))

    some, one = search_margins([shifted, alone], class_count=5, costs=[1], gammas=[0.1])

    played = [4, 6, 8]
    np.testing.assert_allclose(
        some[0, 0][:, played], libsvm_margins(split, cost=1, gamma=0.1), atol=0.02
    )
    assert np.all(np.delete(some[0, 0], played, axis=1) == [-1, -1, 0, -1, 1, 1, -1])
    assert np.all(duels.vote_scores(one, 5).argmax(axis=-1) == 3)


def test_no_test_rows_and_no_splits_are_no_error():
    split = replace(make_split(30), test_rows=np.empty((0, 10)))
    assert search_margins([split], class_count=3, costs=[1, 2], gammas=[1])[0].shape == (1, 2, 0, 3)
    assert search_margins([], class_count=3, costs=[1], gammas=[1]) == []


def test_memory_stays_within_the_batch_limit_and_progress_is_told(monkeypatch):
    monkeypatch.setattr(duels, "_BATCH_BYTES", (4 << 20, 4 << 20))
    splits = [make_split(450, seed=seed) for seed in range(8)]  # 17 MB of kernel values
    ticks = []

    tracemalloc.start()
    search_margins(splits, class_count=3, costs=[1], gammas=[0.1, 0.2], progress=ticks.append)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak_bytes < 7 << 20
    assert ticks == [1] * 16


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train_classes": np.full(30, 3)}, "range"),
        ({"train_weights": np.ones(29)}, "one weight for each"),
        ({"test_rows": np.full((1, 10), np.nan)}, "NaN"),
    ],
)
def test_a_faulty_split_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        search_margins([replace(make_split(30), **change)], class_count=3, costs=[1], gammas=[1])
