"""Strictly periodic modulation, as part of an image's exposure or of its background."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data.binning import count_between, even_bins
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.counts import BinnedCounts
from lenslab.delay.data.preparation import can_pool, pooled

if TYPE_CHECKING:
    from lenslab.delay.data.modulation import Modulation

_QUICK_BINS, _NEIGHBOURS, _TOPS = 4096, 16, 256
_FEWEST_CYCLES = 8  # for the quick look; with fewer, red noise often passes for a line
_LINE_CONTRAST = (
    5.0  # over the median power beside it, beyond what chance gives; a false alarm costs only time
)
_LEAST_GAIN = 9.0  # chi-squared; an image may lack a period that shows in the sum of all
_NOISELESS = 1e6  # counts a bin


def may_repeat(streams: Sequence[Counted]) -> bool:
    """A quick look for a spectral line in their sum, which spares most fits the search for periods."""
    span = min(stream.start for stream in streams), max(stream.stop for stream in streams)
    curves = [even_bins(stream, (span[1] - span[0]) / _QUICK_BINS, span) for stream in streams]
    excess = sum(c.counts - c.exposure * c.counts.sum() / c.exposure.sum() for c in curves)
    # Two samples to each independent frequency, or a line between two of them would lose most of its height.
    power = np.abs(np.fft.rfft(excess, 2 * _QUICK_BINS)) ** 2
    first = 2 * _FEWEST_CYCLES
    tops = first + np.argsort(power[first:])[-_TOPS:]
    below, above = (
        np.median(power.take(tops[:, None] + 2 * sides, mode="clip"), axis=1)
        for sides in (-np.arange(1, _FEWEST_CYCLES), np.arange(1, _NEIGHBOURS))
    )
    return bool(np.any(power[tops] > (_LINE_CONTRAST + 2 * np.log(tops)) * np.maximum(below, above)))


def steadied(streams: Sequence[Counted]) -> tuple[list[Counted], list[float]]:
    """One band of each image with its periods allowed for, and those periods.

    Exposure scales a flare, and a pulsar in the field only adds to it.
    """
    from lenslab.delay.data.modulation import find_modulation  # slow to import, and seldom needed

    found = list(map(find_modulation, streams))
    if not all(own.periods for own in found) and can_pool(streams):
        together = find_modulation(pooled(streams))  # a period that all share shows best in their sum
        found = [own if own.periods else together for own in found]
    gains = {}
    for image, (stream, own) in enumerate(zip(streams, found, strict=True)):
        if own.periods and max(gain := _gains(stream, own)) > _LEAST_GAIN:
            gains[image] = gain
    scales = sum(scaled - added for scaled, added in gains.values()) >= 0
    steady = list(streams)
    for image in gains:
        stream, edges = streams[image], found[image].edges
        profile = found[image].gains(edges)
        if scales or stream.background:
            steady[image] = stream.modulated(edges, profile)
        else:
            steady[image] = stream.changed(
                background=BinnedCounts(edges[:-1], edges[1:], _NOISELESS * profile)
            )
    return steady, [period for image in gains for period in found[image].periods]


def _gains(stream: Counted, found: "Modulation") -> Floats:
    """In chi-squared, if the profile scales the source's trend, and if it adds to it."""
    edges, swing = found.edges, found.gains(found.edges) - 1
    counts, exposure = count_between(stream, edges)
    cycle = (edges[1:] + edges[:-1] + np.array([[-1], [1]]) * found.periods[0]) / 2
    photons, seen = (
        np.diff(total(cycle), axis=0)[0] for total in (stream.counts_before, stream.exposure_before)
    )
    trend = photons / seen.clip(1e-9 * found.periods[0])
    weights, excess = 1 / (trend + trend.mean() / 10), counts - exposure * trend
    shapes = np.array([trend * swing, swing])
    return np.maximum(shapes @ (weights * excess), 0) ** 2 / (shapes**2 @ (weights * exposure))
