"""A hull that pitches and rolls."""

import numpy as np

from radarrec.simulate.geometry import Rod, phase_rad, vector


def hull(
    waves: np.ndarray, scatterers_m: np.ndarray, sway_deg: float, amplitude: float
) -> list[Rod]:
    """`scatterers_m` [N, 3] are places on the superstructure, from the centre of buoyancy."""
    angle = phase_rad(waves)
    pitch, roll = np.deg2rad(sway_deg / 2 * np.sin(angle)), np.deg2rad(sway_deg * np.cos(angle))
    places = [
        vector(x + z * pitch, y - z * roll, z - x * pitch + y * roll) for x, y, z in scatterers_m
    ]
    return [Rod(place, place, amplitude / len(places) ** 0.5) for place in places]
