"""The data that is timed. It is random, since speed does not depend on what can be learnt."""

from pathlib import Path

import numpy as np
import soundfile

import radarrec
from radarrec.data.recording import TRACK_COLUMNS

QUIET = ("report=none", "progress=false")
MODELS = ("dsstcagcn", "radarrec_net", "rocket")
SOUND_HZ = 48_000


def random_tracks(count: int, frames: int = 120, seed: int = 0) -> list[radarrec.Recording]:
    rng = np.random.default_rng(seed)
    return [
        radarrec.Recording(
            name=f"{n % 6}/{n}/track",
            label=n % 6,
            group=n,
            doppler=rng.rayleigh(size=(frames, 512)),
            kinematics=rng.random((frames, 4)),
            columns=TRACK_COLUMNS,
        )
        for n in range(count)
    ]


def paper_sized() -> list[radarrec.Recording]:
    return random_tracks(60, frames=150)  # 48 are not tested, with 25 windows each


def as_files(tracks: list[radarrec.Recording], root: str) -> tuple[str, str]:
    for track in tracks:
        arrays = {name: getattr(track, name) for name in ("doppler", "kinematics", "columns")}
        np.savez(_with_folder(Path(root, track.name)), **arrays)
    return "data=tracks", f"data.root={root}"


def echo(kind: int, samples: int, rate_hz: int, rng: np.random.Generator) -> np.ndarray:
    """A swinging line in noise, as I + 1j * Q."""
    time_s = np.arange(samples) / rate_hz
    line_hz, swing = (500 + 900 * kind) * rng.uniform(0.9, 1.1), 10 + 30 * kind
    phase = 2 * np.pi * line_hz * time_s + swing * np.sin(2 * np.pi * 7 * time_s)
    return 0.2 * np.exp(1j * phase) + rng.normal(0, 0.02, (samples, 2)) @ [1, 1j]


def sound_clips(root: str) -> tuple[str, str]:
    rng = np.random.default_rng(0)
    for n in range(20):
        clip = echo(n % 2, 3 * SOUND_HZ, SOUND_HZ, rng).real
        soundfile.write(_with_folder(Path(root, f"{n % 2}/{n}/clip.wav")), clip, SOUND_HZ)
    return "data=signals", f"data.root={root}"


def long_sound(path: str, minutes: int) -> str:
    """Noise, with a target for three seconds of each minute."""
    rng = np.random.default_rng(1)
    with soundfile.SoundFile(path, "w", SOUND_HZ, 1) as file:
        for minute in range(minutes):
            file.write(echo(minute % 2, 3 * SOUND_HZ, SOUND_HZ, rng).real)
            file.write(rng.normal(0, 0.02, 57 * SOUND_HZ))
    return path


def csv_signals(root: str, count: int, samples: int, rate_hz: int) -> Path:
    rng = np.random.default_rng(0)
    for n in range(count):
        signal, path = echo(n % 2, samples, rate_hz, rng), Path(root, f"{n % 2}/{n % 10}/{n}.csv")
        columns = np.stack([signal.real, signal.imag], 1)
        np.savetxt(_with_folder(path), columns, "%.6f", ",", header="I,Q", comments="")
    return Path(root)


def _with_folder(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
