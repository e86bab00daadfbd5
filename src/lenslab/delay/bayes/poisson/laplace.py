"""The likelihood of a binned with the rate, gains and backgrounds integrated out, by Laplace's method."""

from dataclasses import dataclass, replace
from math import log
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.rates import BinnedImages, Variation
from lenslab.delay.bayes.series import Alignment, Series, SeriesFit

_MOST_STEPS = 30
_LARGEST_COEFFICIENT = 8.0  # over five widths of any prior; it keeps a wild first step finite


@dataclass(frozen=True)
class Solution:
    """The most probable x at each row and the most probable coefficients."""

    latent: Floats
    coefficients: Floats
    log_evidence: float = -np.inf
    converged: bool = False

    @classmethod
    def starting(cls, binned: BinnedImages, latent: Floats | None = None) -> "Solution":
        """Start from this x or, without one, from the x that gives each row about its own counts."""
        if latent is None:
            latent = binned.latent((binned.rows.counts + 0.5) / (binned.rows.exposures + 0.5))
        return cls(latent, np.zeros(len(binned.design.precisions)))


class _Point(NamedTuple):
    """f, which is x less its mean, and K^-1 f, by row; and the coefficients."""

    process: Floats
    forces: Floats
    coefficients: Floats

    def halfway_to(self, other: "_Point") -> "_Point":
        return _Point(*((mine + theirs) / 2 for mine, theirs in zip(self, other, strict=True)))

    def log_prior(self, binned: BinnedImages) -> float:
        return -0.5 * float(
            np.vdot(self.process, self.forces) + self.coefficients**2 @ binned.design.precisions
        )


def _mode(binned: BinnedImages, fit: SeriesFit, series: Series, variation: Variation) -> _Point:
    coefficients = np.minimum(np.maximum(fit.coefficients, -_LARGEST_COEFFICIENT), _LARGEST_COEFFICIENT)
    return _Point(*binned.smoothed(series, fit.means(), variation), coefficients)


def solve(
    binned: BinnedImages,
    alignment: Alignment,
    variation: Variation,
    start: Solution,
    tolerance: float = 0.03,
    hopeless: float = -np.inf,
) -> Solution:
    """Fisher scoring with step halving. It gives up once the log evidence is plainly under `hopeless`."""
    series, _ = binned.expanded(start.latent, start.coefficients)
    fit = binned.fit(series, alignment, variation, smoothable=True)
    trial = accepted = _mode(binned, fit, series, variation)
    solution, height = replace(start, log_evidence=-np.inf, converged=False), -np.inf
    for _ in range(_MOST_STEPS):
        latent = binned.with_mean(trial.process, trial.coefficients)
        series, log_likelihood = binned.expanded(latent, trial.coefficients)
        if (trial_height := log_likelihood + trial.log_prior(binned)) < height:
            trial = trial.halfway_to(accepted)
            continue
        accepted, height = trial, trial_height
        fit = binned.fit(series, alignment, variation, smoothable=True)
        promised = fit.log_peak - height
        log_evidence = height + min(promised, tolerance) + fit.log_occam_factor
        solution = Solution(latent, accepted.coefficients, log_evidence, promised < tolerance)
        if solution.converged or log_evidence + 3 * promised < hopeless:
            break
        trial = _mode(binned, fit, series, variation)
    return solution


def degrees_of_freedom(
    binned: BinnedImages, alignment: Alignment, variation: Variation, solution: Solution
) -> float:
    """How many numbers the data fix in x: minus the slope of the log Occam factor with log amplitude."""
    series, _ = binned.expanded(solution.latent, solution.coefficients)
    spectrum = replace(variation.spectrum, amplitude=1.05 * variation.spectrum.amplitude)
    louder = variation._replace(spectrum=spectrum, drift=1.05 * variation.drift)
    here, there = (binned.fit(series, alignment, v).log_occam_factor for v in (variation, louder))
    return (here - there) / log(1.05)


def drift_share(
    binned: BinnedImages, alignment: Alignment, variation: Variation, solution: Solution
) -> float:
    """How much of the fitted variation is the images' own and not the source's."""
    if not binned.drifts:
        return 0.0
    series, _ = binned.expanded(solution.latent, solution.coefficients)
    drift = binned.drift(binned.fit(series, alignment, variation, smoothable=True).means(), variation)
    x = np.atleast_2d(solution.latent)[0]
    own, whole = (np.cov(part, aweights=series.loadings**2) for part in (drift, x))
    return float(own / whole)
