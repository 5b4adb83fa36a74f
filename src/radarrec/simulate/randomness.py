"""Random processes that the simulators share."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from radarrec.threads import thread_map

T = TypeVar("T")
Range = tuple[float, float]


def complex_noise(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Circular Gaussian noise of unit power."""
    pairs = rng.standard_normal((*shape, 2), np.float32)
    return pairs.view(np.complex64)[..., 0] * np.float32(0.5**0.5)


def with_noise(echo: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    power = np.mean(np.abs(echo) ** 2)
    return echo + np.float32(np.sqrt(power / 10 ** (snr_db / 10))) * complex_noise(echo.shape, rng)


def wander(time_s: np.ndarray, memory_s: float, rng: np.random.Generator) -> np.ndarray:
    """A drift of about unit size, which forgets its past in `memory_s`."""
    knots = np.arange(-rng.random(), time_s.max() / memory_s + 1)
    return np.interp(time_s, knots * memory_s, rng.standard_normal(len(knots)))


def cycles_at(rate_hz: np.ndarray, step_s: float, rng: np.random.Generator) -> np.ndarray:
    """The turns, beats or strides made so far, from a random phase."""
    return rng.random() + np.cumsum(rate_hz) * step_s


def seeded_map(make: Callable[[int, np.random.Generator], T], count: int, seed: int) -> list[T]:
    """Each item has its own stream, so the result does not depend on the threads that made it."""
    return thread_map(lambda i: make(i, np.random.default_rng([seed, i])), range(count))
