"""Tensors from arrays, and the cells and levels of windows [B, T, (cells,) F]."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import torch
from torch import Tensor

BLOCK_VALUES = 2**20


def as_float_tensor(values: Any) -> Tensor:
    if not isinstance(values, Tensor):
        values = torch.from_numpy(np.require(values, requirements=["C", "W"]))
    return values if values.is_floating_point() or values.is_complex() else values.float()


def also_numpy(function: Callable[..., Tensor]) -> Callable[..., Any]:
    """Let a tensor function take a NumPy array first, and answer in kind."""

    @wraps(function)
    def wrapper(values: Any, *args: Any, **kwargs: Any) -> Any:
        result = function(as_float_tensor(values), *args, **kwargs)
        return result if isinstance(values, Tensor) else result.numpy()

    return wrapper


def in_blocks(work: Callable[[Tensor], Tensor], batch: Tensor, values_each: int) -> Tensor:
    """`work(batch)`, a few items at a time, where each makes arrays of `values_each` on the way.

    On a CPU, mapping the memory for a large array takes longer than filling it.
    """
    size = max(1, BLOCK_VALUES // max(1, values_each))
    if torch.compiler.is_exporting() or not batch.is_cpu or len(batch) <= size:
        return work(batch)
    return torch.cat([work(block) for block in batch.split(size)])


def centre_cell(doppler: Tensor) -> Tensor:
    """The target's own range cell: [B, T, (cells,) F] -> [B, T, F]."""
    return doppler[:, :, doppler.shape[2] // 2] if doppler.ndim == 4 else doppler


def per_window(values: Tensor, like: Tensor) -> Tensor:
    """One value for each window, shaped to broadcast over `like`."""
    return values.reshape(-1, *[1] * (like.ndim - 1))


def noise_floor(doppler: Tensor) -> Tensor:
    """Each window's geometric mean, shaped to broadcast. Most bins hold only noise.

    Blanked bins have no level, and do not count.
    """
    heard, axes = (doppler > 0).to(doppler.dtype), tuple(range(1, doppler.ndim))
    log = doppler.clamp_min(1e-30).log_().mul_(heard).mean(axes, keepdim=True)
    share = heard.mean(axes, keepdim=True)
    return (log / share.clamp_min(1e-9)).exp() * share.sign()


def over_noise_floor(doppler: Tensor) -> Tensor:
    """Magnitudes as ratios to their window's noise floor, which no gain changes."""
    return (doppler / noise_floor(doppler).clamp_min(1e-30)).clamp_max_(1e8)  # squares stay finite


def window_rms(doppler: Tensor) -> Tensor:
    """The root mean square of each window's centre cell, shaped to broadcast."""
    cell = centre_cell(doppler)
    peak = cell.abs().amax((1, 2), keepdim=True).clamp_min(1e-30)  # squares could overflow
    return per_window(peak * (cell / peak).square().mean((1, 2), keepdim=True).sqrt(), doppler)
