import numpy as np
import pytest
import pywt
from scipy.optimize import brentq, minimize_scalar
from scipy.stats import norm

from hissgear.features import wavelet
from hissgear.features.denoise import denoise
from hissgear.features.posterior import likeliest_threshold, posterior_median, weight_of


def marginal(z):
    return (1 - np.exp(-z * z / 2)) / (np.sqrt(2 * np.pi) * z * z)


def naive_median(z, weight):
    posterior = weight * marginal(z) / (weight * marginal(z) + (1 - weight) * norm.pdf(z))

    def excess(m):
        heavy = (m * z - 1) * np.exp(m * z - z * z / 2 + norm.logsf(m))
        above = norm.cdf(z - m) - z * norm.pdf(z - m) + heavy
        return posterior * above / (1 - np.exp(-z * z / 2)) - 0.5

    return brentq(excess, 0, z) if excess(0) > 0 else 0.0


@pytest.mark.parametrize("length", [*range(8, 72), 1001, 125_000])
def test_transform_is_pywavelets(length):
    rng = np.random.default_rng(length)
    samples = rng.standard_normal(length, np.float32)
    np.testing.assert_allclose(wavelet.split(samples), pywt.dwt(samples, "sym4"), atol=1e-5)
    parts = rng.standard_normal((2, (length + 7) // 2), np.float32)
    np.testing.assert_allclose(
        wavelet.merge(*parts, length=length), pywt.idwt(*parts, "sym4")[:length], atol=1e-5
    )


@pytest.mark.parametrize(
    ("weight", "threshold", "medians"),
    [
        (0.01, 3.8144, [0, 2.7387, 5.6694, 9.8006]),
        (0.1, 2.9684, [0.5493, 3.4450, 5.6695, 9.8006]),
        (0.5, 1.7971, [2.2290, 3.5019, 5.6695, 9.8006]),
    ],
)
def test_posterior_median_matches_the_reference_table(weight, threshold, medians):
    assert weight_of(np.array(threshold)) == pytest.approx(weight, rel=1e-3)
    z = np.array([3, 4, 6, 10], np.float32)
    for scale in (1.0, -0.004):
        found = posterior_median(z * scale, sigma=abs(scale), threshold=threshold) / scale
        np.testing.assert_allclose(found, medians, atol=2e-3)


@pytest.mark.parametrize("threshold", [0.0, 0.33, 1.25, 2.71, 3.55, 4.87])
def test_posterior_median_matches_the_formulas_between_table_entries(threshold):
    z = np.concatenate([threshold + np.geomspace(0.02, 30, 40), [threshold * 0.9 + 0.01]])
    weight = float(weight_of(np.array(threshold)))
    found = posterior_median(z.astype(np.float32), sigma=1.0, threshold=threshold)
    np.testing.assert_allclose(found, [naive_median(each, weight) for each in z], atol=0.015)


@pytest.mark.parametrize("share", [0.003, 0.03, 0.3])
def test_weight_maximises_the_likelihood(share):
    rng = np.random.default_rng(1)
    z = rng.standard_normal(5000) + (rng.random(5000) < share) * rng.normal(0, 8, 5000)
    best = minimize_scalar(
        lambda w: -np.log((1 - w) * norm.pdf(z) + w * marginal(z)).sum(), bounds=(1e-5, 1)
    )
    threshold = likeliest_threshold(np.sort(np.abs(3 * z)).astype(np.float32), sigma=3.0)
    assert weight_of(np.array(threshold)) == pytest.approx(best.x, rel=0.02)


@pytest.mark.parametrize("colour", [[1.0], [0.25, 0.5, 0.25]])
def test_bursts_survive_and_noise_goes(colour):
    times = np.arange(100_000)
    clean = 15 * np.exp(-(times % 5000) / 60) * np.sin(times)
    noise = np.convolve(np.random.default_rng(2).standard_normal(len(times)), colour, "same")
    error = denoise((clean + noise).astype(np.float32), levels=6) - clean
    assert error.std() < 0.4 * noise.std()


def test_a_signal_without_noise_is_kept():
    samples = np.zeros(4000, np.float32)
    samples[1000:1050] = np.sin(np.arange(50))
    np.testing.assert_allclose(denoise(samples, levels=4), samples, atol=1e-5)
