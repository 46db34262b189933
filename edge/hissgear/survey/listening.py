"""Making a signal audible."""

import io

import numpy as np
import soundfile

from hissgear.arrays import Samples
from hissgear.features.shift import shift_down, shifted_rate_hz
from hissgear.survey.pattern import Pattern

AUDIBLE_BELOW_HZ = 6_000.0
PITCH_HZ = 2_000.0
"""Where the strongest part of the band is put: small loudspeakers and ears are both good there."""
HISS_LEVEL = 0.04


def carrier_hz(pattern: Pattern) -> float:
    """0 for a sound that needs no shift. In whole kilohertz, so that a live pitch holds still."""
    count = len(pattern.spectrum_db)
    frequencies_hz = (np.arange(count) + 0.5) * pattern.top_hz / count
    in_band = (frequencies_hz >= pattern.band_hz[0]) & (frequencies_hz <= pattern.band_hz[1])
    strongest_hz = float(frequencies_hz[np.where(in_band, pattern.spectrum_db, -np.inf).argmax()])
    return 0.0 if strongest_hz < AUDIBLE_BELOW_HZ else round(strongest_hz - PITCH_HZ, -3)


def audible_wav(runs: list[Samples], *, rate_hz: float, pattern: Pattern) -> bytes:
    """The hiss between pulses is brought to one level, so a louder source sounds louder.

    A short silence marks each gap between runs.
    """
    audio_rate_hz = round(shifted_rate_hz(rate_hz))
    carrier = carrier_hz(pattern)
    shifted = [shift_down(run - run.mean(), rate_hz=rate_hz, carrier_hz=carrier) for run in runs]
    hiss = max(float(np.median(np.abs(shifted[0]))), 1e-3 * float(np.abs(shifted[0]).max()), 1e-20)
    silence = np.zeros(audio_rate_hz // 4, np.float32)
    audio = np.concatenate([part for run in shifted for part in (silence, run)][1:])
    content = io.BytesIO()
    soundfile.write(content, 0.9 * np.tanh(audio * HISS_LEVEL / hiss), audio_rate_hz, format="wav")
    return content.getvalue()
