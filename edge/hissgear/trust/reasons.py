"""A diagnosis in an engineer's words."""

import math
from typing import TYPE_CHECKING

from hissgear.features import flaws
from hissgear.features.strangeness import CUES
from hissgear.units import hertz_range

if TYPE_CHECKING:
    from hissgear.diagnosis import Diagnosis, Indicators

_MEANINGS = {
    **flaws.MEANINGS,
    **{name: f"Unlike the trained classes: {cue.meaning}." for name, cue in CUES.items()},
    "far_from_map": "Unlike the trained classes: it lies far from every neuron of the map.",
    "unsure": "The evidence does not settle on one class. Measure for longer, or move the sensor.",
    "mains_mismatch": "The signal contradicts the stated mains frequency. Check --mains.",
    "partial_band": "The sample rate covers only part of the model's band.",
    "intermittent": "Heard in only part of the recording.",
    "odd_window": "A few windows stood out, too few to count. If in doubt, measure again.",
    "second_look": "Single windows left doubt, so it was judged again in longer ones.",
    "bad_windows": "Some windows were unfit to judge and were left out.",
}


def _strength(line: float, rms: float) -> str:
    share = line / rms if rms else 0.0
    word = "strong" if share > 0.25 else "some" if share > 0.06 else "weak"
    return f"{word} ({share:.0%} of RMS)"


def _readings(read: "Indicators", diagnosis: "Diagnosis") -> list[str]:
    level_db = 20 * math.log10(max(read.rms, 1e-300))
    band = f" in {hertz_range(diagnosis.band_hz)}" if diagnosis.band_hz else ""
    mains = f" at {diagnosis.mains_hz:g} Hz" if diagnosis.mains_hz else ""
    return [
        f"Level {read.rms:.3g} RMS ({level_db:.0f} dB){band}, "
        f"crest factor {read.crest_factor:.1f}.",
        f"Mains content{mains} {_strength(read.mains_line, read.rms)}, "
        f"twice mains {_strength(read.twice_mains_line, read.rms)}.",
        f"{read.pulses_per_cycle:.2g} pulses per cycle.",
    ]


def reasons_for(diagnosis: "Diagnosis") -> tuple[str, ...]:
    flags = set(diagnosis.flags)
    if flaws.HEAVILY_CLIPPED in flags:
        flags.remove(flaws.CLIPPED)
    lines = [meaning for flag, meaning in _MEANINGS.items() if flag in flags]
    if diagnosis.indicators:
        lines += _readings(diagnosis.indicators, diagnosis)
    return tuple(lines)
