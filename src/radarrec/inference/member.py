"""One fold's way from raw windows to probabilities, and what it takes to rebuild it."""

from typing import Any

import torch
from torch import Generator, Tensor, nn

from radarrec.data.batches import with_scaled_noise
from radarrec.data.scaling import Scaler
from radarrec.data.signal import SignalSettings
from radarrec.dsp.arrays import centre_cell
from radarrec.models.registry import MODELS
from radarrec.settings import NamedSection, NoiseSettings, ScalingSettings, Section

Noise = tuple[NoiseSettings, Generator]


class Description(Section):
    """All that a recognizer is, apart from its weights."""

    model: NamedSection
    data: NamedSection
    classes: tuple[str, ...]
    columns: tuple[str, ...]
    frame_shape: tuple[int, ...]
    doppler_hz: tuple[float, ...] | None
    frame_period_s: float | None
    window: int
    stride: int
    scaling: ScalingSettings
    signal: SignalSettings | None
    simulated: bool
    protocol: str

    @property
    def all_cells(self) -> bool:
        """Whether the model takes the range cells beside the target's."""
        return len(self.frame_shape) == 2 and "range_cells" in MODELS.parameters(self.model.name)

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.window, *(self.frame_shape if self.all_cells else self.frame_shape[-1:])


class Member(nn.Module):
    temperature: Tensor

    def __init__(self, description: Description, **model_options: Any) -> None:
        super().__init__()
        self.all_cells = description.all_cells
        self.scaler = Scaler(description.scaling, description.columns)
        self.model = MODELS.build(
            description.model.name,
            {**description.model.options, **model_options},
            doppler_bins=description.frame_shape[-1],
            range_cells=description.frame_shape[0] if self.all_cells else 1,
            frames=description.window,
            kinematic_dim=len(self.scaler.columns),
            columns=self.scaler.columns,
            num_classes=len(description.classes),
        )
        self.register_buffer("temperature", torch.tensor(1.0))
        self.seen: list[str] = []  # fingerprints of the recordings that shaped it
        self.seen_groups: list[str] = []
        self.held_out: dict[str, list[int]] = {}  # fingerprint -> starts of its test windows

    def scaled(self, doppler: Tensor, kinematics: Tensor) -> tuple[Tensor, Tensor]:
        return self.scaler(doppler if self.all_cells else centre_cell(doppler), kinematics)

    def forward(self, doppler: Tensor, kinematics: Tensor, noise: Noise | None = None) -> Tensor:
        inputs = self.scaled(doppler, kinematics)
        if noise is not None:
            inputs = with_scaled_noise(*inputs, *noise)
        return (self.model(*inputs) / self.temperature).softmax(-1)


class Ensemble(nn.Module):
    """The mean probabilities of a run's folds."""

    def __init__(self, members: list[Member]) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)

    def forward(
        self, doppler: Tensor, kinematics: Tensor | None = None, noise: Noise | None = None
    ) -> Tensor:
        if kinematics is None:
            kinematics = doppler.new_zeros(doppler.shape[0], doppler.shape[1], 0)
        each = [member(doppler, kinematics, noise) for member in self.members]
        return each[0] if len(each) == 1 else torch.stack(each).mean(0)
