import numpy as np
import onnx
import onnxruntime
import pytest
from skl2onnx import to_onnx
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hissgear_trainer.som import SelfOrganizingMap
from hissgear_trainer.svm import SmoSVC
from tests.trainer.estimators.tables import clustered

NAMES = np.array(["normal", "Büschel", "a,b", ""])


def export(estimator, opset=17):
    example = np.zeros((1, estimator.n_features_in_), np.float32)
    return to_onnx(estimator, example, target_opset=opset)


def run(estimator, rows, opset=17):
    graph = export(estimator, opset)
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {"X": rows}), strict=True))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": "linear"},
        {"max_support_vectors": 20},
        {"C": 1000, "gamma": 1e-3, "max_support_vectors": 300},
    ],
    ids=str,
)
def test_the_svms_graph_gives_its_margins_and_labels(options, classes):
    rows, labels = clustered(2000, classes=classes, separation=0.3)
    machine = SmoSVC(**options).fit(rows[:200] + 100, NAMES[labels[:200]])
    rows = (rows + 100).astype(np.float32)

    outputs = run(machine, rows)

    np.testing.assert_allclose(outputs["margins"], machine.pair_margins(rows), rtol=1e-6, atol=1e-7)
    assert list(outputs["label"]) == list(machine.predict(rows))


@pytest.mark.parametrize("row_count", [1, 3, 500])
def test_the_maps_graph_picks_the_same_neuron_even_at_ties(row_count):
    rows, labels = clustered(2000)
    som = SelfOrganizingMap(9, 11).fit(rows[:row_count], 10 * labels[:row_count] - 5)
    midpoints = ((som.weights_[:, None] + som.weights_) / 2).reshape(-1, rows.shape[1])
    probes = np.vstack([rows, 1e6 * rows[:10], midpoints])

    outputs = run(som, probes.astype(np.float32))

    assert (len(np.unique(som.weights_, axis=0)) < 99) == (row_count < 99)
    np.testing.assert_array_equal(outputs["winner"], som.winners(probes))
    np.testing.assert_array_equal(outputs["label"], som.predict(probes))
    np.testing.assert_allclose(outputs["distances"], som.distances(probes), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("opset", [13, 17, None])
@pytest.mark.parametrize("estimator", [SmoSVC(), SelfOrganizingMap()], ids=repr)
def test_a_pipeline_exports_with_standard_operators_alone(estimator, opset):
    rows, labels = clustered(200, separation=2)
    pipeline = make_pipeline(StandardScaler(), estimator).fit(5 * rows, NAMES[labels])

    assert list(run(pipeline, 5 * rows.astype(np.float32), opset)["label"]) == list(
        pipeline.predict(5 * rows)
    )
    assert [each.domain for each in export(estimator, opset).opset_import] == [""]


def test_a_budget_bounds_the_file():
    rows, labels = clustered(500, classes=7, features=130, separation=0.6)
    machine = SmoSVC(max_support_vectors=300).fit(rows, labels)
    svm_bytes = export(machine).ByteSize()

    assert len(machine.support_) > 300
    assert svm_bytes + export(SelfOrganizingMap().fit(rows, labels)).ByteSize() < 90_000


def test_twenty_classes_cost_two_bytes_for_each_pair_and_centre():
    rows, labels = clustered(600, classes=20)
    machine = SmoSVC(max_support_vectors=60).fit(rows, labels)
    assert export(machine).ByteSize() < 60 * (20 + 2 * 190) + 11_000
