"""The map as an ONNX graph, with the outputs `label`, `winner` and `distances` (rows, neurons)."""

import numpy as np
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType

from hissgear_trainer.onnx_nodes import Nodes, register_classifier
from hissgear_trainer.som.estimator import TIE_SHARE, SelfOrganizingMap


def _write_graph(nodes: Nodes, som: SelfOrganizingMap, rows: str) -> list[str]:
    stored = som.stored_weights_
    signed = nodes.squared_distances(rows, nodes.matrix(stored), origin=stored.middle)
    squared = nodes.add("Abs", signed)
    winners = _first_lowest(nodes, squared)
    neuron_classes = som.classes_.searchsorted(som.neuron_labels_).astype(np.int32)
    labels = nodes.labels(som.classes_, nodes.add("Gather", neuron_classes, winners))
    return [labels, winners, nodes.single(nodes.add("Sqrt", squared))]


def _first_lowest(nodes: Nodes, squared: str) -> str:
    """Raise everything that ties with the lowest to one value, and take the first of them."""
    # Not ReduceMin and ReduceMax, whose form changed in opset 18.
    lowest, highest = (
        nodes.add("GatherElements", squared, nodes.add(search, squared, axis=1), axis=1)
        for search in ("ArgMin", "ArgMax")
    )
    limits = nodes.add("Add", lowest, nodes.add("Mul", highest, TIE_SHARE))
    return nodes.add("ArgMin", nodes.add("Max", squared, limits), axis=1, keepdims=0)


register_classifier(
    SelfOrganizingMap,
    more_outputs=lambda som: {
        "winner": Int64TensorType([None]),
        "distances": FloatTensorType([None, len(som.weights_)]),
    },
    write_graph=_write_graph,
)
