"""A bird with two-segment wings (equations 11 and 12 of the spectral kurtosis paper)."""

import numpy as np

from radarrec.simulate.geometry import Rod, phase_rad, vector

PAPER_SWING_DEG = 80.0


def wings(
    beats: np.ndarray, length_m: float, swing_deg: float = PAPER_SWING_DEG, amplitude: float = 1.0
) -> list[Rod]:
    """Both wings, each `length_m` long, whose upper arms sweep `swing_deg` from top to bottom.

    Equation 12 is written here as a direction of fixed length, since its tangents blow up at the
    measured swing of a chukar.
    """
    stroke = np.cos(phase_rad(beats))
    upper = np.deg2rad(swing_deg / 2 * stroke + 15)
    lower = upper - np.deg2rad(30 * stroke + 40)
    sweep = np.deg2rad(20 * stroke)
    rods = []
    for side in (1, -1):
        elbow = length_m / 2 * vector(0, side * np.cos(upper), np.sin(upper))
        forearm = vector(
            -np.sin(sweep), side * np.cos(sweep) * np.cos(lower), np.cos(sweep) * np.sin(lower)
        )
        rods.append(Rod(np.zeros_like(elbow), elbow, amplitude, 3))
        rods.append(Rod(elbow, elbow + length_m / 2 * forearm, amplitude, 3))
    return rods
