"""Tables of numbers in text files, as instruments and spreadsheets save them."""

import re
from pathlib import Path

import numpy as np

from radarrec.datasets.limits import MAX_TEXT_BYTES, check_file
from radarrec.errors import RadarrecError, reading

TEXT_SUFFIXES = (".csv", ".tsv")
SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf\w*)", re.IGNORECASE)
_ONE_OR_TWO = re.compile(r'"?-?\d+(,\d+([eE][-+]?\d+)?)?"?')
_PADDING = " \t;,\"'"


def read_text(path: Path) -> str:
    with reading(path, "Save it as CSV UTF-8."):
        check_file(path, MAX_TEXT_BYTES)
        return path.read_text(encoding="utf-8-sig")


def read_table(path: Path) -> tuple[list[str], np.ndarray]:
    """The names of the numeric columns, if they have any, and their values [rows, columns]."""
    text = read_text(path).replace("\u2212", "-")
    lines = [line for line in text.splitlines() if line.strip(_PADDING)]
    # Rows from the later half show the layout, clear of any titles.
    samples = lines[len(lines) // 2 :][:5] or [""]
    separator = next((mark for mark in (";", "\t", ",") if mark in samples[0]), None)
    columns = sorted({index for line in samples for index in _numeric(line, separator)})
    complete = (i for i, line in enumerate(lines) if set(columns) <= _numeric(line, separator))
    first = next(complete, None)
    if first is None or not columns:
        raise RadarrecError(f"{path} has no rows of numbers. Replace or remove it.")
    width = len(_cells(lines[first], separator))
    names, first = _header(lines, first, separator, columns)
    rows = lines[first:]
    if separator == "," and all(map(_ONE_OR_TWO.fullmatch, rows)):
        if len(names) == 1 or rows[0][0] == '"':
            separator, columns, width = ";", [0], 1  # one column, with decimal commas
        elif not names:
            raise RadarrecError(
                f"{path} is ambiguous: '{rows[0]}' could be one number or two. Add a header row."
            )
    if separator != ",":
        rows = [row.replace(",", ".") for row in rows]
    try:
        chosen = columns if len(columns) < width else None  # None also notices overlong rows
        values = np.loadtxt(
            rows, comments=None, delimiter=separator, quotechar='"', ndmin=2, usecols=chosen
        )
    except ValueError:
        raise _bad_row(path, rows, separator, columns) from None
    if len(names) == len(columns) and all(names):
        return names, values
    return [names[index] for index in columns] if len(names) > columns[-1] else [], values


def _cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip(" \"'") for cell in line.split(separator)]


def _numeric(line: str, separator: str | None) -> set[int]:
    return {index for index, cell in enumerate(_cells(line, separator)) if _NUMBER.fullmatch(cell)}


def _header(
    lines: list[str], first: int, separator: str | None, columns: list[int]
) -> tuple[list[str], int]:
    """The column names, and where the data begins, given its first sound row."""
    text_rows = [i for i in range(first) if not _numeric(lines[i], separator)]
    if not text_rows:
        return [], first
    *titles, last = text_rows
    names = _cells(lines[last].lstrip("#%"), separator)
    if sum(map(bool, names)) < len(columns) and last + 1 < first:
        return [], first  # a title and notes such as "rate,8000", with no header
    units = [name.strip("()[]") for name in names]
    if titles and (SECONDS.keys() & units or all(name[:1] in "([-" for name in names)):
        above = _cells(lines[titles[-1]], separator)
        if len(above) == len(names):
            names = [
                f"{name} {unit}" if unit in SECONDS else name
                for name, unit in zip(above, units, strict=True)
            ]
    # Rows between the header and the first sound row are damaged data, to be named as such.
    return names, last + 1


def _bad_row(
    path: Path, rows: list[str], separator: str | None, columns: list[int]
) -> RadarrecError:
    for number, row in enumerate(rows, 1):
        if _numeric(row, separator) != set(columns):
            return RadarrecError(
                f"{path}: data row {number}, '{row[:40]}', is not {len(columns)} number(s). "
                "Mend or remove it."
            )
    return RadarrecError(f"{path} mixes ways of writing numbers. Save it again as plain CSV.")
