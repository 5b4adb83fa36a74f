"""model.pt: tensors and plain values, which `torch.load(weights_only=True)` accepts."""

from pathlib import Path
from typing import Any

import torch

from radarrec import __version__
from radarrec.errors import RadarrecError, reading
from radarrec.files import PathLike, absolute, replacing
from radarrec.inference.devices import pick_device
from radarrec.inference.member import Description, Member
from radarrec.inference.recognizer import Recognizer

FORMAT_VERSION = 1
MODEL_FILE = "model.pt"


def write_versioned(path: Path, contents: dict[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        torch.save({"format_version": FORMAT_VERSION, "radarrec": __version__, **contents}, file)


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        contents = torch.load(path, map_location="cpu", weights_only=True)
        version = int(contents["format_version"])
    except Exception as error:
        raise RadarrecError(
            f"{path} is damaged, or is not from radarrec. Restore it, or train again."
        ) from error
    if version > FORMAT_VERSION:
        raise RadarrecError(
            f"{path} is in format {version}, newer than {FORMAT_VERSION}. Upgrade radarrec."
        )
    return contents


def member_state(member: Member) -> dict[str, Any]:
    weights = {name: tensor.cpu() for name, tensor in member.state_dict().items()}
    return {
        "weights": weights,
        "seen": member.seen,
        "seen_groups": member.seen_groups,
        "held_out": member.held_out,
    }


def restore_member(description: Description, state: dict[str, Any]) -> Member:
    no_download = {"pretrained": False} if description.model.options.get("pretrained") else {}
    with torch.random.fork_rng(devices=[]):
        member = Member(description, **no_download)
    member.load_state_dict(state["weights"])
    member.seen, member.seen_groups = state["seen"], state["seen_groups"]
    member.held_out = state["held_out"]
    return member


def save(recognizer: Recognizer, path: Path) -> None:
    members = [member_state(member) for member in recognizer.members]
    write_versioned(
        path, {"description": recognizer.description.model_dump(mode="json"), "members": members}
    )


def model_file(run: PathLike) -> Path:
    path = absolute(run)
    if path.is_dir() and not (path / MODEL_FILE).exists():
        raise RadarrecError(
            f"{path} has no {MODEL_FILE}. Give a finished run, or finish it with resume=true."
        )
    if not path.exists():
        raise RadarrecError(f"{path} does not exist. Give a run folder, or its {MODEL_FILE}.")
    return path / MODEL_FILE if path.is_dir() else path


def load(run: PathLike, device: str = "auto") -> Recognizer:
    """The recognizer of a run folder, or of its model.pt alone."""
    path, target = model_file(run), pick_device(device)
    contents = read_versioned(path)
    with reading(path, "Restore it, or train again."):
        description = Description.model_validate(contents["description"])
        members = [restore_member(description, state) for state in contents["members"]]
    return Recognizer(description, members, target)
