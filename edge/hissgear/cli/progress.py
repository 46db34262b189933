"""A progress bar for a long recording."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from hissgear.model import Model
from hissgear.recordings import Recording

LONG_SAMPLES = 100_000_000


@contextmanager
def with_progress(recording: Recording, model: Model) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with 1 after each window. A short file shows nothing."""
    samples = sum(recording.segment_lengths)
    with click.progressbar(
        length=max(1, samples // model.window_samples(recording.require_rate_hz())),
        label=click.format_filename(recording.path, shorten=True),
        file=sys.stderr,
        hidden=samples < LONG_SAMPLES,
    ) as bar:
        yield bar.update
