"""The first paper's experiment: four defects, 40 records each, half of them for training."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from hissgear.arrays import Floats, Indices
from hissgear.features.voiceprint import Voiceprint
from hissgear.features.window import Window
from hissgear_trainer.reproduction.records import RECORDS_PER_DEFECT, Features, Record
from hissgear_trainer.reproduction.results import Score, Table, finding
from hissgear_trainer.reproduction.solvers import compare_solvers
from hissgear_trainer.svm import SmoSVC, Split, search_margins
from hissgear_trainer.svm.duels import vote_scores

PUBLISHED = Score(93.75, 0.0)
PAPER = "Voiceprint, the paper's band"
WHOLE_BAND = "Voiceprint, 0-80 kHz, not denoised"
INDICATORS = "RMS, peak, 50 Hz and 100 Hz"
TRAINING_RECORDS = RECORDS_PER_DEFECT // 2
COSTS = (1.0, 10.0, 100.0, 1000.0)
GAMMAS_BY_FEATURE_COUNT = (0.03, 0.1, 0.3, 1.0, 3.0)


def _voiceprint(record: Record, *, shifted: bool) -> Floats:
    duration_s = len(record.samples) / record.rate_hz
    recipe = Voiceprint(
        window_s=duration_s,
        min_duration_s=duration_s,
        band_hz=(30_400.0, 46_400.0),
        min_rate_hz=record.rate_hz,
        rate_hz=record.rate_hz,
        wavelet_levels=4,
        carrier_hz=38_400.0,
        frame_s=min(0.02, duration_s / 10),
    )
    if not shifted:
        recipe = replace(recipe, band_hz=(0.0, 80_000.0), carrier_hz=None, wavelet_levels=0)
    return recipe.features(Window(record.samples, rate_hz=record.rate_hz, band_hz=recipe.band_hz))


def _indicators(record: Record) -> Floats:
    meter = Window(record.samples, rate_hz=record.rate_hz, band_hz=(20e3, 80e3)).indicators
    ratios = np.array([meter.peak, meter.mains_line, meter.twice_mains_line]) / meter.rms
    return np.log([meter.rms, *ratios])


METHODS: dict[str, Callable[[Record], Floats]] = {
    PAPER: partial(_voiceprint, shifted=True),
    WHOLE_BAND: partial(_voiceprint, shifted=False),
    INDICATORS: _indicators,
}


def _standardised(rows: Floats, train: Indices) -> Floats:
    return np.asarray(StandardScaler().fit(rows[train]).transform(rows))


def _tuned_machine(rows: Floats, classes: Indices) -> SmoSVC:
    """C and gamma are chosen by five folds of the training rows."""
    folds = list(StratifiedKFold(5).split(rows, classes))
    gammas = [gamma / rows.shape[1] for gamma in GAMMAS_BY_FEATURE_COUNT]
    class_count = int(classes.max()) + 1
    splits = [Split(rows[fit], classes[fit], np.ones(len(fit)), rows[held]) for fit, held in folds]
    margins = search_margins(splits, class_count=class_count, costs=COSTS, gammas=gammas)
    right = sum(
        (vote_scores(each, class_count).argmax(axis=-1) == classes[held]).sum(axis=-1)
        for each, (_, held) in zip(margins, folds, strict=True)
    )
    gamma, cost = np.unravel_index(np.argmax(right), np.shape(right))
    return SmoSVC(C=COSTS[cost], gamma=gammas[gamma]).fit(rows, classes)


def _accuracy(features: Features, method: str, train: Indices, test: Indices) -> float:
    classes = np.unique(features.labels, return_inverse=True)[1]
    rows = _standardised(features.tables[method], train)
    machine = _tuned_machine(rows[train], classes[train])
    return float(balanced_accuracy_score(classes[test], machine.predict(rows[test])))


def _halves(features: Features, seed: int, *, simulated: bool) -> tuple[Indices, Indices]:
    """The paper's split. A simulated group is a rig of its own; the real groups share one."""
    rig = features.group(seed) | (not simulated)
    by_class = features.by_class(rig, np.random.default_rng(seed))
    return (
        np.concatenate([rows[:TRAINING_RECORDS] for rows in by_class]),
        np.concatenate([rows[TRAINING_RECORDS:RECORDS_PER_DEFECT] for rows in by_class]),
    )


def _unseen_group(features: Features, seed: int, *, simulated: bool) -> tuple[Indices, Indices]:
    held_out = features.group(seed + 1)
    rig = features.group(seed) if simulated else ~held_out
    by_class = features.by_class(rig, np.random.default_rng(seed))
    return np.concatenate([rows[:TRAINING_RECORDS] for rows in by_class]), np.flatnonzero(held_out)


def accuracy_table(features: Features, seeds: Iterable[int], *, simulated: bool) -> Table:
    splits = [
        [split(features, seed, simulated=simulated) for split in (_halves, _unseen_group)]
        for seed in seeds
    ]
    scores = {
        method: [
            Score.of([_accuracy(features, method, *rows) for rows in column])
            for column in zip(*splits, strict=True)
        ]
        for method in METHODS
    }
    paper, whole_band, indicators = (scores[method][0] for method in METHODS)
    return Table(
        "Accuracy, %",
        simulated,
        ("Features", "Random halves", "Another rig" if simulated else "An unseen block"),
        tuple((method, *row) for method, row in scores.items()),
        (
            finding(
                "reports 93.75%",
                f"On random halves its band scores {paper.versus(PUBLISHED)} that, and the whole "
                f"band {whole_band.versus(PUBLISHED)} it",
                agrees=not PUBLISHED.beats(paper),
            ),
            finding(
                "finds the traditional indicators worse, as read by people",
                f"Given to the same SVM, they score {indicators.versus(paper)} its voiceprint",
                agrees=paper.beats(indicators),
            ),
        ),
    )


def _splits_by_size(
    features: Features, seeds: Iterable[int], *, simulated: bool
) -> dict[int, list[tuple[Indices, Indices]]]:
    """The paper's split for each seed, then one each of two larger sizes."""
    everything = np.ones(len(features.labels), bool)
    splits: dict[int, list[tuple[Indices, Indices]]] = {}
    for seed in seeds:
        train, test = _halves(features, seed, simulated=simulated)
        splits.setdefault(len(train), []).append((train, test))
    by_class = features.by_class(everything, np.random.default_rng(0))
    for per_class in (2 * TRAINING_RECORDS, 5 * TRAINING_RECORDS):
        if per_class < min(map(len, by_class)):
            train = np.concatenate([rows[:per_class] for rows in by_class])
            splits[len(train)] = [(train, np.setdiff1d(np.flatnonzero(everything), train))]
    return splits


def solver_table(features: Features, seeds: Iterable[int], *, simulated: bool) -> Table:
    classes = np.unique(features.labels, return_inverse=True)[1]
    rows, speedups, agreement = [], [], []
    for size, trials in _splits_by_size(features, seeds, simulated=simulated).items():
        results = []
        for train, test in trials:
            table = _standardised(features.tables[PAPER], train)
            results.append(compare_solvers(table[train], classes[train], table[test]))
        smo_s = np.median([result.smo_s for result in results])
        general_s = np.median([result.general_s for result in results])
        gap = max(result.objective_gap for result in results)
        same = np.mean([result.same_verdicts for result in results])
        cells = f"{gap:.0e}", f"{same:.2%}", f"{smo_s * 1e3:.1f} ms", f"{general_s * 1e3:.1f} ms"
        rows.append((str(size), str(len(trials)), *cells))
        speedups.append(general_s / max(smo_s, 1e-6))
        agreement.append(same)
    return Table(
        "SMO against a general solver",
        simulated,
        ("Training rows", "Trials", "Largest objective gap", "Same verdict", "SMO", "SLSQP"),
        tuple(rows),
        (
            finding(
                "finds SMO 11 points more accurate",
                f"Here the two solve one convex problem, and share {np.mean(agreement):.2%} of "
                "their verdicts",
                agrees=bool(np.mean(agreement) < 0.9),
            ),
            finding(
                "finds SMO faster, by 3 times",
                f"Here it is {speedups[0]:.1f} times as fast at the paper's size",
                agrees=bool(speedups[0] > 1),
            ),
        ),
    )
