"""When each source makes sound, and how much.

Time 0 is a rising zero crossing of the voltage. Amplitudes are relative: the chain sets the level.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from hissgear.arrays import Floats
from hissgear_trainer.simulator.chance import Random, log_uniform, wander


@dataclass(frozen=True)
class Events:
    times_s: Floats = field(default_factory=lambda: np.empty(0))
    amplitudes: Floats = field(default_factory=lambda: np.empty(0))
    contact_s: float = 0.0
    """How long each event rubs. A discharge is over at once."""
    hiss: Callable[[Floats], Floats] | None = None
    """The shape of continuous noise over time. It gets as much energy as the events have."""


def joined(*parts: Events) -> Events:
    return Events(
        np.concatenate([part.times_s for part in parts]),
        np.concatenate([part.amplitudes for part in parts]),
    )


def cycles_of(duration_s: float, mains_hz: float) -> Floats:
    return np.arange(np.ceil(duration_s * mains_hz), dtype=np.float64)


def _activity(rng: Random, cycles: Floats, *, share: float, unrest: float) -> Floats:
    """Each cycle's rate of discharge. It is on for `share` of the cycles, in runs."""
    runs = wander(rng, cycles, pace_hz=log_uniform(rng, 0.2, 2.0))
    is_on = runs <= np.quantile(runs, share)
    level = np.exp(unrest * wander(rng, cycles, pace_hz=log_uniform(rng, 0.05, 1.0)))
    return np.where(is_on, level, 0.0)


def cluster(
    rng: Random,
    per_cycle: Floats,
    mains_hz: float,
    *,
    phases_deg: Callable[[int], Floats],
    size: float,
    spread: float,
) -> Events:
    cycle = np.repeat(np.arange(len(per_cycle)), rng.poisson(per_cycle))
    times_s = (cycle + phases_deg(len(cycle)) / 360) / mains_hz
    return Events(times_s, size * rng.lognormal(0.0, spread, len(cycle)))


def protrusion(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """Corona at the negative peak; at higher stress, a few larger pulses at the positive one."""
    share = rng.uniform(0.3, 1.0) if rng.random() < 0.35 else 1.0
    activity = _activity(
        rng, cycles_of(duration_s, mains_hz), share=share, unrest=rng.uniform(0, 0.3)
    )
    count, width_deg = log_uniform(rng, 1.5, 80), rng.uniform(7, 28)
    spread = rng.uniform(0.15, 0.65)
    negative = cluster(
        rng,
        count * activity,
        mains_hz,
        phases_deg=lambda n: rng.normal(270, width_deg, n),
        size=1.0,
        spread=spread,
    )
    if rng.random() < 0.6:
        return negative
    positive = cluster(
        rng,
        min(3.0, count * log_uniform(rng, 0.02, 0.25)) * activity,
        mains_hz,
        phases_deg=lambda n: rng.normal(90, width_deg * rng.uniform(0.4, 1.0), n),
        size=rng.uniform(1.3, 3.2),
        spread=spread,
    )
    return joined(negative, positive)


def surface(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """Two broad, unequal, unsteady clusters on the rising slopes of the voltage."""
    share = rng.uniform(0.3, 1.0) if rng.random() < 0.6 else 1.0
    activity = _activity(
        rng, cycles_of(duration_s, mains_hz), share=share, unrest=rng.uniform(0.1, 0.7)
    )
    count, spread = log_uniform(rng, 1.5, 90), rng.uniform(0.5, 1.1)
    width_deg = rng.uniform(70, 130)
    shape = rng.uniform(1.0, 2.5, 2)

    def half(start_deg: float, count_share: float, size: float) -> Events:
        return cluster(
            rng,
            count * count_share * activity,
            mains_hz,
            phases_deg=lambda n: start_deg + width_deg * rng.beta(shape[0], shape[1], n),
            size=size,
            spread=spread,
        )

    weaker = half(rng.uniform(180, 200), rng.uniform(0.35, 1.0), rng.uniform(0.5, 1.1))
    return joined(half(10, 1.0, 1.0), weaker)


def floating(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """A gap that fires whenever its share of the voltage passes a threshold, and then resets."""
    per_half_cycle = log_uniform(rng, 1.3, 12)
    threshold = min(2 / per_half_cycle, rng.uniform(0.9, 1.4))
    scatter, asymmetry = log_uniform(rng, 0.01, 0.15), rng.uniform(-0.08, 0.08)
    # Where the charge leaks away within a half cycle, the gap fires on the rising slopes alone.
    rising_only = threshold < 0.9 and rng.random() < 0.3
    start = 0.0 if rising_only else -1.0
    times_s, amplitudes = [], []
    voltage_at_reset = start + threshold * rng.random()
    for half_cycle in range(2 * len(cycles_of(duration_s, mains_hz))):
        polarity = 1 + asymmetry * (-1) ** half_cycle
        while True:
            step = threshold * polarity * max(0.5, 1 + scatter * rng.standard_normal())
            if voltage_at_reset + step >= 1:
                break
            voltage_at_reset += step
            angle = np.arcsin(max(-1.0, voltage_at_reset))
            times_s.append((half_cycle + angle / np.pi) / (2 * mains_hz))
            amplitudes.append(step)
        # The next half cycle is this one mirrored. A gap that stayed silent leaks back to centre.
        voltage_at_reset = 0.0 if rising_only else -max(voltage_at_reset, threshold * 1.2 - 1)
    count = len(times_s)
    lags_s = rng.exponential(log_uniform(rng, 1e-5, 2.5e-4), count)
    sizes = np.array(amplitudes) * rng.lognormal(0.0, rng.uniform(0.01, 0.15), count)
    return Events(np.array(times_s) + lags_s, sizes)


def _bounce(rng: Random, duration_s: float, mains_hz: float, *, lift: float) -> Events:
    """Solve y'' = g (charge * sin(w t) - 1) flight by flight, in units where g = w = 1.

    `lift` is the peak electric force over the weight. The particle takes the field's charge
    at each contact.
    """
    restitution, roughness = rng.uniform(0.5, 0.8), rng.uniform(0.02, 0.2)
    ahead = np.arange(1, 1500) * 0.06
    lift_off = np.arcsin(lift**-0.5)
    end = duration_s * 2 * np.pi * mains_hz
    now, speed = -rng.uniform(20, 40), rng.uniform(0, lift)
    angles, speeds = [], []
    while now < end:
        if speed < 0.05 and lift * np.sin(now) ** 2 < 1:  # at rest until the field can lift it
            now += (lift_off - now) % np.pi + rng.uniform(0.02, 0.3)
        charge = lift * np.sin(now)
        drift = speed + charge * np.cos(now)
        height = drift * ahead - ahead**2 / 2 - charge * (np.sin(now + ahead) - np.sin(now))
        flight = ahead[np.argmax(height < 0)] if height[-1] < 0 else ahead[-1]
        impact = abs(drift - flight - charge * np.cos(now + flight))
        now += flight
        speed = impact * min(0.95, restitution * rng.lognormal(0.0, roughness))
        speed *= flight > 0.1  # bounces too short to resolve die out
        angles.append(now)
        speeds.append(impact)
    sizes = np.array(speeds) * rng.lognormal(0.0, rng.uniform(0.03, 0.3), len(speeds))
    return Events(np.array(angles) / (2 * np.pi * mains_hz), sizes)


def particle(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """A free particle that the field throws about. Now and then there are two."""
    lift = log_uniform(rng, 1.4, 25)
    count = 2 if rng.random() < 0.06 else 1
    return joined(*(_bounce(rng, duration_s, mains_hz, lift=lift) for _ in range(count)))


def rattle(rng: Random, duration_s: float, mains_hz: float) -> Events:
    """A loose fitting that the field shakes at twice mains: it knocks, rubs, or does both."""
    half_cycles = np.arange(2 * len(cycles_of(duration_s, mains_hz)))
    shift = rng.uniform(0, np.pi)

    def rubbing(sharpness: float) -> Callable[[Floats], Floats]:
        return lambda t: np.abs(np.sin(2 * np.pi * mains_hz * t + shift)) ** sharpness

    if rng.random() < 0.2:
        return Events(hiss=rubbing(log_uniform(rng, 4, 24)))
    knocks = rng.integers(1, 7)
    offsets = np.cumsum(rng.uniform(0.05, 0.28, knocks) * rng.uniform(0.6, 1) ** np.arange(knocks))
    sizes = np.cumprod(rng.uniform(0.45, 1.0, knocks))
    shape = (len(half_cycles), knocks)
    jitter = rng.normal(0.0, log_uniform(rng, 0.003, 0.04), shape)
    evenness = 1 + rng.uniform(-0.1, 0.1) * (-1) ** half_cycles[:, None]
    misses = rng.uniform(0.05, 0.5) if rng.random() < 0.2 else 0.0
    evenness *= rng.random((len(half_cycles), 1)) >= misses
    rubs = rng.random() < 0.35
    return Events(
        ((half_cycles[:, None] + offsets + jitter) / (2 * mains_hz)).ravel(),
        (sizes * evenness * rng.lognormal(0.0, rng.uniform(0.05, 0.35), shape)).ravel(),
        contact_s=0.0 if rubs else log_uniform(rng, 4e-4, 2.5e-3),
        hiss=rubbing(rng.uniform(2, 8)) if rubs else None,
    )


def rain(rng: Random, duration_s: float, _mains_hz: float) -> Events:
    """Drops or grit on the tank: impacts that know nothing of the mains or of each other."""
    count = max(2, rng.poisson(log_uniform(rng, 8, 600) * duration_s))
    sizes = rng.lognormal(0.0, rng.uniform(0.4, 1.2), count)
    return Events(rng.uniform(0, duration_s, count), sizes)


def magnetostriction(rng: Random, _duration_s: float, mains_hz: float) -> Events:
    """Noise from steel, swelling smoothly at twice mains."""
    depth, shift, power = rng.uniform(0.2, 0.85), rng.uniform(0, np.pi), rng.uniform(1, 2)
    return Events(
        hiss=lambda t: 1 - depth + depth * np.abs(np.sin(2 * np.pi * mains_hz * t + shift)) ** power
    )
