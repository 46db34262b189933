"""What the converters share: a short way to write nodes into a skl2onnx graph.

Graphs take and give float32 but work in float64, as the estimators do. That costs microseconds,
and it is why the two agree on near ties.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, numpy_helper
from skl2onnx import update_registered_converter
from skl2onnx.common.data_types import Int64TensorType, StringTensorType

from hissgear.arrays import Floats
from hissgear_trainer.quantised import Quantised


class Nodes:
    """Adds nodes to one operator's graph. Every method returns the name of its result."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope = scope
        self._container = container

    def add(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Apply a standard operator to named results or to constants."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result: str = self._scope.get_unique_variable_name(operator.lower())
        self._container.add_node(
            operator, names, [result], op_version=self._container.target_opset, **attributes
        )
        return result

    def constant(self, values: ArrayLike) -> str:
        array = np.asarray(values)
        name: str = self._scope.get_unique_variable_name("constant")
        # Not add_initializer, which spends up to ten bytes on each small integer.
        self._container.initializers.append(numpy_helper.from_array(array, name))
        return name

    def double(self, values: str | ArrayLike) -> str:
        return self.add("Cast", values, to=TensorProto.DOUBLE)

    def single(self, values: str) -> str:
        return self.add("Cast", values, to=TensorProto.FLOAT)

    def matrix(self, stored: Quantised) -> str:
        """A float64 matrix. The runtime unpacks it once, as it loads the file."""
        offsets = self.add("Mul", self.double(stored.codes), self.double(stored.step))
        return self.add("Add", offsets, self.double(stored.middle))

    def squared_lengths(self, rows: str) -> str:
        """Shape (rows, 1)."""
        return self.add("ReduceSum", self.add("Mul", rows, rows), np.array([1], np.int64))

    def squared_distances(self, rows: str, centres: str, *, origin: Floats) -> str:
        """Shape (rows, centres). Rounding can leave a zero distance slightly negative."""
        shift = self.double(origin)
        rows, centres = self.add("Sub", rows, shift), self.add("Sub", centres, shift)
        products = self.add("MatMul", rows, self.add("Transpose", self.add("Mul", centres, -2.0)))
        partial = self.add("Add", products, self.add("Transpose", self.squared_lengths(centres)))
        return self.add("Add", partial, self.squared_lengths(rows))

    def labels(self, labels: NDArray[Any], positions: str) -> str:
        stored = labels.astype(object if _are_text(labels) else np.int64)
        return self.add("Gather", stored, positions)


def _are_text(labels: NDArray[Any]) -> bool:
    return isinstance(labels[0], str)


def register_classifier(
    estimator_type: type,
    *,
    more_outputs: Callable[[Any], Mapping[str, Any]],
    write_graph: Callable[[Nodes, Any, str], list[str]],
) -> None:
    """Teach skl2onnx a classifier whose outputs are `label`, then `more_outputs(estimator)`."""

    def parse(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> Any:
        operator = scope.declare_local_operator(alias, model)
        operator.inputs = inputs
        label_type = StringTensorType if _are_text(model.classes_) else Int64TensorType
        for name, kind in {"label": label_type([None]), **more_outputs(model)}.items():
            operator.outputs.append(scope.declare_local_variable(name, kind))
        return operator.outputs

    def convert(scope: Any, operator: Any, container: Any) -> None:
        nodes = Nodes(scope, container)
        rows = nodes.double(operator.inputs[0].full_name)
        results = write_graph(nodes, operator.raw_operator, rows)
        for result, output in zip(results, operator.outputs, strict=True):
            container.add_node("Identity", result, output.full_name)

    alias = f"Hissgear{estimator_type.__name__}"
    update_registered_converter(
        estimator_type,
        alias,
        shape_fct=lambda operator: None,  # The parser has declared every shape.
        convert_fct=convert,
        parser=parse,
    )
