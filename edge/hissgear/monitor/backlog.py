"""The bounded queue between the thread that reads and the one that diagnoses."""

import threading
from collections import deque
from dataclasses import replace

from hissgear_bridge.stream import Block, Event

MAX_LAG_S = 5.0
WAITING_LAG_S = 2.0
"""For a sender that can wait. A queue that stays full scatters the heap, and gains nothing."""
MAX_SAMPLES = 2_000_000
MAX_ITEMS = 2_000


class Backlog:
    """When full it holds up a sender that can wait, and otherwise drops the oldest signal."""

    def __init__(self) -> None:
        self.lag_s = 0.0
        self.dropped_samples = 0
        self._items: deque[Block | Event] = deque()
        self._samples = 0
        self._unreported_samples = 0
        self._unreported_events = 0
        self._after_drop = False
        self._closed = False
        self._changed = threading.Condition()

    def put(self, item: Block | Event) -> None:
        with self._changed:
            if isinstance(item, Block) and item.can_wait:
                self._changed.wait_for(lambda: self._closed or not self._is_full(WAITING_LAG_S))
            elif isinstance(item, Block):
                while self._is_full(MAX_LAG_S) and self._samples:
                    self._drop_oldest_block()
            if len(self._items) >= 2 * MAX_ITEMS:
                self._drop_oldest_event()
            self._items.append(item)
            self._count(item, 1)
            self._changed.notify_all()

    def get(self, timeout_s: float) -> Block | Event | None:
        """None after the timeout. Raises EOFError once it is closed and empty."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._items or self._closed, timeout_s):
                return None
            if not self._items:
                raise EOFError
            if self._unreported_samples or self._unreported_events:
                return self._report_drops()
            item = self._items.popleft()
            self._count(item, -1)
            self._changed.notify_all()
            if isinstance(item, Block) and self._after_drop:
                self._after_drop = False
                return replace(item, after_gap=True)
            return item

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _is_full(self, max_lag_s: float) -> bool:
        return (
            self.lag_s >= max_lag_s or self._samples >= MAX_SAMPLES or len(self._items) >= MAX_ITEMS
        )

    def _count(self, item: Block | Event, sign: int) -> None:
        if isinstance(item, Block):
            self._samples += sign * len(item.samples)
            change_s = sign * len(item.samples) / item.rate_hz
            self.lag_s = self.lag_s + change_s if self._samples else 0.0

    def _drop_oldest_block(self) -> None:
        block = next(item for item in self._items if isinstance(item, Block))
        self._items.remove(block)
        self._count(block, -1)
        self.dropped_samples += len(block.samples)
        self._unreported_samples += len(block.samples)
        self._after_drop = True

    def _drop_oldest_event(self) -> None:
        self._items.remove(next(item for item in self._items if isinstance(item, Event)))
        self._unreported_events += 1

    def _report_drops(self) -> Event:
        samples, events = self._unreported_samples, self._unreported_events
        self._unreported_samples = self._unreported_events = 0
        return Event(
            "dropped",
            f"Diagnosis fell behind, so {samples:,} samples were dropped. "
            "Look for a slow disk, a busy processor or a stalled reader of the output.",
            {"dropped_samples": samples, "dropped_events": events, "lag_s": round(self.lag_s, 3)},
        )
