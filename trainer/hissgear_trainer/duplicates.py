"""Recordings that repeat each other."""

from collections import defaultdict
from collections.abc import Sequence

from hissgear_trainer.datasets import Entry


def distinct(entries: Sequence[Entry], digests: Sequence[bytes]) -> tuple[list[int], list[str]]:
    """The positions to keep, and a line about each repeat.

    A repeat would count twice and could sit on both sides of a split. Under two labels, it cannot
    be known which is right.
    """
    copies: dict[bytes, list[int]] = defaultdict(list)
    for position, digest in enumerate(digests):
        copies[digest].append(position)
    kept, notes = [], []
    for positions in copies.values():
        first, *others = (entries[position] for position in positions)
        if any(other.label != first.label for other in others):
            named = " and ".join(f"{each.path} ({each.label})" for each in (first, *others))
            notes.append(f"{named} are the same recording under different labels: left out.")
            continue
        kept.append(positions[0])
        notes += [f"{other.path} is a duplicate of {first.path}: counted once." for other in others]
    return kept, notes
