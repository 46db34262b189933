"""The SVM and the map beside scikit-learn, MiniSom and skl2onnx, in CPU time on one thread.

No table here is of real recordings: one holds the simulator's envelope features, and the others
are random clusters.
"""

import time
import tracemalloc
import warnings
from functools import partial
from statistics import median

import numpy as np
from minisom import MiniSom
from skl2onnx import to_onnx
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from hissgear_trainer.simulated_table import RIGS, simulate_table
from hissgear_trainer.som import SelfOrganizingMap
from hissgear_trainer.svm import SmoSVC, Split, search_margins
from hissgear_trainer.svm.duels import vote_scores
from hissgear_trainer.svm.search import SEARCH_TOLERANCE
from hissgear_trainer.training.views import candidate_views
from tests.trainer.estimators.tables import clustered

ROUNDS = 3
ROWS = 10_000
COSTS = (0.3, 1, 3, 10, 30, 100)
GAMMAS_BY_FEATURE_COUNT = (0.1, 0.3, 1, 3)
BUDGET = 300
MINISOM_MOST_S = 3.0


def simulated_features():
    """Rows come site by site, so the first and the last share none."""
    table = simulate_table(RIGS["ultrasonic"], seed=1, sites=950)
    rows = candidate_views(table)[0].scaling(table)(table.features[0])
    return scale(rows.astype(float))[:ROWS], table.classes[:ROWS]


def timed(job):
    start_s = time.process_time()
    result = job()
    return time.process_time() - start_s, result


def race(ours, theirs):
    """The two take turns. Returns a line about their median times, and each one's result."""
    turns = [(timed(ours), timed(theirs)) for _ in range(ROUNDS)]
    ours_s, theirs_s = (median(turn[side][0] for turn in turns) for side in (0, 1))
    line = f"{ours_s:6.3f} s against {theirs_s:6.3f} s, {theirs_s / ours_s:4.1f}x"
    return line, turns[-1][0][1], turns[-1][1][1]


def compare_search(rows, labels):
    folds = list(StratifiedKFold(5).split(rows, labels))
    gammas = [gamma / rows.shape[1] for gamma in GAMMAS_BY_FEATURE_COUNT]
    class_count = labels.max() + 1

    def ours():
        splits = [Split(rows[a], labels[a], np.ones(len(a)), rows[b]) for a, b in folds]
        margins = search_margins(splits, class_count=class_count, costs=COSTS, gammas=gammas)
        votes = [vote_scores(each, class_count).argmax(axis=-1) for each in margins]
        scores = [(v == labels[b]).mean(axis=-1) for v, (_, b) in zip(votes, folds, strict=True)]
        return np.mean(scores, axis=0).max()

    def theirs():
        grid = {"C": COSTS, "gamma": gammas}
        search = GridSearchCV(SVC(tol=SEARCH_TOLERANCE), grid, cv=folds, refit=False)
        return search.fit(rows, labels).best_score_

    line, our_best, their_best = race(ours, theirs)
    print(f"  search, {len(rows):6} rows: {line}; best accuracy {our_best:.1%}, {their_best:.1%}")


def compare_fit(rows, labels):
    fit_ours = partial(SmoSVC(C=10).fit, rows, labels)
    line, ours, theirs = race(fit_ours, partial(SVC(C=10, cache_size=2000).fit, rows, labels))
    agreement = np.mean(ours.predict(rows[::5]) == theirs.predict(rows[::5]))
    tracemalloc.start()
    fit_ours()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(
        f"  fit,    {len(rows):6} rows: {line}; {agreement:.1%} agree; allocates {peak_mb:.0f} MB"
    )


def minisom_runs(rows):
    """(seconds, quantisation error) of ever longer runs, in both modes and at two widths."""

    def train(mode, length, sigma):
        som = MiniSom(10, 10, rows.shape[1], sigma=sigma, random_seed=0)
        som.random_weights_init(rows)
        getattr(som, mode)(rows, int(length))
        return som

    for mode, shortest in (("train_random", 250), ("train_batch_offline", 1)):
        for sigma in (1.0, 0.5):
            length, elapsed_s = shortest, 0
            while elapsed_s < MINISOM_MOST_S / 2:
                elapsed_s, som = timed(partial(train, mode, length, sigma))
                yield elapsed_s, som.quantization_error(rows)
                length *= 2


def compare_map(rows, labels):
    """Both libraries' runs, from short to long: who reaches a given error first?"""
    ours = []
    for epochs in (3, 6, None):
        som = SelfOrganizingMap(epochs=epochs)
        elapsed_s = median(timed(partial(som.fit, rows, labels))[0] for _ in range(ROUNDS))
        ours.append((elapsed_s, som.quantization_error(rows)))
    theirs = list(minisom_runs(rows))
    (ours_s, our_error), their_error = ours[-1], min(error for _, error in theirs)
    print(
        f"  map,    {len(rows):6} rows: {ours_s:6.3f} s for an error of {our_error:.3f}; "
        f"MiniSom's lowest is {their_error:.3f}"
    )
    for slack in (0, 0.02, 0.05):
        goal = max(our_error, their_error) * (1 + slack)
        ours_s, theirs_s = (min(s for s, error in runs if error <= goal) for runs in (ours, theirs))
        print(
            f"    to an error of {goal:6.3f}: "
            f"{ours_s:6.3f} s against {theirs_s:6.3f} s, {theirs_s / ours_s:4.1f}x"
        )


def compare_file(rows, labels, *, train_count):
    train, test = slice(train_count), slice(ROWS // 2 + 100, None)
    machines = SmoSVC(C=10, max_support_vectors=BUDGET), SVC(C=10)
    scores = [m.fit(rows[train], labels[train]).score(rows[test], labels[test]) for m in machines]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        example = rows[:1].astype(np.float32)
        ours_kb, theirs_kb = (to_onnx(m, example).ByteSize() / 1e3 for m in machines)
    print(
        f"  file,   {train_count:6} rows: {ours_kb:.0f} kB against {theirs_kb:.0f} kB, "
        f"{theirs_kb / ours_kb:.1f}x; held-out accuracy {scores[0]:.1%}, {scores[1]:.1%}"
    )


def main():
    tables = {
        "Simulator's envelope features": simulated_features(),
        "Clusters that barely touch": clustered(ROWS, features=72, separation=1.3),
        "Clusters that overlap": clustered(ROWS, features=72, separation=0.45),
        "Clusters in few features": clustered(ROWS, features=8),
    }
    with threadpool_limits(1):
        for name, (rows, labels) in tables.items():
            print(f"{name}: {rows.shape[1]} features, {labels.max() + 1} classes", flush=True)
            for count in (80, 400, 2000):
                compare_search(rows[:count], labels[:count])
            compare_fit(rows, labels)
            for count in (400, 5000):
                compare_file(rows, labels, train_count=count)
            compare_map(rows[:2000], labels[:2000])


if __name__ == "__main__":
    main()
