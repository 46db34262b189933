"""Sounds that belong to no class. They test the `unknown` verdict and are never trained on."""

from collections.abc import Callable

import numpy as np

from hissgear.arrays import Floats, Samples
from hissgear_trainer.simulator.chain import Site, force, listen, sample_count
from hissgear_trainer.simulator.chance import Random, log_uniform, wander
from hissgear_trainer.simulator.events import Events


def _whistle(site: Site, pitch_hz: Floats, loudness: Floats | float = 1.0) -> Floats:
    audible = pitch_hz < site.rate_hz / 2
    turns = np.cumsum(pitch_hz) / site.rate_hz
    return np.asarray(audible * loudness * np.sin(2 * np.pi * turns), np.float32)


def _tone(site: Site, rng: Random, times_s: Floats) -> Floats:
    vibrato = rng.uniform(0, 0.01) * wander(rng, times_s, pace_hz=5)
    return _whistle(site, rng.uniform(*site.band_hz) * (1 + vibrato))


def _sweep(site: Site, rng: Random, times_s: Floats) -> Floats:
    start_hz, end_hz = rng.permutation(site.band_hz) * rng.uniform(0.8, 1.2, 2)
    progress = (times_s / log_uniform(rng, 0.03, 2.0)) % 1
    return _whistle(site, start_hz + (end_hz - start_hz) * progress)


def _machine(site: Site, rng: Random, times_s: Floats) -> Floats:
    """Knocks or hiss at a steady rate that is no multiple or simple fraction of either mains."""
    related_hz = np.outer([50, 60], [1 / 4, 1 / 3, 2 / 5, 1 / 2, 2 / 3, 1, 2, 3, 4])
    rate_hz = 50.0
    while np.abs(rate_hz / related_hz - 1).min() < 0.03:
        rate_hz = log_uniform(rng, 9, 230)
    if rng.random() < 0.3:
        power = log_uniform(rng, 1, 8)
        rhythm = Events(hiss=lambda t: np.abs(np.sin(np.pi * rate_hz * t)) ** power)
    else:
        beats = np.arange(times_s[-1] * rate_hz)
        rhythm = Events(
            (beats + rng.normal(0.0, log_uniform(rng, 0.001, 0.015), len(beats))) / rate_hz,
            rng.lognormal(0.0, rng.uniform(0.05, 0.3), len(beats)),
            contact_s=rng.choice([0.0, 1e-3]),
        )
    return force(site, rhythm, rng, len(times_s))


def _handling(site: Site, rng: Random, times_s: Floats) -> Floats:
    pace_hz, grain_hz = log_uniform(rng, 3, 30), log_uniform(rng, 40, 400)

    def rubbing(at_s: Floats) -> Floats:
        strokes = np.maximum(wander(rng, at_s, pace_hz=pace_hz), 0.02) ** 2
        return np.asarray(strokes * np.exp(0.5 * wander(rng, at_s, pace_hz=grain_hz)))

    return force(site, Events(hiss=rubbing), rng, len(times_s))


def _animal(site: Site, rng: Random, times_s: Floats) -> Floats:
    """A bat's calls: short falling sweeps, or long notes."""
    call_s = log_uniform(rng, 0.002, 0.04)
    gaps_s = (2 * call_s + log_uniform(rng, 0.03, 0.15)) * rng.lognormal(0.0, 0.2, 1000)
    starts_s = np.cumsum(gaps_s) - gaps_s[0]
    call = np.searchsorted(starts_s, times_s, side="right") - 1
    progress = np.minimum((times_s - starts_s[call]) / call_s, 1.0)
    end_hz = rng.uniform(site.band_hz[0], 0.7 * site.band_hz[1])
    pitch_hz = end_hz * (1 + rng.uniform(0.05, 1.5) * (1 - progress) ** rng.uniform(1, 3))
    loudness = np.sin(np.pi * progress) * rng.lognormal(0.0, 0.4, 1000)[call]
    return _whistle(site, pitch_hz, loudness)


STRANGERS: dict[str, Callable[[Site, Random, Floats], Floats]] = {
    "tone": _tone,
    "sweep": _sweep,
    "machine": _machine,
    "handling": _handling,
    "animal": _animal,
}


def record_stranger(site: Site, kind: str, rng: Random, *, duration_s: float) -> Samples:
    times_s = np.arange(sample_count(site, duration_s)) / site.rate_hz
    drive = STRANGERS[kind](site, rng, times_s)
    return listen(site, drive, rng, duration_s=duration_s, snr_db=rng.uniform(0, 30))
