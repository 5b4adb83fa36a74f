"""Kinematics that do not depend on where the radar stands."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from radarrec.data.recording import AZIMUTH, ELEVATION, POSITION, RADIAL_SPEED, RANGE

MOTION = ("speed", "acceleration", "turn_rate", "climb", "height")


def _has_position(columns: Sequence[str]) -> bool:
    return RANGE in columns and AZIMUTH in columns


def motion_columns(columns: Sequence[str]) -> tuple[str, ...]:
    if not _has_position(columns):
        return tuple(columns)
    return (*MOTION, *(name for name in columns if name not in POSITION))


@cache
def _parabola(frames: int) -> np.ndarray:
    """Matrices [3, T, T] that give the value, slope and curvature of a least-squares parabola.

    Angle jitter moves a position further than a target travels in a frame, and trackers repeat
    rows, so differences of neighbouring frames would be mostly noise.
    """
    time = np.arange(frames) - (frames - 1) / 2
    degree = min(2, frames - 1)
    fit = np.polynomial.polynomial.polyfit(time, np.eye(frames), degree)
    derivatives = (np.polynomial.polynomial.polyder(fit, order) for order in range(3))
    return np.stack([np.polynomial.polynomial.polyval(time, terms).T for terms in derivatives])


def motion_features(kinematics: Tensor, columns: Sequence[str]) -> Tensor:
    """[B, T, Z] -> [B, T, len(motion_columns)], in metres and frames, compressed by asinh."""
    if not _has_position(columns):
        return kinematics
    named = {name: kinematics[..., index] for index, name in enumerate(columns)}
    range_m, azimuth = 1000 * named.pop(RANGE), named.pop(AZIMUTH)
    azimuth = (azimuth - azimuth[:, :1]) * (np.pi / 180)
    elevation = named.pop(ELEVATION, torch.zeros_like(azimuth)) * (np.pi / 180)
    ground = range_m * elevation.cos()
    along = ground * azimuth.cos() - ground[:, :1]
    place = torch.stack([along, ground * azimuth.sin(), range_m * elevation.sin()], -1)
    matrices = torch.tensor(_parabola(int(place.shape[1])), dtype=place.dtype).to(
        place.device, non_blocking=True
    )
    smooth, velocity, acceleration = (matrix @ place for matrix in matrices)
    speed = velocity[..., :2].square().sum(-1).sqrt()
    swerve = velocity[..., 0] * acceleration[..., 1] - velocity[..., 1] * acceleration[..., 0]
    if RADIAL_SPEED in named:
        named[RADIAL_SPEED] = named[RADIAL_SPEED].abs()
    motion = [
        speed,
        acceleration.square().sum(-1).sqrt(),
        swerve.abs() / (speed.square() + 1),
        velocity[..., 2].abs(),
        smooth[..., 2] / 30,
    ]
    return torch.cat([torch.stack(motion, -1).asinh(), *(v[..., None] for v in named.values())], -1)
