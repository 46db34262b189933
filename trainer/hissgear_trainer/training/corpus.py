"""The usable recordings of a data set, their features, and what was wrong with the rest."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from hissgear.errors import HissgearError
from hissgear.features import flaws
from hissgear.features.field import Field
from hissgear.features.recipe import Recipe
from hissgear_trainer import workers
from hissgear_trainer.datasets import DatasetError, Entry
from hissgear_trainer.duplicates import distinct
from hissgear_trainer.training.extraction import Effort, extract, kept_rows
from hissgear_trainer.training.inventory import Facts, read_facts
from hissgear_trainer.training.table import Rows, Table

Result = TypeVar("Result")

MAX_LABELS = 50
MOST_WINDOWS = 40_000
MOST_COPIES = 12
LONG_COPY_SHARE = 0.25
COMMON_FLAW_SHARE = 0.2
IMBALANCE = 3


@dataclass
class Corpus:
    entries: list[Entry]
    say: Callable[[str], None]
    recoloured_windows: int
    """About how many to make in all."""
    facts: list[Facts] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """The data's flaws, for the report."""
    failures: list[str] = field(default_factory=list)
    tolerated_flaws: list[str] = field(default_factory=list)

    def note(self, line: str) -> None:
        self.notes.append(line)
        self.say(line)

    def _keep(self, positions: Sequence[int]) -> None:
        self.entries = [self.entries[position] for position in positions]
        self.facts = [self.facts[position] for position in positions] if self.facts else []

    def _successes(self, results: Sequence[Result | HissgearError]) -> list[Result]:
        """Drop the recordings that failed, and say why."""
        errors = [str(each) for each in results if isinstance(each, HissgearError)]
        if len(errors) == len(results):
            raise DatasetError.for_all(errors)
        self.failures += errors
        for error in errors:
            self.note(f"error: {error}")
        self._keep([n for n, each in enumerate(results) if not isinstance(each, HissgearError)])
        return [each for each in results if not isinstance(each, HissgearError)]

    def check_classes(self) -> None:
        counts = Counter(entry.label for entry in self.entries)
        if len(counts) < 2:
            found = f"only the class {self.entries[0].label!r}" if counts else "no usable recording"
            where = f"{self.entries[0].path.parent}: " if counts else ""
            raise DatasetError(
                f"{where}the data has {found}.\nTraining needs recordings of at least two classes."
            )
        if len(counts) > MAX_LABELS:
            raise DatasetError(
                f"the data has {len(counts)} classes, and the limit is {MAX_LABELS}.\n"
                "Check that the label column holds classes, or merge some."
            )
        for entry in self.entries:
            if counts[entry.label] < 2:
                raise DatasetError(
                    f"the class {entry.label!r} has only one usable recording, {entry.path}.\n"
                    "Add another, so that one can be held out, or remove the class."
                )

    def take_inventory(self) -> None:
        self.check_classes()
        size = sum(entry.path.stat().st_size for entry in self.entries if entry.path.is_file())
        cost_s = len(self.entries) * 3e-3 + size / 3e8
        results = workers.for_each_file(read_facts, self.entries, label="Reading", cost_s=cost_s)
        self.facts = self._successes(results)
        for line in _shortened([line for each in self.facts for line in each.notes]):
            self.note(line)
        kept, lines = distinct(self.entries, [each.digest for each in self.facts])
        for line in lines:
            self.note(line)
        self._keep(kept)
        self.check_classes()

    def _effort(self, recipe: Recipe) -> Effort:
        most = int(np.clip(MOST_WINDOWS // len(self.entries), 2, 200))
        if not isinstance(recipe, Field):
            return Effort(most)
        typical = float(np.median([each.total_s for each in self.facts])) / recipe.window_s
        per_recording = self.recoloured_windows / len(self.entries)
        windows = int(np.clip(min(typical, per_recording / 4), 1, 2))
        copies = min(MOST_COPIES, math.ceil(per_recording / windows))
        if recipe.long_window_s is None:
            return Effort(most, copies, windows)
        # A long copy costs as much as several others, so it takes the place of some.
        long_copies = math.ceil(LONG_COPY_SHARE * copies)
        return Effort(most, max(1, copies - long_copies), windows, long_copies)

    def _extract(self, recipes: Sequence[Recipe], label: str) -> list[Rows | HissgearError]:
        effort, window_s = self._effort(recipes[0]), recipes[0].window_s
        seconds = sum(min(each.total_s, effort.windows * window_s) for each in self.facts)
        copied_s = len(self.facts) * (
            effort.copies * effort.copied_windows * window_s
            + effort.long_copies * recipes[0].longest_window_s
        )
        cost_s = len(self.facts) * 3e-3 + seconds * len(recipes) * 3e-3 + copied_s * 0.02
        return workers.for_each_file(
            extract, self.entries, tuple(recipes), effort, label=label, cost_s=cost_s
        )

    def _table(self, recipes: Sequence[Recipe], rows: Sequence[Rows]) -> Table:
        groups = [
            number if entry.group is None else entry.group
            for number, entry in enumerate(self.entries)
        ]
        return Table.of(recipes, rows, [entry.label for entry in self.entries], groups)

    def _without_flaws(self, entry: Entry, rows: Rows) -> Rows | HissgearError:
        excused = {flaws.CLIPPED, *self.tolerated_flaws}
        is_fit = np.array([excused.issuperset(each) for each in rows.flaws])
        if not is_fit[(rows.copies == 0) & ~rows.is_long].any():
            meaning = flaws.MEANINGS[next(each for each in rows.flaws[0] if each not in excused)]
            return DatasetError(f"{entry.path} holds no usable signal.\n{meaning}")
        return rows if is_fit.all() else kept_rows(rows, is_fit & (rows.copies == 0))

    def measure(self, recipes: Sequence[Recipe]) -> Table:
        """Also drops the recordings that the recipes cannot use."""
        rows = self._successes(self._extract(recipes, "Measuring"))
        recordings_with = Counter(flaw for each in rows for flaw in set().union(*each.flaws))
        if clipped := recordings_with.pop(flaws.CLIPPED, 0):
            self.note(f"{clipped} of {len(rows)} recordings are clipped.")
        for flaw, count in recordings_with.items():
            if count >= max(3, COMMON_FLAW_SHARE * len(rows)):
                self.tolerated_flaws.append(flaw)
                self.note(f"{count} recordings are flagged {flaw}, so the model will accept that.")
        rows = self._successes(list(map(self._without_flaws, self.entries, rows)))
        self.check_classes()
        (common, most), *_, (rare, least) = Counter(e.label for e in self.entries).most_common()
        if most >= IMBALANCE * least:
            self.note(
                f"The classes are uneven: {common} has {most} recordings and {rare} {least}. "
                "They are weighed equally."
            )
        return self._table(recipes, rows)

    def measure_again(self, recipes: Sequence[Recipe], *, label: str) -> Table | None:
        """The same recordings under other recipes, if those can use them all."""
        results = self._extract(recipes, label)
        fit = [
            each if isinstance(each, HissgearError) else self._without_flaws(entry, each)
            for entry, each in zip(self.entries, results, strict=True)
        ]
        rows = [each for each in fit if isinstance(each, Rows)]
        return self._table(recipes, rows) if len(rows) == len(fit) else None


def _shortened(lines: list[str], most: int = 3) -> list[str]:
    if len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"... and {len(lines) - most} more such notes; `inspect` shows them."]
