"""Models by name."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import nn

from radarrec.registry import Registry

SIZES = frozenset(
    {"doppler_bins", "kinematic_dim", "num_classes", "range_cells", "frames", "columns"}
)
MODELS = Registry("model", "model", supplied=SIZES)


def register_model(
    name: str, build: Callable[..., nn.Module], settings: Mapping[str, Any] | None = None
) -> None:
    """Make `model=NAME` call `build`.

    It is given whichever it names of `doppler_bins`, `kinematic_dim`, `num_classes`, `range_cells`,
    `frames` and `columns`. Its other parameters become `model.*` settings. `settings` are defaults
    that come with it, such as `{"trainer.lr": 3e-4}`.
    """
    MODELS.register(name, build, settings or {})


def create_model(
    name: str, *, doppler_bins: int, num_classes: int, kinematic_dim: int = 0, **options: Any
) -> nn.Module:
    """`create_model("dsstcagcn", doppler_bins=512, kinematic_dim=4, num_classes=6, tau=2)`"""
    sizes = {key: options.pop(key) for key in SIZES & options.keys()}
    return MODELS.build(
        name,
        options,
        doppler_bins=doppler_bins,
        kinematic_dim=kinematic_dim,
        num_classes=num_classes,
        **sizes,
    )
