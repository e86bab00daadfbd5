"""What bursts are like before the photons are seen."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import log, pi, sqrt

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.echo.burst.model import Burst
from lenslab.delay.echo.candidate import LOG_RATIO_PRIOR, Estimate

# The logs of photons, width and decay time scatter this much within a burst, and this much between bursts.
# Pulses of one burst are alike even without a lens, and a prior that forgot it would see echoes everywhere.
_WITHIN, _BETWEEN = np.array([1.0, 0.0, 0.7, 0.7]), np.array([2.5, 0.0, 2.5, 2.5])
_BACKGROUND_WIDTH = 3.0  # in its logarithm: from nearly all of the photons to nearly none
_DRIFT_WIDTH = 0.15  # of the slowest term, as over minutes in low orbit; term k has 1 / k^2 of it
_LOG_ANOTHER_PULSE = log(0.7)  # the odds of one pulse more
LOG_TEXTURE_PRIOR = Estimate(log(0.2), 1.2)  # from a hardly visible ripple to spikes that double the rate


def spread_over(low: float, high: float) -> Estimate:
    """The Gaussian that stands for a flat range: its density at the centre is 1 / length."""
    return Estimate((low + high) / 2, (high - low) / sqrt(2 * pi))


@dataclass(frozen=True)
class BurstPrior:
    """Gaussian throughout."""

    log_rate: float
    typical_pulse: tuple[float, ...]
    span: float  # in which a pulse can lie, about the typical centre
    e_folds: float  # from a pulse's length to the window's
    diversity: float = 1.0  # times the usual scatter within a burst
    copies: tuple[Estimate, ...] = ()  # the delay and the log ratio of each in turn

    def with_echo(self, low: float, high: float) -> "BurstPrior":
        return replace(self, copies=(spread_over(low, high), LOG_RATIO_PRIOR))

    def log_weight(self, pulses: int) -> float:
        """The odds of so many pulses, with the price of a `span` that was chosen to suit them.

        Like a delay, the span has no natural scale, and the steps between the pulses fix its logarithm.
        """
        return pulses * _LOG_ANOTHER_PULSE - log(max(self.e_folds * sqrt(max(pulses - 1, 0) / pi), 1))

    def moments(self, burst: Burst) -> tuple[Floats, Floats, float]:
        """The mean, the precision and the log of its determinant."""
        return _moments(self, len(burst.background), len(burst.pulses), len(burst.copies))


@lru_cache(maxsize=64)
def _moments(prior: BurstPrior, background: int, pulses: int, copies: int) -> tuple[Floats, Floats, float]:
    within = _WITHIN * prior.diversity + np.array([0, spread_over(0, prior.span).error, 0, 0])
    means, widths = np.transpose(
        [
            (prior.log_rate, _BACKGROUND_WIDTH),
            *((0, _DRIFT_WIDTH / k**2) for k in range(1, background)),
            *list(zip(prior.typical_pulse, within, strict=True)) * pulses,
            *prior.copies[: 2 * copies],
        ]
    )
    covariance, block = np.eye(len(means)), slice(background, background + 4 * pulses)  # in units of `widths`
    covariance[block, block] += np.kron(np.ones((pulses, pulses)), np.diag(_BETWEEN / within) ** 2)
    log_determinant = -np.linalg.slogdet(covariance)[1] - 2 * np.log(widths).sum()
    return means, np.linalg.inv(covariance) / np.outer(widths, widths), float(log_determinant)
