"""Changes to raw windows that a radar could really have seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Generator, Tensor

from radarrec.data.recording import RADIAL_SPEED
from radarrec.dsp import add_receiver_noise
from radarrec.dsp.arrays import noise_floor, per_window
from radarrec.settings import AugmentSettings

CLUTTER_DB = (10.0, 45.0)  # over the noise floor
CLUTTER_WIDTH_BINS, CLUTTER_WANDER_BINS = (0.6, 1.2), (0.0, 3.0)


@dataclass(frozen=True)
class Augmenter:
    settings: AugmentSettings
    columns: Sequence[str]
    two_sided: bool  # a real signal's spectrum is its own mirror image

    @property
    def changes_spectra(self) -> bool:
        s = self.settings
        return bool(s.shift or s.mirror or s.gain_db or s.snr_db or s.clutter or s.mask)

    def __call__(
        self, doppler: Tensor, kinematics: Tensor, rng: Generator
    ) -> tuple[Tensor, Tensor]:
        s, uniform = self.settings, partial(_uniform, doppler, rng)
        if s.mirror:
            doppler, kinematics = self._backwards(doppler, kinematics)
        if s.shift:
            doppler = _shifted(doppler, uniform(-s.shift, s.shift))
        if s.snr_db:
            doppler = add_receiver_noise(doppler, uniform(*s.snr_db), rng)
        if s.gain_db:
            doppler = doppler * per_window(10 ** (uniform(-s.gain_db, s.gain_db) / 20), doppler)
        if s.mask:
            background = noise_floor(doppler)
            for axis in (1, -1):
                hidden = _span(doppler, axis, uniform(), uniform(0, s.mask))
                doppler = torch.where(hidden, background, doppler)
        return doppler, kinematics

    def cluttered(self, noisy: Tensor, clean: Tensor, rng: Generator) -> Tensor:
        """Added noise and clutter are both sized by `clean`, so that neither raises the other."""
        share = self.settings.clutter
        return torch.hypot(noisy, _clutter(clean, share, rng)) if share else noisy

    def _backwards(self, doppler: Tensor, kinematics: Tensor) -> tuple[Tensor, Tensor]:
        """Half of the shuffled batch in reverse, so that what approached recedes."""
        half = len(doppler) // 2
        reversed_track = kinematics[:half].flip(1)
        if RADIAL_SPEED in self.columns:
            reversed_track[..., self.columns.index(RADIAL_SPEED)] *= -1
        reversed_spectra = doppler[:half].flip((1, -1) if self.two_sided else (1,))
        return torch.cat([reversed_spectra, doppler[half:]]), torch.cat(
            [reversed_track, kinematics[half:]]
        )


def _uniform(batch: Tensor, rng: Generator, low: float = 0, high: float = 1) -> Tensor:
    """One draw for each window."""
    return low + (high - low) * torch.rand(len(batch), generator=rng, device=batch.device)


def _shifted(doppler: Tensor, shares: Tensor) -> Tensor:
    """Move each window along Doppler, reflecting at the edges."""
    last = doppler.shape[-1] - 1
    source = torch.arange(last + 1, device=doppler.device) - (shares * last).round().long()[:, None]
    source = last - (last - source.abs()).abs()
    return doppler.gather(
        -1, source.view(len(doppler), *[1] * (doppler.ndim - 2), -1).expand_as(doppler)
    )


def _clutter(doppler: Tensor, share: float, rng: Generator) -> Tensor:
    """A narrow ridge through every range cell, in about `share` of the windows.

    It wanders from frame to frame, as still clutter does in spectra centred on a moving target.
    """
    cells, device = doppler if doppler.ndim == 4 else doppler[:, :, None], doppler.device
    windows, frames, depth, bins = cells.shape

    def uniform(low: float, high: float) -> Tensor:
        return per_window(_uniform(cells, rng, low, high), cells)

    def normal(*shape: int) -> Tensor:
        return torch.randn(windows, *shape, 1, generator=rng, device=device)

    centre = uniform(0, bins) + uniform(*CLUTTER_WANDER_BINS) * normal(frames, 1)
    distance = (torch.arange(bins, device=device) - centre).div_(uniform(*CLUTTER_WIDTH_BINS))
    profile = distance.square_().clamp_max_(60).div_(-2).exp_()  # underflow is slow
    level = noise_floor(cells) * 10 ** (uniform(*CLUTTER_DB) / 20) * (normal(1, depth) / 2).exp()
    return ((uniform(0, 1) < share) * level * profile).view_as(doppler)


def _span(doppler: Tensor, axis: int, centre: Tensor, width: Tensor) -> Tensor:
    """A mask of whole frames or bins. `centre` and `width` are shares of the axis."""
    size = doppler.shape[axis]
    count = (width * size).floor()[:, None]
    first = (centre[:, None] * (size - count + 1)).floor()
    places = torch.arange(size, device=doppler.device)
    shape = [len(doppler)] + [1] * (doppler.ndim - 1)
    shape[axis] = size
    return ((places >= first) & (places < first + count)).view(shape)


def mixup(tensors: Sequence[Tensor], most: float, rng: Generator) -> list[Tensor]:
    """Blend up to `most` of its neighbour in the batch into each window, and into its target."""
    share = _uniform(tensors[0], rng, 0, most)
    return [torch.lerp(item, item.roll(1, 0), per_window(share, item)) for item in tensors]
