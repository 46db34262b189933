"""One window of signal, and what is measured on it. Each measurement is made once, on demand."""

import math

import numpy as np

from hissgear.arrays import Band, Floats, Indices, Samples
from hissgear.diagnosis import Indicators
from hissgear.features.envelope import filter_bank
from hissgear.features.focus import BLOCK_FRAMES, Focus, focus
from hissgear.features.mains import NOMINAL_HZ, MainsLines, find_mains, line_probes
from hissgear.features.once import once
from hissgear.features.pulses import Pulses, pulse_frames, pulse_heights

USABLE_SHARE_OF_RATE = 0.48
"""Anti-aliasing filters take the rest."""
MEDIAN_OF_SIZE = 0.6745
"""Of a Gaussian, in standard deviations."""
_BLOCK_ONES = np.ones(BLOCK_FRAMES, np.float32)


def heard_band_hz(band_hz: Band, rate_hz: float) -> Band:
    low_hz, high_hz = band_hz
    if high_hz <= rate_hz / 2:
        return band_hz
    return low_hz, max(USABLE_SHARE_OF_RATE * rate_hz, (low_hz + rate_hz / 2) / 2)


class Window:
    def __init__(
        self,
        samples: Samples,
        *,
        rate_hz: float,
        band_hz: Band,
        stated_mains_hz: float | None = None,
    ) -> None:
        self.samples = np.ascontiguousarray(samples, np.float32)
        self.rate_hz = rate_hz
        self.heard_band_hz = heard_band_hz(band_hz, rate_hz)
        self.stated_mains_hz = stated_mains_hz
        self.bank = filter_bank(len(samples), rate_hz=rate_hz, band_hz=self.heard_band_hz)
        self.envelope_rate_hz = rate_hz / self.bank.hop

    @once
    def squares(self) -> Floats:
        outputs = self.bank.apply(self.samples, self.bank.matrix)
        return np.square(outputs, out=outputs)

    @once
    def focus(self) -> Focus:
        return focus(self.squares, frame_rate_hz=self.envelope_rate_hz)

    @once
    def envelope(self) -> Floats:
        """The whole band's short-time RMS, in the signal's unit: what a meter would show."""
        return np.sqrt(self.squares @ self.bank.power_gains)

    @once
    def shape(self) -> Floats:
        """The focused envelope over its mean: free of gain, and largely of the sensor."""
        amplitudes: Floats = np.sqrt(self.squares @ self.focus.weights + 1e-12)
        amplitudes *= len(amplitudes) / amplitudes.sum()
        return amplitudes

    @once
    def swing(self) -> Floats:
        return self.shape - 1

    @once
    def steps(self) -> Floats:
        return self.shape[1:] - self.shape[:-1]

    @once
    def relative_steps(self) -> Floats:
        return self.steps / (self.shape[1:] + self.shape[:-1])

    @once
    def block_swing(self) -> Floats:
        """Summed over blocks of BLOCK_FRAMES."""
        count = len(self.swing) // BLOCK_FRAMES
        return self.swing[: count * BLOCK_FRAMES].reshape(count, -1) @ _BLOCK_ONES

    @once
    def typical_step(self) -> float:
        """The median change from frame to frame, which measures the noise between pulses."""
        sizes = np.abs(self.steps)
        sizes.partition(len(sizes) // 2)
        return float(sizes[len(sizes) // 2])

    @property
    def noise_variance(self) -> float:
        """Of the shape between pulses. Frames overlap, which hides some of it from their steps."""
        return 1.3 * (self.typical_step / MEDIAN_OF_SIZE) ** 2 / 2

    @once
    def share_above_noise(self) -> float:
        """Of the shape's variance."""
        swing = self.swing
        return max(0.0, 1 - self.noise_variance * len(swing) / (float(swing @ swing) + 1e-9))

    @once
    def mains(self) -> MainsLines:
        return find_mains(self.swing, rate_hz=self.envelope_rate_hz)

    @once
    def found_mains_hz(self) -> int | None:
        """The mains frequency that the envelope shows or, failing that, the hum."""
        if self.mains.found:
            return self.mains.nominal_hz
        baseline = self.bank.apply(self.samples, self.bank.hann)[:, 0]
        hum = find_mains(baseline - baseline.sum() / len(baseline), rate_hz=self.envelope_rate_hz)
        return hum.nominal_hz if hum.found else None

    @property
    def mains_hz(self) -> float:
        return self.found_mains_hz or self.stated_mains_hz or NOMINAL_HZ[0]

    @property
    def tracked_mains_hz(self) -> float:
        return self.mains.tracked_hz if self.mains.found else self.mains_hz

    @once
    def pulse_frames(self) -> Indices:
        return pulse_frames(self.shape, typical_step=self.typical_step)

    @once
    def pulses(self) -> Pulses:
        frames = self.pulse_frames
        return Pulses((frames + 1) / self.envelope_rate_hz, pulse_heights(self.envelope, frames))

    @once
    def indicators(self) -> Indicators:
        envelope = self.envelope
        count = len(envelope)
        rms = math.sqrt(float(envelope @ envelope) / count)
        peak = math.sqrt(2) * float(envelope.max())
        probes = line_probes(count, self.tracked_mains_hz / self.envelope_rate_hz)
        parts = (probes @ (envelope - envelope.sum() / count)).tolist()
        cycles = count / self.envelope_rate_hz * self.mains_hz
        return Indicators(
            rms=rms,
            peak=peak,
            crest_factor=peak / rms if rms else 0.0,
            mains_line=math.hypot(*parts[:2]),
            twice_mains_line=math.hypot(*parts[2:]),
            pulses_per_cycle=len(self.pulse_frames) / cycles,
        )
