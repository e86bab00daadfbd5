"""The shapes that make up what images share at zero lag: splines, and splines that carry a wave."""

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.delay.bayes.poisson.warp import Warp

ORDER = 3  # quadratic splines: three touch each row
_LONGEST_GAP = 10  # in the usual steps between rows, so that few knots are spent inside a gap
_CYCLES_PER_KNOT = 3.0  # the wave keeps its phase for about five


def phases(times: Floats, clock: Warp | None = None) -> Floats:
    """How far through the observation each time is, from 0 to 1."""
    order, passed = np.argsort(times), np.zeros(len(times))
    steps = np.diff(clock(times[order]) if clock else times[order])
    passed[order[1:]] = np.cumsum(np.minimum(steps, _LONGEST_GAP * np.quantile(steps, 0.9)))
    return passed / max(passed.max(), np.finfo(float).tiny)


def splines(places: Floats) -> tuple[Ints, Floats]:
    """The coefficients that touch each place and their weights, as [term, row]. Each keeps to one term."""
    first = np.floor(places).astype(np.int64)
    labels = first + (np.arange(ORDER)[:, None] - first) % ORDER
    distances = np.abs(places + 0.5 - labels)
    return labels, np.where(distances < 0.5, 0.75 - distances**2, (1.5 - distances) ** 2 / 2)


def wave_splines(cycles: Floats) -> tuple[Ints, Floats]:
    """The same for a quasi-period: a cosine and a sine, each with an amplitude that wanders."""
    labels, weights = splines(cycles / _CYCLES_PER_KNOT)
    angles = 2 * np.pi * cycles
    return np.vstack([labels, labels]), np.vstack([weights * np.cos(angles), weights * np.sin(angles)])
