"""What an instrument can put into every image with no lens: unstated gaps and strict periods.

Each becomes part of the exposure or the background, and whatever then still matches is the source's.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.periods import steadied
from lenslab.delay.data import intervals
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.dropouts import recorded_time
from lenslab.delay.data.streams import ImageBands

_LEAST_KEPT = 0.2  # of the good time; a source that is dark for longer is doing so itself
# The error with them left in, over that without, up to which they may be the source's. A period can pull a
# delay and hardly change its error, so it has to earn its place.
_WIDEST_WITH_SILENCES, _WIDEST_WITH_PERIODS = 1.25, 0.5
_FEWEST_STEPS, _JITTER = 3, 0.05  # from one silence to the next, and the share by which they usually differ


class Cleaned(NamedTuple):
    images: ImageBands
    remarks: tuple[str, ...] = ()
    spacing: float = np.inf  # between the delays at which what was taken out could match by chance
    widest: float = _WIDEST_WITH_SILENCES  # zero if it is surely the instrument's


def without_dropouts(images: ImageBands) -> Cleaned:
    """Each image's abrupt silences taken for gaps of its own."""

    def recorded(band: Counted) -> Counted:
        if (good := recorded_time(band)) is band.gti:
            return band
        # Where there are gaps there are others, in stretches too faint to prove them one by one.
        good = recorded_time(band.within(good), odds=0.0)
        return band.within(good) if intervals.length(good) > _LEAST_KEPT * band.exposure else band

    cleaned = [list(map(recorded, bands)) for bands in images]
    silences = [
        max((intervals.without(old.gti, new.gti) for old, new in zip(*pair, strict=True)), key=len)
        for pair in zip(images, cleaned, strict=True)
    ]
    if not (count := sum(map(len, silences))):
        return Cleaned(images)
    spacing = sum(bands[0].exposure for bands in images) / count
    widest = 0.0 if all(map(_keep_time, silences)) else _WIDEST_WITH_SILENCES
    return Cleaned(cleaned, (f"{count} abrupt silence(s) were taken for gaps",), spacing, widest)


def _keep_time(silences: Floats) -> bool:
    """As an orbit's do. Two such sets match all at once, so chance often puts that near the delay."""
    steps = np.diff(silences.mean(axis=1))
    return len(steps) >= _FEWEST_STEPS and bool(np.median(np.abs(steps / np.median(steps) - 1)) < _JITTER)


def without_periods(cleaned: Cleaned) -> Cleaned:
    bands, periods = zip(*map(steadied, zip(*cleaned.images, strict=True)), strict=True)
    if not (found := list(chain(*periods))):
        return cleaned
    remarks = (*cleaned.remarks, f"a period of {found[0]:.6g} s was taken out")
    return Cleaned(
        list(zip(*bands, strict=True)),
        remarks,
        min(cleaned.spacing, *found),
        min(cleaned.widest, _WIDEST_WITH_PERIODS),
    )
