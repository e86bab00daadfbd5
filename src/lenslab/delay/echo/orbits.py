"""What a spacecraft's orbit and pointing can do that looks like an echo, as its gaps show them."""

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data import intervals
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.streams import PhotonStream
from lenslab.delay.echo.candidate import Estimate

_NEXT_ORBITS = 2  # in which a flare of the background may come back once; after more it is a train
_GAP_JITTER = 0.015  # of an orbit, by which the edges of its gaps wander
_MANY_ORBITS = 10  # from one change of pointing to the next
_SURVEY = 300  # orbits, which are more than any one pointing lasts
_DWELLING = 2.0  # times the usual rate, which a telescope adds when it leaves its scan to dwell on a field


def is_survey(stream: Counted) -> bool:
    """Whether the exposure is unknown, and must vary within the good time."""
    return len(stream.gti) > _SURVEY and isinstance(stream, PhotonStream) and not stream.sensitivity


def could_be_pointing(gti: Floats, times: Floats, echo: Floats, background: Floats) -> bool:
    """Whether an echo, given as counts in bins, is as slow and as faint as a change of pointing."""
    lit = echo > 0.1 * background
    ends = np.searchsorted(gti[:, 0], times)
    orbits = np.diff(ends)[lit[1:]].sum()
    return bool(orbits >= _MANY_ORBITS and echo @ (echo / background) < _DWELLING * echo.sum())


def gaps_recur(gti: Floats, delay: Estimate) -> bool:
    """Whether the good time opens and closes again `delay` later, as it does from one orbit to the next."""
    if len(gti) < 2:
        return False
    spacing = float(np.median(np.diff(gti[:, 0])))
    if delay.value > (_NEXT_ORBITS + 0.5) * spacing:
        return False
    tolerance, matches = min(2 * delay.error + _GAP_JITTER * spacing, spacing / 4), []
    for edges in gti.T:
        due = edges[edges + delay.value < edges[-1] + tolerance] + delay.value
        matches += list(intervals.contains(intervals.merged(edges[:, None] + [-tolerance, tolerance]), due))
    return sum(matches) >= max(2, len(matches) / 2)
