"""What the reader of a format hands back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Numbers = NDArray[Any]

PIECE_SAMPLES = 1 << 17
"""How much is read at once: enough to hide the cost of a call, and little enough for the cache."""


@dataclass(frozen=True, kw_only=True)
class Trace:
    """One channel of a file. `pieces(segment)` yields its values in order, in runs of any size."""

    segment_lengths: tuple[int, ...]
    pieces: Callable[[int], Iterator[Numbers]]
    rate_hz: float | None = None
    rate_assumes_seconds: bool = False
    unit: str | None = None
    clip_levels: tuple[float, float] | None = None
    notes: tuple[str, ...] = ()


Channels = dict[str, Callable[[], Trace]]
"""A file's channels by name, the default first. Only the chosen one is loaded, or refused."""


def in_pieces(values: Numbers) -> Iterator[Numbers]:
    for start in range(0, len(values), PIECE_SAMPLES):
        yield values[start : start + PIECE_SAMPLES]


def unused_name(name: str, channels: Channels) -> str:
    """Instruments do not always give their channels different names."""
    return f"{name} #{len(channels) + 1}" if name in channels else name
