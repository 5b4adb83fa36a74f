"""The windows of many recordings in full batches. A network is slow on one short clip at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from radarrec.data.batches import chunk_size, with_receiver_noise
from radarrec.data.recording import Recording
from radarrec.data.windows import gather
from radarrec.dsp.arrays import centre_cell
from radarrec.files import digest
from radarrec.inference.member import Description, Noise
from radarrec.settings import NoiseSettings


class Batch(NamedTuple):
    doppler: Tensor
    kinematics: Tensor
    scaled_noise: Noise | None  # still to be added, after scaling


def recording_batches(
    recording: Recording,
    kinematics: np.ndarray,
    starts: np.ndarray,
    known: Description,
    noise: NoiseSettings | None,
    device: torch.device,
) -> Iterator[Batch]:
    draws, all_cells = None, len(known.input_shape) == 3  # `known.all_cells` is slow
    if noise is not None and noise.snr_db is not None:
        # Seeded by the content and drawn for every cell, so that all models meet the same noise.
        seed = int(digest([noise.seed, recording.fingerprint]), 16)
        draws = noise, torch.Generator(device).manual_seed(seed)
    frames = recording.doppler if draws or all_cells else recording.spectra
    size = chunk_size((known.window, *frames.shape[1:]))
    for first in range(0, len(starts), size):
        doppler, track = (
            torch.from_numpy(gather(values, starts[first : first + size], known.window)).to(device)
            for values in (frames, kinematics)
        )
        if draws:
            doppler = with_receiver_noise(doppler, *draws)
        later = draws if draws and draws[0].kind == "scaled" else None
        yield Batch(doppler if all_cells else centre_cell(doppler), track, later)


def merged(batches: Iterable[Batch], size: int) -> Iterator[Batch]:
    """Neighbours joined up to `size` windows, unless each still has its own noise to draw."""
    waiting: list[Batch] = []
    count = 0
    for batch in batches:
        if waiting and (batch.scaled_noise or count + len(batch.doppler) > size):
            yield _joined(waiting)
            waiting, count = [], 0
        waiting.append(batch)
        count += len(batch.doppler)
    if waiting:
        yield _joined(waiting)


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    doppler, kinematics, _ = zip(*batches, strict=True)
    return Batch(torch.cat(doppler), torch.cat(kinematics), None)
