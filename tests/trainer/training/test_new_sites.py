"""What the default recipe learns at one simulated site, tried at others."""

import numpy as np
import pytest
from click.testing import CliRunner

import hissgear
from hissgear.model import Model
from hissgear_trainer import pretraining
from hissgear_trainer.datasets import load_dataset
from hissgear_trainer.simulated_table import RIGS, simulate_table
from hissgear_trainer.simulator import LABELS, draw_site, record
from hissgear_trainer.simulator.writing import Campaign, write_dataset
from hissgear_trainer.training import prior
from hissgear_trainer.training.run import Request, fit, prepare
from hissgear_trainer.training.validation import diagnose_rows
from hissgear_trainer.training.views import ENVELOPE, family_weights

RATE_HZ = 96_000


@pytest.fixture(scope="module")
def one_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    campaign = Campaign(seed=5, sites=1, per_class=5, rate_hz=RATE_HZ, snr_range_db=(-10, 25))
    write_dataset(folder, campaign)
    request = Request(sources=["site"], band_hz=(20e3, 48e3), recoloured_windows=500)
    prepared = prepare(load_dataset([folder]), request, say=print)
    classifier, content = fit(prepared, sources=["site"], score="")
    return prepared, classifier, Model(content)


def test_a_model_of_one_site_holds_on_others(one_site):
    model, rng = one_site[2], np.random.default_rng(6)
    right = [
        model.diagnose(record(site, label, rng, duration_s=2), RATE_HZ).verdict == label
        for site in [draw_site(rng, rate_hz=RATE_HZ) for _ in range(10)]
        for label in LABELS
    ]
    assert np.mean(right) >= 0.9


def test_validation_judges_a_recording_as_the_unit_does(one_site):
    prepared, classifier, model = one_site
    validated = diagnose_rows(classifier, prepared.table)
    assert any("second_look" in each.flags for each in validated.values())
    for number, entry in enumerate(prepared.corpus.entries):
        on_unit = model.diagnose_recording(hissgear.open_recording(entry.path))
        assert on_unit.verdict == validated[number].verdict
        assert on_unit.probabilities == pytest.approx(validated[number].probabilities, abs=2e-3)


def test_the_shipped_prior_suits_the_features_as_they_are_measured_now():
    table, shipped = simulate_table(RIGS["ultrasonic"], seed=7, sites=15), prior.shipped_prior()
    features = table.features[0][:, family_weights(table.recipes[0], ENVELOPE) > 0]
    rows = (features - shipped.means) / shipped.deviations
    assert np.abs(rows.mean(axis=0)).max() < 0.6
    assert np.mean(prior.likeness(rows, shipped.layers).argmax(axis=1) == table.classes) > 0.75


def test_pretraining_writes_a_prior_like_the_shipped_one(tmp_path):
    out = tmp_path / "prior.npz"
    CliRunner().invoke(pretraining.main, [str(out), "--sites", "8"], catch_exceptions=False)
    with np.load(out) as made, np.load(prior.FILE) as shipped:
        for ours, theirs in zip(made.values(), shipped.values(), strict=True):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            assert np.isfinite(ours).all()
