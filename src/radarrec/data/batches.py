"""Windows held on the device, and served as scaled batches."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Generator, Tensor

from radarrec.data.augment import Augmenter, mixup
from radarrec.data.scaling import Scaler
from radarrec.data.windows import Windows
from radarrec.dsp import add_receiver_noise, add_scaled_noise
from radarrec.settings import NoiseSettings

CHUNK_VALUES = 2**20  # a batch of this many Doppler values stays in the processor's cache


def chunk_size(window_shape: Sequence[int]) -> int:
    """How many windows to work on at once, where training does not decide it."""
    return int(np.clip(CHUNK_VALUES // np.prod(window_shape), 2, 256))


def batch_indices(order: Tensor, size: int) -> list[Tensor]:
    """Split into batches. A last one of a single window, which BatchNorm refuses, joins in."""
    batches = list(order.split(size))
    if len(batches) > 1 and len(batches[-1]) == 1:
        batches[-2:] = [order[-size - 1 :]]
    return batches


def with_receiver_noise(doppler: Tensor, noise: NoiseSettings | None, rng: Generator) -> Tensor:
    if noise is None or noise.snr_db is None or noise.kind != "receiver":
        return doppler
    return add_receiver_noise(doppler, noise.snr_db, rng)


def with_scaled_noise(
    doppler: Tensor, kinematics: Tensor, noise: NoiseSettings | None, rng: Generator
) -> tuple[Tensor, Tensor]:
    if noise is None or noise.snr_db is None or noise.kind != "scaled":
        return doppler, kinematics
    return add_scaled_noise(doppler, kinematics, noise.snr_db, rng)


class Batches:
    """Each frame is stored once, and a batch is gathered from them without leaving the device."""

    def __init__(
        self,
        windows: Windows,
        classes: Sequence[str],
        scaler: Scaler,
        device: torch.device,
        *,
        all_cells: bool = False,
        noise: NoiseSettings | None = None,
        augmenter: Augmenter | None = None,
        fit_scaler: bool = False,
    ) -> None:
        self.scaler, self.noise, self.augmenter = scaler.to(device), noise, augmenter
        self.device, self.class_count = device, len(classes)
        owners, ranks = np.unique(windows.owner, return_inverse=True)
        used = [windows.recordings[owner] for owner in owners]
        first_frames = np.cumsum([0, *(item.frames for item in used)])

        def held(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(device)

        self._doppler = held(np.concatenate([i.doppler if all_cells else i.spectra for i in used]))
        self._kinematics = held(np.concatenate([item.kinematics for item in used]))
        self._starts, self._slack = held(first_frames[ranks] + windows.start), held(windows.slack)
        self._frames = torch.arange(windows.length, device=device)
        self.labels = held(np.searchsorted(classes, windows.labels))
        self.chunk = chunk_size((windows.length, *self._doppler.shape[1:]))
        self._scaled_once = False
        if fit_scaler:
            rng = self.generator(0)
            spectra = (self._raw(self._starts[index], rng)[0] for index in self._chunks())
            scaler.fit(spectra, self._kinematics[self._starts[:, None] + self._frames])
        noisy = noise is not None and noise.snr_db is not None
        if scaler.framewise and not noisy and not (augmenter and augmenter.changes_spectra):
            blocks = (frames[None].split(1024, 1) for frames in (self._doppler, self._kinematics))
            for doppler, kinematics in zip(*blocks, strict=True):
                doppler.copy_(scaler.doppler(doppler, kinematics))
            self._scaled_once = True

    def __len__(self) -> int:
        return len(self.labels)

    def generator(self, seed: int) -> Generator:
        return Generator(self.device).manual_seed(seed + (self.noise.seed if self.noise else 0))

    def _chunks(self) -> tuple[Tensor, ...]:
        return torch.arange(len(self), device=self.device).split(self.chunk)

    def _raw(self, starts: Tensor, rng: Generator, augment: bool = False) -> tuple[Tensor, Tensor]:
        rows = (starts[:, None] + self._frames).flatten()
        doppler, kinematics = (
            frames.index_select(0, rows).unflatten(0, (len(starts), len(self._frames)))
            for frames in (self._doppler, self._kinematics)
        )
        if not (augment and self.augmenter):
            return with_receiver_noise(doppler, self.noise, rng), kinematics
        doppler, kinematics = self.augmenter(doppler, kinematics, rng)
        noisy = with_receiver_noise(doppler, self.noise, rng)
        return self.augmenter.cluttered(noisy, doppler, rng), kinematics

    def _scaled(self, doppler: Tensor, kinematics: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
        doppler = doppler if self._scaled_once else self.scaler.doppler(doppler, kinematics)
        return with_scaled_noise(doppler, self.scaler.kinematics(kinematics), self.noise, rng)

    def plain(self, index: Tensor, rng: Generator) -> tuple[Tensor, Tensor, Tensor]:
        """Doppler, kinematics and labels, as they would be scored."""
        return *self._scaled(*self._raw(self._starts[index], rng), rng), self.labels[index]

    def augmented(self, index: Tensor, rng: Generator) -> tuple[Tensor, Tensor, Tensor]:
        """The same for training. With mixup, the labels become probabilities."""
        if self.augmenter is None:
            return self.plain(index, rng)
        settings, starts, targets = self.augmenter.settings, self._starts[index], self.labels[index]
        if settings.jitter:
            draw = torch.rand(len(index), generator=rng, device=self.device)
            starts = starts + (draw * (self._slack[index] + 1)).long()
        doppler, kinematics = self._scaled(*self._raw(starts, rng, augment=True), rng)
        if settings.mixup:
            one_hot = torch.eye(self.class_count, device=self.device)[targets]
            doppler, kinematics, targets = mixup(
                [doppler, kinematics, one_hot], settings.mixup, rng
            )
        return doppler, kinematics, targets

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Every window in order, with the same noise each time."""
        rng = self.generator(0)
        return (self.plain(index, rng) for index in self._chunks())


class WindowDataset(torch.utils.data.Dataset[tuple[Tensor, Tensor, Tensor]]):
    """(doppler, kinematics, label) for a hand-written loop. Randomness follows torch's seed."""

    def __init__(self, batches: Batches, classes: Sequence[str]) -> None:
        self.batches, self.classes = batches, list(classes)

    def __len__(self) -> int:
        return len(self.batches)

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[Tensor, Tensor, Tensor]]:
        batch = self.batches.augmented(torch.as_tensor(indices), torch.default_generator)
        return list(zip(*batch, strict=True))

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor, Tensor]:
        return self.__getitems__([index])[0]
