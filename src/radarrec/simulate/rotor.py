"""Rotors and propellers."""

from math import ceil

import numpy as np

from radarrec.simulate.geometry import Rod, phase_rad, vector

POINT_SPACING = 0.4  # wavelengths; from 0.5 a row of points flashes where a blade would not


def rotor(
    turns: np.ndarray,
    radius_m: float,
    wavelength_m: float,
    *,
    blades: int = 2,
    amplitude: float = 1.0,
    hub_m: tuple[float, float, float] = (0, 0, 0),
    propeller: bool = False,
) -> list[Rod]:
    """Blades about a vertical axis, or for a propeller about the direction of travel."""
    hub = np.array(hub_m, np.float32).reshape(3, *[1] * turns.ndim)
    points = ceil(radius_m / (POINT_SPACING * wavelength_m))
    rods = []
    for blade in range(blades):
        angle = phase_rad(turns + blade / blades)
        cos, sin = radius_m * np.cos(angle), radius_m * np.sin(angle)
        tip = vector(0, cos, sin) if propeller else vector(cos, sin, 0)
        rods.append(Rod(hub, hub + tip, amplitude, points))
    return rods
