"""Labelled recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hissgear.errors import HissgearError
from hissgear.recordings import Recording, open_recording


class DatasetError(HissgearError):
    """A folder or a manifest does not describe labelled recordings."""

    @classmethod
    def for_all(cls, reasons: Sequence[str]) -> "DatasetError":
        """When no recording is usable, the first reason stands for the rest."""
        others = f"\nThe other {len(reasons) - 1} cannot be used either." if reasons[1:] else ""
        return cls(reasons[0] + others)


@dataclass(frozen=True)
class Entry:
    """A recording and what is known of it. Entries of one group come from one site."""

    path: Path
    label: str
    group: str | None = None
    rate_hz: float | None = None
    channel: str | None = None
    mains_hz: int | None = None
    sample_type: str | None = None
    simulated: bool = False

    def open(self) -> Recording:
        return open_recording(
            self.path, rate_hz=self.rate_hz, channel=self.channel, sample_type=self.sample_type
        )


@dataclass(frozen=True)
class Dataset:
    """`notes` are lines for people: files passed over, and spellings taken as one."""

    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()
