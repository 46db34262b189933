"""Reading a source until enough has come."""

import time
from contextlib import contextmanager

import numpy as np

from tests.bridge.wire import blocks_in

PATIENCE_S = 120


@contextmanager
def opened(source):
    try:
        source.open()
        yield source
    finally:
        source.close()


def read_until(source, is_enough):
    items, deadline_s = [], time.monotonic() + PATIENCE_S
    while not is_enough(items):
        assert time.monotonic() < deadline_s, items[-5:]
        items += source.read()
    return items


def read_samples(source, count):
    return read_until(source, lambda items: sum(len(b.samples) for b in blocks_in(items)) >= count)


def joined(items):
    return np.concatenate([block.samples for block in blocks_in(items)])


def looped(signal, start, count):
    return np.take(signal, np.arange(start, start + count), mode="wrap")
