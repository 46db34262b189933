import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hissgear.features.field import Field
from hissgear_trainer.training.classifier import Meanings
from hissgear_trainer.training.folds import make_folds
from hissgear_trainer.training.selection import choose
from hissgear_trainer.training.table import Rows, Table
from hissgear_trainer.training.validation import validate
from hissgear_trainer.training.views import candidate_views

RECIPE = Field(window_s=0.5, min_duration_s=0.2, band_hz=(20e3, 80e3), min_rate_hz=96e3)
TIMBRE_COLUMNS = 40


def table_of(features, labels, groups, copies=(0, 0, 0)):
    rows = [
        Rows(
            features=(each.astype(np.float32),),
            cues=(np.full((len(each), len(RECIPE.cues)), -5.0),),
            copies=np.array(copies),
            is_long=np.zeros(len(each), bool),
            follows_mains=np.ones(len(each), bool),
            flaws=((),) * len(each),
        )
        for each in features
    ]
    return Table.of([RECIPE], rows, labels, groups)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 6)), min_size=2), st.integers(2, 6))
def test_nothing_is_on_both_sides_and_no_class_is_lost(recordings, most):
    labels, groups = zip(*recordings, strict=True)
    table = table_of(np.zeros((len(labels), 3, 1)), list(map(str, labels)), groups)
    folds = make_folds(table, most)
    sites_of = [{group for label, group in recordings if label == each} for each in set(labels)]
    assert folds.by_group == (min(map(len, sites_of)) >= 2)
    assert np.max(sum(folds.held_out)) <= 1
    for out in folds.held_out:
        owners = table.groups if folds.by_group else table.recordings
        assert not set(owners[out]) & set(owners[~out])
        assert set(table.classes[~out]) == set(table.classes)


def test_labels_that_only_the_group_gives_away_score_as_chance():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 2)
    sites = rng.standard_normal((60, 1, RECIPE.feature_count))[groups]
    features = sites + 0.05 * rng.standard_normal((120, 3, RECIPE.feature_count))
    table = table_of(features, ["ab"[group % 2] for group in groups], groups)
    meanings = Meanings.of(table.labels, simulated=True)
    scores = validate(table, candidate_views(table), meanings, label="").scores
    assert scores.balanced_accuracy("best_label") < 0.68
    assert np.mean([each.confidence for each in scores.diagnoses]) < 0.7


def chosen_families(*, envelope_says, timbre_says):
    """One site, at which timbre loses its meaning once it is recoloured."""
    rng = np.random.default_rng(0)
    classes = np.arange(60) % 2
    features = rng.standard_normal((60, 4, RECIPE.feature_count))
    features[:, :2, :TIMBRE_COLUMNS] += timbre_says * classes[:, None, None]
    features[:, 2:, :TIMBRE_COLUMNS] *= 3
    features[:, :, TIMBRE_COLUMNS:] += envelope_says * classes[:, None, None]
    table = table_of(features, list(map(str, classes)), [0] * 60, copies=(0, 0, 1, 2))
    return set(choose(table, candidate_views(table)).view.families)


def test_the_families_that_travel_win_a_near_tie_and_lose_when_they_say_nothing():
    travelling = chosen_families(envelope_says=0.55, timbre_says=3)
    assert travelling - {"likeness"} == {"pulse", "cycle", "flight", "succession"}
    assert "mfcc" in chosen_families(envelope_says=0, timbre_says=3)
