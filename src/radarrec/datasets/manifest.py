"""A CSV file that gives each recording its label, group and split."""

import csv
import io
import os
from pathlib import Path

from radarrec.datasets.folders import SPLIT_NAMES, Entry
from radarrec.datasets.text_tables import read_text
from radarrec.errors import RadarrecError

_COLUMN_SPELLINGS = {"filename": "file", "path": "file", "class": "label"}


def read_manifest(path: Path, root: Path) -> list[Entry]:
    """File names count from `root`."""
    header, rows = _table(path)
    entries: dict[Path, Entry] = {}
    for line, cells in rows:
        row = dict(zip(header, cells, strict=False))
        where = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise RadarrecError(
                f"{where} has more cells than the header. Put quotes around its text."
            )
        for column in ("file", "label", "group", "split"):
            if column in header and not row.get(column):
                raise RadarrecError(f"{where} has no {column}. Fill it in, or remove the row.")
        name = row["file"].replace("\\", "/")
        file = Path(os.path.normpath(root / name))
        if not file.is_file():
            raise RadarrecError(f"{where}: {file} does not exist. Correct the row, or data.root.")
        split = row.get("split", "").lower() or None
        entry = Entry(
            file, name, row["label"], row.get("group"), SPLIT_NAMES.get(split or "", split)
        )
        if entries.setdefault(file, entry) != entry:
            raise RadarrecError(f"{where} contradicts an earlier row for {name}. Remove one.")
    if not entries:
        raise RadarrecError(f"{path} lists no files. Add a row for each recording.")
    return sorted(entries.values(), key=lambda entry: entry.name)


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, under whatever titles, and the numbered rows after it."""
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        for index, (_, cells) in enumerate(rows):
            header = [_COLUMN_SPELLINGS.get(cell.lower(), cell.lower()) for cell in cells]
            if {"file", "label"} <= set(header):
                body = rows[index + 1 :]
                return header, [(line, row) for line, row in body if any(row) and row != cells]
    raise RadarrecError(f"{path} has no header with the columns file and label. Add one.")
