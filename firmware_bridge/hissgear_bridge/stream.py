"""What every source of live samples gives: blocks, and events about the link."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hissgear_bridge.errors import HissgearError

Samples = NDArray[np.float32]

FULL_SCALE = "full scale"
"""The unit of an uncalibrated ADC, whose range is -1 to 1."""

READ_S = 0.25
"""About how long one `Source.read` takes. Each costs a wake-up with cold caches."""


class SourceError(HissgearError):
    """A source is wrongly named or set up. Waiting will not mend it."""


class DeviceUnavailableError(HissgearError):
    """A device is absent, busy or forbidden. It may come back."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Block:
    """Consecutive samples of one channel."""

    start_sample: int
    samples: Samples
    rate_hz: float
    unit: str
    clip_levels: tuple[float, float] | None = None
    zero_crossings: list[int] = field(default_factory=list)
    """Indices in `samples` at which the mains voltage rose through zero.

    A list: tuples of ever-changing length pile up in CPython's free lists, by megabytes.
    """
    after_gap: bool = False
    """These samples do not continue the previous block's."""
    can_wait: bool = False
    """The sender is no real-time device: it loses nothing while its reader pauses."""


@dataclass(frozen=True)
class Event:
    """Something that happened, other than a verdict. `message` is for people."""

    kind: str
    message: str
    details: dict[str, Any] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return {"event": self.kind, "message": self.message, **self.details}


class Source(ABC):
    """A device that can be opened again after it fails. Constructing one opens nothing."""

    name: str
    """As the user wrote it."""
    reconnects = True
    """Whether closing and opening it again can help."""

    @abstractmethod
    def open(self) -> None:
        """Raises DeviceUnavailableError or SourceError."""

    @abstractmethod
    def read(self) -> list[Block | Event]:
        """What arrived within about READ_S, perhaps nothing.

        Raises DeviceUnavailableError when the device goes, and EOFError when the input ends.
        """

    @abstractmethod
    def close(self) -> None:
        """Safe to call at any time."""

    @abstractmethod
    def explain_silence(self) -> str:
        """What to do when it is open but gives no samples."""


def connected(device: str, rate_hz: float, **details: Any) -> Event:
    return Event(
        "connected",
        f"Receiving from {device} at {rate_hz:,.10g} S/s.",
        {"device": device, "rate_hz": rate_hz, **details},
    )
