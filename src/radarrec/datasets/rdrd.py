"""The Real Doppler RAD-DAR database: cars, drones and people on an 8.75 GHz FMCW radar.

I. Roldan et al., "DopplerNet", IET Radar, Sonar & Navigation, 2020, doi:10.1049/iet-rsn.2019.0307.
"""

import io
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from radarrec.data.dataset import Dataset
from radarrec.data.recording import Recording, fingerprint_of
from radarrec.datasets.cache import cached, paths_in
from radarrec.datasets.folders import walk
from radarrec.datasets.text_tables import read_table
from radarrec.errors import RadarrecError, unknown
from radarrec.settings import UserPath
from radarrec.threads import MANY_SMALL_FILES, thread_map

CELLS, BINS = 11, 61
MOST_FRAME_BYTES = 2**15  # a published frame has a sixth of this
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
    folders = frame_folders(root)
    for folder in folders:
        if _label(folder) not in CLASSES:
            raise RadarrecError(f"{folder} is not under Cars, Drones or People. Check data.root.")
    groups = set(map(_group, folders))
    for group in set(without_groups) - groups:
        raise unknown("group in data.without_groups", group, groups)

    def read(folder: Path) -> Recording:
        name = f"{_label(folder)}/{folder.name}"
        return read_folder(
            folder, folders[folder], name, range_profile, _label(folder), _group(folder)
        )

    recordings: dict[str, Recording] = {}
    for item in thread_map(read, [f for f in folders if _group(f) not in without_groups]):
        # Kaggle's archive holds the whole tree a second time.
        if recordings.setdefault(item.name, item).fingerprint != item.fingerprint:
            raise RadarrecError(
                f"{root} has two different folders {item.name}. Point data.root at one tree."
            )
    return Dataset([recordings[name] for name in sorted(recordings)])


def _label(folder: Path) -> str:
    return folder.parent.name.capitalize()


def _group(folder: Path) -> str:
    """The class and the time of the capture, without the letters that mark its parts."""
    return re.sub(r"(?<=\d)[a-zA-Z]+$", "", f"{_label(folder)}/{folder.name}")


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
    """One parse serves a folder of files as published. Any other is read file by file."""
    with suppress(OSError, ValueError):
        return _as_published(folder, names)
    return np.stack([_frame(folder / name) for name in names]).astype(np.float32)


def _as_published(folder: Path, names: list[str]) -> np.ndarray:
    import pyarrow as pa  # its parser is several times as fast as NumPy's
    from pyarrow import csv

    texts = []
    with MANY_SMALL_FILES:
        for path in paths_in(folder, names):
            with io.FileIO(path) as file:
                texts.append(file.read(MOST_FRAME_BYTES))
    if any(len(t) == MOST_FRAME_BYTES or t.rstrip().count(b"\n") != CELLS - 1 for t in texts):
        raise ValueError
    schema = dict.fromkeys(map(str, range(BINS)), pa.float64())
    table = csv.read_csv(
        pa.py_buffer(b"\n".join(texts)),
        csv.ReadOptions(column_names=list(schema), use_threads=False),
        convert_options=csv.ConvertOptions(column_types=schema, null_values=[]),
    )
    rows = np.concatenate([batch.to_tensor() for batch in table.to_batches()], dtype=np.float32)
    if not np.isfinite(rows).all():
        raise ValueError
    return rows.reshape(len(names), CELLS, BINS)


def _frame(path: Path) -> np.ndarray:
    values = read_table(path)[1]
    if values.shape != (CELLS, BINS):
        raise RadarrecError(
            f"{path} has shape {list(values.shape)}, not [{CELLS}, {BINS}]. Replace it."
        )
    if not np.isfinite(values).all():
        raise RadarrecError(f"{path} has NaN or infinity. Replace or remove it.")
    return values
