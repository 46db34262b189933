"""Separate pulses in an envelope."""

from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Floats, Indices

NOISE_MARGIN = 5.0
"""A pulse rises by this many typical frame-to-frame steps."""
SMALLEST_SHARE = 0.03
"""Of the largest pulse. Anything smaller may be its echo."""
RISE_FACTOR = 1.7
MEMORY_FRAMES = 6


@dataclass(frozen=True)
class Pulses:
    times_s: Floats
    amplitudes: Floats
    """In the signal's own unit."""


def pulse_frames(envelope: Floats, *, typical_step: float) -> Indices:
    """The frame at which each pulse starts to ring.

    A pulse must stand well above all of the frames just before it, so that the ripples of a
    tank's reverberation are not counted again.
    """
    pairs = np.maximum(envelope[:-1], envelope[1:])
    fours = np.maximum(pairs[:-2], pairs[2:])
    before = np.maximum(fours[: -MEMORY_FRAMES + 4], fours[MEMORY_FRAMES - 4 :])[:-3]
    peaks = pairs[MEMORY_FRAMES + 1 :]
    least_rise = max(NOISE_MARGIN * typical_step, SMALLEST_SHARE * float(envelope.max()))
    rising = peaks > np.maximum(before * RISE_FACTOR, before + least_rise)
    starts: Indices = (rising[1:] > rising[:-1]).nonzero()[0] + MEMORY_FRAMES + 3
    return starts


def pulse_heights(envelope: Floats, frames: Indices) -> Floats:
    heights: Floats = envelope.take(frames[:, None] + np.arange(-1, 3), mode="clip").max(axis=1)
    return heights
