"""An ultrasonic contact sensor on a tank, and the seven things that it may hear."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hissgear.arrays import Floats, Samples
from hissgear.diagnosis import NORMAL
from hissgear_trainer.simulator import events, variants
from hissgear_trainer.simulator.chain import Site, draw_chain, force, listen, sample_count
from hissgear_trainer.simulator.chance import Random

INTERFERENCE = "interference"
LABELS = (NORMAL, "particle", "protrusion", "floating", "surface", "vibration", INTERFERENCE)
BAND_HZ = (20_000.0, 80_000.0)
RATES_HZ = (96_000, 192_000, 250_000, 384_000)
SNR_RANGE_DB = (0.0, 30.0)
MIXED_SHARE = 0.08
"""Of defects, those heard over some interference. They are defects all the same."""

_Source = Callable[[Random, float, float], events.Events]
_SOURCES = {
    "particle": (events.particle,),
    "protrusion": (events.protrusion,),
    "floating": (events.floating,),
    "surface": (events.surface,),
    "vibration": (events.rattle,),
    INTERFERENCE: (events.rain, events.magnetostriction),
}
_VARIANTS = {
    "particle": (variants.hopping,),
    "protrusion": (variants.flicker,),
    "floating": (variants.sparking,),
    "surface": (variants.tracking,),
    "vibration": (variants.chatter, variants.chatter, variants.scuffing),
    INTERFERENCE: (variants.gusts, variants.knocks, variants.core_hum),
}
VARIANT_SHARE = 0.4
KNOCKED_SHARE = 0.06
DRIFTING_SHARE = 0.3
PLAIN_TANK_SHARE = 0.2


def draw_site(rng: Random, *, rate_hz: float | None = None, mains_hz: int | None = None) -> Site:
    rate_hz = rate_hz or float(rng.choice(RATES_HZ, p=[0.3, 0.3, 0.3, 0.1]))
    # A slow recorder mostly gets a sensor that suits it, but not always.
    top_hz = BAND_HZ[1] if rng.random() < 0.25 else min(BAND_HZ[1], 0.45 * rate_hz)
    return draw_chain(
        rng,
        rate_hz=rate_hz,
        mains_hz=mains_hz or int(rng.choice([50, 60])),
        band_hz=BAND_HZ,
        resonance_hz=rng.uniform(BAND_HZ[0], top_hz),
    )


def _one_of(
    sources: Sequence[_Source], rng: Random, duration_s: float, mains_hz: float
) -> events.Events:
    return sources[int(rng.integers(len(sources)))](rng, duration_s, mains_hz)


def _usual_source(label: str, rng: Random, duration_s: float, mains_hz: float) -> events.Events:
    return _one_of(_SOURCES[label], rng, duration_s, mains_hz)


def _any_source(label: str, rng: Random, duration_s: float, mains_hz: float) -> events.Events:
    sources = (_VARIANTS if rng.random() < VARIANT_SHARE else _SOURCES)[label]
    made = _one_of(sources, rng, duration_s, mains_hz)
    if rng.random() < KNOCKED_SHARE:
        made = variants.knocked(made, rng, duration_s)
    return variants.drifting(made, rng) if rng.random() < DRIFTING_SHARE else made


def record(
    site: Site,
    label: str,
    rng: Random,
    *,
    duration_s: float,
    snr_db: float | None = None,
    source: Callable[[str, Random, float, float], events.Events] = _usual_source,
) -> Samples:
    """One recording at full scale 1. Without `snr_db`, the source is at or above the noise."""
    drive = None
    if label != NORMAL:
        count = sample_count(site, duration_s)
        mains_hz = site.mains_hz + rng.normal(0.0, 0.08)

        def sound_of(name: str) -> Floats:
            sound = force(site, source(name, rng, count / site.rate_hz, mains_hz), rng, count)
            return sound / (float(np.linalg.norm(sound)) + 1e-9)

        drive = sound_of(label)
        if label != INTERFERENCE and rng.random() < MIXED_SHARE:
            drive += 10 ** (rng.uniform(-20, -6) / 20) * sound_of(INTERFERENCE)
    level_db = rng.uniform(*SNR_RANGE_DB) if snr_db is None else snr_db
    return listen(site, drive, rng, duration_s=duration_s, snr_db=level_db)


def record_widely(
    site: Site, label: str, rng: Random, *, duration_s: float, snr_db: float
) -> Samples:
    """As `record`, but also from the sources' variants, and from tanks that hardly ring."""
    if rng.random() < PLAIN_TANK_SHARE:
        site = replace(site, direct_share=rng.uniform(0.7, 1.0), flexure_s=0.0, scatter_share=0.0)
    return record(site, label, rng, duration_s=duration_s, snr_db=snr_db, source=_any_source)
