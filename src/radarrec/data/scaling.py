"""From raw windows to what a model takes, with statistics from the training data alone."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from radarrec.data.motion import motion_columns, motion_features
from radarrec.data.recording import AZIMUTH, RADIAL_SPEED
from radarrec.dsp.arrays import window_rms
from radarrec.errors import RadarrecError
from radarrec.settings import ScalingSettings

TINY = 1e-30
FLOOR_DEVIATIONS = 5.0  # a null in the spectrum is no more telling for being deeper


def wrap_degrees(angle: Tensor) -> Tensor:
    return angle - 360 * torch.round(angle / 360)


class Scaler(nn.Module):
    doppler_offset: Tensor
    doppler_scale: Tensor
    kinematic_offset: Tensor
    kinematic_scale: Tensor
    azimuth_centre: Tensor
    is_azimuth: Tensor

    def __init__(self, settings: ScalingSettings, columns: Sequence[str]) -> None:
        super().__init__()
        if settings.bin_mps and RADIAL_SPEED not in columns:
            raise RadarrecError(
                f"scaling.bin_mps needs the column {RADIAL_SPEED}. Give scaling.bin_mps=null."
            )
        self.settings, self.raw_columns = settings, tuple(columns)
        self.columns = (
            motion_columns(columns) if settings.kinematics == "motion" else tuple(columns)
        )
        self.unwraps = settings.kinematics == "feature" and AZIMUTH in columns
        self.register_buffer("doppler_offset", torch.tensor(0.0))
        self.register_buffer("doppler_scale", torch.tensor(1.0))
        self.register_buffer("kinematic_offset", torch.zeros(len(self.columns)))
        self.register_buffer("kinematic_scale", torch.ones(len(self.columns)))
        self.register_buffer("azimuth_centre", torch.tensor(0.0))
        self.register_buffer("is_azimuth", torch.tensor([c == AZIMUTH for c in columns]), False)

    @property
    def framewise(self) -> bool:
        """Whether a frame scales alike in every window, and so can be scaled once."""
        return self.settings.gain == "keep"

    def forward(self, doppler: Tensor, kinematics: Tensor) -> tuple[Tensor, Tensor]:
        return self.doppler(doppler, kinematics), self.kinematics(kinematics)

    def doppler(self, doppler: Tensor, kinematics: Tensor) -> Tensor:
        doppler = self._levelled(self._centred(doppler, kinematics))
        if self.settings.doppler != "db":
            return (doppler - self.doppler_offset) / self.doppler_scale
        floor = self.doppler_offset - FLOOR_DEVIATIONS * self.doppler_scale
        log = torch.maximum(doppler, floor.exp().clamp_min(TINY)).log_()
        return log.sub_(self.doppler_offset).div_(self.doppler_scale)

    def kinematics(self, kinematics: Tensor) -> Tensor:
        if not self.columns:
            return kinematics
        return (self._derived(kinematics) - self.kinematic_offset) / self.kinematic_scale

    def typical(self, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
        """Random raw windows on the CPU, of about the training data's size."""
        rng = torch.Generator().manual_seed(0)
        offset, scale = self.doppler_offset.item(), self.doppler_scale.item()
        noise = torch.randn(shape, generator=rng)
        doppler = (
            (offset + scale * noise).exp() if self.settings.doppler == "db" else scale * noise.abs()
        )
        kinematics = torch.rand(*shape[:2], len(self.raw_columns), generator=rng)
        if self.columns == self.raw_columns:
            kinematics = self.kinematic_offset.cpu() + self.kinematic_scale.cpu() * kinematics
        return doppler, kinematics

    def _centred(self, doppler: Tensor, kinematics: Tensor) -> Tensor:
        """Each frame rolled until the line at its radial speed lies where zero Doppler did."""
        if not self.settings.bin_mps:
            return doppler
        bins, speed = int(doppler.shape[-1]), kinematics[..., self.raw_columns.index(RADIAL_SPEED)]
        first = (speed / self.settings.bin_mps).round().long() % bins
        source = first[..., None] + torch.arange(bins, device=doppler.device)
        source = source if doppler.ndim == 3 else source[:, :, None].expand_as(doppler)
        return torch.cat([doppler, doppler], -1).gather(-1, source)

    def _levelled(self, doppler: Tensor) -> Tensor:
        return doppler if self.framewise else doppler / window_rms(doppler).clamp_min(TINY)

    def _derived(self, kinematics: Tensor) -> Tensor:
        if self.settings.kinematics == "motion":
            return motion_features(kinematics, self.raw_columns)
        if not self.unwraps:
            return kinematics
        # Azimuth counts from the training data's mean direction, and never jumps within a window.
        first = kinematics[:, :1]
        unwrapped = wrap_degrees(first - self.azimuth_centre) + wrap_degrees(kinematics - first)
        return torch.where(self.is_azimuth, unwrapped, kinematics)

    @torch.no_grad()
    def fit(self, doppler_batches: Iterable[Tensor], kinematics: Tensor) -> "Scaler":
        # As plain numbers: small tensors kept between large ones stop the heap from being reused.
        statistics = [self._statistics(self._levelled(batch)).tolist() for batch in doppler_batches]
        self._fit_doppler(torch.tensor(statistics, dtype=torch.float64))
        if self.columns:
            self._fit_kinematics(kinematics)
        return self

    def _statistics(self, doppler: Tensor) -> Tensor:
        if self.settings.doppler != "db":
            return torch.stack([*doppler.aminmax(), doppler.mean()]).double()
        heard = doppler.sign()  # blanked bins have no level
        log = doppler.clamp_min(TINY).log_().mul_(heard)
        return torch.stack([heard.sum(), log.sum(), log.square_().sum()]).double()

    def _fit_doppler(self, statistics: Tensor) -> None:
        if self.settings.doppler == "db":
            count, total, squares = statistics.sum(0)
            offset = total / count.clamp_min(1)
            scale = (squares / count.clamp_min(1) - offset**2).clamp_min(1e-4).sqrt()
        elif self.settings.doppler == "minmax":
            offset = statistics[:, 0].min()
            scale = statistics[:, 1].max() - offset
        else:
            offset, scale = statistics.new_zeros(()), statistics[:, 2].mean()
        self.doppler_offset.copy_(offset)
        self.doppler_scale.copy_(torch.where(scale > 0, scale, 1))

    def _fit_kinematics(self, kinematics: Tensor) -> None:
        if self.unwraps:
            azimuth = kinematics[..., self.raw_columns.index(AZIMUTH)].deg2rad()
            self.azimuth_centre.copy_(azimuth.sin().mean().atan2(azimuth.cos().mean()).rad2deg())
        values = self._derived(kinematics).flatten(0, 1)
        low, high = (
            values.aminmax() if self.settings.kinematics == "joint" else values.aminmax(dim=0)
        )
        self.kinematic_offset.copy_(low)
        self.kinematic_scale.copy_(torch.where(high > low, high - low, 1))
