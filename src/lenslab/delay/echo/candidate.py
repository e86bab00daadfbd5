"""One possible echo, and what a model of the source says about them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, inf, log
from typing import Literal, NamedTuple

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.posterior import Posterior

Z95 = 1.96  # standard deviations to each end of a 95% interval
Z95_ONE_SIDED = 1.645
_LEFT_OUT = 0.025  # of the probability, on each side of an interval
SHOWING = 3.3  # the signal to noise from which an echo has a delay and a ratio worth quoting


class Estimate(NamedTuple):
    value: float
    error: float

    def log_density(self, at: Floats) -> Floats:
        """That of a Gaussian, less a constant that all measurements share."""
        return -0.5 * ((at - self.value) / self.error) ** 2 - log(self.error)


# Lenses that give two detectable images have ratios of about 0.1 to 1, and a few reverse the order.
LOG_RATIO_PRIOR = Estimate(log(0.5), 0.8)


def log_delay_prior(delays: Floats | float, delay_range: tuple[float, float]) -> Floats:
    """A delay has no natural scale, so its prior is flat in the logarithm."""
    low, high = delay_range
    return -np.log(np.clip(delays, low, high) * log(high / low))


@dataclass(frozen=True)
class EchoCandidate:
    """One peak of the posterior. Its `log_evidence` is comparable with the others' in its `Finding`."""

    delay: Estimate
    log_ratio: Estimate
    ratio_interval: tuple[float, float]
    log_evidence: float
    shows: bool  # the echo stands out of the noise, whether or not a lens made it

    @classmethod
    def gaussian(cls, delay: Estimate, log_ratio: Estimate, log_evidence: float) -> "EchoCandidate":
        value, error = log_ratio
        return cls(
            delay,
            log_ratio,
            (exp(value - Z95 * error), exp(value + Z95 * error)),
            log_evidence,
            error < 1 / SHOWING,
        )


class Recurrence(NamedTuple):
    """The best account of the light as something that comes back again and again, as no lens makes it."""

    period: float = np.nan
    log_evidence: float = -inf
    cause: Literal["period", "orbit", "pointing"] = "period"


def ratio_interval(candidates: Sequence[EchoCandidate]) -> tuple[float, float]:
    """One that holds the interval of each candidate that is too probable to leave out."""
    least = candidates[0].log_evidence + log(_LEFT_OUT)
    ends = [end for each in candidates if each.log_evidence >= least for end in each.ratio_interval]
    return min(ends), max(ends)


def delay_posterior(candidates: Sequence[EchoCandidate], delay_range: tuple[float, float]) -> Posterior:
    """A Gaussian for each candidate, weighted by its evidence. With none it is flat."""
    # The outermost points keep a narrow peak's tail from being drawn across a vast range.
    offsets = np.concatenate([[-15], np.linspace(-6, 6, 25), [15]])
    around = [each.delay.value + each.delay.error * offsets for each in candidates]
    grid = np.unique(np.clip(np.concatenate([np.linspace(*delay_range, 9), *around]), *delay_range))
    logs = [each.log_evidence + each.delay.log_density(grid) for each in candidates]
    return Posterior.through(grid, np.logaddexp.reduce(logs or [np.zeros(len(grid))]))
