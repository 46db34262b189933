import pytest

from hissgear.survey import instrument
from hissgear.survey.recorder import Recorder
from tests.edge.survey.rig import Bench


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def patient(monkeypatch):
    """On a busy machine a test's own pauses must not count as a silent link."""
    monkeypatch.setattr(instrument, "STALE_AFTER_S", 1000.0)
    monkeypatch.setattr(instrument, "ABANDON_AFTER_S", 1000.0)


@pytest.fixture
def bench(data_dir, patient, monkeypatch):
    monkeypatch.setattr(instrument, "MEASUREMENT_S", 2.0)
    with Recorder(data_dir) as recorder:
        yield Bench(recorder)
