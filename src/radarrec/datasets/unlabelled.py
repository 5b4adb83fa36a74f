"""Files to predict on, read as the model's training data was."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from radarrec.data.recording import Recording
from radarrec.data.signal import SignalSettings
from radarrec.datasets import lss_daur, lss_pr, rdrd, signals, tracks
from radarrec.datasets.array_files import ARRAY_SUFFIXES
from radarrec.datasets.folders import data_files, unlabelled
from radarrec.datasets.registry import DATASETS, load_dataset
from radarrec.datasets.signal_files import SIGNAL_SUFFIXES
from radarrec.errors import RadarrecError


def read_unlabelled(
    path: Path, signal: SignalSettings | None, trained: Mapping[str, Any], given: Mapping[str, Any]
) -> list[Recording]:
    """`trained` is the training data's name and options, and `given` the user's options now."""
    name = "signals" if signal else _format_of(path, trained["name"])
    inherited = {key: value for key, value in trained.items() if key in DATASETS.parameters(name)}
    options = DATASETS.options(name, {**inherited, **given, "root": path})
    if signal:
        entries = unlabelled(path, SIGNAL_SUFFIXES)
        return signals.read_entries(entries, signal, options["sample_rate_hz"], options["variable"])
    if name == "tracks":
        reading = {key: options[key] for key in ("doppler", "kinematics", "columns", "decibels")}
        return [tracks.read_track(entry, **reading) for entry in unlabelled(path, ARRAY_SUFFIXES)]
    if name == "rdrd":
        return [
            rdrd.read_folder(
                folder, names, folder.relative_to(path.parent).as_posix(), options["range_profile"]
            )
            for folder, names in rdrd.frame_folders(path).items()
        ]
    return list(load_dataset(name, **options))


def _format_of(path: Path, trained_on: str) -> str:
    if trained_on in DATASETS.registered and "root" in DATASETS.parameters(trained_on):
        return trained_on
    files = data_files(path, SIGNAL_SUFFIXES)
    patterns = {"lss_daur": lss_daur.FILE_NAME, "lss_pr": lss_pr.FILE_NAME, "rdrd": rdrd.FRAME_FILE}
    for name, pattern in patterns.items():
        if any(pattern.fullmatch(file.name) for file in files):
            return name
    if not any(file.suffix.lower() in ARRAY_SUFFIXES for file in files):
        raise RadarrecError(
            f"{path} holds raw signals, and the model was trained on tracks. Give tracks."
        )
    return "tracks"
