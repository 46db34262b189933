"""Data sets that are a folder for each class."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hissgear.recordings.formats import looks_like_recording
from hissgear_trainer.datasets.entry import Dataset, DatasetError, Entry

MANIFEST_NAME = "manifest.csv"
LITTER = {
    "$recycle.bin",
    "@eadir",
    "__macosx",
    "__pycache__",
    "desktop.ini",
    "ehthumbs.db",
    "icon\r",
    "lost+found",
    "system volume information",
    "thumbs.db",
}
PAPERWORK = re.compile(r"(readme|licen[cs]e|notes?|manifest)\.(txt|csv)", re.IGNORECASE)
BARE_SUFFIX = re.compile(r"|\.(data|[siuf]?\d+([lb]e)?)", re.IGNORECASE)
LISTED_FILES = 20


def _is_litter(name: str) -> bool:
    return (
        name.startswith((".", "~$"))
        or name.lower() in LITTER
        or name.endswith((":Zone.Identifier", ".tdms_index"))
    )


def _children(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not _is_litter(path.name))


def _files_below(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:  # a link back to a folder above
        return
    for path in _children(folder):
        if path.is_dir():
            yield from _files_below(path, ancestors | {real})
        else:
            yield path


def _is_recording(path: Path, *, headerless: bool = False) -> bool:
    if PAPERWORK.fullmatch(path.name):
        return False
    return looks_like_recording(path) or (headerless and bool(BARE_SUFFIX.fullmatch(path.suffix)))


def _passed_over(folder: Path, paths: Sequence[Path], reason: str) -> tuple[str, ...]:
    if not paths:
        return ()
    names = ", ".join(str(path.relative_to(folder)) for path in paths[:LISTED_FILES])
    more = f" and {len(paths) - LISTED_FILES} more" if len(paths) > LISTED_FILES else ""
    return (f"{folder}: passed over, {reason}: {names}{more}.",)


def find_manifest(folder: Path) -> Path | None:
    return next((path for path in _children(folder) if path.name.lower() == MANIFEST_NAME), None)


def unlisted_notes(manifest: Path, entries: Sequence[Entry]) -> tuple[str, ...]:
    """Names the recordings that lie beside a manifest and are not in it."""
    listed = {os.path.realpath(path) for path in (manifest, *(entry.path for entry in entries))}
    unlisted = [
        path
        for path in _files_below(manifest.parent)
        if os.path.realpath(path) not in listed and _is_recording(path)
    ]
    return _passed_over(manifest.parent, unlisted, f"as {manifest.name} does not list them")


def read_class_folders(folder: Path, *, headerless: bool) -> Dataset:
    entries: list[Entry] = []
    loose, foreign, empty = [], [], []
    for child in _children(folder):
        if not child.is_dir():
            loose.append(child)
            continue
        before = len(entries)
        for path in _files_below(child, frozenset({folder.resolve()})):
            if _is_recording(path, headerless=headerless):
                entries.append(Entry(path, child.name))
            else:
                foreign.append(path)
        if len(entries) == before:
            empty.append(child)
    if not entries:
        raise DatasetError(
            f"{folder} holds no {MANIFEST_NAME} and no class folder with recordings in it.\n"
            "Put the recordings in a folder for each class, or list them in a manifest "
            "with the columns path and label."
        )
    notes = (
        *_passed_over(folder, loose, "as they are in no class folder"),
        *_passed_over(folder, foreign, "as they are not recordings"),
        *_passed_over(folder, empty, "as they hold no recording"),
    )
    return Dataset(tuple(entries), notes)
