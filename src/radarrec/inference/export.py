"""A recognizer as an ONNX graph: raw spectra and kinematics in, calibrated probabilities out."""

import contextlib
import copy
import io
import json
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from radarrec import __version__
from radarrec.errors import RadarrecError, one_line
from radarrec.files import replacing
from radarrec.inference.member import Description, Ensemble

INPUTS, OUTPUT = ("doppler", "kinematics"), "probabilities"
CHECKED_BATCHES, TOLERANCE = (1, 2, 7), 1e-4


class Session:
    """ONNX Runtime behind the same two arrays that the network takes."""

    def __init__(self, graph: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
        options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between calls
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._takes_kinematics = len(self._session.get_inputs()) == len(INPUTS)

    def __call__(self, doppler: np.ndarray, kinematics: np.ndarray) -> np.ndarray:
        inputs = (
            {"doppler": doppler, "kinematics": kinematics}
            if self._takes_kinematics
            else {"doppler": doppler}
        )
        return self._session.run([OUTPUT], inputs)[0]


def export_onnx(network: Ensemble, description: Description, path: Path) -> Path:
    name = description.model.name
    if any(hasattr(member.model, "fit") for member in network.members):
        raise RadarrecError(
            f"{name} is no neural network, so it has no ONNX form. Use radarrec.load."
        )
    network = copy.deepcopy(network).cpu()
    example, batch = example_inputs(network, description, 3), torch.export.Dim("batch")
    try:
        with _quietly():
            program: Any = torch.onnx.export(
                network,
                example,
                input_names=INPUTS[: len(example)],
                output_names=[OUTPUT],
                dynamic_shapes=[{0: batch}] * len(example),
                dynamo=True,
                verbose=False,
            )
    except Exception as error:
        cause = one_line(error.__cause__ or error)[:300]
        raise RadarrecError(
            f"PyTorch cannot export {name} ({cause}). Use radarrec.load."
        ) from error
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the exporting machine's paths
    facts = description.model_dump(
        include={"classes", "columns", "window", "stride", "signal", "doppler_hz", "simulated"}
    )
    for key, value in (facts | {"radarrec": __version__}).items():
        model.metadata_props.add(key=key, value=json.dumps(value, ensure_ascii=False))
    graph = model.SerializeToString()
    check_agreement(Session(graph), network, description)
    with replacing(path) as scratch:
        scratch.write_bytes(graph)
    return path


def traced_session(network: Ensemble, description: Description) -> Session | None:
    """A checked session for scoring on the spot, or None if the network will not have one.

    Tracing takes a fraction of a second, where the exporter proper takes several.
    """
    example = example_inputs(network, description, 3)
    graph: Any = io.BytesIO()
    names = list(INPUTS[: len(example)])
    try:
        with _quietly():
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
                "was not "
                "written. Use radarrec.load."
            )


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporters report at length on their own workings."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
