"""What models of format 1 measure differently. Their stored limits suit these cues alone."""

import math
from typing import Any

from hissgear.features.beats import foreign_rhythm
from hissgear.features.blankness import blankness, unrest
from hissgear.features.bursts import lingering
from hissgear.features.window import Window


def implied_settings(recipe_name: str) -> dict[str, Any]:
    """The settings that its files do not state."""
    return {"long_window_s": None} | ({"has_succession": False} if recipe_name == "field" else {})


def featureless(window: Window) -> float:
    return blankness(window, unrest(window))


def slow(window: Window) -> float:
    return lingering(window, least_variance=0.01)


def whistle(window: Window) -> float:
    if window.mains.found or window.share_above_noise < 0.4:
        return -3.0
    shares = window.focus.shares
    narrowness, pulses = float(shares @ shares), len(window.pulse_frames)
    rarity = -math.log(pulses * window.envelope_rate_hz / len(window.swing) / 2 + 2)
    return 1.7 * window.focus.disagreement + 2 * slow(window) + 7 * narrowness + rarity


CUE_MEASURES = {
    "featureless": featureless,
    "whistle": whistle,
    "slow": slow,
    "beat": foreign_rhythm,
}
