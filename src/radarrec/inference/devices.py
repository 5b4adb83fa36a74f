"""Where tensors live."""

import torch

from radarrec.errors import RadarrecError


def pick_device(name: str | torch.device) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        device = torch.device("meta")
    if device.type not in ("cpu", "cuda"):
        raise RadarrecError(f"device={name} is not supported. Give auto, cpu, cuda or cuda:N.")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise RadarrecError(f"device={name} is not on this machine. Give device=cpu.")
    return device
