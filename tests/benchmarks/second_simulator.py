"""A second simulator of an ultrasonic sensor on switchgear, to test the product against.

A model wrote it from the physics alone, without sight of the product's simulator. Its worth lies in
that independence: share no code with it, and neither train on it nor tune to it.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

LABELS = ("normal", "particle", "protrusion", "floating", "surface", "vibration", "interference")
STRANGERS = ("tone", "sweep", "machine", "handling", "animal")
BAND_HZ = (20e3, 80e3)
LEAD_S = 0.04  # simulated, then cut off: it takes the wrap-round of the circular convolution
GRAVITY_M_S2, SF6_SPEED_M_S = 9.81, 135.0


@dataclass(frozen=True)
class Site:
    rate_hz: int
    mains_hz: int
    resonance_hz: float
    seed: int  # fixes the tank, path, gain, noise, hum and tones


def _log_uniform(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def draw_site(rng, rate_hz=None):
    """Draw a tank, a sensor and a recorder, with no regard to what will be heard there."""
    rate_hz = int(rng.choice((96000, 192000, 250000)) if rate_hz is None else rate_hz)
    top_hz = min(BAND_HZ[1], 0.44 * rate_hz)
    if top_hz <= BAND_HZ[0]:
        raise ValueError(f"{rate_hz} samples a second cannot hold the ultrasonic band")
    mains_hz, resonance_hz = int(rng.choice((50, 60))), rng.uniform(BAND_HZ[0], top_hz)
    return Site(rate_hz, mains_hz, resonance_hz, seed=int(rng.integers(2**62)))


class _Take:
    """One recording's clock and mains phase, and the parts from which sources are built."""

    def __init__(self, site, rng, size, error_hz):
        self.rng, self.size, self.rate_hz = rng, size, site.rate_hz
        self.span_s, self.time_s = size / site.rate_hz, np.arange(size) / site.rate_hz
        self.grid_s = np.arange(0, self.span_s + 1e-3, 1e-4)  # enough for anything slow
        mains_hz = site.mains_hz + error_hz + 0.01 * self.wander(self.grid_s, 3.0)
        self.grid_cycles = rng.random() + np.cumsum(mains_hz) * 1e-4
        self.cycles = np.arange(-1, math.ceil(self.grid_cycles[-1]))
        self.top_hz = min(BAND_HZ[1], 0.44 * site.rate_hz)

    def wander(self, at_s, scale_s):  # a smooth random course of unit variance
        rates_hz = self.rng.normal(0, 0.4 / scale_s, (6, 1))
        angle = (math.tau * (rates_hz * at_s + self.rng.random((6, 1)))).astype(np.float32)
        return np.sin(angle).sum(axis=0, dtype=float) / math.sqrt(3)

    def when_s(self, cycles):
        return np.interp(cycles, self.grid_cycles, self.grid_s, left=-1, right=-1)

    def held(self, slow):
        return np.interp(self.time_s, self.grid_s, slow).astype(np.float32)

    def hiss(self, envelope):
        return self.held(envelope) * self.rng.standard_normal(self.size, dtype=np.float32)

    def whistle(self, frequency_hz):
        turns = np.cumsum(self.held(frequency_hz), dtype=float) / self.rate_hz
        return _sine(turns + self.rng.random())

    def pulses(self, at_s, heights, spread):
        heights = heights * self.rng.lognormal(0, spread, len(at_s))
        keep = (at_s >= 0) & (at_s < self.span_s - 5e-3)
        drive = np.zeros(self.size, np.float32)
        np.add.at(drive, (at_s[keep] * self.rate_hz).astype(int), heights[keep])
        return drive

    def poisson_s(self, rate_per_s):
        total = np.cumsum(rate_per_s) * 1e-4  # the rate is given on the slow grid
        count = max(3, self.rng.poisson(total[-1]))
        return np.interp(self.rng.uniform(0, total[-1], count), total, self.grid_s)


def _sine(turns):
    return np.sin((math.tau * (turns - np.floor(turns))).astype(np.float32))


def _particle(take, rng):
    lift = _log_uniform(rng, 1.4, 14)  # peak electric force over weight
    bounce, step_s = rng.uniform(0.5, 0.8), 1e-4
    field = np.sin(math.tau * take.grid_cycles).tolist()
    height_m, speed_m_s, charge = 1e-6, 0.02 * lift * rng.random(), rng.uniform(-1, 1)
    at_s, momenta = [], []
    for index, now in enumerate(field):
        if height_m <= 0:  # lying on the tank, its charge follows the field
            charge = now
        speed_m_s += GRAVITY_M_S2 * (lift * charge * now - 1) * step_s
        height_m += speed_m_s * step_s
        if height_m < 0:
            if speed_m_s < -4e-3:
                at_s.append((index - height_m / speed_m_s / step_s) * step_s)
                momenta.append(-speed_m_s)
                speed_m_s *= -min(0.92, bounce + rng.normal(0, 0.06))  # it lands at any angle
            height_m, speed_m_s = 0.0, max(speed_m_s, 0.0)
    return take.pulses(np.array(at_s), np.array(momenta), rng.uniform(0.08, 0.4))


def _protrusion(take, rng):
    stress, sigma_deg = rng.random(), rng.uniform(10, 25)
    centre_deg = rng.normal(268, 6) + 180 * rng.integers(2)
    margin = take.wander(take.cycles / 55, 0.3) + rng.normal(0, 0.7, take.cycles.size)
    alive = margin > np.quantile(margin, max(0, 0.55 - 1.6 * stress))  # fitful near inception
    cycles = np.repeat(take.cycles, rng.poisson(_log_uniform(rng, 2, 40) * alive))
    at_s = take.when_s(cycles + rng.normal(centre_deg, sigma_deg, cycles.size) / 360)
    drive = take.pulses(at_s, 1.0, rng.uniform(0.15, 0.55))
    if stress > 0.6:  # streamers in the other half cycle: few but larger
        cycles = np.repeat(take.cycles, rng.poisson(3 * (stress - 0.6), take.cycles.size))
        at_s = take.when_s(cycles + rng.normal(centre_deg - 180, 10, cycles.size) / 360)
        drive += take.pulses(at_s, rng.uniform(1.5, 3.2), 0.35)
    return drive


def _floating(take, rng):
    gap = 2 / (_log_uniform(rng, 1, 10) + 0.4)  # breakdown over peak divided voltage
    jitter, skew, left = rng.uniform(0.01, 0.1), rng.normal(0, 0.04), rng.uniform(0, 0.15)
    trapped, threshold, at_s, steps = 0.0, min(gap, 0.9), [], []
    for index, volts in enumerate(np.sin(math.tau * take.grid_cycles).tolist()):
        across = volts - trapped
        if abs(across) > threshold:
            at_s.append((index + rng.random()) * 1e-4)
            steps.append(abs(across) * (1 + math.copysign(1, across) * skew))
            trapped += across * (1 - left)
            # Kept within reach of the next peak, or the gap would fall silent for good.
            threshold = min(gap * rng.lognormal(0, jitter), 0.98 + abs(trapped))
    return take.pulses(np.array(at_s), np.array(steps), rng.uniform(0.03, 0.15))


def _surface(take, rng):
    course = take.wander(take.cycles / 55, _log_uniform(rng, 0.08, 0.8))
    activity = np.exp(rng.uniform(0.3, 0.9) * course)
    activity *= course >= np.quantile(course, rng.uniform(0, 0.4))
    per_half, spread = _log_uniform(rng, 1.5, 16), rng.uniform(0.5, 1.0)
    drive = np.zeros(take.size, np.float32)
    shares = rng.permutation((1, rng.uniform(0.45, 0.85)))
    for start_deg, share in zip((10, 190), shares, strict=True):
        cycles = np.repeat(take.cycles, rng.poisson(per_half * share * activity))
        place = rng.beta(rng.uniform(1.3, 2.6), rng.uniform(1.3, 2.6), cycles.size)
        phase_deg = start_deg + rng.normal(0, 6) + rng.uniform(80, 105) * place
        heights = share * (0.5 + np.sin(np.pi * place))
        drive += take.pulses(take.when_s(cycles + phase_deg / 360), heights, spread)
    return drive


def _vibration(take, rng):
    halves = np.concatenate((take.cycles, take.cycles + 0.5)) + rng.uniform(0, 0.5)
    delay_cycles, height, jitter = 0.0, 1.0, _log_uniform(rng, 1, 7) / 360
    spacing_cycles, bounce = rng.uniform(0.04, 0.13), rng.uniform(0.6, 0.92)
    at_s, heights = [], []
    for _ in range(rng.integers(2, 8)):  # a knock, then ever quicker and softer rebounds
        drift = jitter * (rng.normal(size=halves.size) + take.wander(halves / 55, 0.7))
        at_s.append(take.when_s(halves + delay_cycles + drift))
        heights.append(height * (rng.random(halves.size) > 0.04))
        delay_cycles += spacing_cycles
        spacing_cycles, height = spacing_cycles * bounce, height * bounce * rng.uniform(0.75, 1.25)
    knocks = take.pulses(np.concatenate(at_s), np.concatenate(heights), rng.uniform(0.08, 0.3))
    contact = np.cos(math.tau * (take.grid_cycles - halves[0] - delay_cycles / 3)) ** 4
    return knocks + take.hiss(contact) * float(knocks.std() * rng.uniform(0.2, 1.8))  # rubbing


def _interference(take, rng):
    variety = rng.integers(3)
    if variety == 0:  # magnetostriction: domain walls jump twice a cycle
        flux = np.sin(math.tau * (take.grid_cycles + rng.random())) + rng.normal(0, 0.04)
        return take.hiss(rng.uniform(0.1, 0.9) + np.abs(flux) ** rng.uniform(1, 3.5))
    gusts = take.wander(take.grid_s, _log_uniform(rng, 0.2, 2))
    if variety == 1:  # rain: fairly steady, drops of all sizes
        at_s = take.poisson_s(_log_uniform(rng, 6, 250) * np.exp(0.3 * gusts))
        return take.pulses(at_s, 1.0, rng.uniform(0.5, 1.1))
    at_s = take.poisson_s(_log_uniform(rng, 15, 500) * np.exp(rng.uniform(0.4, 1.2) * gusts))
    return take.pulses(at_s, 1.0, rng.uniform(0.35, 0.9))  # grit comes with the wind


def _tone(take, rng):
    drift = _log_uniform(rng, 1e-5, 3e-3) * take.wander(take.grid_s, 1)
    return take.whistle(rng.uniform(BAND_HZ[0], take.top_hz) * (1 + drift))


def _sweep(take, rng):
    ends_hz = rng.permutation((rng.uniform(15e3, 26e3), rng.uniform(0.7, 1) * take.top_hz))
    ramp = (take.grid_s / _log_uniform(rng, 0.07, 3) + rng.random()) % 1
    ramp = np.abs(2 * ramp - 1) if rng.random() < 0.5 else ramp
    return take.whistle(np.interp(ramp, (0, 1), ends_hz))


def _machine(take, rng):
    beat_hz = 50.0
    while any(abs(beat_hz * n / f - 1) < 0.04 for n in (1, 2, 3) for f in (50, 60, 100, 120)):
        beat_hz = _log_uniform(rng, 4, 190)
    speed = 1 + _log_uniform(rng, 5e-4, 0.01) * take.wander(take.grid_s, 1)
    turns = rng.random() + np.cumsum(beat_hz * speed) * 1e-4
    if rng.random() < 0.5:  # a pump's puffs
        return take.hiss(rng.uniform(0, 0.3) + np.abs(np.sin(np.pi * turns)) ** rng.uniform(2, 14))
    at_s = np.interp(np.arange(1, turns[-1]), turns, take.grid_s)  # a bearing's knocks
    return take.pulses(at_s, 1.0, rng.uniform(0.05, 0.35))


def _handling(take, rng):
    rubbing = np.zeros(take.grid_s.size)
    for centre_s in rng.uniform(LEAD_S, take.span_s, 1 + rng.poisson(1.2 * take.span_s)):
        stroke = np.exp(-(((take.grid_s - centre_s) / _log_uniform(rng, 0.015, 0.25)) ** 2))
        rubbing += rng.lognormal(0, 0.6) * stroke
    rubbing *= np.exp(0.5 * take.wander(take.grid_s, 0.02))  # stick and slip
    return take.hiss(rubbing) + take.pulses(take.poisson_s(25 * rubbing), rng.uniform(3, 30), 0.8)


def _animal(take, rng):
    bat = rng.random() < 0.6  # otherwise an insect's or a rodent's longer, flatter call
    call_s = rng.uniform(0.003, 0.014) if bat else rng.uniform(0.015, 0.07)
    pace = np.exp((0.35 if bat else 0.1) * take.wander(take.grid_s, 0.4))
    period_s = call_s + rng.uniform(0.04, 0.14)
    place = np.minimum((rng.random() + np.cumsum(pace) * 1e-4) % period_s / call_s, 1)
    low_hz = rng.uniform(BAND_HZ[0], max(BAND_HZ[0], 0.7 * take.top_hz))
    high_hz = min(take.top_hz, low_hz * (rng.uniform(1.3, 2.2) if bat else rng.uniform(1, 1.2)))
    loudness = np.sin(np.pi * place) ** 2 * np.exp(0.5 * take.wander(take.grid_s, 0.6))
    return take.held(loudness) * take.whistle(low_hz + (high_hz - low_hz) * (1 - place) ** 2)


_MAKERS = (_particle, _protrusion, _floating, _surface, _vibration, _interference)
_MAKERS += (_tone, _sweep, _machine, _handling, _animal)
_SOURCES = dict(zip(LABELS[1:] + STRANGERS, _MAKERS, strict=True))


def _tank_response(site, size, rng):
    time_s = np.arange(int(0.025 * site.rate_hz)) / site.rate_hz
    reverb_s, gas_path_m = _log_uniform(rng, 0.3e-3, 3e-3), rng.uniform(0.05, 0.45)
    table = rng.uniform((8e3, 0.4, -1), (0.44 * site.rate_hz, 1.2, 1), (rng.integers(3, 12), 3))
    modes = sum(w * np.exp(-time_s / (k * reverb_s)) * _sine(f * time_s) for f, k, w in table)
    diffuse = rng.normal(size=time_s.size) * np.exp(-time_s / reverb_s)
    wall = modes / np.linalg.norm(modes) * 0.6 + diffuse / np.linalg.norm(diffuse)
    wall[0] += rng.uniform(0.2, 1)
    # Gas absorbs high frequencies most, so its arrival is duller as well as later.
    late = np.convolve(wall, (0.25, 0.5, 0.25))
    lag = int(gas_path_m / SF6_SPEED_M_S * site.rate_hz)
    wall[lag:] += _log_uniform(rng, 0.1, 1.5) * 10 ** (-0.75 * gas_path_m) * late[: wall.size - lag]
    return fft.rfft(wall.astype(np.float32), size)


def record(site, kind, rng, *, duration_s, snr_db):
    """Float32 samples; snr_db is source over background in 20-80 kHz, before any clipping."""
    if kind not in LABELS + STRANGERS or duration_s <= 0:
        raise ValueError(f"cannot record {kind!r} for {duration_s} s")
    count, lead = round(duration_s * site.rate_hz), int(LEAD_S * site.rate_hz)
    size = fft.next_fast_len(count + lead + site.rate_hz // 100, real=True)
    fixed = np.random.default_rng(site.seed)  # the same draws in every recording at this site
    take = _Take(site, rng, size, error_hz=fixed.normal(0, 0.05))
    sensor_q, background_dbfs = _log_uniform(fixed, 5, 30), fixed.uniform(-72, -44)
    background_dbfs += rng.uniform(-3, 3)  # recoupling moves the gain
    hz = np.maximum(fft.rfftfreq(size, 1 / site.rate_hz), 1).astype(np.float32)
    band = slice(*np.searchsorted(hz, BAND_HZ))

    def unit(spectrum):  # scales to an RMS of one within the band
        return spectrum * (size / max(math.sqrt(2) * float(np.linalg.norm(spectrum[band])), 1e-12))

    ratio = hz / (site.resonance_hz * rng.uniform(0.97, 1.03))  # each coupling differs
    sensor = 1 / (1 + 1j * sensor_q * (ratio - 1 / ratio))
    ratio /= fixed.uniform(1.4, 2.9)  # the sensor's second mode
    sensor += fixed.uniform(0, 0.5) / (1 + 1j * sensor_q * (ratio - 1 / ratio))
    antialias = 1 / np.sqrt(1 + (hz / (0.46 * site.rate_hz)).clip(0.1) ** 24)
    sensor *= antialias / (1 - 1j * _log_uniform(fixed, 1e3, 18e3) / hz)
    floor = antialias * (
        1 + (_log_uniform(fixed, 1e3, 30e3) / (hz + 300)) ** fixed.uniform(0.4, 1.1)
    )
    colour = np.hypot(unit(floor), _log_uniform(fixed, 0.15, 2.5) * unit(np.abs(sensor)))
    white = rng.standard_normal(2 * hz.size, dtype=np.float32).view(np.complex64)
    signal = fft.irfft(unit(colour * white), size)
    signal *= take.held(np.exp(rng.uniform(0.01, 0.08) * take.wander(take.grid_s, 0.8)))
    background_power = 1.0
    for tone_hz in fixed.uniform(12e3, 0.47 * site.rate_hz, fixed.integers(4)):
        height = _log_uniform(fixed, 0.05, 0.8)
        signal += height * _sine(tone_hz * take.time_s + rng.random())
        background_power += height**2 / 2 * (BAND_HZ[0] <= tone_hz <= BAND_HZ[1])
    hum = sum(fixed.random() / n * _sine(n * take.grid_cycles + rng.random()) for n in (1, 2, 3, 4))
    signal += take.held(_log_uniform(fixed, 0.1, 8) * hum)
    dropouts_per_s = _log_uniform(fixed, 0.1, 1.0) * (fixed.random() < 0.3)
    if kind != "normal":
        level = np.exp(rng.uniform(0.02, 0.2) * take.wander(take.grid_s, rng.uniform(0.3, 2)))
        level[(take.grid_s < LEAD_S / 2) | (take.grid_s > (lead + count) / site.rate_hz)] = 0
        softness = 1 + (hz / _log_uniform(rng, 25e3, 200e3)) ** 2  # no event is instantaneous
        drive = _SOURCES[kind](take, rng) * take.held(level)
        heard = fft.rfft(drive) * _tank_response(site, size, fixed) * sensor
        # The padding holds little sound, so it must not count towards the mean.
        scale = 10 ** (snr_db / 20) * math.sqrt(background_power * (count + lead / 2) / size)
        signal += scale * fft.irfft(unit(heard / softness), size)
    samples = signal[lead:] * 10 ** (background_dbfs / 20)
    for start in rng.integers(0, count, rng.poisson(dropouts_per_s * duration_s)):
        lost = int(_log_uniform(rng, 8, 256))
        if rng.random() < 0.5:  # the driver fills the hole with zeros
            samples[start : start + lost] = 0
        elif samples.size - lost >= count:  # or closes it, and the mains phase jumps
            samples = np.concatenate((samples[:start], samples[start + lost :]))
    return (np.round(np.clip(samples[:count], -1, 1) * 32767) / 32767).astype(np.float32)
