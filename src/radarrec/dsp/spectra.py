"""From samples to Doppler spectra."""

from fractions import Fraction

import numpy as np
import torch
from torch import Tensor

from radarrec.dsp.arrays import also_numpy
from radarrec.errors import RadarrecError

FLAT_BAND = 0.4  # share of the sample rate, either side of zero, that resampling leaves untouched


@also_numpy
def stft(samples: Tensor, length: int, hop: int) -> Tensor:
    """Hann-windowed magnitudes: [..., samples] -> [..., frames, bins], with no padding.

    Complex samples give a spectrum centred on zero, and real ones its positive half.
    A complex tone of amplitude 1 on a bin reads 1.
    """
    if samples.shape[-1] < length:
        raise RadarrecError(f"{samples.shape[-1]} samples do not fill a frame of {length}.")
    taper = torch.hann_window(length, dtype=samples.real.dtype, device=samples.device)
    frames = samples.unfold(-1, length, hop) * (taper / taper.sum())
    spectra = torch.fft.fft(frames) if samples.is_complex() else torch.fft.rfft(frames)
    magnitudes = torch.hypot(spectra.real, spectra.imag)
    return torch.fft.fftshift(magnitudes, -1) if samples.is_complex() else magnitudes


def stft_frequencies_hz(length: int, sample_rate_hz: float, iq: bool) -> np.ndarray:
    """The frequency of each bin of `stft`."""
    if iq:
        return np.fft.fftshift(np.fft.fftfreq(length, 1 / sample_rate_hz))
    return np.fft.rfftfreq(length, 1 / sample_rate_hz)


def resample(samples: np.ndarray, from_hz: float, to_hz: float) -> np.ndarray:
    """Change the rate along the last axis.

    Within `FLAT_BAND` of the lower rate, ripple and aliases are 90 dB down, so the result does not
    show whether it was resampled.
    """
    if to_hz > from_hz:
        down, up = Fraction(from_hz / to_hz).limit_denominator(5000).as_integer_ratio()
    else:
        up, down = Fraction(to_hz / from_hz).limit_denominator(5000).as_integer_ratio()
    if up == down:
        return samples
    if not np.isclose(from_hz * up, to_hz * down, rtol=2e-4):
        raise RadarrecError(
            f"{from_hz:g} Hz is too far from {to_hz:g} Hz. Decimate the file first."
        )
    from scipy import signal  # slow to import, and most data needs no resampling

    nyquist = 1 / max(up, down)
    taps, beta = signal.kaiserord(95, 2 * (1 - 2 * FLAT_BAND) * nyquist)
    low_pass = signal.firwin(taps | 1, nyquist, window=("kaiser", beta))
    return signal.resample_poly(samples, up, down, axis=-1, window=low_pass, padtype="antireflect")
