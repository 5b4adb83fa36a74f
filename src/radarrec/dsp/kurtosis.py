"""Spectral kurtosis: how far each Doppler bin is from steady Gaussian noise."""

import math

import torch
from torch import Tensor

from radarrec.dsp.arrays import also_numpy, in_blocks
from radarrec.errors import NotApplicable

MIN_FRAMES = 4


@also_numpy
def spectral_kurtosis(magnitudes: Tensor) -> Tensor:
    """mean(|S|^4) / mean(|S|^2)^2 - 2 over frames: [..., frames, bins] -> [..., bins].

    It tends to 0 for complex Gaussian noise (the mean over M frames is -2 / (M + 1)), is -1 for a
    steady tone, and is large for flashes. A silent bin gives 0.

    Args:
        magnitudes: Linear magnitudes of at least four frames.

    Returns:
        The kurtosis of each bin, as a tensor or an array like `magnitudes`.

    Example:
        >>> spectral_kurtosis(torch.ones(16, 3))
        tensor([-1., -1., -1.])
    """
    frames = magnitudes.shape[-2]
    if frames < MIN_FRAMES:
        raise NotApplicable(
            f"Spectral kurtosis needs at least {MIN_FRAMES} frames, not {frames}. "
            "Raise data.window."
        )
    if magnitudes.ndim == 2:
        return _kurtosis(magnitudes)
    return in_blocks(_kurtosis, magnitudes, math.prod(magnitudes.shape[1:]))


def _kurtosis(magnitudes: Tensor) -> Tensor:
    frames = magnitudes.shape[-2]
    magnitudes = magnitudes.abs().to(torch.promote_types(magnitudes.real.dtype, torch.float32))
    peak = magnitudes.amax(-2, keepdim=True)
    # With the peak at 1, fourth powers neither overflow nor vanish.
    power = (magnitudes / torch.where(peak > 0, peak, 1)).square()
    mean_power = power.mean(-2)
    kurtosis = power.square().mean(-2) / mean_power.clamp_min(0.5 / frames).square() - 2
    return torch.where(mean_power > 0, kurtosis, 0)
