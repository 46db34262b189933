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

LARGEST_SPAN = 1e38
HEAVY_SHARE = 0.1
STRETCHES = 32
STUCK_STRETCHES = 7
PROBES = 8
MIN_LEVELS = 4
MIN_PILE = 4
PILE_MARGIN = 0.03
PART_SAMPLES = 8192


@dataclass(frozen=True)
class Condition:
    flaws: tuple[str, ...]
    span: float
    """Highest sample less the lowest."""


def _pile(samples: Samples, extreme: float, part_extremes: list[float], *, inward: float) -> int:
    """Samples clipped at an extreme: more lie on it than just inside it."""
    searched = samples
    if part_extremes.count(extreme) == 1:  # as it nearly always is, which spares a pass
        searched = samples[part_extremes.index(extreme) * PART_SAMPLES :][:PART_SAMPLES]
    pile = int(np.count_nonzero(searched == extreme))
    if pile < MIN_PILE:
        return 0
    outside, outermost = (np.less_equal, np.min) if inward > 0 else (np.greater_equal, np.max)
    nearby = np.count_nonzero(outside(samples, extreme + PILE_MARGIN * inward)) - pile
    if not nearby:  # with few ADC steps, the next level lies beyond the margin
        next_level = outermost(samples, where=samples != extreme, initial=extreme + inward)
        nearby = np.count_nonzero(samples == next_level)
    return pile if pile > nearby else 0


def _is_coarse(samples: Samples, low: float, high: float) -> bool:
    """Whether at most one level lies between the extremes."""
    between = samples[(samples > low) & (samples < high)]
    return bool((between == between[:1]).all())


def _is_stuck(probes: Samples) -> bool:
    is_still = probes == probes[:, :1]
    return b"\1" * (STUCK_STRETCHES * probes.shape[1]) in is_still.tobytes()


def examine(samples: Samples, *, clip_levels: tuple[float, float] | None = None) -> Condition:
    starts = np.arange(0, len(samples), PART_SAMPLES)
    lows, highs = (each.reduceat(samples, starts).tolist() for each in (np.minimum, np.maximum))
    low, high = min(lows), max(highs)
    if math.isnan(sum(lows)) or not high - low < LARGEST_SPAN:
        return Condition((NOT_FINITE,), math.nan)
    if low == high:
        return Condition((FLAT,), 0.0)
    flaws = []
    clipped = _pile(samples, low, lows, inward=high - low)
    clipped += _pile(samples, high, highs, inward=low - high)
    if clipped >= HEAVY_SHARE * len(samples):
        flaws += [CLIPPED, HEAVILY_CLIPPED]
    elif clipped or (clip_levels and (low <= clip_levels[0] or high >= clip_levels[1])):
        flaws.append(CLIPPED)
    if (stretch := len(samples) // STRETCHES) > 1:
        stretches = samples[: STRETCHES * stretch].reshape(STRETCHES, stretch)
        probes = stretches[:, :: stretch // PROBES | 1]
        if _is_stuck(probes) and _is_stuck(stretches[:, :4096]):
            flaws.append(STUCK)
        if len(set(probes[:, 0].tolist())) < MIN_LEVELS and _is_coarse(samples, low, high):
            flaws.append(COARSE)
    return Condition(tuple(flaws), high - low)
