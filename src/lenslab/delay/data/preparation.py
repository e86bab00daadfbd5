"""Making streams ready for a Bayesian fit."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data import intervals
from lenslab.delay.data.clock import Clock
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.counts import BinnedCounts
from lenslab.delay.data.streams import PhotonStream

_LEAST_SHARED = 0.9  # of the good time, for bands to be pooled


def untied(stream: Counted, origin: float) -> Counted:
    """The stream counted from `origin`, with each photon spread over the tick of its clock if times are tied.

    Left alone, the comb of ticks is structure that any two streams from one instrument share.
    """
    stream = stream.shifted(-origin, Clock())
    if not isinstance(stream, PhotonStream):
        return stream
    times, gti = stream.times, stream.gti
    gaps = np.diff(times)
    ties = np.count_nonzero(gaps == 0)
    if 0 < ties < len(gaps):
        # Gaps of one tick are the shortest that there are, and about twice as common as ties.
        tick = np.quantile(gaps[gaps > 0], min(0.5 * ties / len(gaps), 0.25))
        starts, stops = gti[np.searchsorted(gti[:, 0], times, "right") - 1].T
        earliest, latest = np.maximum(times - tick / 2, starts), np.minimum(times + tick / 2, stops)
        return stream.changed(times=np.random.default_rng(len(times)).uniform(earliest, latest))
    return stream


def shared_time(bands: Sequence[Counted]) -> Floats:
    """The good time that all bands have; it may have no rows."""
    return reduce(intervals.intersection, [band.gti for band in bands])


def can_pool(bands: Sequence[Counted]) -> bool:
    longest = max(band.exposure for band in bands)
    alike = len(set(map(type, bands))) == 1
    return len(bands) > 1 and alike and intervals.length(shared_time(bands)) > _LEAST_SHARED * longest


def pooled(bands: Sequence[Counted]) -> Counted:
    """The photons of all bands as one stream, with the exposure of the first."""
    first, backgrounds = bands[0], [band.background for band in bands if band.background]
    background = pooled(backgrounds) if backgrounds else None
    if isinstance(first, BinnedCounts):
        counts = sum(band.counts_before(first.stops) - band.counts_before(first.starts) for band in bands)
        return first.changed(counts=counts, background=background).within(shared_time(bands))
    streams = [band for band in bands if isinstance(band, PhotonStream)]
    weights = [np.ones(len(stream)) if stream.weights is None else stream.weights for stream in streams]
    return streams[0].changed(
        times=np.concatenate([stream.times for stream in streams]),
        gti=shared_time(bands),
        weights=None if all(stream.weights is None for stream in streams) else np.concatenate(weights),
        background=background,
    )
