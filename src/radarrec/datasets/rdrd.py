"""The Real Doppler RAD-DAR database: cars, drones and people on an 8.75 GHz FMCW radar.

I. Roldan et al., "DopplerNet", IET Radar, Sonar & Navigation, 2020, doi:10.1049/iet-rsn.2019.0307.
"""

import re
from functools import partial
from pathlib import Path

import numpy as np

from radarrec.data.dataset import Dataset
from radarrec.data.recording import Recording, fingerprint_of
from radarrec.datasets.cache import cached
from radarrec.datasets.folders import walk
from radarrec.datasets.text_tables import parse_table, read_table, read_text
from radarrec.errors import RadarrecError, unknown
from radarrec.settings import UserPath

CELLS, BINS = 11, 61
CLASSES = ("Cars", "Drones", "People")
FRAME_FILE = re.compile(r"\d+\.csv", re.IGNORECASE)
COLUMNS = tuple(f"range_cell_{cell}_db" for cell in range(CELLS))


def load(
    root: UserPath, range_profile: bool = True, without_groups: tuple[str, ...] = ()
) -> Dataset:
    """
    Args:
        range_profile: Make the range profile at the target's Doppler bin the second stream.
        without_groups: Groups to leave out, such as `Cars/13-13`.
    """
    recordings: dict[str, Recording] = {}
    groups = set()
    for folder, names in frame_folders(root).items():
        label = folder.parent.name.capitalize()
        if label not in CLASSES:
            raise RadarrecError(f"{folder} is not under Cars, Drones or People. Check data.root.")
        name = f"{label}/{folder.name}"
        groups.add(group := re.sub(r"(?<=\d)[a-zA-Z]+$", "", name))
        if group in without_groups:
            continue
        recording = read_folder(folder, names, name, range_profile, label, group)
        # Kaggle's archive holds the whole tree a second time.
        if recordings.setdefault(name, recording).fingerprint != recording.fingerprint:
            raise RadarrecError(
                f"{root} has two different folders {name}. Point data.root at one tree."
            )
    for group in set(without_groups) - groups:
        raise unknown("group in data.without_groups", group, groups)
    return Dataset([recordings[name] for name in sorted(recordings)])


def frame_folders(root: Path) -> dict[Path, list[str]]:
    folders = {
        folder: sorted(filter(FRAME_FILE.fullmatch, names), key=lambda name: int(name[:-4]))
        for folder, names in walk(root, (".csv",)).items()
    }
    if not any(folders.values()):
        raise RadarrecError(
            f"{root} has no <class>/<HH-MM>/<NNN>.csv. Unpack Kaggle's "
            "iroldan/real-doppler-raddar-database there."
        )
    return {folder: names for folder, names in folders.items() if names}


def read_folder(
    folder: Path,
    names: list[str],
    name: str,
    range_profile: bool = True,
    label: str | None = None,
    group: str | None = None,
) -> Recording:
    power_db = cached(folder, names, partial(_parse, folder, names))
    numbers = [int(file[:-4]) for file in names]
    return Recording(
        name=name,
        label=label,
        group=group,
        doppler=np.exp(power_db * np.float32(np.log(10) / 20)),
        kinematics=power_db[:, :, BINS // 2] if range_profile else np.zeros(0),
        columns=COLUMNS if range_profile else (),
        breaks=tuple((np.flatnonzero(np.diff(numbers) != 1) + 1).tolist()),
        raw_fingerprint=fingerprint_of(power_db),
    )


def _parse(folder: Path, names: list[str]) -> np.ndarray:
    """One parse serves a folder of regular files. Any other is read file by file."""
    texts = [read_text(folder / name).strip() for name in names]
    if all(text.count("\n") == CELLS - 1 for text in texts):
        try:
            values = parse_table("\n".join(texts), folder)[1]
        except RadarrecError:
            values = np.zeros(0)
        if values.shape == (len(names) * CELLS, BINS) and np.isfinite(values).all():
            return values.reshape(-1, CELLS, BINS).astype(np.float32)
    return np.stack([_frame(folder / name) for name in names]).astype(np.float32)


def _frame(path: Path) -> np.ndarray:
    values = read_table(path)[1]
    if values.shape != (CELLS, BINS):
        raise RadarrecError(
            f"{path} has shape {list(values.shape)}, not [{CELLS}, {BINS}]. Replace it."
        )
    if not np.isfinite(values).all():
        raise RadarrecError(f"{path} has NaN or infinity. Replace or remove it.")
    return values
