"""Small signals whose right answers are plain, written without the simulator."""

import numpy as np

RATE_HZ = 192_000


def noise(duration_s=0.5, *, rate_hz=RATE_HZ, seed=0):
    samples = np.random.default_rng(seed).standard_normal(round(duration_s * rate_hz))
    return (0.01 * samples).astype(np.float32)


def ringing(times_s, sizes, duration_s=0.5, *, rate_hz=RATE_HZ, sensor_hz=40e3, seed=0):
    """Impacts on a resonant sensor, over noise."""
    samples = noise(duration_s, rate_hz=rate_hz, seed=seed)
    ring_s = np.arange(round(0.002 * rate_hz)) / rate_hz
    ring = np.exp(-ring_s / 3e-4) * np.sin(2 * np.pi * sensor_hz * ring_s)
    for time_s, size in zip(times_s, np.broadcast_to(sizes, len(times_s)), strict=True):
        stretch = samples[max(0, round(time_s * rate_hz)) :][: len(ring)]
        stretch += size * ring[: len(stretch)]
    return samples


def corona(duration_s=0.5, *, mains_hz=50, seed=0, **chain):
    """One cluster of small pulses in each cycle."""
    rng = np.random.default_rng(seed)
    cycles = np.repeat(np.arange(duration_s * mains_hz), 8)
    times_s = (cycles + rng.normal(0.75, 0.04, len(cycles))) / mains_hz
    return ringing(times_s, rng.lognormal(-2.5, 0.3, len(cycles)), duration_s, seed=seed, **chain)


def sparks(duration_s=0.5, *, mains_hz=50, seed=0, **chain):
    """Two equal pulses in each half cycle."""
    rng = np.random.default_rng(seed)
    halves = np.arange(2 * duration_s * mains_hz)[:, None] + [0.1, 0.35]
    times_s = (halves + rng.normal(0, 0.015, halves.shape)).ravel() / (2 * mains_hz)
    return ringing(times_s, 0.4, duration_s, seed=seed, **chain)


def tone(frequency_hz, duration_s=0.5, *, rate_hz=RATE_HZ):
    times_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    return np.sin(2 * np.pi * frequency_hz * times_s).astype(np.float32)
