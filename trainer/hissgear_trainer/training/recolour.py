"""A window as another tank, sensor and background might have given it.

Data from one site cannot show which features travel. Recoloured copies can, and they teach the
classifier about weak signals too.
"""

from dataclasses import replace

import numpy as np
from scipy import fft, signal

from hissgear.arrays import Floats, Samples
from hissgear.features.window import Window
from hissgear_trainer.simulator.chain import Site, draw_chain, transmit
from hissgear_trainer.simulator.chance import Random, log_uniform

SNR_RANGES_DB = ((-16.0, -2.0), (-2.0, 30.0))
"""Half of the copies are weak, where the classes are hardest to tell apart."""
CROPPED_SHARE = 0.2
DRIED_SHARE = 0.25


def draw_colouring(window: Window, rng: Random) -> tuple[Site, float]:
    """A site, and a signal-to-noise ratio in dB."""
    low_hz, high_hz = window.heard_band_hz
    site = draw_chain(
        rng,
        rate_hz=window.rate_hz,
        mains_hz=round(window.mains_hz),
        band_hz=(max(low_hz, high_hz / 100), high_hz),
        resonance_hz=rng.uniform(low_hz + (high_hz - low_hz) / 20, high_hz),
    )
    # The window has been through one sensor and one tank already, so the second of each is mild.
    peaks = tuple((hz, log_uniform(rng, 0.7, 8), height) for hz, _, height in site.resonances)
    site = replace(site, resonances=peaks, hum=0.0)
    if rng.random() < 0.5:
        site = replace(site, direct_share=1.0, flexure_s=0.0)
    return site, rng.uniform(*SNR_RANGES_DB[rng.integers(2)])


def _drying(window: Window, rng: Random) -> Floats:
    """Gains that turn down the tail of each pulse, as in a tank that rings less."""
    decay = np.exp(-1 / window.envelope_rate_hz / log_uniform(rng, 5e-4, 3e-3))
    power = np.square(window.shape)
    ringing = signal.lfilter([0, 1 - decay], [1, -decay], power)
    noise = float(np.quantile(power, 0.1))
    tails = np.maximum(ringing - 2 * noise, 0) * rng.uniform(0.7, 2.0)
    gains = np.sqrt(np.maximum(1 - tails / (power + 1e-9), 0.03))
    positions = np.arange(len(window.samples), dtype=np.float32) / window.bank.hop - 1
    return np.asarray(np.interp(positions, np.arange(len(gains)), gains), np.float32)


def recoloured(
    window: Window, colouring: tuple[Site, float], rng: Random, *, min_duration_s: float
) -> Samples:
    site, snr_db = colouring
    length = len(window.samples)
    centred: Floats = window.samples - window.samples.mean()
    if rng.random() < DRIED_SHARE:
        centred *= _drying(window, rng)
    count = fft.next_fast_len(length, real=True)
    samples = transmit(site, centred, rng, count=count, snr_db=snr_db)
    shortest = min(length, int(np.ceil(min_duration_s * window.rate_hz)))
    kept = rng.integers(shortest, length + 1) if rng.random() < CROPPED_SHARE else length
    return np.asarray(samples[:kept], np.float32)
