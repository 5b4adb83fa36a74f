"""Tables of numbers in text files, as instruments and spreadsheets save them."""

import re
from pathlib import Path

import numpy as np

from radarrec.datasets.limits import MAX_TEXT_BYTES, check_file
from radarrec.errors import RadarrecError, reading

TEXT_SUFFIXES = (".csv", ".tsv")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_PADDING = " \t;,\"'"


def read_text(path: Path) -> str:
    with reading(path, "Save it as CSV UTF-8."):
        check_file(path, MAX_TEXT_BYTES)
        return path.read_text(encoding="utf-8-sig")


def read_table(path: Path) -> tuple[list[str], np.ndarray]:
    """The column names, if there are any, and the numbers [rows, columns]."""
    return parse_table(read_text(path), path)


def parse_table(text: str, path: Path) -> tuple[list[str], np.ndarray]:
    lines = [line for line in text.splitlines() if line.strip(_PADDING) and line[0] != "#"]
    sample = lines[len(lines) // 2] if lines else ""
    separator = next((mark for mark in (";", "\t", ",") if mark in sample), None)
    # A title may be a lone number, such as a year.
    fewest = min(2, sum(map(bool, _cells(sample, separator))))
    cell_rows = enumerate(_cells(line, separator) for line in lines)
    first = next(
        (i for i, row in cell_rows if _is_numbers(row) and sum(map(bool, row)) >= fewest), None
    )
    if first is None:
        raise RadarrecError(f"{path} has no rows of numbers alone. Replace or remove it.")
    header, rows = _cells(lines[first - 1], separator) if first else [], lines[first:]
    if separator == "," and all(
        re.fullmatch(r'"?-?\d+(,\d+([eE][-+]?\d+)?)?"?', row) for row in rows
    ):
        if len(header) == 1 or sample[0] == '"':
            separator = ";"  # one column, with decimal commas
        elif not header:
            raise RadarrecError(
                f"{path} is ambiguous: '{sample}' could be one number or two. Add a header row."
            )
    if separator != "," and "," in "".join(rows):
        rows = [row.replace(",", ".") for row in rows]
    cells = _cells(rows[0], separator)
    filled = [index for index, cell in enumerate(cells) if cell]
    try:
        padded = len(filled) < len(cells)
        values = np.loadtxt(
            rows, delimiter=separator, quotechar='"', ndmin=2, usecols=filled if padded else None
        )
    except ValueError:
        raise _bad_row(path, rows, separator, len(filled)) from None
    if header and len(header) != len(cells):
        header = [name for name in header if name]
        return (header if len(header) == len(filled) else []), values
    return [header[index] for index in filled] if header else [], values


def _cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip(" \"'") for cell in line.split(separator)]


def _is_numbers(cells: list[str]) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in cells if cell)


def _bad_row(path: Path, rows: list[str], separator: str | None, width: int) -> RadarrecError:
    for number, row in enumerate(rows, 1):
        cells = [cell for cell in _cells(row, separator) if cell]
        if len(cells) != width or not _is_numbers(cells):
            return RadarrecError(
                f"{path}: data row {number}, '{row[:40]}', is not {width} number(s). "
                "Mend or remove it."
            )
    return RadarrecError(f"{path} mixes ways of writing numbers. Save it again as plain CSV.")
