"""Whether anything stands out of a window's background."""

import math

import torch
from torch import Tensor, nn

from radarrec.models.layers import BandMeans

FALSE_ALARMS = 1e-4  # the share of noise windows in which some patch may stand out
PATCHES = ((math.inf, 1), (math.inf, 8), (4, 2), (2, 16))  # frames by bins: lines, bands, flashes
DRIFT_MARGIN = 30.0  # in power
MEAN_OVER_GEOMETRIC_MEAN = math.exp(0.5772)  # of the power of Gaussian noise


class Contrast(nn.Module):
    """Magnitudes over their floor [B, T, F] -> the strongest patch [B], where noise stays below 1.

    The background is a smooth slope away from zero Doppler, so white, pink and brown noise are
    all background.
    """

    fitting: Tensor
    slopes: Tensor
    margin: Tensor

    def __init__(self, frames: int, bins: int, zero_bin: float) -> None:
        super().__init__()
        distance = (torch.arange(bins, dtype=torch.float64) - zero_bin).abs()
        terms = [distance**0, distance.clamp_min(1).log(), (distance / bins) ** 2]
        slopes = torch.stack(terms[: 3 if bins >= 16 else 1], 1)
        # Slow drift leaks into the bins at zero, so they shape no slope and need more to stand out.
        drifting = (distance < 1.5) & (bins >= 16)
        fitting = (slopes * ~drifting[:, None]).pinverse()
        self.register_buffer("fitting", fitting.T.float(), persistent=False)
        self.register_buffer("slopes", slopes.T.float(), persistent=False)
        margin = MEAN_OVER_GEOMETRIC_MEAN * torch.where(drifting, DRIFT_MARGIN, 1.0)
        self.register_buffer("margin", margin, persistent=False)
        sizes = [(max(1, int(frames / time)), max(1, bins // width)) for time, width in PATCHES]
        self.limits = [
            _noise_peak(frames * bins / math.prod(size), math.prod(size)) for size in sizes
        ]
        self.patches = nn.ModuleList(BandMeans((frames, bins), size) for size in sizes)

    def forward(self, level: Tensor) -> Tensor:
        log = torch.where(level > 0, level, 1).log_()  # a blank is taken to lie at the floor
        background = (2 * log.mean(1, keepdim=True)) @ self.fitting @ self.slopes
        power = level.square().div_(self.margin * background.exp())
        each = [
            (patch(power).amax((1, 2)) - 1) / (limit - 1)
            for patch, limit in zip(self.patches, self.limits, strict=True)
        ]
        return torch.stack(each).amax(0)


def _noise_peak(cells: float, patches: int) -> float:
    """A bound on the largest of `patches` means of `cells` noise powers, each of mean 1."""
    independent = max(1, cells / 2)  # tapered, overlapping frames share their noise
    rarity = math.log(patches / FALSE_ALARMS) / independent
    return 1 + math.sqrt(2 * rarity) + rarity
