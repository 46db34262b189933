"""Cues that a sound is no discharge at all. Each rises with strangeness.

A classifier draws borders between its classes and nowhere else. These cues bound each class from
outside, in terms that can be told to the engineer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from hissgear.features.beats import beat
from hissgear.features.blankness import featureless
from hissgear.features.bursts import slow, soft, whistle
from hissgear.features.focus import TONAL_BELOW
from hissgear.features.mains import FOUND_ABOVE
from hissgear.features.window import Window


def tone(window: Window) -> float:
    """Steady tones over everything else, in dB."""
    focus = window.focus
    total = float(focus.mean_powers.sum())
    tonal = float(focus.mean_powers @ (focus.contrasts < TONAL_BELOW))
    return 10 * math.log10((tonal + 1e-3 * total + 1e-30) / (total - tonal + 1e-4 * total + 1e-30))


def glide(window: Window) -> float:
    """Halved for what follows the mains, whose electrical pick-up comes before its sound."""
    return window.focus.disagreement / (2 if window.mains.found else 1)


def unlocked(window: Window) -> float:
    """Minus the log of how far the mains harmonics stand out."""
    return -math.log(float(window.mains.prominences[:6].sum()) / 6 + 1)


def locked(window: Window) -> float:
    """How far the mains harmonics stand out, up to where there is no doubt that they do."""
    return min(window.mains.score, 2 * FOUND_ABOVE)


@dataclass(frozen=True)
class Cue:
    measure: Callable[[Window], float]
    meaning: str
    always_allowed: float
    """A value that discharges reach, whatever one training set happens to show."""
    margin: float
    """Added to the most that a class showed in training."""


CUES = {
    "featureless": Cue(featureless, "it is plain background noise", -1.8, 0.0),
    "tone": Cue(tone, "a steady tone drowns the band", 14.0, 3.0),
    "glide": Cue(glide, "its pitch glides, like a sweep", 0.75, 0.03),
    "whistle": Cue(whistle, "it whistles or calls, like an animal", 1.7, 0.0),
    "slow": Cue(slow, "it swells and fades slowly, like handling noise", 0.3, 0.02),
    "soft": Cue(soft, "it lacks the sharp onset of an impact", 2.2, 0.0),
    "beat": Cue(beat, "it beats at a rate unrelated to the mains, like a machine", 0.32, 0.03),
    "locked": Cue(locked, "something in it follows the mains", FOUND_ABOVE + 1, 0.5),
    "unlocked": Cue(unlocked, "it does not follow the mains", -1.0, 0.1),
}
