"""What the LSS datasets share: pairs of RD and TR files, and spectra cut to a fixed width."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np

from radarrec.datasets.folders import data_files
from radarrec.errors import RadarrecError


def paired_files(
    root: Path,
    pattern: re.Pattern[str],
    identity: Callable[[re.Match[str]], Hashable],
    example: str,
) -> list[tuple[re.Match[str], dict[str, Path]]]:
    """Each target's name and its files by `kind`, RD or TR. A backup counts only if alone."""
    # A file's partner may lie beside it.
    paths = data_files(root.parent if root.is_file() else root, (".mat",))
    names: dict[Hashable, re.Match[str]] = {}
    files: dict[Hashable, dict[str, Path]] = defaultdict(dict)
    for path in sorted(paths, key=lambda path: "backup_original" in path.parts):
        if match := pattern.fullmatch(path.name):
            names.setdefault(identity(match), match)
            files[identity(match)].setdefault(match["kind"].upper(), path)
    pairs = [(names[key], files[key]) for key in sorted(files, key=str)]
    pairs = [pair for pair in pairs if root.is_dir() or root in pair[1].values()]
    if not pairs:
        raise RadarrecError(f"{root} has no files named like {example}. Check data.root.")
    return pairs


def canonical(name: str, spellings: dict[str, str]) -> str:
    """The usual spelling of a class, whatever its letter case, spaces and hyphens."""
    return spellings.get(re.sub(r"[\W_]", "", name.casefold()), name.strip())


def cut(spectra: np.ndarray, centres: np.ndarray | int, bins: int) -> np.ndarray:
    """`bins` adjacent bins around each frame's centre, wrapping at the edges as an FFT does."""
    columns = np.reshape(centres, (-1, 1)) + np.arange(bins) - bins // 2
    return np.take_along_axis(spectra, columns % spectra.shape[1], axis=1)
