"""Which column holds the times, and what its name, its unit and the table's titles say about them."""

import re
from dataclasses import dataclass

import numpy as np

from lenslab.delay.data.clock import JD_ZERO
from lenslab.errors import InputError
from lenslab.io.columns.column import Column, Table
from lenslab.io.columns.units import SECONDS, seconds_in

# In order of preference, spelled as by `column_key`.
_TIME_NAMES = ("time", "times", "t", "arrivaltime", "arrivaltimes", "toa", "met", "timestamp", "mjd")
_TIME_WORDS = {*_TIME_NAMES, "date", "datetime", "dateobs", "obstime", "obsdate", "epoch", "barytime", "utc"}
_DATE_NAMES = ("date", "dates", "datetime", "dateobs", "obsdate")
_NEVER_TIMES = ("energy", "energies", "e", "pi", "pha", "channel", "channels", "chan")

# The MJD at which each count of days is zero, by the letters before its "JD".
DAY_COUNTS = {
    **dict.fromkeys(("", "h", "b"), JD_ZERO),
    **dict.fromkeys(("m", "mh", "hm", "mb", "bm"), 0.0),
    **{"r": -0.5, "t": 40000.0, "bt": 56999.5, "bk": 54832.5},  # reduced, truncated, TESS's and Kepler's
}
LEAST_JULIAN_DATE = 2.3e6  # in 1585; a smaller "JD" has had some unstated number of days taken off
_SPREADSHEET_ZERO = 15018.0  # 30 December 1899
# What plain numbers under a name such as "date" count from, by their size.
_DATE_SIZES = {
    (25_569, 47_892): _SPREADSHEET_ZERO,  # 1970 to early 2031
    (47_892, 88_069): 0.0,  # the MJDs of 1990 to 2100
    (LEAST_JULIAN_DATE, 2.5e6): JD_ZERO,
}
_JULIAN = re.compile(
    rf"({'|'.join(sorted(DAY_COUNTS, key=len, reverse=True))})jd"
    r"(?:[a-z_ ()]*[-+_\N{MINUS SIGN}\N{EN DASH}] *(\d[\d,]{3,}(?:\.\d+)?))?",
    re.IGNORECASE,
)
_UNITS_OF_NO_FIXED_LENGTH = ("tick", "ticks", "frames", "samples", "bins", "cycles", "months", "phase")
_SYSTEMS = ("utc", "tai", "tt", "tdb", "tcb", "tcg", "gps", "ut1")
_PLACES = {"b": "SOLARSYSTEM", "h": "HELIOCENTRIC"}
# What a unit's brackets may hold besides the unit.
_REMARKS = re.compile(
    rf"\b(since|after|from|relative|rel)\b.*|\b({'|'.join(_SYSTEMS)}|ut|met|unix|isot?|iso.?8601|in|time|date"
    r"|excel|serial|mission|elapsed|observed|observer|barycent\w+|corrected|y+-m+-d+\S*|h+:m+\S*)\b|[,;()]",
    re.IGNORECASE,
)
_UNIT_IN_TITLE = re.compile(
    r"^\W*(?:(?:all|photon|event|arrival) )*times?\]? *(?:are |is |units? *)?(?:in |[=:(\[]) *(\w+)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class TimeName:
    """What is not said is None."""

    unit: float | None  # in seconds
    day_zero: float | None  # for a kind of Julian date, the MJD at which it is zero
    system: str | None
    place: str | None


def time_name(column: Column, titles: str = "") -> TimeName:
    label = f"{column.name} {column.stated_unit}"
    julian = max(_JULIAN.finditer(label), key=lambda match: bool(match[2]), default=None)
    system = next((word.upper() for word in _words(label) if word in _SYSTEMS), None)
    unit = _stated_unit(column) or (None if julian else _hinted_unit(column, titles))
    if julian:
        kind, offset = julian[1].lower(), float((julian[2] or "0").replace(",", ""))
        place = next((place for letter, place in _PLACES.items() if letter in kind), None)
        return TimeName(unit, (JD_ZERO if offset > 2e6 else DAY_COUNTS[kind]) + offset, system, place)
    if column.key.startswith("bary"):
        return TimeName(unit, None, system or "TDB", _PLACES["b"])
    if {"excel", "serial"}.intersection(_words(label)):
        return TimeName(unit, _SPREADSHEET_ZERO, system, None)
    return TimeName(unit, None if unit else _zero_of_dates(column), system, None)


def _zero_of_dates(column: Column) -> float | None:
    """A spreadsheet saves its dates as counts of days if their cells lose their format."""
    if column.key not in _DATE_NAMES or column.cells.ndim != 1 or column.cells.dtype.kind == "m":
        return None
    if column.holds_dates or not np.isfinite(values := column.values(gaps=True)).any():
        return None
    first, middle = np.nanpercentile(values, [10, 50])  # a placeholder such as -99 is no date
    if first < _SPREADSHEET_ZERO:  # seconds from the start of an observation
        return None
    return next((zero for (low, high), zero in _DATE_SIZES.items() if low <= middle < high), None)


def _stated_unit(column: Column) -> float | None:
    unit = _REMARKS.sub(" ", _JULIAN.sub("", column.unit).replace("_", " ")).strip(" .-")
    return seconds_in(unit, f"the column {column.name!r}") if unit else None


def _hinted_unit(column: Column, titles: str) -> float | None:
    """As in "ms_since_trigger", or in a title "# times in ms"."""
    # A lone letter within a name is more often an image or an index than a unit.
    words = [word for word in _words(column.stem) if len(word) > 1] + _UNIT_IN_TITLE.findall(titles)
    if words and words[-1].casefold() in _UNITS_OF_NO_FIXED_LENGTH:
        raise InputError(f"the unit {words[-1]!r} of the column {column.name!r} cannot be converted to s")
    return next((SECONDS[word.casefold()] for word in words if word.casefold() in SECONDS), None)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def named_time(table: Table) -> Column | None:
    """The column that is named as times are: plainly, as a Julian date, or alone in some other way."""
    if found := table.find(_TIME_NAMES):
        return found
    if dated := [
        column for column in table.columns if _JULIAN.search(column.name) or "JDREF" in column.keywords
    ]:
        return dated[0]
    timely = [
        column
        for column in table.columns
        if _TIME_WORDS & {column.key, *_words(column.stem)[:1]}
        or (len(column.key) > 1 and column.key in SECONDS)
    ]
    return timely[0] if len(timely) == 1 else None


def likely_time(table: Table, wanted: str | None = None) -> Column | None:
    """The column that the user asked for, the one named as times are, or the only one that could be."""
    if wanted is not None:
        return table.named(wanted)
    if found := named_time(table):
        return found
    candidates = table.data_columns
    if len(candidates) > 1 and table.is_nameless:
        first, candidates = candidates[0], list(filter(_looks_like_times, candidates))
        # Magnitudes may rise all along too, but by far less.
        if first in candidates and all(_rise(first) > 10 * _rise(other) for other in candidates[1:]):
            return first
    return candidates[0] if len(candidates) == 1 and candidates[0].key not in _NEVER_TIMES else None


def find_time(table: Table, wanted: str | None = None) -> Column:
    if found := likely_time(table, wanted):
        return found
    raise InputError(
        f"cannot tell which column holds the times; name the time column, one of {table.listing}, "
        "with --time-column"
    )


def _rise(column: Column) -> float:
    return np.inf if column.holds_dates else float(np.nanmedian(np.diff(column.values())))


def _looks_like_times(column: Column) -> bool:
    """Whether a nameless column holds dates, or nearly always rises and is no count of the rows."""
    try:
        steps = np.diff(column.values())
    except InputError:
        return column.holds_dates
    counts_rows = np.all(steps == 1) and column.values()[0] in (0, 1)
    return bool(np.sum(steps < 0) <= 0.01 * len(steps) < np.sum(steps > 0) and not counts_rows)
