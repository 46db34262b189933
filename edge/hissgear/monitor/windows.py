"""Cutting blocks into consecutive windows, none of which spans a gap."""

from collections import deque
from dataclasses import replace

import numpy as np

from hissgear_bridge.stream import Block


class WindowCutter:
    def __init__(self) -> None:
        self.discarded_samples = 0
        self._blocks: deque[Block] = deque()
        self.held_samples = 0
        self._last_added: Block | None = None
        self._after_gap = True

    def add(self, block: Block) -> None:
        if self._last_added and not _continues(self._last_added, block):
            self.discard()
        self._last_added = block
        self._blocks.append(block)
        self.held_samples += len(block.samples)

    def discard(self) -> None:
        self.discarded_samples += self.held_samples
        self._blocks.clear()
        self._after_gap = True
        self.held_samples = 0

    def cut(self, window_samples: int) -> Block | None:
        """The oldest `window_samples` samples, once that many are held."""
        if self.held_samples < window_samples:
            return None
        self.held_samples -= window_samples
        parts, wanted = [], window_samples
        while wanted:
            part = self._blocks.popleft()
            if len(part.samples) > wanted:
                self._blocks.appendleft(_slice(part, wanted, len(part.samples)))
                part = _slice(part, 0, wanted)
            parts.append(part)
            wanted -= len(part.samples)
        after_gap, self._after_gap = self._after_gap, False
        return join(parts, after_gap=after_gap)


def _continues(earlier: Block, later: Block) -> bool:
    return (
        not later.after_gap
        and later.start_sample == earlier.start_sample + len(earlier.samples)
        and (later.rate_hz, later.unit) == (earlier.rate_hz, earlier.unit)
    )


def _slice(block: Block, start: int, stop: int) -> Block:
    return replace(
        block,
        start_sample=block.start_sample + start,
        samples=block.samples[start:stop],
        zero_crossings=[at - start for at in block.zero_crossings if start <= at < stop],
    )


def join(parts: list[Block], *, after_gap: bool) -> Block:
    first = parts[0]
    same_range = all(part.clip_levels == first.clip_levels for part in parts)
    return replace(
        first,
        after_gap=after_gap,
        samples=np.concatenate([part.samples for part in parts]),
        clip_levels=first.clip_levels if same_range else None,
        zero_crossings=[
            part.start_sample - first.start_sample + at
            for part in parts
            for at in part.zero_crossings
        ],
    )
