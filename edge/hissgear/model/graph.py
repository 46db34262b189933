"""The model's ONNX graph: features in; probabilities, winning neuron and its distance out."""

from functools import cache

import numpy as np
import onnxruntime

from hissgear.arrays import Floats, Indices

INPUT = "features"
OUTPUTS = ["probabilities", "neuron", "map_distance"]
MAX_WORKING_BYTES = 128 << 20


def _session(content: bytes, *, confined: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One row at a time: a thread pool would only spin and drain the battery.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    if confined:
        _register_small_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        # Folding constants would take memory from outside the arena.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(
        content, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


@cache
def _register_small_arena() -> None:
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    limits = onnxruntime.OrtArenaCfg({"max_mem": MAX_WORKING_BYTES})
    onnxruntime.create_and_register_allocator(memory, limits)


class Graph:
    def __init__(self, content: bytes, *, feature_count: int) -> None:
        """A trial run in bounded memory comes first, and raises if the graph needs more."""
        trial = np.zeros((1, feature_count), np.float32)
        _session(content, confined=True).run(OUTPUTS, {INPUT: trial})
        self._session = _session(content, confined=False)

    def run(self, rows: Floats) -> tuple[Floats, Indices, Floats]:
        probabilities, neurons, distances = self._session.run(
            OUTPUTS, {INPUT: rows.astype(np.float32, copy=False)}
        )
        return probabilities, neurons, distances
