"""From samples to Doppler spectra."""

import math

import numpy as np
import torch
from torch import Tensor

from radarrec.dsp.arrays import also_numpy, in_blocks
from radarrec.errors import RadarrecError


@also_numpy
def stft(samples: Tensor, length: int, hop: int) -> Tensor:
    """Hann-windowed magnitudes, with no padding. A complex tone of amplitude 1 on a bin reads 1.

    Args:
        samples: Real or complex, [..., samples].
        length, hop: The samples in a frame, and between the starts of two.

    Returns:
        [..., frames, bins]: centred on zero for complex samples, the positive half for real ones.

    Example:
        >>> stft(np.ones(1024), length=256, hop=128).shape
        (7, 129)
    """
    if samples.shape[-1] < length:
        raise RadarrecError(f"{samples.shape[-1]} samples do not fill a frame of {length}.")
    frames = samples.unfold(-1, length, hop)
    return in_blocks(frame_spectra, frames, 2 * math.prod(frames.shape[1:]))


@also_numpy
def frame_spectra(frames: Tensor) -> Tensor:
    """`stft` of samples that are already cut into frames: [..., length] -> [..., bins]."""
    taper = torch.hann_window(frames.shape[-1], dtype=frames.real.dtype, device=frames.device)
    frames = frames * (taper / taper.sum())
    spectra = torch.fft.fft(frames) if frames.is_complex() else torch.fft.rfft(frames)
    magnitudes = torch.hypot(spectra.real, spectra.imag)
    return torch.fft.fftshift(magnitudes, -1) if frames.is_complex() else magnitudes


def stft_frequencies_hz(length: int, sample_rate_hz: float, iq: bool) -> np.ndarray:
    """The frequency of each bin of `stft`.

    Args:
        length, sample_rate_hz: The samples in a frame, and their rate.
        iq: Whether the samples are complex.

    Returns:
        Frequencies in rising order.

    Example:
        >>> stft_frequencies_hz(4, 1000, iq=True).tolist()
        [-500.0, -250.0, 0.0, 250.0]
    """
    if iq:
        return np.fft.fftshift(np.fft.fftfreq(length, 1 / sample_rate_hz))
    return np.fft.rfftfreq(length, 1 / sample_rate_hz)
