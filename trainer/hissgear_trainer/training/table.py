"""The features of a data set's windows. Training holds these, and never the audio."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hissgear.arrays import Floats, Indices, Mask
from hissgear.features.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Rows:
    """One recording's windows, as each candidate recipe sees them."""

    features: tuple[Floats, ...]
    cues: tuple[Floats, ...]
    copies: Indices
    """0 for a window as recorded; otherwise the number of its recolouring."""
    is_long: Mask
    """Whether it is a long window, for a second look."""
    follows_mains: Mask
    flaws: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Table:
    """Every array has a row per window. `features` and `cues` have one array per recipe."""

    labels: tuple[str, ...]
    recipes: tuple[Recipe, ...]
    features: tuple[Floats, ...]
    cues: tuple[Floats, ...]
    copies: Indices
    is_long: Mask
    follows_mains: Mask
    flaws: NDArray[np.object_]
    teaches: Mask
    """False for the pauses of a defect that comes and goes. They are judged, but not learnt."""
    classes: Indices
    recordings: Indices
    groups: Indices

    @classmethod
    def of(
        cls,
        recipes: Sequence[Recipe],
        rows: Sequence[Rows],
        labels: Sequence[str],
        groups: Sequence[object],
    ) -> "Table":
        """`rows`, `labels` and `groups` have an item per recording."""
        names = tuple(sorted(set(labels)))
        group_numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        recordings = np.repeat(np.arange(len(rows)), [len(each.copies) for each in rows])
        return cls(
            labels=names,
            recipes=tuple(recipes),
            features=tuple(map(np.vstack, zip(*(each.features for each in rows), strict=True))),
            cues=tuple(map(np.vstack, zip(*(each.cues for each in rows), strict=True))),
            copies=np.concatenate([each.copies for each in rows]),
            is_long=np.concatenate([each.is_long for each in rows]),
            follows_mains=np.concatenate([each.follows_mains for each in rows]),
            flaws=np.fromiter((flaws for each in rows for flaws in each.flaws), object),
            teaches=np.ones(len(recordings), bool),
            classes=np.array([names.index(label) for label in labels])[recordings],
            recordings=recordings,
            groups=np.array([group_numbers[group] for group in groups])[recordings],
        )

    def __len__(self) -> int:
        return len(self.classes)

    def _combined(self, combine: Callable[..., Any], *others: "Table") -> "Table":
        tables = (self, *others)
        changes: dict[str, Any] = {
            name: combine(*(getattr(table, name) for table in tables))
            for name, column in vars(self).items()
            if isinstance(column, np.ndarray)
        }
        for name in ("features", "cues"):
            changes[name] = tuple(map(combine, *(getattr(table, name) for table in tables)))
        return replace(self, **changes)

    def __getitem__(self, rows: Mask | Indices) -> "Table":
        return self._combined(lambda column: column[rows])

    def joined(self, other: "Table") -> "Table":
        return self._combined(lambda *columns: np.concatenate(columns), other)

    def as_recorded(self) -> "Table":
        """The ordinary windows, without copies."""
        return self[(self.copies == 0) & ~self.is_long]

    def weights(self) -> Floats:
        """Every class counts the same, and within it every recording. The mean is 1."""
        per_window = 1 / np.bincount(self.recordings)[self.recordings]
        weights: Floats = per_window / np.bincount(self.classes, per_window)[self.classes]
        return np.asarray(weights / weights.mean())

    def sample(self, most: int) -> "Table":
        """At most this many rows, drawn evenly from the classes and from their recordings."""
        if len(self) <= most:
            return self
        order = np.random.default_rng(0).permutation(len(self))
        order = order[np.argsort(_turns(self.recordings[order]), kind="stable")]
        order = order[np.argsort(_turns(self.classes[order]), kind="stable")]
        return self[np.sort(order[:most])]


def _turns(owners: Indices) -> Indices:
    """For each item, how many of the same owner come before it."""
    order = np.argsort(owners, kind="stable")
    turns = np.empty(len(owners), np.intp)
    turns[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order])
    return turns
