"""Sets of time intervals, as n x 2 arrays of sorted, disjoint (start, stop) rows."""

import numpy as np
from numpy.typing import ArrayLike

from lenslab.arrays import Bools, Floats
from lenslab.errors import InputError


def merged(pairs: ArrayLike, name: str = "gti") -> Floats:
    """Check a user's (start, stop) pairs, and join those that touch or overlap."""
    try:
        rows = np.atleast_2d(np.asarray(pairs, float))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be (start, stop) pairs of numbers: {error}") from error
    if not rows.size:
        raise InputError(f"{name} has no rows, so there is no good time")
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise InputError(f"{name} must be (start, stop) pairs, got shape {rows.shape}")
    bad = ~np.isfinite(rows).all(axis=1) | (rows[:, 1] < rows[:, 0])
    lasting = rows[:, 1] > rows[:, 0]
    if bad.any() or not lasting.any():
        start, stop = rows[bad.argmax()]
        raise InputError(f"{name} must be finite and start before it stops, got {start} to {stop}")
    starts, stops = rows[lasting][np.argsort(rows[lasting, 0])].T
    reached = np.maximum.accumulate(stops)
    breaks = starts[1:] > reached[:-1]
    return np.column_stack([starts[np.append(True, breaks)], reached[np.append(breaks, True)]])


def intersection(first: Floats, second: Floats) -> Floats:
    """The time that lies in both sets; it may have no rows."""
    edges = np.union1d(first, second)
    pieces = np.column_stack([edges[:-1], edges[1:]])
    middles = pieces.mean(axis=1)
    return pieces[contains(first, middles) & contains(second, middles)]


def without(intervals: Floats, removed: Floats) -> Floats:
    """The time that lies in the first set alone; it may have no rows."""
    between = np.concatenate([[-np.inf], removed.ravel(), [np.inf]]).reshape(-1, 2)
    return intersection(intervals, between.clip(intervals[0, 0], intervals[-1, 1]))


def contains(intervals: Floats, times: Floats) -> Bools:
    """Whether each time lies in an interval, ends included."""
    return np.searchsorted(intervals[:, 0], times, "right") > np.searchsorted(intervals[:, 1], times, "left")


def within(sorted_times: Floats, intervals: Floats) -> Floats:
    """The times that lie in an interval, ends included; quicker than `contains` on long streams."""
    firsts = np.searchsorted(sorted_times, intervals[:, 0], "left")
    lasts = np.searchsorted(sorted_times, intervals[:, 1], "right")
    if np.sum(lasts - firsts) == len(sorted_times):
        return sorted_times
    return np.concatenate([sorted_times[first:last] for first, last in zip(firsts, lasts, strict=True)])


def length(intervals: Floats) -> float:
    return float(np.sum(intervals[:, 1] - intervals[:, 0]))


def live_time(intervals: Floats, times: Floats) -> Floats:
    """How much good time has passed by each of `times`."""
    starts, stops = intervals.T
    return running_total(starts, stops, stops - starts, times)


def running_total(starts: Floats, stops: Floats, amounts: Floats, times: Floats) -> Floats:
    """By each of `times`, of amounts that are spread evenly over sorted, disjoint intervals."""
    totals = np.repeat(np.append(0.0, np.cumsum(amounts)), 2)[1:-1]
    return np.interp(times, np.column_stack([starts, stops]).ravel(), totals)
