"""Finding a user's files, and reading their classes and groups from the folders or a manifest."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radarrec.errors import RadarrecError, some
from radarrec.files import STUDY_FILE

MANIFEST = "manifest.csv"
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True)
class Entry:
    path: Path
    name: str
    label: str | None = None
    group: str | None = None
    split: str | None = None

    @property
    def fields(self) -> dict[str, Any]:
        return {"label": self.label, "group": self.group, "split": self.split}


def visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name != "__MACOSX"


def walk(root: Path, suffixes: tuple[str, ...]) -> dict[Path, list[str]]:
    """The names of the data files in each folder under `root` that has some, in order."""
    if not root.exists():
        raise RadarrecError(f"{root} does not exist. Check the path.")
    if root.is_file():
        found = {root.parent: [root.name]} if root.name.lower().endswith(suffixes) else {}
    else:
        found, visited = {}, set()
        for folder, subfolders, names in os.walk(root, followlinks=True):
            again = (real := os.path.realpath(folder)) in visited  # a link back up the tree
            again |= STUDY_FILE in names or {"config.yaml", "split.csv"} <= set(
                names
            )  # our results
            visited.add(real)
            subfolders[:] = [] if again else sorted(filter(visible, subfolders))
            wanted = [
                n
                for n in names
                if n.lower().endswith(suffixes) and visible(n) and n.lower() != MANIFEST
            ]
            if wanted and not again:
                found[Path(folder)] = sorted(wanted)
    if not found:
        kinds = ", ".join(suffixes)
        raise RadarrecError(f"{root} has no {kinds} files. Check the path, and unpack any archive.")
    return found


def data_files(root: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return [folder / name for folder, names in walk(root, suffixes).items() for name in names]


def unlabelled(root: Path, suffixes: tuple[str, ...]) -> list[Entry]:
    base = root.parent if root.is_file() else root
    return [Entry(path, path.relative_to(base).as_posix()) for path in data_files(root, suffixes)]


def labelled(
    root: Path, suffixes: tuple[str, ...], manifest: Path | None, known_classes: Sequence[str] = ()
) -> tuple[list[Entry], list[str]]:
    """The files of `<class>/<file>`, `<class>/<group>/<file>` or a manifest, and notes on them."""
    from radarrec.datasets.manifest import read_manifest

    paths = data_files(root, suffixes)
    known = {name.casefold() for name in known_classes}
    notes = []
    while not (manifest := manifest or _manifest_in(root)):
        nested = [path.relative_to(root).parts for path in paths if root in path.parents[1:]]
        tops = {parts[0] for parts in nested}
        if len(tops) != 1 or nested[0][0].casefold() in known:
            break
        if all(len(parts) == 2 for parts in nested) and not _manifest_in(root / nested[0][0]):
            break
        root = root / tops.pop()
        notes = [f"Took the classes from inside {root}."]

    if manifest:
        entries, where = read_manifest(manifest, root), "not in the manifest"
        notes = [f"Took the labels from {manifest}."]
    else:
        entries, where = (
            [_entry(path, root) for path in paths if root in path.parents[1:]],
            "in no class folder",
        )
    if not entries:
        raise RadarrecError(
            f"{root} has no class folders. Arrange it as <class>/<group>/<file>, or add a "
            f"{MANIFEST} "
            "with the columns file, label and group."
        )
    skipped = sorted(
        path.name for path in set(paths) - {manifest, *(entry.path for entry in entries)}
    )
    if skipped:
        notes.append(f"Skipped {len(skipped)} file(s) {where}: {some(skipped)}.")
    return _one_spelling(entries), notes


def _manifest_in(folder: Path) -> Path | None:
    files = folder.iterdir() if folder.is_dir() else ()
    return next((path for path in files if path.name.lower() == MANIFEST), None)


def _entry(path: Path, root: Path) -> Entry:
    parts = path.relative_to(root).parts
    split = SPLIT_NAMES.get(parts[0].lower()) if len(parts) > 2 else None
    label, *rest = parts[1:] if split else parts
    return Entry(path, "/".join(parts), label, rest[0] if len(rest) > 1 else None, split)


def _one_spelling(entries: list[Entry]) -> list[Entry]:
    """`Day1` and `day1` are one group, and `Bird` and `bird` one class."""
    labels: dict[str, str] = {}
    groups: dict[str, str] = {}

    def first(name: str | None, seen: dict[str, str]) -> str | None:
        return name and seen.setdefault(name.strip().casefold(), name.strip())

    return [
        Entry(e.path, e.name, first(e.label, labels), first(e.group, groups), e.split)
        for e in entries
    ]
