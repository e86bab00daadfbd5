"""A text table as people, programs and spreadsheets save it, with or without a header."""

import re
from contextlib import suppress
from functools import cached_property, partial
from io import BytesIO, StringIO
from itertools import islice
from mmap import mmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lenslab.arrays import Floats
from lenslab.errors import InputError
from lenslab.io.columns.arrays import from_arrow
from lenslab.io.columns.column import Column, Table
from lenslab.io.columns.layout import COMMENT, Layout, layout_of
from lenslab.io.delimited import SPACES, decoded, is_number, is_summary, split_rows, without_summaries

Content = bytes | mmap

_HEAD_LINES = 1000  # the layout is judged from these
_WORTH_ARROW = 1_000_000  # bytes; NumPy reads fewer in less time than Arrow takes to import
_TAIL_BYTES = 2000
_UNPACKED_BY_NUMPY = (".gz", ".bz2", ".xz", ".lzma")  # whatever the file holds
_KEYWORD = re.compile(r"^\W*([A-Z][A-Z0-9_]+) *= *'?([^\s',;]+)", re.MULTILINE)


def text_table(head: str, content: Content, path: Path) -> Table:
    """`head` is the start of `content`, decoded, and that is the unpacked content of `path`."""
    lines = list(islice(StringIO(head, newline=None), _HEAD_LINES))
    layout = layout_of(lines)
    titles, units = "".join(lines[: layout.skipped]), dict(enumerate(layout.units))
    body = _Body(content, layout, path)
    columns = [
        Column(
            name,
            partial(body.column, index),
            units.get(index, ""),
            lines=lambda: list(body.rows),
            decimal_mark=layout.decimal_mark,
        )
        for index, name in enumerate(layout.names)
    ]
    return Table(columns, (dict(_KEYWORD.findall(titles)),), titles=titles)


class _Body:
    """The rows under the header. Plain numbers need no decoding, which would take as long as reading them."""

    def __init__(self, content: Content, layout: Layout, path: Path) -> None:
        self.content, self.layout, self.path = content, layout, path

    def column(self, index: int) -> NDArray[Any]:
        """Numbers, if the table is clean. Otherwise text, in which a fault can be named by its line."""
        layout = self.layout
        is_aligned = layout.delimiter == SPACES and len(layout.names) > 1  # Arrow splits at every blank
        with suppress(ValueError, KeyError):
            if len(self.content) > _WORTH_ARROW and not is_aligned and self._is_only_rows:
                return self._by_arrow(index)
            if layout.decimal_mark != "," and self._is_only_rows:
                return self._by_numpy[index]
        return np.array([cells[index] if index < len(cells) else "" for cells in self.rows.values()], object)

    @cached_property
    def rows(self) -> dict[int, list[str]]:
        """By line number."""
        names, delimiter, skipped = self.layout.names, self.layout.delimiter, self.layout.skipped
        text = islice(StringIO(decoded(self.content[:]), newline=None), skipped, None)
        lines = ("" if COMMENT.match(line) else line for line in text)
        # Files that were joined end to end repeat their header.
        rows = without_summaries(row for row in split_rows(lines, delimiter, skipped + 1) if row[1] != names)
        for line, row in rows.items():
            # Between spaces there is no telling which cell of a short row is missing.
            if len(row) > len(names) or (len(row) < len(names) and delimiter == SPACES):
                raise InputError(f"line {line} has {len(row)} cells, and the table {len(names)} columns")
        return rows

    @cached_property
    def _start(self) -> int:
        ends = islice(re.finditer(rb"\r\n?|\n", self.content), self.layout.skipped)
        return max((end.end() for end in ends), default=0)

    @cached_property
    def _is_only_rows(self) -> bool:
        last = self.content[-_TAIL_BYTES:].decode("latin-1").strip().splitlines()[-1:]
        has_summary = any(is_summary(cells) for _, cells in split_rows(last, self.layout.delimiter))
        return not (has_summary or self._has_comments())

    def _has_comments(self) -> bool:
        marked = any(self.content.find(bytes([mark]), self._start) >= 0 for mark in b"#%!/")
        return marked and bool(re.search(rb"[\r\n][ \t]*(#|%|!|//)", self.content[max(self._start - 1, 0) :]))

    @cached_property
    def _by_numpy(self) -> dict[int, Floats]:
        """The columns that start with a number."""
        file = self.content if isinstance(self.content, mmap) else BytesIO(self.content)
        delimiter = self.layout.delimiter.strip(SPACES) or None
        file.seek(self._start)
        first = file.readline().decode("latin-1").split(delimiter)
        numeric = [index for index, cell in enumerate(first) if is_number(cell)]
        row = [(str(index), float if index in numeric else "U1") for index in range(len(self.layout.names))]
        file.seek(self._start)
        # Given a path, NumPy reads in blocks, which is quicker than line by line.
        by_path = isinstance(self.content, mmap) and self.path.suffix not in _UNPACKED_BY_NUMPY
        source, skipped = (self.path, self.layout.skipped) if by_path else (iter(file.readline, b""), 0)
        table = np.loadtxt(
            source, row, None, delimiter, skiprows=skipped, quotechar='"', ndmin=1, encoding="latin-1"
        )
        return {index: table[str(index)].copy() for index in numeric}

    def _by_arrow(self, index: int) -> Floats:
        import pyarrow as pa
        from pyarrow import csv

        layout, name = self.layout, str(index)
        table = csv.read_csv(
            pa.BufferReader(memoryview(self.content)[self._start :]),
            csv.ReadOptions(use_threads=False, column_names=list(map(str, range(len(layout.names))))),
            csv.ParseOptions(delimiter="\t" if layout.delimiter == SPACES else layout.delimiter),
            csv.ConvertOptions(
                column_types={name: pa.float64()},
                include_columns=[name],
                null_values=[],
                decimal_point=layout.decimal_mark or ".",
            ),
        )
        return from_arrow(table.column(0))
