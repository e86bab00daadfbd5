"""Users' sample sheets: their columns, and a folder for each row."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lenslab.io.invert_options import COLUMNS, FILES, band_files
from lenslab.io.products import Products
from lenslab.io.sheets import read_sheet
from lenslab.io.timing_inputs import FILE_SELECTIONS, SELECTIONS, files_in

Row = dict[str, str]  # the cells that are not empty, by column


class SheetColumns(NamedTuple):
    """A sheet's columns besides `name`. The header needs the first of `files`."""

    default_path: str
    stage: str  # which fits its rows
    files: tuple[str, ...]
    options: tuple[str, ...]
    most_rows: int  # in one job

    @property
    def columns(self) -> tuple[str, ...]:
        return *self.files, *self.options


IMAGE_COLUMNS = ("a", "b", "c", "d")
_NOT_FOR_QUASARS = ("more_bands", "method", "seed", "h0", "omega_m", "z_lens", "z_source")
LAYOUTS = {
    "systems": SheetColumns(
        "config/systems.csv",
        "system",
        (*IMAGE_COLUMNS, *FILE_SELECTIONS),
        (
            "method",
            "images",
            "range_low",
            "range_high",
            "window_start",
            "window_stop",
            "window_from",
            *(key for key in SELECTIONS if key not in FILE_SELECTIONS),
        ),
        most_rows=100,
    ),
    "survey": SheetColumns(
        "config/lenses.csv",
        "lens",
        FILES,
        tuple(column for column in COLUMNS if column not in FILES),
        most_rows=1,
    ),
    # The two halves of the quasars sheet, which have no file of their own.
    "quasar_lenses": SheetColumns(
        "",
        "quasar_lens",
        FILES,
        tuple(column for column in COLUMNS if column not in (*FILES, *_NOT_FOR_QUASARS)),
        most_rows=1,
    ),
    "quasar_delays": SheetColumns("", "quasar_delays", ("curves", "delays"), ("images",), most_rows=1),
}
ROW_SUMMARY, STORED_FIT = "summary.parquet", ".lenslab-fit.pickle"
_LONGEST_FOLDER_NAME = 60


def samples(sheet: str, path: str) -> dict[str, Row]:
    return named_rows(path, LAYOUTS[sheet].default_path, LAYOUTS[sheet].columns)


def named_rows(
    path: str, default_path: str, columns: Sequence[str], more: Sequence[Row] = ()
) -> dict[str, Row]:
    """Rows by their folders' names. The header needs the first column. Only the default may be absent."""
    first, *others = columns
    absent = path == default_path and not Path(path).exists()
    rows = [] if absent else read_sheet(Path(path), ("name", first), others)
    rows = [{"name": Path(row.get(first, "unnamed")).name, **row} for row in (*rows, *more)]
    uses = Counter(row["name"].casefold() for row in rows)
    return {_folder_name(row, unique=uses[row["name"].casefold()] == 1): row for row in rows}


def data_files(sheet: str, row: Row) -> list[str]:
    """Every file whose content may decide the row's result. A cell may end in a FITS [extension]."""
    cells = [row[column] for column in LAYOUTS[sheet].files if column in row]
    if sheet in ("systems", "quasar_delays"):
        cells = [name for cell in cells for name in files_in(cell)]
    cells += band_files(row.get("more_bands", ""))
    return list(dict.fromkeys(name for cell in cells for name in (cell, re.sub(r"\[[^\]]*\]$", "", cell))))


def estimator_of(row: Row) -> str:
    return row.get("method", "bayes").lower()


def fit_products(folder: str | Path) -> Products:
    return Products(Path(folder), "run")


def figure_products(folder: str | Path) -> Products:
    return Products(Path(folder), "run (figure)")


def _folder_name(row: Row, unique: bool) -> str:
    """The row's name if that is plain and unique; otherwise a plain form of it, made unique."""
    plain = re.sub(r"[^A-Za-z0-9+-]+", "_", row["name"]).strip("+-_")[:_LONGEST_FOLDER_NAME]
    if unique and plain == row["name"]:
        return plain
    identity = row["name"] if unique else repr(sorted(row.items()))
    return f"{plain}_{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
