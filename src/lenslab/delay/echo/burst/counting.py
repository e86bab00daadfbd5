"""Counting a stream in the bins of a burst fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.band import Band
from lenslab.delay.bayes.poisson.warp import Warp, weighted_sum
from lenslab.delay.data.binning import bin_stream, count_between
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.modulation import Modulation
from lenslab.delay.echo.burst.model import BurstBins

# Pulses are integrated over each bin, so bins can be few.
_EVEN_BINS, _MOST_FEATURE_BINS = (128, 512), 1000
_BINS_PER_FEATURE, _BINS_PER_ECHOED_FEATURE = 2.0, 0.7


class BurstGrid(NamedTuple):
    bins: Warp
    knots: Floats  # of the texture, which need not crowd round the echoes


@dataclass(frozen=True)
class ModulatedStream:
    """A stream with its modulation, which is the background's alone unless it `dims_source` too."""

    stream: Counted
    modulation: Modulation
    dims_source: bool

    def bins(self, grid: BurstGrid) -> BurstBins:
        own = bin_stream(self.stream, grid.bins)
        plain = BurstBins(
            own.times,
            own.widths,
            own.counts,
            own.exposures,
            np.ones(len(own.times)),
            self.dims_source,
            grid.knots,
        )
        gains = self.modulation.gains(plain.edges)
        throughput = own.exposures / plain.widths * (gains if self.dims_source else 1)
        return replace(plain, exposures=own.exposures * gains, throughput=throughput)

    def between(self, edges: Floats) -> tuple[Floats, Floats, Floats]:
        """The counts, the exposure to the background, and that to the source."""
        counts, exposures = count_between(self.stream, edges)
        modulated = exposures * self.modulation.gains(edges)
        return counts, modulated, modulated if self.dims_source else exposures


def burst_grid(band: Band, delays: Sequence[float]) -> BurstGrid:
    """Even bins, plus bins that crowd round the features and round where their echoes would be."""
    (stream,), (features,), (warp,) = band.streams, band.features, band.warps
    weights = np.array([_BINS_PER_FEATURE] + [_BINS_PER_ECHOED_FEATURE] * len(delays))
    weights *= min(1, _MOST_FEATURE_BINS / weights.sum() / np.diff(warp(stream.gti)).sum())
    even_bins = np.clip(2 * stream.exposure / features.flicker, *_EVEN_BINS)
    warps = [warp, *map(warp.delayed, delays), Warp.even(band.span, stream.exposure)]
    knots = bin_stream(stream, weighted_sum([warp, warps[-1]], np.array([weights[0], even_bins]) / 2)).times
    return BurstGrid(weighted_sum(warps, np.append(weights, even_bins)), knots)
