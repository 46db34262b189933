"""Joins folders and manifests into one data set."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from hissgear.recordings.refusals import printable
from hissgear_trainer.datasets.entry import Dataset, DatasetError
from hissgear_trainer.datasets.folders import find_manifest, read_class_folders, unlisted_notes
from hissgear_trainer.datasets.manifest import read_manifest


def load_dataset(
    sources: Sequence[Path],
    *,
    rate_hz: float | None = None,
    channel: str | None = None,
    mains_hz: int | None = None,
    sample_type: str | None = None,
) -> Dataset:
    """The options fill in what a manifest leaves out. No recording is opened."""
    parts = [_load_source(Path(source), headerless=sample_type is not None) for source in sources]
    entries = [entry for part in parts for entry in part.entries]
    notes = [note for part in parts for note in part.notes]
    labels, label_notes = _unify("label", (entry.label for entry in entries))
    groups, group_notes = _unify("group", (entry.group for entry in entries if entry.group))
    return Dataset(
        entries=tuple(
            replace(
                entry,
                label=labels[entry.label],
                group=groups[entry.group] if entry.group else None,
                rate_hz=entry.rate_hz or rate_hz,
                channel=entry.channel or channel,
                mains_hz=entry.mains_hz or mains_hz,
                sample_type=entry.sample_type or sample_type,
            )
            for entry in entries
        ),
        notes=tuple(map(printable, [*notes, *label_notes, *group_notes])),
    )


def _load_source(source: Path, *, headerless: bool) -> Dataset:
    try:
        if not source.is_dir():
            return Dataset(read_manifest(source))
        if (manifest := find_manifest(source)) is None:
            return read_class_folders(source, headerless=headerless)
        entries = read_manifest(manifest)
        return Dataset(entries, unlisted_notes(manifest, entries))
    except OSError as error:
        raise DatasetError(
            f"{error.filename or source} cannot be read: {error.strerror}.\n"
            "Give a folder of class folders, a manifest, or a folder that holds manifest.csv."
        ) from error


def _tidy(name: str) -> str:
    # macOS keeps the accents of a folder's name as separate characters.
    return unicodedata.normalize("NFC", name).strip()


def _unify(kind: str, names: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Maps names that differ only in case or surrounding space to their commonest spelling."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for name in names:
        spellings[_tidy(name).casefold()][name] += 1
    unified: dict[str, str] = {}
    notes = []
    for counts in spellings.values():
        # On a tie, lower case wins: that is how the stock labels are spelled.
        chosen = _tidy(max(counts, key=lambda name: (counts[name], _tidy(name))))
        unified |= dict.fromkeys(counts, chosen)
        if len(counts) > 1:
            notes.append(f"{' and '.join(map(repr, counts))} are taken as one {kind}, {chosen!r}.")
    return unified, notes
