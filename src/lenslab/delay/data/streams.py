"""Photon arrival times with the intervals in which they could have been seen."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lenslab.arrays import Floats
from lenslab.delay.data import intervals
from lenslab.delay.data.clock import Clock
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.numbers import as_numbers
from lenslab.delay.data.sensitivity import Sensitivity
from lenslab.errors import InputError

_UNKNOWN_CLOCK = Clock()


@dataclass(frozen=True, init=False, eq=False, repr=False)
class PhotonStream(Counted):
    """Sorted arrival `times`, all inside the sorted, disjoint good time intervals `gti` (n x 2).

    Times may come in any order. Intervals that touch or overlap are merged, and photons outside them
    are left out. Without `gti`, the stream was observed from its first photon to its last.

    weights: one for each photon, such as the probability that it comes from the source.
    sensitivity: exposure against time, as (start, stop, value) rows in any unit. Time with none is left out.
    background: a stream or counts from beside the source. Its scale is fitted.
    """

    times: Floats
    gti: Floats
    clock: Clock
    weights: Floats | None
    sensitivity: Sensitivity | None
    background: Counted | None

    def __init__(
        self,
        times: ArrayLike,
        gti: ArrayLike | None = None,
        clock: Clock = _UNKNOWN_CLOCK,
        *,
        weights: ArrayLike | None = None,
        sensitivity: ArrayLike | Sensitivity | None = None,
        background: Counted | None = None,
    ) -> None:
        arrivals = _checked_times(times)
        shares = None if weights is None else _checked_weights(weights, len(arrivals))
        if np.any(arrivals[1:] < arrivals[:-1]):
            shares = None if shares is None else shares[np.argsort(arrivals)]
            arrivals.sort()
        good = intervals.merged(_first_to_last(arrivals) if gti is None else gti)
        if sensitivity is not None:
            sensitivity = sensitivity if isinstance(sensitivity, Sensitivity) else Sensitivity.of(sensitivity)
            if not len(exposed := intervals.intersection(good, sensitivity.gti)):
                raise InputError(
                    f"the exposure, from {sensitivity.edges[0]} to {sensitivity.edges[-1]}, misses the good "
                    f"time intervals, which run from {good[0, 0]} to {good[-1, 1]}"
                )
            good = exposed
        vars(self).update(
            times=intervals.within(arrivals, good),
            gti=good,
            clock=clock,
            weights=None if shares is None else shares[intervals.contains(good, arrivals)],
            sensitivity=sensitivity,
            background=background and background.on_clock(clock),
        )

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return f"PhotonStream({len(self)} photons, {self.start} to {self.stop} in {len(self.gti)} intervals)"

    def changed(self, **changes: Any) -> "PhotonStream":
        return PhotonStream(**{field.name: getattr(self, field.name) for field in fields(self)} | changes)

    @cached_property
    def _totals(self) -> Floats:
        """Of the weights before each photon, scaled so that their mean square is their mean."""
        weights = np.asarray(self.weights)
        return np.append(
            0.0, np.cumsum(weights) * weights.sum() / max(weights @ weights, np.finfo(float).tiny)
        )

    def counts_before(self, times: Floats) -> Floats:
        photons = np.searchsorted(self.times, times)
        return photons.astype(float) if self.weights is None else self._totals[photons]

    def exposure_before(self, times: Floats) -> Floats:
        if self.sensitivity is None:
            return intervals.live_time(self.gti, times)
        return self.sensitivity.exposure_before(self.gti, times)

    def arrivals(self, stride: int) -> Floats:
        if self.weights is None:
            return self.times[::stride]
        return np.interp(np.arange(0, self._totals[-1], stride), self._totals[1:], self.times)

    def resolution(self, times: Floats) -> Floats:
        return np.zeros(len(times))

    def nearest_edges(self, times: Floats) -> Floats:
        return times

    def within(self, gti: Floats) -> "PhotonStream":
        return self.changed(gti=gti)

    def shifted(self, offset: float, clock: Clock) -> "PhotonStream":
        return self.changed(
            times=self.times + offset,
            gti=self.gti + offset,
            clock=clock,
            sensitivity=self.sensitivity
            and Sensitivity(self.sensitivity.edges + offset, self.sensitivity.values),
            background=self.background and self.background.shifted(offset, clock),
        )

    def modulated(self, edges: Floats, gains: Floats) -> "PhotonStream":
        factor = Sensitivity(edges, gains)
        return self.changed(
            sensitivity=factor if self.sensitivity is None else self.sensitivity.times(factor)
        )


ImageBands = Sequence[Sequence[Counted]]
"""Streams or binned counts on one clock, indexed [image][energy band]."""


def plain_photons(bands: Sequence[Counted], method: str) -> list[PhotonStream]:
    """The bands, for a method that models every photon alike."""
    streams = [band for band in bands if isinstance(band, PhotonStream)]
    if len(streams) < len(bands) or any(
        s.weights is not None or s.sensitivity or s.background for s in streams
    ):
        raise InputError(f"{method} needs single photons, with no weights, exposure or background")
    return streams


def image_name(index: int) -> str:
    """A, B, C, ..."""
    return chr(ord("A") + index)


def _checked_times(times: ArrayLike) -> Floats:
    arrivals = as_numbers(times, "times")
    if arrivals.ndim != 1:
        raise InputError(f"times must be one-dimensional, got shape {arrivals.shape}")
    bad = np.flatnonzero(~np.isfinite(arrivals))
    if len(bad):
        raise InputError(
            f"times must be finite, but {len(bad)} of {len(arrivals)} are NaN or infinite "
            f"(the first is photon {bad[0] + 1})"
        )
    return arrivals


def _checked_weights(weights: ArrayLike, photons: int) -> Floats:
    shares = as_numbers(weights, "weights", flags=True)
    if shares.shape != (photons,):
        raise InputError(
            f"weights must have one value for each of {photons} photons, got shape {shares.shape}"
        )
    if (bad := ~np.isfinite(shares) | (shares < 0)).any():
        raise InputError(f"weights must be finite and not negative, got {shares[bad][0]}")
    return shares


def _first_to_last(arrivals: Floats) -> tuple[float, float]:
    if not len(arrivals):
        raise InputError("the stream is empty: it has no photons")
    if arrivals[0] == arrivals[-1]:
        raise InputError(f"the stream spans no time: every photon arrives at {arrivals[0]}")
    return arrivals[0], arrivals[-1]
