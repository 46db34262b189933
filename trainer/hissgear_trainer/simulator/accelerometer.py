"""An accelerometer on a tank, and the six states of Ogi and others' laboratory rig.

The paper gives the sample rate and each state's order of amplitude. The corner frequencies are
assumptions: the longer a force lasts, or the more gas it crosses, the less treble arrives.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, signal

from hissgear.arrays import Band, Samples
from hissgear.diagnosis import NORMAL
from hissgear_trainer.simulator import events
from hissgear_trainer.simulator.chain import Site, draw_chain, force, listen, sample_count
from hissgear_trainer.simulator.chance import Random, log_uniform

BAND_HZ = (200.0, 25_600.0)
RATES_HZ = (48_000, 51_200)
BACKGROUND_RMS = 1e-4
"""Inside the band. It leaves the loudest state below full scale."""


@dataclass(frozen=True)
class _State:
    source: Callable[[Random, float, float], events.Events]
    corner_range_hz: Band
    snr_range_db: tuple[float, float]


_STATES = {
    # Corona at the conductor is heard through the gas, which absorbs treble.
    "particle_on_conductor": _State(events.protrusion, (4e3, 10e3), (0, 15)),
    # Corona at the wall drives it directly. Its half-cycle shift needs a voltage reference to see.
    "particle_on_tank": _State(events.protrusion, (18e3, 60e3), (0, 15)),
    # An impact lasts some tens of microseconds.
    "free_particle": _State(events.particle, (8e3, 25e3), (0, 15)),
    # A spark heats far more gas than corona does, so its pressure pulse is longer.
    "small_gap": _State(events.floating, (1.5e3, 5e3), (30, 45)),
    # Heavy parts stay in contact for up to a millisecond.
    "loose_fitting": _State(events.rattle, (400, 2e3), (15, 25)),
}
LABELS = (NORMAL, *_STATES)


def draw_site(rng: Random, *, rate_hz: float | None = None, mains_hz: int | None = None) -> Site:
    mounted_hz = rng.uniform(18e3, 40e3)
    site = draw_chain(
        rng,
        rate_hz=rate_hz or float(rng.choice(RATES_HZ)),
        mains_hz=mains_hz or int(rng.choice([50, 60])),
        band_hz=BAND_HZ,
        resonance_hz=mounted_hz,
    )
    # Unlike an ultrasonic sensor, an accelerometer is flat up to the resonance of its mounting.
    quality = rng.uniform(2, 8)
    return replace(
        site,
        resonances=((2e3, 0.05, 1.0), (mounted_hz, quality, quality)),
        absorption_db=rng.uniform(0, 6),
        bits=16,
    )


def record(
    site: Site, label: str, rng: Random, *, duration_s: float, snr_db: float | None = None
) -> Samples:
    """One recording. Levels can be compared: the background is always about BACKGROUND_RMS."""
    drive, level_db = None, -np.inf
    if label != NORMAL:
        state = _STATES[label]
        count = sample_count(site, duration_s)
        mains_hz = site.mains_hz + rng.normal(0.0, 0.08)
        drive = force(site, state.source(rng, count / site.rate_hz, mains_hz), rng, count)
        corner_hz = min(log_uniform(rng, *state.corner_range_hz), 0.49 * site.rate_hz)
        drive = signal.lfilter(*signal.butter(2, corner_hz, fs=site.rate_hz), drive)
        level_db = rng.uniform(*state.snr_range_db) if snr_db is None else snr_db
    samples = listen(site, drive, rng, duration_s=duration_s, snr_db=level_db)
    # The chain sets its gain by the loudest sample. The paper's rig kept one scale for all states.
    rms = BACKGROUND_RMS * np.hypot(1, 10 ** (level_db / 20))
    return samples * float(rms / _in_band_rms(site, samples))


def _in_band_rms(site: Site, samples: Samples) -> float:
    spectrum = fft.rfft(samples * signal.get_window("hann", len(samples)))
    first = round(site.band_hz[0] / site.rate_hz * len(samples))
    hann_power = 3 / 8
    return float(np.linalg.norm(spectrum[first:]) * np.sqrt(2 / hann_power)) / len(samples)
