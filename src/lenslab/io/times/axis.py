"""A column of times, with all that its file states about them applied."""

import re
from dataclasses import replace

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data.clock import JD_ZERO, SECONDS_PER_DAY, Clock, leap_seconds
from lenslab.errors import InputError
from lenslab.io.columns.column import Column, Table
from lenslab.io.delimited import ISO_DATE
from lenslab.io.times.dates import calendar_dates
from lenslab.io.times.keywords import TimeKeywords
from lenslab.io.times.names import LEAST_JULIAN_DATE, time_name

# Bare numbers that would give a delay in another unit, if they were taken for days.
_UNLIKELY_DAYS = {
    (1950, 2050): "could be years or days; add its unit, as in 'time (yr)' or 'time (d)'",
    (19000101, 21000101): "looks like dates without their hyphens; write them as 2020-01-31",
    (1e7, np.inf): "is too large for days; add its unit, as in 'time (s)'",
}
_SINCE_DATE = re.compile(rf"\b(?:since|after|from) +({ISO_DATE.pattern})")


class TimeAxis:
    """With `gaps`, a missing time gives NaN."""

    def __init__(self, column: Column, table: Table, *, gaps: bool = False) -> None:
        self._column, self._gaps = column, gaps
        self._name = time_name(column, table.titles)
        since = _SINCE_DATE.search(column.unit)
        self.keywords = TimeKeywords(column.keywords, {"DATEREF": since[1]} if since else {}, *table.headers)

    @property
    def unit(self) -> float:
        """In seconds."""
        default = SECONDS_PER_DAY if self._name.day_zero is not None else self.keywords.unit or 1.0
        return self._name.unit or default

    def seconds(self) -> tuple[Floats, Clock]:
        """Seconds since the epoch of the clock."""
        name, keywords = self._name, self.keywords
        if dates := self._dates():
            return self._seconds_of(*dates)
        seconds = self._in_units_of(1.0, self.unit)
        seconds = seconds + keywords.zero if keywords.zero else seconds
        clock = keywords.clock(float(seconds[0]) if len(seconds) else 0.0)
        if name.day_zero is not None:
            clock = Clock()
        if name.place:  # a correction to the barycentre takes in that of the spacecraft's clock
            clock = Clock(clock.epoch, place=name.place)
        return seconds, replace(clock, system=name.system or clock.system)

    def days(self) -> Floats:
        """MJDs, if the epoch is known. Times that have no unit and no epoch are days already."""
        if dates := self._dates():
            return dates[0] + dates[1]
        keywords = self.keywords
        epoch = keywords.epoch if self._name.day_zero is None else None
        days = self._in_units_of(
            SECONDS_PER_DAY, keywords.unit or (1.0 if epoch and sum(epoch) > 0 else SECONDS_PER_DAY)
        )
        if not (self._name.unit or keywords.unit or epoch) and self._name.day_zero is None:
            self._refuse_unlikely(days[np.isfinite(days)])
        return days + (keywords.zero / SECONDS_PER_DAY + sum(epoch or ()))

    def _refuse_unlikely(self, days: Floats) -> None:
        for (low, high), complaint in _UNLIKELY_DAYS.items():
            if len(days) and low <= days.min() and days.max() < high:
                raise InputError(f"the column {self._column.name!r} {complaint}")

    def _in_units_of(self, seconds: float, default: float) -> Floats:
        column, keywords = self._column, self.keywords
        if column.cells.dtype.kind == "m":
            return column.cells / np.timedelta64(1, "s") / seconds
        values = column.cells.sum(axis=1) if self._in_two_parts else column.values(gaps=self._gaps)
        if {"TCRVL", "TCDLT", "TCRPX"} & column.keywords.keys():
            step, pixel = keywords.number("TCDLT", 1.0), keywords.number("TCRPX", 0.0)
            values = keywords.number("TCRVL", 0.0) + step * (values - pixel)
        scale = (self._name.unit or default) / seconds
        return values if scale == 1 else values * scale

    @property
    def _in_two_parts(self) -> bool:
        """FITS may give each time as two numbers to add, for precision."""
        return self._column.cells.shape[1:] == (2,) and self._column.cells.dtype.kind == "f"

    def _dates(self) -> tuple[Floats, Floats] | None:
        """Whole MJDs and their fractions, unless the times count from an epoch that they do not name."""
        column, zero = self._column, self._name.day_zero
        if column.holds_dates:
            return calendar_dates(column)
        if (
            self._in_two_parts
            and self._name.unit == SECONDS_PER_DAY
            and self.keywords.epoch == (JD_ZERO, 0.0)
        ):
            days, fractions = column.cells[:, 0] + JD_ZERO, column.cells[:, 1]
        elif zero is None:
            return None
        else:
            days = self._in_units_of(SECONDS_PER_DAY, SECONDS_PER_DAY)
            days = np.where(np.isfinite(days), days, np.nan)
            whole = np.sum(days > LEAST_JULIAN_DATE) > np.sum(days < LEAST_JULIAN_DATE)
            if zero == JD_ZERO and not whole:
                return None
            days, fractions = days + (JD_ZERO if whole else zero), np.zeros(len(days))
        carried, fractions = np.divmod(days % 1 + fractions, 1)
        return days // 1 + carried, fractions

    def _seconds_of(self, days: Floats, fractions: Floats) -> tuple[Floats, Clock]:
        """From MJD 0, or in UTC, whose days differ in length, from the midnight before the first date."""
        calendar = self._column.holds_dates
        system = self._name.system or self.keywords.system or ("UTC" if calendar else None)
        clock = Clock((0.0, 0.0), system, self._name.place or self.keywords.place)
        if system != "UTC" or not np.isfinite(days).any():
            return (days + fractions) * SECONDS_PER_DAY, clock
        first = float(np.nanmin(days))
        leaps = leap_seconds(days)
        # A Julian date spreads a leap second over its day.
        length = SECONDS_PER_DAY + (0 if calendar else leap_seconds(days + 1) - leaps)
        seconds = (days - first) * SECONDS_PER_DAY + leaps - leap_seconds(first) + fractions * length
        return seconds, replace(clock, epoch=(first, 0.0))
