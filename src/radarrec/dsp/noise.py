"""The two kinds of added noise. Both set the ratio for each window, in decibels of power."""

import torch
from torch import Generator, Tensor

from radarrec.dsp.arrays import also_numpy, per_window, window_rms


def _noise_rms(doppler: Tensor, snr_db: float | Tensor) -> Tensor:
    ratio = 10 ** (-snr_db / 20)
    return window_rms(doppler) * (
        per_window(ratio, doppler) if isinstance(ratio, Tensor) else ratio
    )


def _normal(like: Tensor, generator: Generator | None) -> Tensor:
    return torch.randn(like.shape, generator=generator, device=like.device, dtype=like.dtype)


@also_numpy
def add_receiver_noise(
    magnitudes: Tensor, snr_db: float | Tensor, generator: Generator | None = None
) -> Tensor:
    """|m + n| with complex Gaussian n, on linear magnitudes [B, T, (cells,) F].

    The signal power is the window's mean over the frames and bins of its centre cell.
    """
    deviation = _noise_rms(magnitudes, snr_db) / 2**0.5
    in_phase = torch.addcmul(magnitudes, deviation, _normal(magnitudes, generator))
    return torch.hypot(in_phase, deviation * _normal(magnitudes, generator))


def add_scaled_noise(
    doppler: Tensor, kinematics: Tensor, snr_db: float, generator: Generator | None = None
) -> tuple[Tensor, Tensor]:
    """Equation 27 of the DS-STCAGCN paper: real noise on min-max scaled values.

    The kinematics get a tenth of the Doppler noise's standard deviation.
    """
    deviation = _noise_rms(doppler, snr_db)
    return (
        doppler + deviation * _normal(doppler, generator),
        kinematics + 0.1 * per_window(deviation, kinematics) * _normal(kinematics, generator),
    )
