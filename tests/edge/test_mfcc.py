import math

import numpy as np
import pytest

from hissgear.features.mfcc import ENERGY_FLOOR, deltas, mel_filters, mfcc
from hissgear.features.shift import shift_down, shifted_rate_hz


def naive_mfcc(frame, rate_hz=16_000, fft_size=512, count=26):
    """Eq. 1-4 and 11, term by term."""
    window = [0.54 - 0.46 * math.cos(2 * math.pi * n / (len(frame) - 1)) for n in range(len(frame))]
    power = np.abs(np.fft.fft(frame * np.array(window), fft_size)) ** 2
    top_mel = 2595 * math.log10(1 + rate_hz / 2 / 700)
    f = [
        700 * (10 ** (top_mel * m / (count + 1) / 2595) - 1) * fft_size / rate_hz
        for m in range(count + 2)
    ]

    def h(m, k):
        if f[m - 1] <= k <= f[m]:
            return 2 * (k - f[m - 1]) / ((f[m + 1] - f[m - 1]) * (f[m] - f[m - 1]))
        if f[m] <= k <= f[m + 1]:
            return 2 * (f[m + 1] - k) / ((f[m + 1] - f[m - 1]) * (f[m + 1] - f[m]))
        return 0

    s = [math.log(sum(power[k] * h(m, k) for k in range(fft_size))) for m in range(1, count + 1)]
    return [
        math.sqrt(2 / count)
        * sum(s[j - 1] * math.cos((j - 0.5) * math.pi * i / count) for j in range(1, count + 1))
        for i in range(1, 13)
    ]


def naive_deltas(c):
    """Eq. 5, counting frames from 1 as the paper does."""
    count, c = len(c), [None, *c]
    rows = []
    for n in range(1, count + 1):
        if n <= 2:
            rows.append(c[n + 1] - c[n])
        elif n <= count - 2:
            rows.append(sum(k * (c[n + k] - c[n - k]) for k in (1, 2)) / math.sqrt(2 * (1 + 4)))
        else:
            rows.append(c[n] - c[n - 1])
    return rows


def test_mfcc_is_the_papers_equations():
    samples = np.random.default_rng(0).standard_normal(8000, np.float32)
    found = mfcc(samples, rate_hz=16_000, band_hz=(0, 8000), frame_s=0.02)
    assert found.shape == (49, 12)
    for frame in (0, 17, 48):
        expected = naive_mfcc(samples[160 * frame :][:320].astype(float))
        np.testing.assert_allclose(found[frame], expected, atol=100 * ENERGY_FLOOR)


@pytest.mark.parametrize("count", [4, 5, 6, 49])
def test_deltas_are_the_papers_equations(count):
    rows = np.random.default_rng(count).standard_normal((count, 12))
    np.testing.assert_allclose(deltas(rows), naive_deltas(rows))


@pytest.mark.parametrize(("rows", "changes"), [([5], [0]), ([1, 3], [2, 2]), ([0, 1, 2], [1] * 3)])
def test_deltas_of_very_few_frames(rows, changes):
    assert deltas(np.array(rows, float)).tolist() == changes


def test_the_mel_scale_starts_at_the_bands_lower_edge():
    low = mel_filters(1024, 102_400, (0, 8000), 26)
    high = mel_filters(1024, 102_400, (20_000, 28_000), 26)
    np.testing.assert_allclose(high, np.roll(low, 200, axis=0), atol=1e-6)


@pytest.mark.parametrize("rate_hz", [96_000, 192_000, 250_000, 384_000, 1_234_567.8])
@pytest.mark.parametrize(("tone_hz", "kept"), [(40_000, 1), (35_000, 1), (20_000, 0), (50, 0)])
def test_shift_moves_the_band_to_audio_and_drops_the_rest(rate_hz, tone_hz, kept):
    tone = np.cos(2 * np.pi * tone_hz / rate_hz * np.arange(100_001)).astype(np.float32)
    audio = shift_down(tone, rate_hz=rate_hz, carrier_hz=38_400)
    times_s = np.arange(len(audio)) / shifted_rate_hz(rate_hz)
    assert times_s[-1] == pytest.approx(100_000 / rate_hz, abs=1 / 16_000)
    expected = kept * np.cos(2 * np.pi * (tone_hz - 38_400) * times_s)
    np.testing.assert_allclose(audio[5:-5], expected[5:-5], atol=5e-3)
