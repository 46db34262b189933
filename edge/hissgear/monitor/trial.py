"""Listening to a source for a moment, to see how well it works."""

import time
from dataclasses import dataclass, field

from hissgear_bridge.stream import Block, DeviceUnavailableError, Event, Source

PATIENCE_S = 3.0
MAX_SAMPLES = 8_000_000


@dataclass
class Trial:
    blocks: list[Block] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    arrival_rate_hz: float | None = None
    """By this computer's clock. None when the samples came too quickly to be timed."""

    def total(self, detail: str) -> int:
        return sum(event.details.get(detail, 0) for event in self.events)


def listen(source: Source, duration_s: float) -> Trial:
    """Raises DeviceUnavailableError, with the remedy, unless some samples arrive."""
    trial = Trial()
    try:
        source.open()
        arrivals_s = _collect(source, duration_s, trial)
        if not trial.blocks:
            raise DeviceUnavailableError(f"No samples arrive. {source.explain_silence()}")
    finally:
        source.close()
    # The first samples were taken before the timing began.
    timed = [b for b, at_s in zip(trial.blocks, arrivals_s, strict=True) if at_s > arrivals_s[0]]
    if (timed_s := arrivals_s[-1] - arrivals_s[0]) > 1:
        trial.arrival_rate_hz = sum(len(block.samples) for block in timed) / timed_s
    return trial


def _collect(source: Source, duration_s: float, trial: Trial) -> list[float]:
    arrivals_s: list[float] = []
    heard_s, count = 0.0, 0
    deadline_s = time.monotonic() + duration_s + PATIENCE_S
    while heard_s < duration_s and count < MAX_SAMPLES and time.monotonic() < deadline_s:
        try:
            items = source.read()
        except EOFError:
            break
        now_s = time.monotonic()
        for item in items:
            if isinstance(item, Event):
                trial.events.append(item)
            else:
                trial.blocks.append(item)
                arrivals_s.append(now_s)
                count += len(item.samples)
                heard_s += len(item.samples) / item.rate_hz
    return arrivals_s
