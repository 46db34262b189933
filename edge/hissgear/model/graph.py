"""The model's ONNX graph: features in; probabilities, winning neuron and its distance out."""

import numpy as np
import onnxruntime

from hissgear.arrays import Floats, Indices

INPUT = "features"
OUTPUTS = ["probabilities", "neuron", "map_distance"]


class Graph:
    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # One row at a time: a thread pool would only spin and drain the battery.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            content, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )

    def run(self, rows: Floats) -> tuple[Floats, Indices, Floats]:
        probabilities, neurons, distances = self._session.run(
            OUTPUTS, {INPUT: rows.astype(np.float32, copy=False)}
        )
        return probabilities, neurons, distances
