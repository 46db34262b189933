"""What a site does to any sound: tank, sensor, background, amplifier and ADC.

A site is drawn with no knowledge of the class, so nothing here can give the class away.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

from hissgear.arrays import Band, Floats, Samples
from hissgear_trainer.simulator.chance import Random, log_uniform, wander, white_noise
from hissgear_trainer.simulator.events import Events

Spectrum = NDArray[np.inexact[Any]]

LEAD_IN_S = 0.06
"""Simulated and thrown away, so that a recording starts at any phase with the tank ringing."""
SLOW_RATE_HZ = 20_000
SOUND_IN_GAS_M_S = 135.0


@dataclass(frozen=True, kw_only=True)
class Site:
    rate_hz: float
    mains_hz: int
    band_hz: Band
    """Where levels are compared. It ends below half the rate."""
    resonances: tuple[tuple[float, float, float], ...]
    """Frequency in Hz, Q and relative height of each of the sensor's peaks."""
    absorption_db: float
    """Extra loss at the top of the band."""
    reverberation_s: float
    direct_share: float
    """Of the energy, the part that arrives before the reverberation."""
    flexure_s: float
    """The travel time of bending waves in the wall, which carry treble faster. 0 for none."""
    tank_seed: int
    scatter_share: float
    """Of an event's energy, the part that differs from one event to the next."""
    ambient_share: float
    """Of the background, the part that comes through the sensor and not from the amplifier."""
    noise_slope: float
    tones: tuple[tuple[float, float], ...]
    """Frequency in Hz and amplitude, relative to the background."""
    hum: float
    unsteadiness: float
    spikes_hz: float
    dropouts_hz: float
    peak: float
    """The loudest sample over full scale. Above 1 it clips."""
    bits: int


def draw_chain(
    rng: Random, *, rate_hz: float, mains_hz: int, band_hz: Band, resonance_hz: float
) -> Site:
    def sometimes(chance: float, low: float, high: float) -> float:
        return log_uniform(rng, low, high) if rng.random() < chance else 0.0

    high_hz = min(band_hz[1], 0.47 * rate_hz)
    low_hz = min(band_hz[0], 0.9 * high_hz)
    side_peaks = [
        (rng.uniform(0.6 * low_hz, 1.3 * high_hz), rng.uniform(4, 30), log_uniform(rng, 0.05, 0.7))
        for _ in range(rng.integers(0, 4))
    ]
    return Site(
        rate_hz=rate_hz,
        mains_hz=mains_hz,
        band_hz=(low_hz, high_hz),
        resonances=((resonance_hz, log_uniform(rng, 2.5, 32), 1.0), *side_peaks),
        absorption_db=rng.uniform(0, 20),
        reverberation_s=log_uniform(rng, 2e-4, 3.5e-3),
        direct_share=0.7 * rng.random() ** 2,
        flexure_s=sometimes(0.5, 3e-4, 3e-3),
        tank_seed=int(rng.integers(2**32)),
        scatter_share=rng.uniform(0, 1) ** 3,
        ambient_share=rng.uniform(0, 1) ** 2,
        noise_slope=rng.uniform(-0.3, 1.0),
        tones=tuple(
            (rng.uniform(0.5 * low_hz, high_hz), log_uniform(rng, 0.05, 2.5))
            for _ in range(rng.integers(0, 4))
        ),
        hum=sometimes(0.7, 0.1, 20),
        unsteadiness=sometimes(0.5, 0.02, 0.35),
        spikes_hz=sometimes(0.15, 0.3, 4),
        dropouts_hz=sometimes(0.15, 0.3, 2),
        peak=rng.uniform(1.0, 2.5) if rng.random() < 0.08 else log_uniform(rng, 0.05, 0.95),
        bits=int(rng.choice([12, 16])),
    )


def sample_count(site: Site, duration_s: float) -> int:
    """How many samples to simulate: the recording, its lead-in and what dropouts will take."""
    count: int = fft.next_fast_len(round((duration_s * 1.05 + LEAD_IN_S) * site.rate_hz), real=True)
    return count


def _slow(site: Site, count: int) -> tuple[Floats, int]:
    """Times at which slowly changing curves are computed, and the samples that each one holds."""
    hold = max(1, int(site.rate_hz // SLOW_RATE_HZ))
    return np.arange(0, count, hold) / site.rate_hz, hold


def _held(curve: Floats, hold: int, count: int) -> Floats:
    return np.repeat(curve.astype(np.float32), hold)[:count]


def force(site: Site, events: Events, rng: Random, count: int) -> Floats:
    """Events as a wide-band force on the tank, `count` samples long."""
    times_s, hold = _slow(site, count)
    at = np.round(events.times_s * site.rate_hz).astype(np.intp)
    inside = (at >= 0) & (at < count)
    at, amplitudes = at[inside], events.amplitudes[inside]
    scatter = 1.0 if events.contact_s else site.scatter_share
    decay = np.exp(-2 * hold / site.rate_hz / (events.contact_s or site.reverberation_s / 3))
    energy = np.bincount(at // hold, amplitudes**2, len(times_s))
    power = signal.lfilter([scatter * (1 - decay) / hold], [1, -decay], energy + 1e-30)
    if events.hiss is not None:
        hiss = np.square(events.hiss(times_s))
        power += hiss * ((amplitudes @ amplitudes or 1.0) / count / (hiss.mean() + 1e-30))
    drive = white_noise(rng, count) * _held(np.sqrt(power), hold, count)
    np.add.at(drive, at, np.sqrt(1 - scatter) * amplitudes)
    return drive


def _tank_echo(site: Site) -> Floats:
    """The tank's impulse response: a direct arrival, then echoes and modal ringing."""
    rng = np.random.default_rng(site.tank_seed)
    times_s = np.arange(min(7 * site.reverberation_s, 0.025) * site.rate_hz) / site.rate_hz
    modes_hz = rng.uniform(*site.band_hz, (rng.integers(3, 12), 1))
    ringing = np.sin(2 * np.pi * modes_hz * times_s).sum(axis=0) / np.sqrt(len(modes_hz))
    tail = rng.standard_normal(len(times_s))
    if rng.random() < 0.4:  # a small tank gives separate echoes
        tail *= rng.random(len(tail)) * len(tail) < log_uniform(rng, 15, 100)
    else:
        tail += log_uniform(rng, 0.1, 6) * ringing
    tail *= np.exp(-times_s / site.reverberation_s)
    if rng.random() < 0.3:  # far from the source, the sound swells before it fades
        tail *= np.sqrt(times_s / site.reverberation_s)
    echo: Floats = tail * np.sqrt((1 - site.direct_share) / (tail @ tail + 1e-9))
    echo[0] += np.sqrt(site.direct_share)
    if rng.random() < 0.4:  # the way through the gas is slow
        late = round(rng.uniform(0.05, 0.4) / SOUND_IN_GAS_M_S * site.rate_hz)
        echo = np.pad(echo, (0, late)) + rng.uniform(0.1, 0.8) * np.pad(echo, (late, 0))
    return np.pad(echo, (round(site.flexure_s * site.rate_hz), 0)).astype(np.float32)


@lru_cache(maxsize=2)
def _path_response(site: Site, count: int) -> Spectrum:
    frequencies_hz = fft.rfftfreq(count, 1 / site.rate_hz).astype(np.float32)
    response = fft.rfft(_tank_echo(site), count)
    if site.flexure_s:
        # Reading the response on this warped axis makes every delay go as 1 / sqrt(frequency).
        middle_hz = sum(site.band_hz) / 2
        warped_hz = np.abs(2 * np.sqrt(frequencies_hz * middle_hz) - middle_hz)
        bins = np.round(warped_hz * count / site.rate_hz).astype(np.intp)
        response = response.take(bins, mode="clip")
    loss = site.absorption_db / 20 * math.log(10) / site.band_hz[1]
    return np.asarray(response * np.exp(-loss * frequencies_hz))


def _sensor_response(site: Site, rng: Random, frequencies_hz: Floats) -> Spectrum:
    recoupling = rng.uniform(0.97, 1.03)
    response = np.zeros(len(frequencies_hz), np.complex64)
    for peak_hz, quality, height in site.resonances:
        ratio = frequencies_hz / (peak_hz * recoupling)
        response += height / (1 + 1j * quality * (ratio - 1 / ratio))
    return response


def _in_band_rms(spectrum: Spectrum, band: slice, count: int) -> float:
    return float(np.sqrt(2 * np.vdot(spectrum[band], spectrum[band]).real)) / count + 1e-30


def listen(
    site: Site, drive: Floats | None, rng: Random, *, duration_s: float, snr_db: float
) -> Samples:
    """What the ADC records of a force of `sample_count` samples on the tank, or of nothing."""
    analogue = transmit(site, drive, rng, count=sample_count(site, duration_s), snr_db=snr_db)
    return _digitise(site, analogue, rng, duration_s)


def transmit(site: Site, drive: Floats | None, rng: Random, *, count: int, snr_db: float) -> Floats:
    """What reaches the ADC.

    `snr_db` compares the RMS of the source with that of the background, inside the site's band.
    """
    frequencies_hz = np.maximum(fft.rfftfreq(count, 1 / site.rate_hz), 1.0).astype(np.float32)
    band = slice(*np.searchsorted(frequencies_hz, site.band_hz))
    sensor = _sensor_response(site, rng, frequencies_hz)

    def scaled(spectrum: Spectrum, rms: float) -> Spectrum:
        return spectrum * (rms / _in_band_rms(spectrum, band, count))

    relative = np.maximum(frequencies_hz / site.band_hz[1], 0.004)
    amplifier = relative ** np.float32(-site.noise_slope)
    colour = np.hypot(
        scaled(np.abs(sensor), site.ambient_share**0.5),
        scaled(amplifier, (1 - site.ambient_share) ** 0.5),
    )
    spectrum = scaled(white_noise(rng, 2 * len(colour)).view(np.complex64) * colour, 1.0)
    if drive is not None:
        path = _path_response(site, count)
        spectrum = spectrum + scaled(fft.rfft(drive, count) * path * sensor, 10 ** (snr_db / 20))
    return _untidy(site, fft.irfft(spectrum, count), rng)


def _sines(turns_per_sample: Floats, amplitudes: Floats, rng: Random, count: int) -> Floats:
    """A sum of sines at random phases. Adding angles in a matrix product spares most of them."""
    run, steps = 512, 2j * np.pi * turns_per_sample
    phases = 2j * np.pi * rng.random(len(steps))
    starts = amplitudes * np.exp(np.arange(0, count, run)[:, None] * steps + phases)
    within = np.exp(np.arange(run)[:, None] * -steps)
    pairs = [each.astype(np.complex64).view(np.float32) for each in (starts, within)]
    return np.asarray((pairs[0] @ pairs[1].T).ravel()[:count])


def _untidy(site: Site, samples: Floats, rng: Random) -> Floats:
    """Add an unsteady hand, hum, converter tones and electrical spikes."""
    count = len(samples)
    slow_s, hold = _slow(site, count)
    level = np.exp(site.unsteadiness * wander(rng, slow_s, pace_hz=log_uniform(rng, 0.5, 6)))
    samples *= _held(level, hold, count)
    hum = [(site.mains_hz * order, site.hum * rng.random() / order) for order in (1, 2, 3)]
    frequencies_hz, amplitudes = np.array([*site.tones, *hum]).T
    samples += _sines(frequencies_hz / site.rate_hz, amplitudes, rng, count)
    spikes = rng.integers(count, size=rng.poisson(site.spikes_hz * count / site.rate_hz))
    samples[spikes] += rng.normal(0.0, 12.0, len(spikes))
    return samples


def _digitise(site: Site, samples: Floats, rng: Random, duration_s: float) -> Samples:
    kept = round(duration_s * site.rate_hz)
    samples = samples[round(rng.uniform(LEAD_IN_S / 2, LEAD_IN_S) * site.rate_hz) :]
    for _ in range(rng.poisson(site.dropouts_hz * duration_s)):
        start, length = rng.integers(kept), int(log_uniform(rng, 1e-4, 8e-3) * site.rate_hz)
        if rng.random() < 0.5 and len(samples) - length >= kept:
            samples = np.concatenate([samples[:start], samples[start + length :]])
        else:
            samples[start : start + length] = 0
    samples = samples[:kept]
    steps = 2 ** (site.bits - 1)
    # The operator raises the gain until the background, whose RMS is 1, is at least one step.
    gain = max(1.0, site.peak * steps / float(np.abs(samples).max()))
    codes = np.clip(np.round(samples * gain), -steps, steps - 1)
    return np.asarray(codes / steps, np.float32)
