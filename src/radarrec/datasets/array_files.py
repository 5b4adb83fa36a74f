"""The variables of MAT, NPZ and NPY files. Nothing is unpickled."""

import warnings
import zipfile
from collections.abc import Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from radarrec.datasets.limits import check_bytes, check_file, check_values
from radarrec.errors import RadarrecError, reading, some

ARRAY_SUFFIXES = (".mat", ".npz", ".npy")


class Variables(dict[str, Any]):
    """A file's contents. The fields of a struct are named `struct.field`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path, "Save it again as plain numeric arrays, without objects or pickles."):
            check_file(path)
            read = {".mat": _read_mat, ".npz": _read_npz, ".npy": _read_npy}[path.suffix.lower()]
            super().__init__(_flattened(read(path)))

    def find(self, *names: str) -> Any | None:
        """The first of `names` that is here, in any letter case and inside any struct."""
        for name in names:
            if name in self:
                return self[name]
            found = [key for key in self if f".{key.lower()}".endswith(f".{name.lower()}")]
            if len(found) > 1:
                raise RadarrecError(f"{self.path} has {some(found)}. Name one of them in full.")
            if found:
                return self[found[0]]
        return None

    def require(self, name: str, remedy: str) -> Any:
        value = self.find(name)
        if value is None:
            raise RadarrecError(f"{self.path} has no variable '{name}'. It has {self}. {remedy}")
        return value

    def __str__(self) -> str:
        def shape(value: Any) -> list[int]:
            return [len(value)] if isinstance(value, list) else list(np.shape(value))

        return some((f"{key} {shape(value)}" for key, value in self.items()), 20) or "nothing"


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            yield prefix + name, value


def _read_npy(path: Path) -> dict[str, Any]:
    mapped = np.lib.format.open_memmap(path, mode="r")
    check_values(path, mapped.size)
    return {"array": np.array(mapped)}


def _read_npz(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        check_bytes(path, sum(member.file_size for member in archive.infolist()))
    with np.load(path, allow_pickle=False) as arrays:
        variables = dict(arrays)
    check_values(path, sum(np.size(value) for value in variables.values()))
    return variables


def _read_mat(path: Path) -> dict[str, Any]:
    import h5py
    import scipy.io
    from pymatreader import read_mat

    if h5py.is_hdf5(path):
        sizes: list[int] = []
        with h5py.File(path) as file:
            file.visititems(lambda _, item: sizes.append(getattr(item, "size", 0) or 0))
    else:
        sizes = [prod(shape) for _, shape, _ in scipy.io.whosmat(path)]
    check_values(path, sum(sizes))
    with warnings.catch_warnings(action="ignore"):  # about variables that no reader here asks for
        return read_mat(path)
