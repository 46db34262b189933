"""The records that the experiments use, and the feature tables made from them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hissgear.arrays import Floats, Indices, Mask, Samples
from hissgear.units import seconds
from hissgear_trainer.datasets import DatasetError, load_dataset
from hissgear_trainer.simulator import accelerometer, ultrasonic
from hissgear_trainer.simulator.chance import Random

RECORD_S = 0.5
DEFECTS = ("particle", "floating", "surface", "protrusion")
RECORDS_PER_DEFECT = 40
RECORDS_PER_STATE = 17
"""Six states make the second paper's "approximately one hundred"."""


@dataclass(frozen=True)
class Record:
    samples: Samples
    rate_hz: float
    mains_hz: float | None
    label: str
    group: str


@dataclass(frozen=True)
class Features:
    """One row a record, in one table for each way of describing a record."""

    tables: Mapping[str, Floats]
    labels: NDArray[np.str_]
    groups: NDArray[np.str_]

    def group(self, turn: int) -> Mask:
        """The rows of each group in turn, round and round."""
        names = np.unique(self.groups)
        return np.asarray(self.groups == names[turn % len(names)])

    def by_class(self, among: Mask, rng: Random) -> list[Indices]:
        """The rows of each class, shuffled."""
        return [
            rng.permutation(np.flatnonzero(among & (self.labels == label)))
            for label in np.unique(self.labels[among])
        ]


def features_of(
    records: Iterable[Record], methods: Mapping[str, Callable[[Record], Floats]]
) -> Features:
    rows, labels, groups = defaultdict(list), [], []
    for record in records:
        for name, method in methods.items():
            rows[name].append(method(record))
        labels.append(record.label)
        groups.append(record.group)
    tables = {name: np.array(table, np.float64) for name, table in rows.items()}
    return Features(tables, np.array(labels), np.array(groups))


def ultrasonic_rig(seed: int) -> Iterator[Record]:
    """A random site, but with the 40 kHz sensor that the first paper's carrier implies."""
    rng = np.random.default_rng([1, seed])
    site = ultrasonic.draw_site(rng, rate_hz=250_000, mains_hz=50)
    (_, quality, height), *side_peaks = site.resonances
    site = replace(site, resonances=((40_000.0, quality, height), *side_peaks))
    for label in DEFECTS * RECORDS_PER_DEFECT:
        samples = ultrasonic.record(site, label, rng, duration_s=RECORD_S)
        yield Record(samples, site.rate_hz, site.mains_hz, label, f"rig {seed:04}")


def accelerometer_rig(seed: int) -> Iterator[Record]:
    rng = np.random.default_rng([2, seed])
    site = accelerometer.draw_site(rng, rate_hz=51_200, mains_hz=60)
    for label in accelerometer.LABELS * RECORDS_PER_STATE:
        samples = accelerometer.record(site, label, rng, duration_s=RECORD_S)
        yield Record(samples, site.rate_hz, site.mains_hz, label, f"rig {seed:04}")


def real_records(folder: Path, *, duration_s: float, least_per_class: int) -> list[Record]:
    """Every whole stretch of `duration_s` in a data set. A repeated one is used once."""
    records: dict[bytes, Record] = {}
    for entry in load_dataset([folder]).entries:
        recording = entry.open()
        rate_hz = recording.require_rate_hz()
        length = round(duration_s * rate_hz)
        for samples in recording.blocks(0, length):
            if len(samples) == length:
                record = Record(samples, rate_hz, entry.mains_hz, entry.label, entry.group or "")
                records.setdefault(samples.tobytes(), record)
    counts = Counter(record.label for record in records.values())
    groups = {record.group for record in records.values()}
    if len(counts) < 2 or min(counts.values()) < least_per_class or len(groups) < 2:
        raise DatasetError(
            f"{folder} needs two groups or more, and two classes or more with at least "
            f"{least_per_class} records of {seconds(duration_s)} each.\n"
            "Give --data the complete data sets, with their manifests."
        )
    return list(records.values())
