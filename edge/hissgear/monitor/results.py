"""What the monitor hands to its callers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hissgear.arrays import Indices, Samples
from hissgear.diagnosis import Diagnosis

if TYPE_CHECKING:
    from hissgear.model import Model


@dataclass(frozen=True, eq=False)
class WindowResult:
    start_sample: int
    """By the source's own count, which starts again when it resets or reconnects."""
    after_gap: bool
    """False when it directly continues the previous window."""
    rate_hz: float
    samples: Samples
    unit: str
    zero_crossings: Indices
    """Indices in `samples` of the mains voltage's rising zero crossings. Empty without sync."""
    diagnosis: Diagnosis
    model: "Model"
    alarm: str | None
    """The defect for which the alarm stands, after this window."""

    def as_json(self) -> dict[str, Any]:
        return {
            "start_sample": self.start_sample,
            **self.diagnosis.as_json(),
            "after_gap": self.after_gap,
            "samples": len(self.samples),
            "rate_hz": self.rate_hz,
            "unit": self.unit,
            "mains_sync": len(self.zero_crossings) > 0,
            "model_id": self.model.model_id,
            "alarm": self.alarm,
        }


@dataclass(frozen=True, kw_only=True)
class LinkHealth:
    """The state of the link now, and totals since the monitor started.

    Every received sample is judged, dropped, discarded or still waiting.
    """

    source: str
    connected: bool = False
    """Whether samples are arriving."""
    problem: str | None = None
    """Why there are no verdicts just now, with the remedy."""
    device: str | None = None
    rate_hz: float | None = None
    mains_sync: bool = False
    """Whether the last window had zero crossings."""
    lag_s: float = 0.0
    """Signal that has arrived and waits in the queue."""
    windows: int = 0
    received_samples: int = 0
    lost_samples: int = 0
    """Taken by the device, but never received."""
    dropped_samples: int = 0
    """Received, but thrown away because diagnosis fell behind."""
    discarded_samples: int = 0
    """In windows that a gap cut short, or at a rate that the model cannot use."""
    corrupt_bytes: int = 0
    disconnects: int = 0

    def as_json(self) -> dict[str, Any]:
        return dict(vars(self))
