"""The lens of greatest evidence, and samples of its posterior.

Gauss-Newton omits the Occam factor, which pulls on the lens, and counts noise in the source as information
about the lens, which would make the intervals too narrow. So it only suggests the axes along which the
evidence itself is probed. The likelihood is then taken as the Gaussian through those probes, and the prior
as it is.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.fit.source_summary import flux_uncertainty, magnification
from lenslab.inversion.gauss_newton import Parabola, minimise
from lenslab.inversion.mass.parameter import DEGREES, Values
from lenslab.inversion.mass.space import MassSpace
from lenslab.inversion.model.lens_model import ModelFit
from lenslab.inversion.threads import Mapper

PROBE = 2.5  # standard deviations: wide enough to step over the roughness that pixels give the evidence
ROUGHNESS = 1.0  # that roughness, in chi-squared
FLATTEST, STEEPEST = 0.1, 4.0  # limits on how far one set of probes may revise a curvature
NEWTON_STEPS = 6  # twice what a fit usually takes
WIDENINGS = 2  # each triples the reach of the probes along what the image leaves open
SAMPLES = 2000  # enough for standard deviations to 2%
PROPOSAL_FREEDOM = 4  # importance sampling needs tails as heavy as the priors'


class LensPosterior(NamedTuple):
    best: ModelFit
    samples: dict[str, Floats]  # of each reported parameter; angles lie within 90 degrees of the best
    converged: bool


def explore_posterior(fit: ModelFit, mapper: Mapper) -> LensPosterior:
    """Newton's method on the evidence, then samples round its peak."""
    box, rng = fit.space.box, np.random.default_rng(0)
    vectors, magnifications, converged = np.empty((SAMPLES, 0)), np.zeros(SAMPLES), True
    if len(fit.vector):
        curvatures, directions = np.linalg.eigh(fit.parabola().curvature * np.outer(box.scale, box.scale))
        axes = (directions / np.sqrt(curvatures.clip(100))).T * box.scale  # within a tenth of a typical size
        peak, converged = minimise(
            _Probes.moved, _Probes(fit, axes, mapper), box, NEWTON_STEPS, tolerance=2.0
        )
        final = _Probes(peak.fit, peak.axes, mapper, crossed=True)
        for _ in range(WIDENINGS):
            if final.is_wide_enough:
                break
            final = replace(final, axes=final.widths @ final.axes)
        fit, steps = final.fit, final.draw(rng)
        vectors, magnifications = fit.vector + steps @ final.axes, steps @ final.magnification_slope

    fit = fit.unframed()
    band, samples = fit.first, described_samples(fit.space, fit.values, vectors)
    flux = rng.lognormal(0, min(flux_uncertainty(band), 1), SAMPLES)
    samples["magnification"] = (magnification(band) + magnifications) / flux
    return LensPosterior(fit, samples, converged and all(band.solution.converged for band in fit.bands))


def described_samples(space: MassSpace, best: Values, vectors: Floats) -> dict[str, Floats]:
    """Each reported parameter at these vectors. Angles lie within 90 degrees of the `best`."""
    described = [space.describe(vector) for vector in vectors]
    samples = {name: np.array([sample[name] for sample in described]) for name in best}
    for name, value in best.items():
        if space.model.units[name] == DEGREES:
            samples[name] = np.where(
                samples[name] == value, value, value + (samples[name] - value + 90) % 180 - 90
            )
    return samples


@dataclass(frozen=True, eq=False)
class _Probes:
    """The evidence round a fit, in steps along `axes`, whose rows are expected to be standard deviations."""

    fit: ModelFit
    axes: Floats
    mapper: Mapper
    crossed: bool = False  # whether to probe between the axes too

    @property
    def vector(self) -> Floats:
        return self.fit.vector

    @property
    def cost(self) -> float:
        return self.fit.marginal_cost

    def parabola(self) -> Parabola:
        inverse = np.linalg.inv(self.axes)
        return Parabola(inverse @ self._total.curvature @ inverse.T, inverse @ self._total.descent)

    def moved(self, vector: Floats) -> "_Probes":
        return _Probes(self.fit.moved(vector), self.widths @ self.axes, self.mapper)

    @property
    def is_wide_enough(self) -> bool:
        """Whether the probes reached the sides of the posterior, in every direction."""
        return bool(np.linalg.eigvalsh(self._total.curvature)[0] > 2 * FLATTEST)

    @property
    def magnification_slope(self) -> Floats:
        steps, (_, _, changes) = self._probes
        return np.linalg.lstsq(steps, changes)[0]

    def draw(self, rng: np.random.Generator) -> Floats:
        """Steps that follow the posterior, by importance sampling whose proposal adapts once."""
        space, total, size = self.fit.space, self._total, len(self.axes)
        prior = self._through(self._probes[1][1], np.zeros((size, size)))
        likelihood = _limited(total.curvature - prior.curvature, 0, np.inf)
        descent = total.descent - prior.descent

        def cost(step: Floats) -> float:
            vector = self.vector + step @ self.axes
            if (space.box.clip(vector) != vector).any():
                return np.inf
            return float(step @ (likelihood @ step - 2 * descent)) - 2 * space.log_prior(vector)

        middle, widths = np.zeros(size), self.widths
        for count in (SAMPLES, 3 * SAMPLES):
            unit = rng.standard_normal((count, size))
            unit /= np.sqrt(rng.chisquare(PROPOSAL_FREEDOM, (count, 1)) / PROPOSAL_FREEDOM)
            steps = middle + unit @ widths
            steps[0] = unit[0] = 0  # the peak, which is sure to lie inside the bounds
            excess = np.array([cost(step) for step in steps])
            excess -= (PROPOSAL_FREEDOM + size) * np.log1p(np.sum(unit**2, axis=1) / PROPOSAL_FREEDOM)
            weights = np.exp((excess.min() - excess) / 2)
            weights = np.minimum(weights, weights.sum() / np.sqrt(count))  # so that no one draw rules
            weights /= weights.sum()
            middle = weights @ steps
            spread = (steps - middle).T * weights @ (steps - middle)
            widths = np.linalg.cholesky(spread + 1e-6 * widths.T @ widths).T
        return rng.choice(steps, SAMPLES, p=weights)

    @cached_property
    def _probes(self) -> tuple[Floats, Floats]:
        """The steps taken, which bounds may cut short, and the changes in cost, prior and magnification."""
        unit = np.eye(len(self.axes))
        between = [(a + b) / np.sqrt(2) for a, b in combinations(unit, 2) if self.crossed]
        wanted = PROBE * np.array([*unit, *between])
        vectors = self.fit.space.box.clip(self.vector + np.vstack([wanted, -wanted]) @ self.axes)

        def measures(fit: ModelFit) -> Floats:
            return np.array([fit.marginal_cost, fit.prior_cost, magnification(fit.first)])

        changes = np.array(list(self.mapper(lambda vector: measures(self.fit.moved(vector)), vectors)))
        allowed = np.isfinite(changes).all(axis=1)
        steps = (vectors - self.vector) @ np.linalg.inv(self.axes)
        return steps[allowed], (changes[allowed] - measures(self.fit)).T

    @cached_property
    def _total(self) -> Parabola:
        curvature, descent = self._through(self._probes[1][0], np.eye(len(self.axes)))
        return Parabola(_limited(curvature, FLATTEST, STEEPEST), descent)

    @property
    def widths(self) -> Floats:
        """Rows: independent steps of one standard deviation."""
        return np.linalg.inv(np.linalg.cholesky(self._total.curvature))

    def _through(self, changes: Floats, expected: Floats) -> Parabola:
        """The parabola through the probes. What they leave open keeps the `expected` curvature."""
        steps, size = self._probes[0], len(expected)
        design = np.hstack([np.einsum("pi,pj->pij", steps, steps).reshape(len(steps), size**2), -2 * steps])
        surprise = changes - np.einsum("pi,ij,pj->p", steps, expected, steps)
        scatter = np.r_[np.full(size**2, 0.5), np.full(size, 10.0)]  # expected of curvatures, and of slopes
        found = np.linalg.solve(design.T @ design + np.diag((ROUGHNESS / scatter) ** 2), design.T @ surprise)
        return Parabola(expected + found[: size**2].reshape(size, size), found[size**2 :])


def _limited(matrix: Floats, least: float, most: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(least, most) @ vectors.T
