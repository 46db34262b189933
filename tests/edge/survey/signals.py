"""Signals whose levels and phases are known, and the windows that a monitor would make of them."""

from dataclasses import replace
from functools import cache

import numpy as np

import hissgear
from hissgear.monitor import WindowResult

RATE_HZ = 192_000
HISS_RMS = 1e-3
stock_model = cache(hissgear.load_model)


def hiss(duration_s, *, seed=0, rate_hz=RATE_HZ):
    count = round(duration_s * rate_hz)
    return HISS_RMS * np.random.default_rng(seed).standard_normal(count, np.float32)


def bursts(times_s, duration_s, *, height=0.1, seed=0, rate_hz=RATE_HZ):
    """A 40 kHz sensor that rings at each of the times."""
    samples = hiss(duration_s, seed=seed, rate_hz=rate_hz)
    since_s = np.arange(round(0.002 * rate_hz)) / rate_hz
    ring = height * np.exp(-since_s / 2e-4) * np.sin(2 * np.pi * 40e3 * since_s)
    for start in np.round(np.asarray(times_s) * rate_hz).astype(int):
        if 0 <= start < len(samples) - len(ring):
            samples[start : start + len(ring)] += ring
    return samples


def discharges(duration_s, degrees=(45, 225), *, mains_hz=50.0, seed=0, **options):
    """One burst in each cycle at each of the phases."""
    turns = np.arange(duration_s * mains_hz)[:, None] + np.array(degrees) / 360
    turns += np.random.default_rng(seed).normal(0, 3 / 360, turns.shape)
    return bursts(turns.ravel() / mains_hz, duration_s, seed=seed, **options)


def windows_of(samples, *, rate_hz=RATE_HZ, start_sample=0, sync_hz=None, model=None, **changes):
    model = model or stock_model()
    size = model.window_samples(rate_hz)
    crossings = np.arange(0, len(samples), rate_hz / sync_hz) if sync_hz else np.empty(0)
    crossings = np.round(crossings).astype(np.intp)
    results = [
        WindowResult(
            start_sample=start_sample + at,
            after_gap=start_sample + at == 0,
            rate_hz=rate_hz,
            samples=samples[at : at + size],
            unit="V",
            zero_crossings=crossings[(crossings >= at) & (crossings < at + size)] - at,
            diagnosis=model.diagnose(samples[at : at + size], rate_hz=rate_hz),
            model=model,
            alarm=None,
        )
        for at in range(0, len(samples) - size + 1, size)
    ]
    return [replace(result, **changes) for result in results]


@cache
def quiet():
    return windows_of(hiss(1))


@cache
def loud(height=0.1):
    return windows_of(discharges(1, height=height), sync_hz=50)


def in_sequence(results, count, *, start_sample=0):
    """The windows over and over, numbered as one unbroken signal."""
    size = len(results[0].samples)
    return [
        replace(
            results[index % len(results)], start_sample=start_sample + index * size, after_gap=False
        )
        for index in range(count)
    ]
