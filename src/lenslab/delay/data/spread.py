"""Photons whose times were drawn at random within bins, as a CCD pipeline does within each frame.

Their rate is a staircase. Its steps are the sharpest thing that two such streams share, so a fit would put
their delay at a whole number of bins, with a tiny error. As counts in those bins, they lose nothing.
"""

from collections.abc import Iterator

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data.binning import EvenBins, count_between, even_bins
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.counts import BinnedCounts
from lenslab.delay.data.dropouts import recorded_time
from lenslab.delay.data.streams import PhotonStream

_FEWEST_PHOTONS = 20_000  # with fewer, the steps are lost in the noise
_PHOTONS_PER_CELL, _MOST_CELLS, _FEWEST_CELLS = 4, 2**15, 256
_OVERSAMPLING = 4
_LINE_CONTRAST = 25.0  # over the median power of its octave, which noise reaches once in 1e7 frequencies
_UNEVEN = 4.0  # standard deviations


def as_first_counted(stream: Counted) -> Counted:
    """The counts that the photons were spread from, or the stream itself if there is no sign of that."""
    if not isinstance(stream, PhotonStream) or len(stream) < _FEWEST_PHOTONS:
        return stream
    cells = min(_MOST_CELLS, 1 << (len(stream) // _PHOTONS_PER_CELL).bit_length() - 1)
    good = recorded_time(stream)  # the edges of regular gaps are steps too
    recorded = stream if good is stream.gti else stream.within(good)
    curve = even_bins(recorded, (recorded.stop - recorded.start) / (cells - 0.5))
    for edges in reversed(list(_staircases(curve))):  # the finer ones are harmonics
        edges = np.unique(edges.clip(stream.start, stream.stop))
        if _is_even_within(recorded, edges):
            counts, exposure = count_between(stream, edges)
            return BinnedCounts(
                edges[:-1], edges[1:], counts, exposure, stream.clock, background=stream.background
            )
    return stream


def _staircases(curve: EvenBins) -> Iterator[Floats]:
    """The edges of any bins 3 to 6 cells long, as the cells double.

    A staircase is the smooth rate less its slope times a sawtooth, so times that slope it shows a line.
    """
    while len(curve.counts) >= _FEWEST_CELLS:
        box, cells = np.hanning(13), len(curve.counts)
        counts, exposure = (np.convolve(each, box, "same") for each in (curve.counts, curve.exposure))
        rates = (counts + 1) / (exposure + 1e-3 * curve.step)
        teeth = (curve.counts - rates * curve.exposure) * np.gradient(np.log(rates))
        first, size = _OVERSAMPLING * cells // 6 - 1, _OVERSAMPLING * cells
        power = np.abs(np.fft.rfft(teeth, size)[first : 2 * first + 4]) ** 2
        top = 1 + power[1:-1].argmax()
        if power[top] > _LINE_CONTRAST * np.median(power):
            left, middle, right = np.log(power[top - 1 : top + 2])
            period = size * curve.step / (first + top + 0.5 * (left - right) / (left - 2 * middle + right))
            turn = np.angle(teeth @ np.exp(2j * np.pi * (curve.times - curve.start) / period)) / (2 * np.pi)
            # The sawtooth's fundamental peaks a quarter of a bin after each edge.
            yield curve.start + period * (turn - 0.25 + np.arange(-1, cells * curve.step / period + 2))
        curve = curve.merged(2)


def _is_even_within(stream: Counted, edges: Floats) -> bool:
    """Whether the halves of each bin differ only by chance. The ends are left out, being unsure."""
    marks = edges[:-1, None] + np.outer(np.diff(edges), [0.1, 0.5, 0.9])
    (early, late), (before, after) = (
        np.diff(total(marks)).T for total in (stream.counts_before, stream.exposure_before)
    )
    seen = (before > 0) & (after > 0) & (early + late > 0)
    chi_squared = (early * after - late * before)[seen] ** 2 / ((early + late) * before * after)[seen]
    return bool(np.sum(chi_squared - 1) < _UNEVEN * np.sqrt(2 * len(chi_squared)))
