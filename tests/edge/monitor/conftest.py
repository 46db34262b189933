import numpy as np
import pytest

import hissgear
from hissgear_trainer.simulator import draw_site, record

RATE_HZ = 250_000


@pytest.fixture(scope="session")
def stock():
    return hissgear.load_model()


@pytest.fixture(scope="session")
def heard():
    """Simulated signals by label, as 16-bit PCM holds them. No length is a whole window."""
    rng = np.random.default_rng(5)
    site = draw_site(rng, rate_hz=RATE_HZ, mains_hz=50)
    signals = {
        label: record(site, label, rng, duration_s=0.83, snr_db=25)
        for label in ("floating", "normal", "particle")
    }
    peak = max(np.abs(signal).max() for signal in signals.values())
    return {label: np.rint(signal / peak * 30_000) / 32_768 for label, signal in signals.items()}
