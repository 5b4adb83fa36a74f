"""Features of a window that need no training, in the manner of ROCKET (arXiv:1910.13051)."""

import math
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from radarrec.dsp.arrays import in_blocks, over_noise_floor
from radarrec.models.layers import BandMeans

TIME_STEPS, DOPPLER_STEPS = (1, 4, 16, math.inf), (1, 2, 8)  # frames and bins averaged into one
KERNEL = (3, 5)
SPANS, BANDS = 3, 4  # of time and of Doppler, in which a response's energy is taken


class Scale(nn.Module):
    """Random kernels on the logarithm of the power, averaged down to `size`."""

    kernels: Tensor

    def __init__(self, shape: tuple[int, int], size: tuple[int, int], count: int) -> None:
        super().__init__()
        height, width = min(KERNEL[0], size[0]), min(KERNEL[1], size[1])
        kernels = torch.randn(count, 1, height, width)
        # Most answer to shape alone, and the rest to the level too.
        kernels[count // 6 :] -= kernels[count // 6 :].mean((2, 3), keepdim=True)
        self.register_buffer("kernels", kernels / kernels[0].numel() ** 0.5)
        rows, columns = size[0] - height + 1, size[1] - width + 1
        self.responses = 2 * count * rows * columns
        self.shrunk = BandMeans(shape, size)
        self.pooled = BandMeans((rows, columns), (min(SPANS, rows), min(BANDS, columns)))

    def forward(self, power: Tensor) -> Tensor:
        """[B, T, F] -> the peak and the energies of each sign of each kernel's response."""
        level = (self.shrunk(power) + 0.25).log()
        response = functional.conv2d(level[:, None], torch.cat([self.kernels, -self.kernels]))
        squares = response.relu_().square()
        energy = self.pooled(squares)
        features = [squares.amax((2, 3))[..., None], energy.mean(2)]
        if energy.shape[2] > 1:
            features.append(energy.mean(3))
        return torch.cat(features, -1).flatten(1)


class FixedFeatures(nn.Module):
    """Linear magnitudes [B, T, F] at any gain -> [B, N].

    Averaging power before the logarithm lifts weak lines out of noise, and each scale trades that
    against detail in another way.
    """

    def __init__(self, frames: int, bins: int, kernels: int, most_pixels: int = 4096) -> None:
        super().__init__()
        sizes = {
            (max(1, math.ceil(frames / time)), math.ceil(bins / doppler))
            for time, doppler in product(TIME_STEPS, DOPPLER_STEPS)
        }
        kept = sorted(size for size in sizes if math.prod(size) <= most_pixels or size[0] == 1)
        self.scales = nn.ModuleList(Scale((frames, bins), size, kernels) for size in kept)

    def forward(self, doppler: Tensor) -> Tensor:
        power = over_noise_floor(doppler).square()
        scales: Any = self.scales
        features = [in_blocks(scale, power, scale.responses) for scale in scales]
        return (torch.cat(features, 1) + 1e-3).log()
