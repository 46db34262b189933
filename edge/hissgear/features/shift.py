"""Heterodyning: multiply by a carrier, low-pass and decimate, all in one matrix product."""

from functools import lru_cache

import numpy as np

from hissgear.arrays import Floats, Samples
from hissgear.features.blocked import banded_matrix, filter_blocks

AUDIO_BANDWIDTH_HZ = 8_000.0
_REACH = 4
"""The low-pass filter extends this many output samples to each side."""
_BLOCK = 8
"""Output samples that one row of the product holds."""


def _step(rate_hz: float, bandwidth_hz: float) -> int:
    return max(1, int(rate_hz / (2 * bandwidth_hz)))


def shifted_rate_hz(rate_hz: float, *, bandwidth_hz: float = AUDIO_BANDWIDTH_HZ) -> float:
    """The rate of `shift_down`'s result: the lowest whole fraction that holds the bandwidth."""
    return rate_hz / _step(rate_hz, bandwidth_hz)


@lru_cache(maxsize=8)
def _mixing_matrix(rate_hz: float, carrier_hz: float, bandwidth_hz: float) -> Floats:
    """Low-pass taps times the carrier, with real and imaginary parts in alternate columns."""
    step = _step(rate_hz, bandwidth_hz)
    offsets = np.arange(-_REACH * step, _REACH * step + 1)
    taps = np.sinc(2 * min(bandwidth_hz / rate_hz, 0.5) * offsets) * np.kaiser(len(offsets), 6.0)
    matrix = banded_matrix(2 * taps / taps.sum(), step=step, outputs=_BLOCK)
    carrier = np.exp(2j * np.pi * carrier_hz / rate_hz * (np.arange(len(matrix)) + offsets[0]))
    mixing: Floats = (matrix * carrier[:, None]).astype(np.complex64).view(np.float32)
    return mixing


def shift_down(
    samples: Samples, *, rate_hz: float, carrier_hz: float, bandwidth_hz: float = AUDIO_BANDWIDTH_HZ
) -> Samples:
    """Mix an ultrasonic band down to audio, where the mel scale resolves it.

    A tone within `bandwidth_hz` of the carrier, on either side, comes out at its distance from the
    carrier with its amplitude kept. The result is sampled at `shifted_rate_hz`.
    """
    step = _step(rate_hz, bandwidth_hz)
    matrix = _mixing_matrix(rate_hz, carrier_hz, bandwidth_hz)
    lead_in = np.zeros(_REACH * step, np.float32)
    mixed = filter_blocks([lead_in, samples], matrix[None], step=_BLOCK * step)[0]
    turns = np.arange(len(mixed)) * (carrier_hz / rate_hz * _BLOCK * step)
    phases = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)[:, None]
    audio: Samples = mixed[:, ::2] * np.cos(phases) - mixed[:, 1::2] * np.sin(phases)
    return audio.ravel()[: -(-len(samples) // step)]
