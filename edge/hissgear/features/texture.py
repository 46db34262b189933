"""The `pulse` and `flight` families: how spiky the envelope is, and how its pulses are spaced."""

import math

import numpy as np

from hissgear.arrays import Floats
from hissgear.features.pulses import pulse_heights
from hissgear.features.window import Window

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.9, 0.97, 0.995, 1.0])
PULSE_FEATURE_COUNT = 17
FLIGHT_FEATURE_COUNT = 12
MIN_PULSES = 4


def _moments(values: Floats) -> tuple[float, float, float]:
    """Variance, skewness and kurtosis of values whose mean is 0."""
    squares = values * values
    variance = float(squares.sum()) / len(values) + 1e-9
    third, fourth = float(squares @ values) / len(values), float(squares @ squares) / len(values)
    return variance, third / variance**1.5, fourth / variance**2


def pulse_features(window: Window) -> list[float]:
    shape = window.shape
    levels = np.sort(shape)[(QUANTILES * (len(shape) - 1)).astype(np.intp)].tolist()
    median = levels.pop(2) + 1e-3
    variance, skewness, kurtosis = _moments(window.swing)
    step_variance, step_skewness, _ = _moments(window.steps)
    # Noise under a smooth swell changes by a steady ratio; pulses jump.
    ratio_variance, ratio_skewness, ratio_kurtosis = _moments(window.relative_steps)
    return [
        *(math.log(abs(math.log(level / median + 1e-3)) + 0.03) for level in levels),
        math.log(median),
        math.log(variance + 1e-4),
        math.asinh(skewness),
        math.log(kurtosis + 1),
        math.log(step_variance / variance + 0.01),
        math.asinh(step_skewness),
        math.log(ratio_variance + 1e-4),
        math.asinh(2 * ratio_skewness),
        math.log(ratio_kurtosis + 1),
        math.log(window.typical_step / median + 0.01),
    ]


def flight_features(window: Window) -> list[float]:
    """A particle's impact follows from its last flight, and sets its next. Rain's does neither."""
    frames = window.pulse_frames
    count, duration_s = len(frames), len(window.shape) / window.envelope_rate_hz
    rates = [math.log(count / duration_s + 2), math.log(duration_s)]
    if count < MIN_PULSES:
        return rates + [0.0] * (FLIGHT_FEATURE_COUNT - 2)
    sizes = np.log(pulse_heights(window.shape, frames))
    flights = (frames[1:] - frames[:-1]) / window.envelope_rate_hz
    log_flights = np.log(flights)
    table = np.array([log_flights, sizes[1:], sizes[:-1]])
    table -= table.sum(axis=1, keepdims=True) / (count - 1)
    (flight_square, after, before), (_, size_square, succession), _ = (table @ table.T).tolist()
    # The priors pull what a few pulses suggest towards nothing.
    scale = math.sqrt((flight_square + 0.5) * (size_square + 0.5))
    turns = np.exp(frames * (4j * np.pi * window.mains.tracked_hz / window.envelope_rate_hz))
    repeats = complex(turns[1:] @ turns[:-1].conj()) / (count + 3)
    ordered = np.sort(log_flights)
    return [
        *rates,
        math.sqrt(flight_square / count),
        math.sqrt(size_square / count),
        after / scale,
        before / scale,
        succession / (size_square + 0.5),
        float(table[0, 1:] @ table[0, :-1]) / (flight_square + 0.5),
        float(ordered[count // 2] - ordered[count // 8]),
        abs(complex(turns.sum())) / (count + 3),
        repeats.real,
        repeats.imag,
    ]
