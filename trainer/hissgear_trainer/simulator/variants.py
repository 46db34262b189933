"""Other plausible readings of each source, for what must hold beyond this simulator.

Nobody knows which model of a rattle or a spark is right. The prior and the stock model learn
from these as well, so that they do not lean on the habits of one.
"""

from dataclasses import replace

import numpy as np

from hissgear.arrays import Floats
from hissgear_trainer.simulator.chain import LEAD_IN_S
from hissgear_trainer.simulator.chance import Random, log_uniform, wander
from hissgear_trainer.simulator.events import Events, cluster, cycles_of, joined


def _each_half_cycle(duration_s: float, mains_hz: float) -> Floats:
    """When each starts, in cycles, as a column."""
    return np.arange(2 * len(cycles_of(duration_s, mains_hz)))[:, None] / 2


def _sizes(rng: Random, count: int, spread: float) -> Floats:
    """Lognormal or Weibull, with this deviation of their logarithm."""
    if rng.random() < 0.6:
        return rng.lognormal(0.0, spread, count)
    return rng.weibull(1.28 / spread, count)


def chatter(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """Hard parts that knock as sharply as a spark, but rebound, and never twice alike."""
    knocks = np.arange(rng.integers(1, 9))
    gaps_deg = rng.uniform(6, min(45, 190 / len(knocks)), len(knocks))
    if rng.random() < 0.4:
        gaps_deg = gaps_deg.mean() * rng.uniform(0.6, 1.0) ** knocks
    at = _each_half_cycle(duration_s, mains_hz) + np.cumsum(gaps_deg) / 360
    jitter = log_uniform(rng, 0.7, 7) / 360
    at += rng.normal(0.0, jitter, at.shape if rng.random() < 0.6 else (len(at), 1))
    sizes = rng.uniform(0.45, 1.0) ** knocks
    if rng.random() < 0.25:
        sizes = rng.uniform(0.3, 1.0, len(knocks))
    sizes = sizes * rng.lognormal(0.0, rng.uniform(0.13, 0.45), at.shape)
    contact_s = log_uniform(rng, 5e-5, 5e-4) if rng.random() < 0.3 else 0.0
    return Events(at.ravel() / mains_hz, sizes.ravel(), contact_s)


def scuffing(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """A loose part that grinds through a part of every half cycle, both halves alike."""
    starts = _each_half_cycle(duration_s, mains_hz)
    at = starts + rng.normal(0.0, rng.uniform(5, 26) / 360, (len(starts), rng.integers(6, 50)))
    return Events(at.ravel() / mains_hz, _sizes(rng, at.size, rng.uniform(0.2, 0.5)))


def sparking(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """A gap that fires on the rising slopes, at one size, but at no exact voltage."""
    starts, count = _each_half_cycle(duration_s, mains_hz), rng.integers(1, 9)
    places = rng.random((len(starts), count))
    if rng.random() < 0.6:
        places = (np.arange(count) + 0.5 + log_uniform(rng, 0.1, 1.0) * (places - 0.5)) / count
    at = (starts + places * rng.uniform(35, 110) / 360).ravel()
    at = at[rng.random(len(at)) >= rng.choice([0.0, 0.0, 0.15])]
    return Events(at / mains_hz, rng.lognormal(0.0, rng.uniform(0.02, 0.12), len(at)))


def flicker(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """Corona near inception, which strikes or not afresh in every cycle."""
    strikes = rng.random(len(cycles_of(duration_s, mains_hz))) < rng.uniform(0.3, 1.1)
    width_deg = rng.uniform(6, 28)
    return cluster(
        rng,
        log_uniform(rng, 0.8, 40) * strikes,
        mains_hz,
        phases_deg=lambda n: rng.normal(270, width_deg, n),
        size=1.0,
        spread=rng.uniform(0.1, 0.7),
    )


def tracking(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """Surface discharge in two bell-shaped clusters, each restless in its own way."""
    cycles = cycles_of(duration_s, mains_hz)
    count, width_deg = log_uniform(rng, 1.5, 40), rng.uniform(14, 32)
    spread, unrest = rng.uniform(0.45, 1.0), rng.uniform(0.0, 0.6)
    is_on = rng.random(len(cycles)) < rng.uniform(0.5, 1.5)

    def half(centre_deg: float, count_share: float, size: float) -> Events:
        level = np.exp(unrest * wander(rng, cycles, pace_hz=log_uniform(rng, 0.05, 1.0)))
        return cluster(
            rng,
            count * count_share * is_on * level,
            mains_hz,
            phases_deg=lambda n: rng.normal(centre_deg, width_deg, n),
            size=size,
            spread=spread,
        )

    weaker = half(rng.uniform(222, 248), rng.uniform(0.4, 1.0), rng.uniform(0.45, 1.0))
    return joined(half(55, 1.0, 1.0), weaker)


def hopping(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """A particle as a flight plot shows it: the longer the flight, the harder the impact."""
    mean_s = 1 / log_uniform(rng, 7, 110)
    draws = rng.standard_normal(int(3 * duration_s / mean_s) + 8)
    draws = np.convolve(draws, rng.uniform(0.0, 0.7) ** np.arange(4), "valid")
    flights_s = mean_s * np.exp(rng.uniform(0.25, 0.7) * draws / draws.std())
    times_s = np.cumsum(flights_s) - flights_s[0] * rng.random()
    push = 1 + rng.uniform(0.0, 0.5) * np.cos(rng.integers(1, 3) * 2 * np.pi * mains_hz * times_s)
    scatter = rng.lognormal(0.0, rng.uniform(0.05, 0.3), len(times_s))
    return Events(times_s, flights_s / mean_s * push * scatter)


def gusts(rng: Random, duration_s: float, _mains_hz: float) -> Events:
    """Rain or grit that the wind drives, so that its rate and its force come and go."""
    times_s = rng.uniform(0, duration_s, 4 + rng.poisson(log_uniform(rng, 15, 2000) * duration_s))
    wind = wander(rng, times_s, pace_hz=log_uniform(rng, 0.5, 6))
    sizes = _sizes(rng, len(times_s), rng.uniform(0.3, 1.1)) * np.exp(rng.uniform(0, 0.5) * wind)
    sizes *= rng.random(len(times_s)) < np.exp(rng.uniform(0, 0.6) * (wind - wind.max()))
    contact_s = log_uniform(rng, 5e-5, 6e-4) if rng.random() < 0.3 else 0.0
    return Events(times_s, sizes, contact_s)


def knocks(rng: Random, duration_s: float, _mains_hz: float) -> Events:
    """The first drops, or a tap: a few impacts, which are too few for a particle."""
    count = 1 + rng.poisson(log_uniform(rng, 0.5, 6) * duration_s)
    times_s = rng.uniform(LEAD_IN_S, 0.9 * duration_s, count)
    rebounds_s = (times_s + rng.uniform(0.005, 0.05, count))[rng.random(count) < 0.15]
    times_s = np.concatenate([times_s, rebounds_s])
    return Events(times_s, _sizes(rng, len(times_s), rng.uniform(0.1, 1.0)))


def knocked(events: Events, rng: Random, duration_s: float) -> Events:
    """A knock or two on the tank, far louder than the source's own pulses."""
    if not len(events.times_s) or events.hiss:
        return events
    count = rng.integers(1, 3)
    sizes = log_uniform(rng, 2, 12) * events.amplitudes.max() * rng.uniform(0.5, 1, count)
    stray = Events(rng.uniform(0, duration_s, count), sizes)
    return replace(joined(events, stray), contact_s=events.contact_s)


def core_hum(rng: Random, _duration_s: float, mains_hz: float) -> Events:
    """Magnetostriction whose amplitude, or whose power, is a sine at twice mains."""
    depth, power = rng.uniform(0.15, 0.9), rng.choice([0.5, 1.0])
    return Events(hiss=lambda t: (1 + depth * np.sin(4 * np.pi * mains_hz * t)) ** power)


def drifting(events: Events, rng: Random) -> Events:
    """The source's own level wanders, while the background's does not."""
    curve = wander(rng, np.maximum(events.times_s, 0), pace_hz=log_uniform(rng, 0.5, 6))
    return replace(events, amplitudes=events.amplitudes * np.exp(rng.uniform(0, 0.25) * curve))
