"""Poisson bootstrap draws of IPE's delays."""

from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.ipe.band import InnovationModel, best_delays

_QUADRATIC = 0.25  # in kernel widths; this near its minimum the cost is a parabola
_SIGMAS = 4.0  # no draw lies further out


def resampled_delays(
    bands: Sequence[InnovationModel],
    delays: Floats,
    bounds: Floats,
    start: Floats,
    resampled_starts: Iterator[Floats],
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """A draw for each of `resampled_starts`, given the `delays` that the data reached from `start`.

    The starts let draws visit competing peaks. On a bright source, one that stays on the data's peak
    is linear in the counts, and needs no refit.
    """
    reach = _QUADRATIC * bands[0].width
    covariance = linear_covariance(bands, delays, reach / _SIGMAS)
    is_linear = covariance is not None and _SIGMAS**2 * covariance.diagonal().max() < reach**2
    for own in resampled_starts:
        if covariance is not None and is_linear and np.abs(own - start).max() < reach:
            yield np.clip(rng.multivariate_normal(delays, covariance), *bounds.T)
        else:
            yield best_delays([band.resampled(rng) for band in bands], [own], bounds).delays


def linear_covariance(bands: Sequence[InnovationModel], delays: Floats, step: float) -> Floats | None:
    """That of the draws, to first order in the counts. None unless `delays` lie in a bowl.

    One more photon in a row lowers the cost by the log of its rate, and so tilts it by that log's slope.
    """

    def at(trial: Floats) -> tuple[Floats, Floats]:
        moved = list(map(copy, bands))
        gradient = np.sum([band.fit(trial)[1] for band in moved], axis=0)
        return gradient, np.log(np.concatenate([band.rate_at_rows() for band in moved]))

    ends = [(at(delays + shift), at(delays - shift)) for shift in step * np.eye(len(delays))]
    curvature, tilts = (
        np.array([(above[part] - below[part]) / (2 * step) for above, below in ends]) for part in (0, 1)
    )
    if np.linalg.eigvalsh(curvature + curvature.T).min() <= 0:
        return None
    pulls = np.linalg.solve(curvature, tilts)
    return (pulls * np.concatenate([band.counts for band in bands])) @ pulls.T
