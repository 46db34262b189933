"""Finding the mains frequency, and following its drift, in a signal sampled about 4 kS/s."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hissgear.arrays import Floats, Indices

NOMINAL_HZ = (50, 60)
HARMONICS = 12
MIN_CYCLES = 4
"""With fewer, 50 Hz cannot be told from 60, nor a pattern from chance."""
MAX_DRIFT_HZ = 0.6
FOUND_ABOVE = 7.0
"""Mean power of the harmonics over that of their surroundings. Noise stays below it."""
_BETWEEN_LINES = np.array([-0.42, -0.34, -0.26, -0.18, 0.18, 0.26, 0.34, 0.42])
_GAP_MEAN = np.full(len(_BETWEEN_LINES), 1 / len(_BETWEEN_LINES), np.float32)


@dataclass(frozen=True)
class MainsLines:
    tracked_hz: float
    """The best fit, whether or not it is `found`."""
    lines: Floats
    """Complex amplitude of each harmonic, from the first. Shape (HARMONICS,)."""
    prominences: Floats
    """Each line's power over that of the spectrum around it. About 1 for noise."""
    score: float
    """The weighed mean of the prominences; 0 for a signal of too few cycles."""

    @property
    def found(self) -> bool:
        return self.score > FOUND_ABOVE

    @property
    def nominal_hz(self) -> int:
        return NOMINAL_HZ[self.tracked_hz > sum(NOMINAL_HZ) / 2]


@dataclass(frozen=True)
class _Combs:
    fft_size: int
    bin_count: int
    candidates_hz: Floats
    teeth: Indices
    """Shape (nominals, candidates, HARMONICS): the bin of each harmonic."""
    gaps: Indices
    """Shape (nominals, HARMONICS, neighbours): bins between the harmonics."""
    weights: Floats


@lru_cache(maxsize=16)
def _combs(count: int, rate_hz: float) -> _Combs:
    fft_size = 3 << (count - 1).bit_length()
    step_hz = min(0.1, rate_hz / count / 40)
    nominals_hz = np.array(NOMINAL_HZ)[:, None]
    steps = int(MAX_DRIFT_HZ / step_hz)
    candidates_hz = nominals_hz + step_hz * np.arange(-steps, steps + 1)
    orders = np.arange(1, HARMONICS + 1)

    def bins(frequencies_hz: Floats) -> Indices:
        # A harmonic past half the rate reads the empty bin of the mean.
        heard_hz = np.where(frequencies_hz < rate_hz / 2, frequencies_hz, 0.0)
        return np.asarray(np.round(heard_hz * fft_size / rate_hz), np.intp)

    # Sources put most into the second harmonic, then the first, then ever less.
    weights = np.array([1.0, 1.5, 0.5, 0.7, 0.25, 0.35, 0.12, 0.2, 0.08, 0.1, 0.06, 0.08])
    return _Combs(
        fft_size,
        round((HARMONICS + 1) * NOMINAL_HZ[1] * fft_size / rate_hz) + 1,
        candidates_hz,
        bins(candidates_hz[..., None] * orders),
        bins(nominals_hz[..., None] * (orders[:, None] + _BETWEEN_LINES)),
        (weights / weights.sum()).astype(np.float32),
    )


def find_mains(centred: Floats, *, rate_hz: float) -> MainsLines:
    """Fit a comb of harmonics near 50 and near 60 Hz to a signal whose mean is 0."""
    if rate_hz > 4 * HARMONICS * NOMINAL_HZ[1]:  # half the rate holds every harmonic
        centred, rate_hz = (centred[:-1:2] + centred[1::2]) / 2, rate_hz / 2
    count = len(centred)
    combs = _combs(count, rate_hz)
    # With any other norm, NumPy transforms float32 several times more slowly.
    spectrum = np.fft.rfft(centred, combs.fft_size, norm="ortho")
    power = np.square(np.abs(spectrum[: combs.bin_count]))
    surroundings = power.take(combs.gaps) @ _GAP_MEAN
    # Where a spectrum is nearly empty, rounding must not pass for a line.
    surroundings += 1e-3 * float(centred @ centred) / combs.fft_size + 1e-30
    teeth = power.take(combs.teeth)
    scores = (teeth @ (combs.weights / surroundings)[..., None])[..., 0]
    best = divmod(int(scores.argmax()), scores.shape[1])
    enough_cycles = count / rate_hz * NOMINAL_HZ[0] >= MIN_CYCLES
    return MainsLines(
        tracked_hz=float(combs.candidates_hz[best]),
        lines=spectrum[combs.teeth[best]] * (2 * combs.fft_size**0.5 / count),
        prominences=teeth[best] / surroundings[best[0]],
        score=float(scores[best]) if enough_cycles else 0.0,
    )


@lru_cache(maxsize=16)
def line_probes(count: int, turns_per_frame: float) -> Floats:
    """Rows that read the cosine and sine amplitudes at a frequency, and then at twice that."""
    angles = np.arange(count, dtype=np.float32) * (2 * np.pi * turns_per_frame)
    waves = [wave(order * angles) for order in (1, 2) for wave in (np.cos, np.sin)]
    return np.asarray(np.array(waves) * (2 / count))
