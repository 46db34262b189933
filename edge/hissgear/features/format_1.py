"""What models of format 1 measure differently. Their stored limits suit these cues alone."""

import math
from typing import Any

from hissgear.features.strangeness import lingering, share_above_noise
from hissgear.features.window import Window


def implied_settings(recipe_name: str) -> dict[str, Any]:
    """The settings that its files do not state."""
    return {"long_window_s": None} | ({"has_succession": False} if recipe_name == "field" else {})


def slow(window: Window) -> float:
    return lingering(window, least_variance=0.01)


def whistle(window: Window) -> float:
    if window.mains.found or share_above_noise(window) < 0.4:
        return -3.0
    shares = window.focus.shares
    narrowness, pulses = float(shares @ shares), len(window.pulse_frames)
    rarity = -math.log(pulses * window.envelope_rate_hz / len(window.swing) / 2 + 2)
    return 1.7 * window.focus.disagreement + 2 * slow(window) + 7 * narrowness + rarity


CUE_MEASURES = {"slow": slow, "whistle": whistle}
