"""Random draws that the simulator's parts share."""

import numpy as np

from hissgear.arrays import Floats

Random = np.random.Generator


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: Random, times_s: Floats, *, pace_hz: float) -> Floats:
    """A random curve of about unit spread that changes `pace_hz` times a second."""
    knots = np.arange(int(times_s.max(initial=0.0) * pace_hz) + 3)
    return np.interp(times_s * pace_hz + rng.random(), knots, rng.standard_normal(len(knots)))


def white_noise(rng: Random, count: int) -> Floats:
    return rng.standard_normal(count, dtype=np.float32)
