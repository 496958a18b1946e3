"""Tables as rows of text: CSV and xlsx in, CSV out."""

import csv
import math
import operator
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

from breastcad.errors import InputError
from breastcad.io.atomic import AnyPath, atomic_file
from breastcad.io.checks import decoding

Row = list[str]

MAX_WORKBOOK_BYTES = 50_000_000
"""Unpacked."""
MAX_WORKBOOK_CELLS = 20_000_000

_EXCEL_ROWS = 1_048_576
_TITLE_ROWS = 100
_FORMULA = re.compile(r"'*\s*[=+\-@]")
"""Text that a spreadsheet would run, or that looks like such text with its guarding apostrophe."""
_END = "end"
"""A line put after the last, which an unclosed quote swallows along with the rest of the table."""
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def read_table(path: Path, is_header: Callable[[Row], bool]) -> list[tuple[int, Row]]:
    """The rows from the header on that are not empty, each with its line in the file. Empty if there is no header.

    The header tells which delimiter or sheet is meant, and what is only a title above it.
    """
    if path.suffix.lower() in (".xls", ".ods", ".numbers") or path.is_dir():
        raise InputError(f"{path} is not a CSV or xlsx file; save the table as one of those.")
    with decoding(path):
        for rows in _sheets(path, is_header) if path.suffix.lower() in (".xlsx", ".xlsm") else _splits(path, is_header):
            filled = [(line, row) for line, row in rows if any(row)]
            start = next((index for index, (_, row) in enumerate(filled) if is_header(row)), None)
            if start is not None:
                return filled[start:]
    return []


def write_table(path: AnyPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV a row at a time. Text that a spreadsheet would run gets an apostrophe, which `read_table` takes off.

    None and NaN are empty cells, and booleans are `true` and `false`.
    """
    with (
        atomic_file(path, overwrite=True) as target,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="", dir=target.parent) as body,
    ):
        writer = csv.writer(body)
        is_ascii = True
        for row in chain([header], rows):
            cells = [_written(value) for value in row]
            is_ascii = is_ascii and all(map(str.isascii, cells))
            writer.writerow(cells)
        body.seek(0)
        # Excel needs a byte-order mark to see UTF-8, while other programs take it for part of the first name.
        with target.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as file:
            shutil.copyfileobj(body, file)


def _written(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if value is None or (isinstance(value, float | np.floating) and not math.isfinite(value)):
        return ""
    text = value.as_posix() if isinstance(value, Path) else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _unguarded(cell: str) -> str:
    cell = cell.strip()
    if kept := re.fullmatch(r'="(\d+)"', cell):  # How exports stop Excel from dropping leading zeros.
        return kept[1]
    return cell[1:].strip() if cell.startswith("'") and _FORMULA.match(cell) else cell


def _splits(path: Path, is_header: Callable[[Row], bool]) -> Iterator[Iterable[tuple[int, Row]]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text; save it as "CSV UTF-8" or as xlsx.') from None
    for delimiter in ",;\t":
        reader = csv.reader(StringIO(f"{text}\n{_END}"), delimiter=delimiter, skipinitialspace=True)
        *rows, last = ([_unguarded(cell) for cell in row] for row in reader)
        if last != [_END] and any(map(is_header, rows)):
            raise InputError(f"{path}, line {len(rows) + 1} opens a quote that is never closed; close or remove it.")
        yield enumerate(rows, 1)


def _sheets(path: Path, is_header: Callable[[Row], bool]) -> Iterator[Iterable[tuple[int, Row]]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise _too_large(path)
    with path.open("rb") as file:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs state them wrongly.
            top = _filled_rows(sheet.iter_rows(max_row=_TITLE_ROWS))
            if header := next((row for _, row in top if is_header(row)), None):
                yield _below_header(sheet, max(index for index, title in enumerate(header, 1) if title), path)


def _below_header(sheet: Any, width: int, path: Path) -> Iterator[tuple[int, Row]]:
    """openpyxl fills in every row and column up to the last that the file names, however far away that is."""
    rows = sheet.iter_rows(max_col=width)
    yield from _filled_rows(islice(rows, min(_EXCEL_ROWS, MAX_WORKBOOK_CELLS // width)))
    if next(rows, None) is not None:
        raise _too_large(path)


def _filled_rows(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[int, Row]]:
    from openpyxl.cell.read_only import EMPTY_CELL

    for line, row in enumerate(rows, 1):
        if any(map(operator.is_not, row, repeat(EMPTY_CELL))):
            yield line, ["" if cell is EMPTY_CELL else _shown(cell) for cell in row]


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} is too large for a workbook, or has cells far below its table; save the table as CSV.")


def _shown(cell: Any) -> str:
    """A cell's value as text, with the leading zeros that its format gives an ID."""
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else _unguarded(str(value))
