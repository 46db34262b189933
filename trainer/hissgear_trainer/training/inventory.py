"""A first pass over a data set: what each recording is, and which settings that suggests."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Band
from hissgear.recordings import Recording
from hissgear_trainer import fingerprints
from hissgear_trainer.datasets import Entry
from hissgear_trainer.planning.outline import Outline, lowest_rate_hz, window_lengths_s

SPECTRUM_RESOLUTION_HZ = 500.0
OCCUPIED_SHARE = 0.99


@dataclass(frozen=True)
class Facts:
    digest: bytes
    rate_hz: float
    longest_s: float
    """Of its segments."""
    total_s: float
    peak_hz: float
    top_hz: float
    notes: tuple[str, ...]


def _peak_and_top_hz(recording: Recording, rate_hz: float) -> tuple[float, float]:
    """In the first moments: where the power per octave is highest, and where the power ends."""
    length = int(np.clip(rate_hz / SPECTRUM_RESOLUTION_HZ, 128, 1 << 17))
    samples = np.nan_to_num(next(recording.blocks(0, min(32 * length, 1 << 20))).astype(float))
    length = min(length, len(samples))
    frames = samples[: len(samples) // length * length].reshape(-1, length)
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(length)
    frequencies_hz = np.fft.rfftfreq(length, 1 / rate_hz)
    power = np.square(np.abs(np.fft.rfft(frames))).sum(axis=0)
    power[:2] = 0  # hum
    top = np.argmax(power.cumsum() >= OCCUPIED_SHARE * power.sum())
    return float(frequencies_hz[(power * frequencies_hz).argmax()]), float(frequencies_hz[top])


def read_facts(entry: Entry) -> Facts:
    recording = entry.open()
    rate_hz = recording.require_rate_hz()
    peak_hz, top_hz = _peak_and_top_hz(recording, rate_hz)
    return Facts(
        digest=fingerprints.digest(recording),
        rate_hz=rate_hz,
        longest_s=max(recording.segment_lengths) / rate_hz,
        total_s=sum(recording.segment_lengths) / rate_hz,
        peak_hz=peak_hz,
        top_hz=top_hz,
        notes=recording.notes,
    )


def outline_of(
    entries: Sequence[Entry],
    facts: Sequence[Facts],
    *,
    band_hz: Band | None,
    window_s: float | None,
) -> Outline:
    window_s, min_duration_s = window_lengths_s([each.longest_s for each in facts], window_s)
    stated = Counter(entry.mains_hz for entry in entries if entry.mains_hz)
    return Outline(
        rate_hz=lowest_rate_hz([each.rate_hz for each in facts]),
        window_s=window_s,
        min_duration_s=min_duration_s,
        usual_duration_s=float(np.median([each.longest_s for each in facts])),
        mains_hz=max(stated, key=stated.__getitem__, default=None),
        band_hz=band_hz,
        peak_hz=float(np.median([each.peak_hz for each in facts])),
        top_hz=float(np.quantile([each.top_hz for each in facts], 0.9)),
    )
