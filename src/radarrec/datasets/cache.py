"""Arrays that are slow to parse, kept until their files change."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from radarrec import __version__
from radarrec.data.recording import fingerprint_of
from radarrec.files import digest, replacing
from radarrec.threads import MANY_SMALL_FILES


def paths_in(folder: Path, names: Sequence[str]) -> list[str]:
    """As text, since a `Path` takes longer to make than a small file takes to read."""
    prefix = f"{folder}{os.sep}"
    return [prefix + name for name in names]


def cached(folder: Path, names: Sequence[str], parse: Callable[[], np.ndarray]) -> np.ndarray:
    """`parse()`, or its stored result if the named files of `folder` are as they were."""
    root = Path(os.environ.get("RADARREC_CACHE") or user_cache_path("radarrec"))
    path = root / f"{digest(str(folder))}.npz"
    with MANY_SMALL_FILES:
        stats = list(map(os.stat, paths_in(folder, names)))
    stamps = np.array([(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats])
    key = fingerprint_of(stamps, np.array("/".join([__version__, *names])))
    # The archive's checksum catches damage, and any failure here only costs a parse.
    with suppress(Exception), np.load(path, allow_pickle=False) as stored:
        return stored[key]
    values = parse()
    with suppress(OSError), replacing(path) as scratch:
        np.savez(scratch, allow_pickle=False, **{key: values})
    return values
