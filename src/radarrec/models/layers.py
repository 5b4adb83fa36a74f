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


def mlp_head(features: int, hidden: int, classes: int, dropout: float) -> nn.Module:
    return nn.Sequential(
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
