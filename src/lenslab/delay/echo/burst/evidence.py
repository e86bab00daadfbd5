"""The evidence for one set of pulses, by Laplace's method."""

from dataclasses import dataclass, replace
from math import lgamma

import numpy as np
from scipy.linalg import lapack

from lenslab.arrays import Floats
from lenslab.delay.echo.burst.model import DELAY, LOG_RATIO, Burst, BurstBins, Expected
from lenslab.delay.echo.burst.posterior import LogPosterior, Quadratic
from lenslab.delay.echo.burst.prior import BurstPrior
from lenslab.delay.echo.burst.pulses import CENTRE, LOG_PHOTONS
from lenslab.delay.echo.candidate import Estimate

_SEEN = 4.0  # a pulse's signal to noise
_MOST_STEPS = 60  # most climbs take under ten
_TOLERANCE = 0.02  # in log evidence
_TEXTURED_TOLERANCE = 0.2  # its steps cost several times as much
_MOST_RETREATS = 16  # from one step; each shortens it up to sixfold
_LONGEST_STEP = 2.0  # in pulse durations or e-folds, beyond which the derivatives say nothing


@dataclass(frozen=True)
class BurstFit:
    burst: Burst
    errors: Burst  # one standard deviation of each parameter
    expected: Expected
    log_evidence: float
    converged: bool
    best_amplitudes: Floats  # the texture's amplitudes that this fit suggests

    @property
    def delay(self) -> Estimate:
        return Estimate(float(self.burst.copies[0, DELAY]), float(self.errors.copies[0, DELAY]))

    @property
    def log_ratio(self) -> Estimate:
        return Estimate(float(self.burst.copies[0, LOG_RATIO]), float(self.errors.copies[0, LOG_RATIO]))


def best(*fits: BurstFit) -> BurstFit:
    return max(fits, key=lambda fit: fit.log_evidence)


def fit_burst(bins: BurstBins, burst: Burst, prior: BurstPrior) -> BurstFit:
    """Climb from `burst` by Levenberg-Marquardt steps.

    SciPy's least squares cannot eliminate the texture, whose values far outnumber the parameters.
    """
    posterior, damping, converged = LogPosterior(bins, burst, prior), 1.0, False
    point, identity = posterior.at(burst), np.eye(len(posterior.mean))
    for _ in range(_MOST_STEPS):
        quadratic, units, before, reach = posterior.near(point), _units(point.burst), point.height, 1.0
        scaled = quadratic.information * units * units[:, None]
        for _ in range(_MOST_RETREATS):
            _, step, failed = lapack.dposv(scaled + damping * identity, quadratic.gradient * units)
            while not failed and np.abs(step).max() > _LONGEST_STEP:
                damping = 6 * damping + 0.1
                _, step, failed = lapack.dposv(scaled + damping * identity, quadratic.gradient * units)
            if not failed:
                reached = posterior.at(_moved(point.burst, step * units, quadratic, reach))
                if reached.height >= before:
                    point, damping = reached, damping / 5
                    break
                if before - reached.height < _TOLERANCE:
                    break
            reach, damping = reach / 2, 6 * damping + 0.1
        if converged := bool(point.height - before < (_TEXTURED_TOLERANCE if burst.texture else _TOLERANCE)):
            break
    burst = point.burst
    log_determinant = np.linalg.slogdet(scaled)[1] - 2 * np.log(units).sum()
    # Pulses that can be seen can be told apart, so each way of numbering them is a peak of its own.
    seen = np.count_nonzero(
        burst.with_parameters(np.diag(quadratic.information)).pulses[:, LOG_PHOTONS] > _SEEN**2
    )
    occam, amplitudes = posterior.amplitude_terms(burst, quadratic)
    log_evidence = point.height + (posterior.log_determinant - log_determinant) / 2 - occam
    log_evidence += lgamma(seen + 1) + prior.log_weight(len(burst.pulses))
    errors = burst.with_parameters(units * np.sqrt(np.abs(np.diag(np.linalg.inv(scaled)))))
    return BurstFit(burst, errors, point.expected, float(log_evidence), converged, amplitudes)


def _moved(burst: Burst, step: Floats, quadratic: Quadratic, reach: float) -> Burst:
    moved = burst.with_parameters(burst.parameters + step)
    if not burst.texture or not (texture := quadratic.texture):
        return moved
    change = texture.factors.solved(reach * texture.pull - texture.coupling @ step)
    change = change.clip(-_LONGEST_STEP, _LONGEST_STEP).reshape(burst.texture.values.shape)
    return replace(moved, texture=replace(burst.texture, values=burst.texture.values + change))


def _units(burst: Burst) -> Floats:
    """Steps are damped in pulse durations for times, and in e-folds for the rest."""
    units = burst.with_parameters(values := np.ones(len(burst.parameters)))
    units.pulses[:, CENTRE] = durations = burst.durations
    units.copies[:, DELAY] = durations.min(initial=np.inf)
    return values
