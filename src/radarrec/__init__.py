"""Recognise small radar targets from Doppler data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.1"

# Imported on first use, so that `radarrec --help` does not wait for torch.
_HOMES = {
    "RadarClassifier": "estimator",
    "RadarrecError": "errors",
    "Recognizer": "inference.recognizer",
    "Recording": "data.recording",
    "Run": "training.run",
    "Signal": "data.signal",
    "ablate": "api",
    "create_model": "models.registry",
    "evaluate": "api",
    "inspect": "api",
    "load": "inference.recognizer",
    "load_dataset": "datasets.registry",
    "register_dataset": "datasets.registry",
    "register_model": "models.registry",
    "torch_datasets": "api",
    "train": "api",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from radarrec.api import ablate as ablate
    from radarrec.api import evaluate as evaluate
    from radarrec.api import inspect as inspect
    from radarrec.api import torch_datasets as torch_datasets
    from radarrec.api import train as train
    from radarrec.data.recording import Recording as Recording
    from radarrec.data.signal import Signal as Signal
    from radarrec.datasets.registry import load_dataset as load_dataset
    from radarrec.datasets.registry import register_dataset as register_dataset
    from radarrec.errors import RadarrecError as RadarrecError
    from radarrec.estimator import RadarClassifier as RadarClassifier
    from radarrec.inference.recognizer import Recognizer as Recognizer
    from radarrec.inference.recognizer import load as load
    from radarrec.models.registry import create_model as create_model
    from radarrec.models.registry import register_model as register_model
    from radarrec.training.run import Run as Run


def __getattr__(name: str) -> Any:
    if name in ("dsp", "models"):
        return import_module(f"radarrec.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'radarrec' has no attribute {name!r}")
    return getattr(import_module(f"radarrec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
