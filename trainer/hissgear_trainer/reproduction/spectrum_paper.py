"""The second paper's experiment: recognition rate against the share of the data trained on."""

import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.neighbors import NearestCentroid
from sklearn.neural_network import MLPClassifier

from hissgear.arrays import Floats, Indices
from hissgear.diagnosis import NORMAL
from hissgear.features.spectrum import Spectrum
from hissgear.features.window import Window
from hissgear_trainer.reproduction.records import RECORD_S, Features, Record
from hissgear_trainer.reproduction.results import Score, Table, finding
from hissgear_trainer.som import SelfOrganizingMap

PUBLISHED = Score(80.0, 0.0)
SHARES_PERCENT = (5, 10, 20, 40, 60, 80)
SMALL_MAP, LARGE_MAP, NETWORK, LEVEL = "5x5 map", "10x10 map", "Back-propagation", "Level threshold"


def _spectrum(record: Record) -> Floats:
    band_hz = (0.0, record.rate_hz / 2)
    recipe = Spectrum(
        window_s=RECORD_S, min_duration_s=RECORD_S, band_hz=band_hz, min_rate_hz=record.rate_hz
    )
    return recipe.features(
        Window(
            record.samples, rate_hz=record.rate_hz, band_hz=band_hz, stated_mains_hz=record.mains_hz
        )
    )


METHODS: dict[str, Callable[[Record], Floats]] = {
    "spectrum": _spectrum,
    "level": lambda record: np.log([record.samples.std()]),
}


def papers_map(side: int, seed: int) -> SelfOrganizingMap:
    return SelfOrganizingMap(side, side, rule="online", labelling="nearest", random_state=seed)


def _classifiers(seed: int) -> dict[str, Any]:
    return {
        SMALL_MAP: papers_map(5, seed),
        LARGE_MAP: papers_map(10, seed),
        NETWORK: MLPClassifier((32,), solver="lbfgs", max_iter=500, random_state=seed),
        # Thresholds midway between the classes' levels: more than the paper's single one can do.
        LEVEL: NearestCentroid(),
    }


@dataclass(frozen=True)
class Trial:
    truth: NDArray[np.str_]
    verdicts: NDArray[np.str_]
    training_s: float


Trials = dict[tuple[str, str], list[Trial]]
"""For each condition and classifier, one trial a seed."""

ANOTHER_RIG = "80%, tested on another rig"


def _splits(
    features: Features, seed: int, *, simulated: bool
) -> Iterator[tuple[Indices, dict[str, Indices]]]:
    """Training rows, and the rows to test on under each condition.

    Real records are cut from long recordings, so they are tested on a group that was left out.
    """
    group = features.group(seed)
    by_class = features.by_class(group if simulated else ~group, np.random.default_rng(seed))
    for percent in SHARES_PERCENT:
        train = np.concatenate(
            [rows[: max(1, round(len(rows) * percent / 100))] for rows in by_class]
        )
        tests = {f"{percent}%": np.setdiff1d(np.flatnonzero(group), train)}
        if simulated and percent == SHARES_PERCENT[-1]:
            tests[ANOTHER_RIG] = np.flatnonzero(features.group(seed + 1))
        yield train, tests


def run_trials(features: Features, seeds: Iterable[int], *, simulated: bool) -> Trials:
    trials: Trials = defaultdict(list)
    for seed in seeds:
        for train, tests in _splits(features, seed, simulated=simulated):
            for name, classifier in _classifiers(seed).items():
                rows = features.tables["level" if name == LEVEL else "spectrum"]
                training_s = _fit(classifier, rows[train], features.labels[train])
                for condition, test in tests.items():
                    trial = Trial(features.labels[test], classifier.predict(rows[test]), training_s)
                    trials[condition, name].append(trial)
    return trials


def _fit(classifier: Any, rows: Floats, labels: NDArray[np.str_]) -> float:
    start_s = time.process_time()
    # With one record a class, NearestCentroid divides by zero for a spread that it never uses.
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        np.errstate(all="ignore"),
    ):
        classifier.fit(rows, labels)
    return time.process_time() - start_s


def _recognition(trials: list[Trial]) -> Score:
    return Score.of([balanced_accuracy_score(each.truth, each.verdicts) for each in trials])


def _detection(trials: list[Trial]) -> Score:
    return Score.of(
        [balanced_accuracy_score(each.truth == NORMAL, each.verdicts == NORMAL) for each in trials]
    )


def _training_s(trials: list[Trial]) -> float:
    return max(float(np.median([each.training_s for each in trials])), 1e-6)


def _findings(trials: Trials, *, simulated: bool) -> Iterator[str]:
    small, large = (_recognition(trials["80%", name]) for name in (SMALL_MAP, LARGE_MAP))
    yield finding(
        "reports about 80%",
        f"With 80% of the data, the 5x5 map scores {small.versus(PUBLISHED)} that",
        agrees=not PUBLISHED.beats(small),
    )
    yield finding(
        "finds both sizes alike",
        f"Here the 10x10 map is {large.versus(small)} the 5x5",
        agrees=not (large.beats(small) or small.beats(large)),
    )
    scarce, network = (_recognition(trials["10%", name]) for name in (LARGE_MAP, NETWORK))
    yield finding(
        "finds the map better than back-propagation when data is scarce",
        f"With 10% of the data, the 10x10 map is {scarce.versus(network)} the network",
        agrees=scarce.beats(network),
    )
    slowness = _training_s(trials["80%", SMALL_MAP]) / _training_s(trials["80%", NETWORK])
    yield finding(
        "finds the map much quicker to train",
        f"Here its online rule takes {slowness:.1f} times as long as the network",
        agrees=slowness < 1,
    )
    if simulated:
        truth, verdicts = np.hstack([(t.truth, t.verdicts) for t in trials["80%", SMALL_MAP]])
        hardest = np.unique(truth)[recall_score(truth, verdicts, average=None).argmin()]
        yield finding(
            "finds the free particle hardest to recognise",
            f"The 5x5 map's hardest state is `{hardest}`",
            agrees=hardest == "free_particle",
        )


def recognition_table(trials: Trials, *, simulated: bool) -> Table:
    names = (SMALL_MAP, LARGE_MAP, NETWORK, LEVEL)
    rows: list[tuple[str | Score, ...]] = [
        (condition, *[_recognition(trials[condition, name]) for name in names])
        for condition in dict.fromkeys(condition for condition, _ in trials)
    ]
    fullest = [trials["80%", name] for name in names]
    rows.append(("80%, normal or abnormal only", *map(_detection, fullest)))
    rows.append(("80%, training time", *(f"{_training_s(each) * 1e3:.0f} ms" for each in fullest)))
    findings = tuple(_findings(trials, simulated=simulated))
    return Table("Recognition rate, %", simulated, ("Trained on", *names), tuple(rows), findings)
