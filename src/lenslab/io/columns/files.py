"""The one way into a file of tables. Its format is told from its first bytes, not its name."""

import gzip
import mmap
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from lenslab.errors import InputError
from lenslab.io.columns.arrays import numpy_table, parquet_table
from lenslab.io.columns.column import Table
from lenslab.io.columns.described import described_format, described_table
from lenslab.io.columns.text import Content, text_table
from lenslab.io.delimited import decoded
from lenslab.io.reading import reading
from lenslab.io.selection import Names

_HEAD_BYTES = 200_000  # in which text shows its format
_LINE_END = re.compile(rb"[\r\n]\0?")  # in UTF-16 too
_FITS, _GZIP, _PARQUET, _NUMPY = b"SIMPLE  =", b"\x1f\x8b", b"PAR1", (b"\x93NUMPY", b"PK\x03\x04")


@contextmanager
def open_tables(path: Path) -> Iterator[list[Table]]:
    """The file's tables, of which only FITS has several. Any `InputError` raised meanwhile names the file."""
    with reading(path):
        start = _content(path, len(_FITS))
        if start == _FITS:
            from lenslab.io.columns.fits import fits_tables  # astropy is slow to import
            from lenslab.io.fits_file import open_fits

            with open_fits(path) as hdus:
                yield fits_tables(hdus)
        elif start.startswith(_PARQUET):
            yield [parquet_table(path)]
        elif start.startswith(_NUMPY):
            yield [numpy_table(path)]
        else:
            yield [_from_text(path)]


def is_fits(path: Path) -> bool:
    with reading(path):
        return _content(path, len(_FITS)) == _FITS


def _content(path: Path, size: int = -1) -> bytes:
    if path.exists() and not path.is_file():
        raise InputError("not a regular file")
    with path.open("rb") as file:
        if not file.peek().startswith(_GZIP):
            return file.read(size)
        with gzip.open(file) as unpacked:
            return unpacked.read(size)


def _whole(path: Path) -> Content:
    """A large file is mapped, since copying it would take half as long as parsing it."""
    with path.open("rb") as file:
        if path.stat().st_size > _HEAD_BYTES and not file.peek().startswith(_GZIP):
            with suppress(OSError):  # some file systems cannot map
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return _content(path)


def _from_text(path: Path) -> Table:
    content = _whole(path)
    end = _LINE_END.search(content, _HEAD_BYTES)
    head = decoded(content[: end.end() if end else None])
    kind = described_format(head)
    return described_table(decoded(content[:]), kind) if kind else text_table(head, content, path)


def renamed(table: Table, names: Names) -> Table:
    """`table` under a user's names. A column that had one of them, or is given the name "-", is left out."""
    if not names:
        return table
    if isinstance(names, Mapping):
        new = {table.named(old): name for name, old in names.items()}
    elif len(names) == len(table.columns):
        new = dict(zip(table.columns, names, strict=True))
    else:
        raise InputError(
            f"{len(names)} names were given for the {len(table.columns)} columns {table.listing}"
        )
    given = {old: replace(old, name=name, stated_unit=old.unit) for old, name in new.items()}
    # A unit in the new name replaces the file's.
    given |= {old: own for old, name in new.items() if (own := replace(old, name=name, stated_unit="")).unit}
    taken = {column.key for column in given.values()}
    kept = [
        given.get(column, column) for column in table.columns if column in given or column.key not in taken
    ]
    return replace(table, columns=[column for column in kept if column.name != "-"])
