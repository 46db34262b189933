import os
from pathlib import Path

import pytest
from hypothesis import settings

import hissgear  # noqa: F401  (turns onnxruntime's telemetry off before any test loads it)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps tests away from the developer's installed model and feature cache."""
    monkeypatch.setenv("HISSGEAR_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def reference_dir():
    """Other people's recordings and instrument files, which the repository may not hold."""
    folder = os.environ.get("HISSGEAR_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("HISSGEAR_DATA does not name a folder of reference recordings")
    return Path(folder)
