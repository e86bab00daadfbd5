"""Breaks in the record that the good time does not state, such as a lost packet or an orbit gap."""

from collections.abc import Sequence
from math import log

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data import intervals
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.counts import BinnedCounts
from lenslab.delay.data.streams import ImageBands, PhotonStream

_NEIGHBOURS = 40  # photons on each side of a silence, which give the rate there to 16%
_NEAREST = 8  # these show whether the rate stopped dead or faded
_ODDS = 12.0  # in log probability, beyond the longest of so many waits; it allows for the error of that rate
_LEAST_SHARED = 10.0  # photons missing from each image; by chance, two lack so many once in 1e8 waits
_TOGETHER = 10  # ends agree if they are within this many of the image's waits between photons


def recorded_time(stream: Counted, odds: float = _ODDS) -> Floats:
    """The good time, less each silence that is far too long for the rates on both sides of it."""
    times = stream.times if isinstance(stream, PhotonStream) else _arrivals(stream)
    if len(times) < 4 * _NEIGHBOURS:
        return stream.gti
    marks = np.concatenate([[stream.start], times, [stream.stop]])
    breaks, _ = _silences(marks, intervals.live_time(stream.gti, marks), log(len(times)) + odds)
    if isinstance(stream, BinnedCounts):  # a long bin is no silence
        breaks = breaks[np.diff(np.searchsorted(stream.stops, breaks))[:, 0] > 1]
    if not len(breaks):
        return stream.gti
    # The bins in which a silence starts and ends were only partly exposed.
    margins = 0.75 * stream.resolution(breaks.ravel()).reshape(-1, 2) * [-1, 1]
    return intervals.without(stream.gti, intervals.merged(breaks + margins))


def _arrivals(stream: Counted) -> Floats:
    """Enough of each bin's photons to show that the next is empty; none if no bin is."""
    if not isinstance(stream, BinnedCounts) or stream.counts.all():
        return np.empty(0)
    return stream.changed(counts=np.ceil(stream.counts.clip(max=_NEIGHBOURS))).arrivals(1)


def without_shared_silences(images: ImageBands) -> ImageBands:
    """Less the times at which all images stop dead and start again together, unless some stream states gaps.

    A change in the source reaches the images at different times. So then the telescope was not looking,
    and taking that for variability would give a delay of zero.
    """
    streams = [[band for band in bands if isinstance(band, PhotonStream)] for bands in images]
    if len(images) < 2 or not all(streams) or any(len(band.gti) > 1 for bands in images for band in bands):
        return images
    silences = []
    for times in map(_distinct_times, streams):
        if len(times) < 2 * _NEIGHBOURS or not len((own := _silences(times, times, _LEAST_SHARED))[0]):
            return images
        silences.append(own)
    middles = silences[0][0].mean(axis=1)
    nearest = [np.searchsorted(breaks[:, 1], middles).clip(max=len(breaks) - 1) for breaks, _ in silences]
    ends, waits = np.swapaxes([(b[k], w[k]) for (b, w), k in zip(silences, nearest, strict=True)], 0, 1)
    common = np.column_stack([ends[..., 0].max(axis=0), ends[..., 1].min(axis=0)])
    shared = common[np.all(np.abs(ends - common) < _TOGETHER * waits, axis=(0, 2))]
    return (
        [[band.within(intervals.without(band.gti, shared)) for band in bands] for bands in images]
        if len(shared)
        else images
    )


def _silences(marks: Floats, live: Floats, least: float) -> tuple[Floats, Floats]:
    """The intervals between marks that lack `least` photons, and the usual wait before and after each."""
    waits = np.diff(live)
    found = np.flatnonzero(waits > (live[-1] - live[0]) / len(live) * least / 2)
    for count in (_NEAREST, _NEIGHBOURS):
        before = live[found] - live.take(found - count, mode="clip")
        after = live.take(found + 1 + count, mode="clip") - live[found + 1]
        usual = np.column_stack([before, after]) / count
        is_abrupt = waits[found] > least * usual.max(axis=1)
        found, usual = found[is_abrupt], usual[is_abrupt]
    return marks[np.column_stack([found, found + 1])], usual


def _distinct_times(bands: Sequence[PhotonStream]) -> Floats:
    """Ties count once, or the wait between a CCD's frames would be a silence."""
    times = bands[0].times if len(bands) == 1 else np.sort(np.concatenate([band.times for band in bands]))
    return times[np.append(True, times[1:] > times[:-1])]
