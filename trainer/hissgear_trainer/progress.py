"""Progress bars, on standard error. They need nothing beyond the base install."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

Item = TypeVar("Item")


def shown(items: Iterable[Item], *, count: int, label: str) -> Iterator[Item]:
    """On a terminal, a bar. Elsewhere, the label alone."""
    with click.progressbar(items, length=count, label=label, show_pos=True, file=sys.stderr) as bar:
        yield from bar
