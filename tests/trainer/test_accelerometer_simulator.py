import numpy as np
import pytest
from scipy.signal import welch

from hissgear_trainer.simulator.accelerometer import BACKGROUND_RMS, LABELS, draw_site, record


@pytest.fixture(scope="module")
def spectra():
    """Frequencies, and each label's power per band at fifteen sites, above the hum."""
    rng = np.random.default_rng(0)
    sites = [draw_site(rng, rate_hz=51_200) for _ in range(15)]
    powers = {}
    for label in LABELS:
        recordings = np.array([record(site, label, rng, duration_s=0.25) for site in sites])
        powers[label] = welch(recordings, nperseg=512)[1]
    return np.arange(4, 257) * 100, {label: power[:, 4:] / 512 for label, power in powers.items()}


def test_levels_have_the_papers_orders_of_magnitude(spectra):
    rms = {label: np.median(np.sqrt(p.sum(axis=1))) for label, p in spectra[1].items()}
    assert rms["normal"] == pytest.approx(BACKGROUND_RMS, rel=0.3)
    assert 30 < rms["small_gap"] / rms["normal"] < 200
    assert 4 < rms["loose_fitting"] / rms["normal"] < 20
    for label in ("particle_on_conductor", "particle_on_tank", "free_particle"):
        assert 1 < rms[label] / rms["normal"] < 6


def test_longer_forces_sound_lower(spectra):
    hz, powers = spectra
    pitch = {label: np.mean(p @ hz / p.sum(axis=1)) for label, p in powers.items()}
    assert pitch["loose_fitting"] < pitch["small_gap"] < pitch["particle_on_conductor"]
    assert pitch["particle_on_conductor"] < pitch["particle_on_tank"]


@pytest.mark.parametrize("label", LABELS)
def test_recordings_are_seeded_float32_of_the_asked_length(label):
    def recorded():
        rng = np.random.default_rng(5)
        return record(draw_site(rng, rate_hz=20_000, mains_hz=60), label, rng, duration_s=0.2)

    samples = recorded()
    assert (samples.shape, samples.dtype) == ((4000,), np.float32)
    assert 0 < np.abs(samples).max() < 1
    np.testing.assert_array_equal(samples, recorded())
