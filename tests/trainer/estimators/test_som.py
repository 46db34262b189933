import io

import numpy as np
import pytest
from minisom import MiniSom
from sklearn.datasets import load_digits, load_iris

from hissgear_trainer.som import SelfOrganizingMap
from hissgear_trainer.som.drawing import draw_map
from tests.trainer.estimators.tables import clustered

TABLES = {
    "iris": lambda: load_iris(return_X_y=True),
    "digits": lambda: [each[:500] for each in load_digits(return_X_y=True)],
    "clustered": lambda: clustered(400, features=64),
}


def minisom_with(som):
    theirs = MiniSom(som.rows, som.columns, som.n_features_in_)
    theirs.get_weights()[:] = som.weights_.reshape(som.rows, som.columns, -1)
    return theirs


@pytest.mark.parametrize("shape", [(5, 5), (10, 10), (3, 8)])
@pytest.mark.parametrize("table", TABLES)
def test_quantisation_error_is_within_five_percent_of_minisoms(table, shape):
    rows, labels = TABLES[table]()
    theirs = MiniSom(*shape, rows.shape[1], random_seed=0)
    theirs.random_weights_init(rows)
    theirs.train_random(rows, 5000)

    ours = SelfOrganizingMap(*shape).fit(rows, labels)

    assert ours.quantization_error(rows) < 1.05 * theirs.quantization_error(rows)


def test_winners_errors_and_u_matrix_are_as_minisom_defines_them():
    rows, labels = clustered(300)
    som = SelfOrganizingMap(4, 7).fit(rows, labels)
    theirs = minisom_with(som)

    assert [divmod(winner, 7) for winner in som.winners(rows)] == list(map(theirs.winner, rows))
    assert som.quantization_error(rows) == pytest.approx(theirs.quantization_error(rows))
    assert som.topographic_error(rows) == pytest.approx(theirs.topographic_error(rows))
    np.testing.assert_allclose(som.u_matrix() / som.u_matrix().max(), theirs.distance_map("mean"))
    np.testing.assert_allclose(som.distances(rows)[0], theirs.activate(rows[0]).ravel(), rtol=1e-6)


@pytest.mark.parametrize("rule", ["batch", "online"])
def test_a_chain_of_neurons_orders_itself_along_a_line(rule):
    rows = np.random.default_rng(0).uniform(size=(300, 1))
    som = SelfOrganizingMap(1, 6, rule=rule, epochs=20).fit(rows, rows[:, 0] > 0.5)
    assert abs(np.sign(np.diff(som.weights_[:, 0])).sum()) == 5
    assert som.quantization_error(rows) < 0.05  # An even spacing gives 1/24.


def test_a_sheet_of_neurons_unfolds_over_a_plane():
    rows = np.random.default_rng(0).uniform(size=(30_000, 2)) * [1, 2]
    som = SelfOrganizingMap(6, 12).fit(rows, rows[:, 0] > 0.5)
    assert som.topographic_error(rows) < 0.02
    assert som.score(rows, rows[:, 0] > 0.5) > 0.95


@pytest.mark.parametrize("count", [1, 2, 7, 40])
def test_with_fewer_rows_than_neurons_every_row_is_recalled(count):
    rows, labels = clustered(40)
    som = SelfOrganizingMap().fit(rows[:count], labels[:count])
    assert som.score(rows[:count], labels[:count]) == 1
    assert som.quantization_error(rows[:count]) < 0.05


def test_the_two_labellings():
    rows = np.array([[-2.0], [-1], [0], [1], [2], [99], [100], [101]])
    labels = ["a", "a", "b", "a", "a", "b", "b", "b"]
    assert SelfOrganizingMap(1, 2).fit(rows, labels).predict([[0]]) == ["a"]
    assert SelfOrganizingMap(1, 2, labelling="nearest").fit(rows, labels).predict([[0]]) == ["b"]


def test_a_rare_class_is_not_outvoted():
    rows, labels = clustered(6000, classes=2)
    kept = (labels == 0) | (np.arange(6000) < 60)
    som = SelfOrganizingMap(5, 5).fit(rows[kept], labels[kept])
    assert som.score(rows[~kept], labels[~kept]) > 0.8


def test_lvq_raises_accuracy_on_unseen_rows():
    rows, labels = clustered(4000, classes=7)
    plain, tuned = (
        SelfOrganizingMap(5, 5, lvq_epochs=epochs)
        .fit(rows[:1500], labels[:1500])
        .score(rows[1500:], labels[1500:])
        for epochs in (0, 5)
    )
    assert tuned > plain + 0.02


@pytest.mark.parametrize("rule", ["batch", "online"])
def test_the_seed_decides_the_map(rule):
    rows, labels = clustered(300)
    first, again, other = (
        SelfOrganizingMap(3, 3, rule=rule, epochs=4, random_state=seed).fit(rows, labels).weights_
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(("scale", "shift"), [(1e-25, 0), (1e25, 0), (1, 1e4)])
def test_the_features_unit_and_origin_do_not_matter(scale, shift):
    rows, labels = clustered(300)
    expected = SelfOrganizingMap(5, 5).fit(rows, labels).quantization_error(rows)
    moved = rows * scale + shift
    error = SelfOrganizingMap(5, 5).fit(moved, labels).quantization_error(moved)
    assert error / scale == pytest.approx(expected, rel=0.02)


def test_the_drawing_numbers_every_neuron_and_takes_labels_as_plain_text():
    names = np.array(["$\\broken{$", "_hidden", "two\nlines", "x" * 300])
    rows, labels = clustered(200, separation=3)
    som = SelfOrganizingMap(3, 6).fit(rows, names[labels])

    figure = draw_map(som, title="$\\broken{$")
    figure.savefig(io.BytesIO(), format="png")

    legend = [text.get_text() for text in figure.legends[0].get_texts()]
    assert legend == ["1  $\\broken{$", "2  _hidden", "3  two lines", "4  " + "x" * 39 + "…"]
    assert [names[int(t.get_text()) - 1] for t in figure.axes[0].texts] == list(som.neuron_labels_)
