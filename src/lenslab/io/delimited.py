"""Rows, column names and numbers in text tables, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from lenslab.errors import InputError

DELIMITERS = ("\t", ";", "|", ",")
SPACES = " "  # as a delimiter: any run of blanks

ISO_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d([T ]\d\d:\d\d(:\d\d(\.\d*)?)? ?(Z|[+-]\d\d(:?\d\d)?)?)?")

_GAP_IN_DATE = re.compile(r" (?<=\d{4}[-/]\d\d[-/]\d\d )(?=\d\d:)")
_MISSING = re.compile(
    r"|[-\N{EN DASH}\N{EM DASH}.?*]+|[+-]?(nan|inf)|n/?a|n\.a\.|null|none|indef|#\S+", re.IGNORECASE
)
_EXPONENT = r"([eE](-\d+|\+?0*[12]?\d{1,2}))?"  # below 300, so the number is finite
_POINT_NUMBER = re.compile(rf"[+-]?((\d+|[1-9]\d{{0,2}}(,\d{{3}})+)(\.\d*)?|\.\d+){_EXPONENT}")
_COMMA_NUMBER = re.compile(rf"[+-]?(\d+|(\d*|[1-9]\d{{0,2}}(\.\d{{3}})+),\d+){_EXPONENT}")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # or three decimals
_SUMMARY = re.compile(r"(grand|sub)?(totals?|sum|mean|average|avg|median|count|std(dev)?|summe|gesamt)")
# Typeset minus signs, Fortran's exponents, and the spaces and apostrophes that group digits.
_PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}dD", "--ee")
_GROUPING = re.compile(r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))")


def decoded(content: bytes) -> str:
    """Text as Excel saves it: UTF-16 with its mark, else UTF-8 if it is valid, else Windows-1252."""
    from charset_normalizer import from_bytes

    # Judged by its looks, a table of numbers resembles no language, so only one letter is put to that test.
    text = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=inf,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if text is None or "\0" in str(text):
        raise InputError("not text in UTF-8, UTF-16 or Windows-1252, nor a format that lenslab knows")
    return str(text)


def split_rows(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with its line number. Cells are trimmed, and empty last cells dropped."""
    if delimiter == SPACES:
        lines = (_GAP_IN_DATE.sub("T", " ".join(line.split())) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield first_line + reader.line_num - 1, cells


def without_summaries(rows: Iterable[tuple[int, list[str]]]) -> dict[int, list[str]]:
    """Rows by line number, but for any totals and the like at the foot."""
    kept = dict(rows)
    while kept and is_summary(kept[next(reversed(kept))]):
        kept.popitem()
    return kept


def is_summary(cells: Sequence[str]) -> bool:
    """Whether a row holds a word such as Total, and otherwise only numbers."""
    words = [cell for cell in cells if not (is_number(cell) or is_missing(cell))]
    return len(words) == 1 and bool(_SUMMARY.fullmatch(column_key(words[0])))


def column_key(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def is_number(cell: str) -> bool:
    plain = _plain(cell)
    return bool(_POINT_NUMBER.fullmatch(plain) or _COMMA_NUMBER.fullmatch(plain))


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or holds one of the marks that people and programs put for no value."""
    return bool(_MISSING.fullmatch(cell))


def parse_number(cell: str, name: str) -> float:
    """The number in one cell of the column or option `name`, with a decimal point or comma."""
    return parse_numbers([cell], name)[0]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The one mark that some of these cells can only have as their decimal mark."""
    marks = set()
    for cell in (cell for cell in map(_plain, cells) if not _THOUSANDS.fullmatch(cell)):
        marks |= {","} if "," in cell and _COMMA_NUMBER.fullmatch(cell) else set()
        marks |= {"."} if "." in cell and _POINT_NUMBER.fullmatch(cell) else set()
    return marks.pop() if len(marks) == 1 else None


def with_plain_decimals(cell: str) -> str:
    """A cell of a table with decimal commas, such as 1,234, written so that it can be parsed alone."""
    return f"{cell}0" if "," in cell and _THOUSANDS.fullmatch(_plain(cell)) else cell


def parse_numbers(
    cells: Sequence[str], name: str, lines: Sequence[int] = (), mark: str | None = None
) -> list[float]:
    """The numbers of a column, which must agree on their decimal mark.

    `mark`, that of the rest of the table, settles such cells as 1,234. `lines` are for messages.
    """

    def refusal(index: int, rule: str) -> InputError:
        return InputError(f"{f'line {lines[index]}: ' if lines else ''}{name} {rule}, got {cells[index]!r}")

    plain = [_plain(cell) for cell in cells]
    not_point, not_comma = (
        next((index for index, cell in enumerate(plain) if not pattern.fullmatch(cell)), None)
        for pattern in (_POINT_NUMBER, _COMMA_NUMBER)
    )
    if not_point is not None and not_comma is not None:
        wrong = max(not_point, not_comma)
        raise refusal(
            wrong, "must keep to one decimal mark" if is_number(cells[wrong]) else "must be a number"
        )
    if not_point is not None or (not_comma is None and mark == ","):
        return [float(cell.replace(".", "").replace(",", ".")) for cell in plain]
    if not_comma is None and not mark and (unclear := [row for row, cell in enumerate(plain) if "," in cell]):
        raise refusal(unclear[0], "has a comma that could mark decimals or thousands; use a decimal point")
    pointed = [row for row, cell in enumerate(plain) if "." in cell] if mark == "," else []
    if pointed and all(_THOUSANDS.fullmatch(plain[row]) for row in pointed):
        raise refusal(pointed[0], "has a point that could mark decimals or thousands; use one decimal mark")
    return [float(cell.replace(",", "")) for cell in plain]


def _plain(cell: str) -> str:
    return _GROUPING.sub("", cell.strip().translate(_PLAIN_SIGNS))
