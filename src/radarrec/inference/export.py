"""A recognizer as an ONNX graph: raw spectra and kinematics in, calibrated probabilities out."""

import copy
import json
from pathlib import Path
from typing import Any

import torch

from radarrec import __version__
from radarrec.errors import RadarrecError, one_line
from radarrec.files import replacing
from radarrec.inference.member import Description, Ensemble
from radarrec.inference.runtime import (
    INPUTS,
    OUTPUT,
    Session,
    check_agreement,
    example_inputs,
    quietly,
)


def export_onnx(network: Ensemble, description: Description, path: Path) -> Path:
    name = description.model.name
    if any(hasattr(member.model, "fit") for member in network.members):
        raise RadarrecError(
            f"{name} is no neural network, so it has no ONNX form. Use radarrec.load."
        )
    network = copy.deepcopy(network).cpu()
    example, batch = example_inputs(network, description, 3), torch.export.Dim("batch")
    try:
        with quietly():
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
