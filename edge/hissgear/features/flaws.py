"""Faults of the acquisition chain, which make a window unfit to judge."""

import math
from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Samples

NOT_FINITE = "not_finite"
FLAT = "flat"
STUCK = "stuck"
COARSE = "coarse"
CLIPPED = "clipped"
HEAVILY_CLIPPED = "heavily_clipped"

MEANINGS = {
    NOT_FINITE: "Some samples are not numbers. Check the recording or its conversion.",
    FLAT: "The signal is flat. Check the sensor, its cable and the amplifier's power.",
    STUCK: "The signal sticks at one value. Check the cable and the ADC.",
    COARSE: "The signal spans only a few ADC steps. Check the sensor, or raise the gain.",
    CLIPPED: "Some samples are clipped. Lower the gain.",
    HEAVILY_CLIPPED: "The signal is heavily clipped. Lower the gain.",
}

HEAVY_SHARE = 0.1
STRETCHES = 32
STUCK_STRETCHES = 7
PROBES = 24
MIN_LEVELS = 4
MIN_PILE = 4


@dataclass(frozen=True)
class Condition:
    flaws: tuple[str, ...]
    span: float
    """Highest sample less the lowest."""


def _clipped_count(samples: Samples, low: float, high: float) -> int:
    """Samples piled up at either extreme: more lie on it than just inside it."""
    count, margin = 0, 0.03 * (high - low)
    for extreme, is_near in ((high, np.greater), (low, np.less)):
        pile = np.count_nonzero(samples == extreme)
        if pile >= MIN_PILE:
            inner = extreme - margin if extreme == high else extreme + margin
            # With few ADC steps the margin holds no other level, so compare with the next one.
            nearby = np.count_nonzero(is_near(samples, inner)) - pile
            count += pile if pile > (nearby or _next_pile(samples, extreme, high)) else 0
    return int(count)


def _next_pile(samples: Samples, extreme: float, high: float) -> int:
    others = samples[samples != extreme]
    return int(np.count_nonzero(others == (others.max() if extreme == high else others.min())))


def _is_stuck(probes: Samples) -> bool:
    is_still = (probes == probes[:, :1]).all(axis=1)
    return b"\1" * STUCK_STRETCHES in is_still.tobytes()


def examine(samples: Samples, *, clip_levels: tuple[float, float] | None = None) -> Condition:
    low, high = float(samples.min()), float(samples.max())
    if not math.isfinite(high - low):
        return Condition((NOT_FINITE,), math.nan)
    if low == high:
        return Condition((FLAT,), 0.0)
    flaws = []
    clipped = _clipped_count(samples, low, high)
    if clipped >= HEAVY_SHARE * len(samples):
        flaws += [CLIPPED, HEAVILY_CLIPPED]
    elif clipped or (clip_levels and (low <= clip_levels[0] or high >= clip_levels[1])):
        flaws.append(CLIPPED)
    if stretch := len(samples) // STRETCHES:
        stretches = samples[: STRETCHES * stretch].reshape(STRETCHES, stretch)
        probes = stretches[:, :: max(1, stretch // PROBES) | 1]
        if _is_stuck(probes) and _is_stuck(stretches[:, :4096]):
            flaws.append(STUCK)
        if len(set(probes[:, 0].tolist())) < MIN_LEVELS and len(np.unique(samples)) < MIN_LEVELS:
            flaws.append(COARSE)
    return Condition(tuple(flaws), high - low)
