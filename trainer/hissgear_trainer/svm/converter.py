"""SmoSVC as an ONNX graph, with the outputs `label` and `margins` (rows, pairs)."""

import numpy as np
from skl2onnx.common.data_types import FloatTensorType

from hissgear_trainer.onnx_nodes import Nodes, register_classifier
from hissgear_trainer.svm.duels import pair_signs
from hissgear_trainer.svm.estimator import SmoSVC


def _write_graph(nodes: Nodes, machine: SmoSVC, rows: str) -> list[str]:
    margins = nodes.add("Add", _kernel_sums(nodes, machine, rows), machine.pair_intercepts_)
    scores = _vote_scores(nodes, margins, len(machine.classes_))
    winners = nodes.add("ArgMax", scores, axis=1, keepdims=0)
    return [nodes.labels(machine.classes_, winners), nodes.single(margins)]


def _kernel_sums(nodes: Nodes, machine: SmoSVC, rows: str) -> str:
    if machine.gamma_ is None:
        return nodes.add("MatMul", rows, machine.support_vectors_.T @ machine.pair_coefficients_)
    if machine.reduced_:
        centres = nodes.matrix(machine.reduced_.centres)
        coefficients = nodes.matrix(machine.reduced_.coefficients)
    else:
        centres = nodes.constant(machine.support_vectors_)
        coefficients = nodes.constant(machine.pair_coefficients_)
    origin = machine.support_vectors_.mean(axis=0).astype(np.float32)
    distances = nodes.squared_distances(rows, centres, origin=origin)
    kernel = nodes.add("Exp", nodes.add("Mul", distances, -machine.gamma_))
    return nodes.add("MatMul", kernel, coefficients)


def _vote_scores(nodes: Nodes, margins: str, class_count: int) -> str:
    """`duels.vote_scores`, doubled and less a constant, which changes no winner."""
    signs = nodes.double(pair_signs(class_count).astype(np.int8))
    sums = nodes.add("MatMul", margins, signs)
    ceiling = nodes.add("Mul", nodes.add("Add", nodes.add("Abs", sums), 1.0), 1.5)
    votes = nodes.add("MatMul", nodes.add("Sign", margins), signs)
    return nodes.add("Add", votes, nodes.add("Div", sums, ceiling))


register_classifier(
    SmoSVC,
    more_outputs=lambda machine: {"margins": FloatTensorType([None, len(machine.intercept_)])},
    write_graph=_write_graph,
)
