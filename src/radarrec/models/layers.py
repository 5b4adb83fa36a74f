"""What several models are built from."""

import torch
from torch import Tensor, nn

from radarrec.dsp.arrays import centre_cell


class Classifier(nn.Module):
    """Pooled `features`, which t-SNE and transfer can use, followed by a `head`."""

    head: nn.Module

    def features(self, doppler: Tensor, kinematics: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, doppler: Tensor, kinematics: Tensor | None = None) -> Tensor:
        if kinematics is None:
            kinematics = doppler.new_zeros(*doppler.shape[:2], 0)
        return self.head(self.features(doppler, kinematics))


def without_cpu_autocast() -> torch.autocast:
    """For tiny products, which a CPU takes longer to set up in bfloat16 than to do in float32."""
    return torch.autocast("cpu", enabled=False)


class _Head(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        with without_cpu_autocast():
            return super().forward(input.to(next(self.parameters()).dtype))


def mlp_head(features: int, hidden: int, classes: int, dropout: float) -> nn.Module:
    return _Head(
        nn.Linear(features, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, classes)
    )


def early_fusion(doppler: Tensor, kinematics: Tensor) -> Tensor:
    """Both streams side by side in each frame (equation 7)."""
    spectra = centre_cell(doppler)
    return torch.cat([spectra, kinematics], -1) if kinematics.shape[-1] else spectra


def resized(image: Tensor, height: int, width: int) -> Tensor:
    """Anti-aliased bilinear resizing of the last two axes, as two products that export anywhere."""

    def weights(size: int, new_size: int) -> Tensor:
        step = size / new_size
        centres = (torch.arange(new_size, device=image.device) + 0.5) * step - 0.5
        distance = (torch.arange(size, device=image.device) - centres[:, None]).abs()
        triangle = (1 - distance / max(step, 1)).clamp_min(0)
        return (triangle / triangle.sum(1, keepdim=True)).to(image.dtype)

    rows, columns = int(image.shape[-2]), int(image.shape[-1])
    image = image if columns == width else image @ weights(columns, width).T
    return image if rows == height else weights(rows, height) @ image


class BandMeans(nn.Module):
    """The last two axes, of `shape`, averaged down to `size` bands that do not overlap."""

    rows: Tensor | None
    columns: Tensor | None

    def __init__(self, shape: tuple[int, int], size: tuple[int, int]) -> None:
        super().__init__()
        for name, count, bands in zip(("rows", "columns"), shape, size, strict=True):
            member = (torch.arange(count) * bands // count == torch.arange(bands)[:, None]).float()
            weights = None if count == bands else member / member.sum(1, keepdim=True)
            self.register_buffer(name, weights, persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        values = values if self.rows is None else self.rows @ values
        return values if self.columns is None else values @ self.columns.T


def track_summary(kinematics: Tensor) -> Tensor:
    """The mean, spread and trend of each column: [B, T, Z] -> [B, 3 Z]."""
    mean = kinematics.mean(1, keepdim=True)
    time = torch.linspace(-1, 1, int(kinematics.shape[1]), device=kinematics.device)[:, None]
    change = kinematics - mean
    return torch.cat([mean[:, 0], change.abs().mean(1), (change * time).mean(1)], 1)


def cadence_spectra(magnitudes: Tensor, rows: int) -> Tensor:
    """How strongly each Doppler bin pulses, at each rate: [B, T, F] -> [B, rows, F]."""
    frames = int(magnitudes.shape[1])
    time = torch.arange(frames, device=magnitudes.device)
    angles = 2 * torch.pi / frames * time[1 : frames // 2 + 1, None] * time
    change = magnitudes / (magnitudes.mean(1, keepdim=True) + 0.01)
    power = (angles.cos() @ change).square() + (angles.sin() @ change).square()
    return (resized(power, rows, int(magnitudes.shape[2])) / frames).log1p()
