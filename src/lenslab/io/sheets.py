"""Sample sheets: small tables that users edit, often in a spreadsheet. Imports no numerical library."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from io import StringIO
from pathlib import Path

from lenslab.errors import InputError
from lenslab.io.delimited import (
    DELIMITERS,
    column_key,
    decimal_mark,
    decoded,
    split_rows,
    with_plain_decimals,
    without_summaries,
)
from lenslab.io.reading import reading

_MOST_TITLE_LINES = 50
_LEFT_EMPTY = re.compile(r"[-\N{EN DASH}\N{EM DASH}]+|n/?a|nan|null", re.IGNORECASE)
_FREE_TEXT = ("note", "notes", "comment", "comments", "remark", "remarks", "description", "reference")


def read_sheet(path: Path, required: Collection[str], optional: Collection[str] = ()) -> list[dict[str, str]]:
    """The rows under the header, each as {column: text} without its empty cells.

    The header must have the `required` columns, though a row may leave them empty: what to do about one
    bad row is the caller's choice. Titles above the header, blank rows, rows that start with "# ", totals
    and columns of notes are skipped. Column names match whatever their case, spaces and punctuation.
    """
    known = {column_key(name): name for name in (*required, *optional)}
    with reading(path):
        lines = list(StringIO(decoded(path.read_bytes()), newline=None))
        start, delimiter = _find_header(lines, known, required)
        (_, header), *rows = split_rows(lines[start:], delimiter, start + 1)
        columns = _columns(header, known, required)
        records = [
            _record(line, cells, columns, delimiter)
            for line, cells in without_summaries(rows).items()
            if cells != header and cells[0].split()[:1] != ["#"]
        ]
    has_commas = delimiter != "," and decimal_mark(cell for _, cells in rows for cell in cells) == ","
    return [
        {
            column: with_plain_decimals(cell) if has_commas else cell
            for column, cell in record.items()
            if column in required or not _LEFT_EMPTY.fullmatch(cell)
        }
        for record in records
    ]


def _find_header(lines: list[str], known: Collection[str], required: Collection[str]) -> tuple[int, str]:
    """The line and delimiter that give the most known column names."""
    matches = {
        (index, delimiter): len({column_key(cell) for cell in cells} & set(known))
        for index, line in enumerate(lines[:_MOST_TITLE_LINES])
        for delimiter in reversed(DELIMITERS)
        for _, cells in split_rows([line], delimiter)
    }
    if not any(matches.values()):
        raise InputError(f"no header row; one line must name the columns {', '.join(required)}")
    return max(matches, key=lambda place: (matches[place], not lines[place[0]].startswith("#")))


def _columns(header: list[str], known: dict[str, str], required: Collection[str]) -> list[str | None]:
    columns = [known.get(column_key(cell)) for cell in header]
    for cell, column in zip(header, columns, strict=True):
        if cell and not column and column_key(cell) not in _FREE_TEXT:
            close = get_close_matches(column_key(cell), known, 1)
            hint = f"did you mean {known[close[0]]}?" if close else f"use {', '.join(known.values())}"
            raise InputError(f"unknown column {cell!r} (only one called notes is ignored); {hint}")
        if column and columns.count(column) > 1:
            raise InputError(f"the column {column} appears more than once")
    if missing := [name for name in required if name not in columns]:
        raise InputError(f"the header lacks the column {', '.join(missing)}")
    return columns


def _record(line: int, cells: list[str], columns: list[str | None], delimiter: str) -> dict[str, str]:
    if len(cells) > len(columns):
        raise InputError(
            f"line {line} has {len(cells)} cells under {len(columns)} columns; "
            f"put quotes around any cell that holds {delimiter!r}"
        )
    record = {column: cell for column, cell in zip(columns, cells, strict=False) if column and cell}
    if any("\n" in cell for cell in record.values()):
        raise InputError(f"a cell runs over several lines, up to line {line}; is a quote left open?")
    return record
