"""Running an ONNX graph, and checking it against the network that it came from."""

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from radarrec.errors import RadarrecError
from radarrec.inference.member import Description, Ensemble

INPUTS, OUTPUT = ("doppler", "kinematics"), "probabilities"
CHECKED_BATCHES, TOLERANCE = (1, 2, 7), 1e-4


class Session:
    """ONNX Runtime behind the same two arrays that the network takes.

    It has one thread. Operations this small lose more by being shared than they gain, so callers
    share out whole windows instead.
    """

    def __init__(self, graph: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._takes_kinematics = len(self._session.get_inputs()) == len(INPUTS)

    def __call__(self, doppler: np.ndarray, kinematics: np.ndarray) -> np.ndarray:
        inputs = (
            {"doppler": doppler, "kinematics": kinematics}
            if self._takes_kinematics
            else {"doppler": doppler}
        )
        return self._session.run([OUTPUT], inputs)[0]


def traced_session(network: Ensemble, description: Description) -> Session | None:
    """A checked session for scoring on the spot, or None if the network will not have one.

    Tracing takes a fraction of a second, where the exporter proper takes several.
    """
    example = example_inputs(network, description, 3)
    graph: Any = io.BytesIO()
    names = list(INPUTS[: len(example)])
    try:
        with quietly():
            axes = {name: {0: "batch"} for name in names}
            torch.onnx.export(
                network,
                example,
                graph,
                input_names=names,
                output_names=[OUTPUT],
                dynamic_axes=axes,
                dynamo=False,
            )
        session = Session(graph.getvalue())
        check_agreement(session, network, description)
    except Exception:
        logging.getLogger(__name__).debug("Scoring stays in PyTorch", exc_info=True)
        return None
    return session


def example_inputs(
    network: Ensemble, description: Description, batch: int
) -> tuple[torch.Tensor, ...]:
    doppler, kinematics = network.members[0].scaler.typical((batch, *description.input_shape))
    return (doppler, kinematics) if description.columns else (doppler,)


@torch.no_grad()
def check_agreement(session: Session, network: Ensemble, description: Description) -> None:
    for batch in CHECKED_BATCHES:
        inputs = example_inputs(network, description, batch)
        gap = np.abs(
            session(inputs[0].numpy(), inputs[-1].numpy()) - network(*inputs).numpy()
        ).max()
        if not gap <= TOLERANCE:
            raise RadarrecError(
                f"The ONNX graph differs from PyTorch by {gap:.1e} at batch size {batch}, so it "
                "was not written. Use radarrec.load."
            )


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """The exporters report at length on their own workings."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
