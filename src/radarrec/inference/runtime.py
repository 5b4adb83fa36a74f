"""Running an exported graph on ONNX Runtime."""

import math
from typing import Any

import numpy as np

from radarrec.threads import brief_map, thread_count

FEWEST_WINDOWS, MOST_WINDOWS = 4, 16  # that repay a thread, and that stay in its cache


def open_session(graph: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Session:
    """ONNX Runtime behind the same two arrays that the network takes.

    Operations this small lose more by being shared among threads than they gain, so each thread
    gets whole windows.
    """

    def __init__(self, graph: bytes) -> None:
        self._graph, self._session = graph, open_session(graph)
        self._inputs = [node.name for node in self._session.get_inputs()]

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Session, (self._graph,)

    def __call__(self, doppler: np.ndarray, kinematics: np.ndarray) -> np.ndarray:
        if len(doppler) <= FEWEST_WINDOWS:
            return self._run(doppler, kinematics)
        size = min(max(math.ceil(len(doppler) / thread_count()), FEWEST_WINDOWS), MOST_WINDOWS)
        parts = [slice(first, first + size) for first in range(0, len(doppler), size)]
        return np.concatenate(brief_map(lambda i: self._run(doppler[i], kinematics[i]), parts))

    def _run(self, *arrays: np.ndarray) -> np.ndarray:
        given = dict(zip(self._inputs, arrays, strict=False))
        return self._session.run(["probabilities"], given)[0]
