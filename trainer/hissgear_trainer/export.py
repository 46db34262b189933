"""A classifier as one self-describing ONNX file, proved against the estimators."""

from typing import Any

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper
from skl2onnx import to_onnx

from hissgear.arrays import Floats
from hissgear.errors import HissgearError
from hissgear.features.recipe import Recipe
from hissgear.model import Model, container, graph
from hissgear.model.description import Description, Provenance, SelfTest
from hissgear.model.self_test import probe_features
from hissgear_trainer.training.classifier import Classifier
from hissgear_trainer.training.learners import duels_of_each_class, neuron_penalties
from hissgear_trainer.training.views import Lens

OPSET = 17
IR_VERSION = 8
PROOF_ROWS = 4000
TOLERANCE = 1e-3


class ExportError(HissgearError):
    """The file does not compute what the trained estimators do."""


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: Any, out: str | None = None, **attributes: Any) -> str:
        """An input is the name of a value, or a constant array."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        out = out or f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [out], **attributes))
        return out

    def _constant(self, values: Any) -> str:
        array = np.asarray(values)
        if array.dtype != np.float16:
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
        self.tensors.append(numpy_helper.from_array(array, f"c{len(self.tensors)}"))
        return self.tensors[-1].name

    def embed(self, estimator: Any, rows: str, prefix: str) -> None:
        """Add an estimator's own graph. Its outputs get the prefix."""
        example = np.zeros((1, estimator.n_features_in_), np.float32)
        part = compose.add_prefix(to_onnx(estimator, example, target_opset=OPSET), prefix).graph
        self.add("Identity", rows, out=part.input[0].name)
        self.nodes += part.node
        self.tensors += part.initializer

    def finish(self, feature_count: int, class_count: int) -> onnx.GraphProto:
        """The graph, without what the outputs do not need."""
        needed, nodes = set(graph.OUTPUTS), []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                node.ClearField("name")
                needed.update(node.input)
                nodes.append(node)
        value, kinds = helper.make_tensor_value_info, onnx.TensorProto
        probabilities, neuron, distance = graph.OUTPUTS
        return helper.make_graph(
            nodes[::-1],
            "hissgear",
            [value(graph.INPUT, kinds.FLOAT, ["rows", feature_count])],
            [
                value(probabilities, kinds.FLOAT, ["rows", class_count]),
                value(neuron, kinds.INT64, ["rows"]),
                value(distance, kinds.FLOAT, ["rows"]),
            ],
            [tensor for tensor in self.tensors if tensor.name in needed],
        )


def _through_lens(build: _Builder, rows: str, lens: Lens) -> str:
    def single(halves: Floats) -> str:
        return build.add("Cast", halves, to=onnx.TensorProto.FLOAT)

    whitened = build.add("MatMul", rows, single(lens.whitening))
    whitened = build.add("Mul", whitened, lens.whitened_gain)
    if not lens.layers:
        return whitened
    for position, (weights, biases) in enumerate(lens.layers):
        rows = build.add("MatMul", build.add("Relu", rows) if position else rows, single(weights))
        rows = build.add("Add", rows, single(biases))
    likeness = build.add("Mul", build.add("Softmax", rows, axis=1), lens.likeness_gain)
    return build.add("Concat", whitened, likeness, axis=1)


def _graph(classifier: Classifier, feature_count: int) -> onnx.GraphProto:
    build, scaling = _Builder(), classifier.scaling
    class_count = len(classifier.rules.labels)
    probabilities, neuron, distance = graph.OUTPUTS
    chosen = build.add("Gather", graph.INPUT, scaling.columns, axis=1)
    rows = build.add("Mul", build.add("Sub", chosen, scaling.means), scaling.factors)
    if scaling.lens is not None:
        rows = _through_lens(build, rows, scaling.lens)
    build.embed(classifier.som, rows, "m")
    build.add("Identity", "mwinner", out=neuron)
    build.add("ReduceMin", "mdistances", out=distance, axes=[1], keepdims=0)
    if classifier.svm is None:
        penalties = neuron_penalties(classifier.som, class_count)
        own = build.add(
            "Unsqueeze", "mdistances", build.add("Cast", [1], to=onnx.TensorProto.INT64)
        )
        nearest = build.add("ReduceMin", build.add("Add", own, penalties), axes=[2], keepdims=0)
        logits = build.add("Mul", nearest, -classifier.sharpness)
    else:
        build.embed(classifier.svm, rows, "s")
        pairs, signs = duels_of_each_class(class_count)
        duels = build.add("Gather", "smargins", pairs, axis=1)
        sharpened = build.add("Mul", duels, signs * classifier.sharpness)
        logits = build.add("ReduceMin", sharpened, axes=[2], keepdims=0)
    build.add("Softmax", logits, out=probabilities, axis=1)
    return build.finish(feature_count, class_count)


def _prove(content: bytes, classifier: Classifier, rows: Floats) -> None:
    probabilities, neurons, distances = graph.Graph(content, feature_count=rows.shape[1]).run(rows)
    expected, _, least = classifier.run(rows)
    # Rounding may break a tie between two neurons either way, so the choice is judged by distance.
    to_chosen = classifier.som.distances(classifier.scaling(rows))[np.arange(len(rows)), neurons]
    pairs = [(probabilities, expected), (to_chosen, least), (distances, least)]
    for name, (ours, theirs) in zip(graph.OUTPUTS, pairs, strict=True):
        if not np.allclose(ours, theirs, rtol=TOLERANCE / 10, atol=TOLERANCE):
            raise ExportError(
                f"the exported model disagrees with the trained one about {name}, so nothing was "
                "written.\nUpgrade onnxruntime and skl2onnx, and train again."
            )
    Model(content, name="the exported model")


def export(
    classifier: Classifier, recipe: Recipe, provenance: Provenance, *, proof: Floats
) -> bytes:
    """The file's bytes. Raises ExportError unless it agrees with the estimators on `proof`."""
    probe = np.round(probe_features(recipe).astype(float), 4)
    probe_probabilities = classifier.run(probe.astype(np.float32)[None])[0][0]
    description = Description(
        recipe=recipe,
        rules=classifier.rules,
        map_shape=(classifier.som.rows, classifier.som.columns),
        map_classes=tuple(classifier.som.neuron_labels_.tolist()),
        provenance=provenance,
        self_test=SelfTest(
            features=tuple(probe.tolist()), probabilities=tuple(probe_probabilities.tolist())
        ),
    )
    model = helper.make_model(
        _graph(classifier, recipe.feature_count),
        producer_name="hissgear",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    helper.set_model_props(
        model,
        {
            container.VERSION_KEY: str(container.FORMAT_VERSION),
            container.DESCRIPTION_KEY: description.to_json(),
        },
    )
    onnx.checker.check_model(model)
    content = container.sealed(model.SerializeToString())
    _prove(content, classifier, proof[:: len(proof) // PROOF_ROWS + 1])
    return content
