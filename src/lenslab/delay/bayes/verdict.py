"""One image's delay, and how it fares against the explanations that need no lens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic

import numpy as np

from lenslab.delay.bayes.joint import J
from lenslab.delay.detection import DECISIVE, beats_all
from lenslab.delay.posterior import LogEvidence, Posterior

_UNRELATED = -10.0  # an image with a lower log Bayes factor against the first is left out of the joint fit


@dataclass(frozen=True)
class TracedDelay(Generic[J]):
    """One later image, which is number `index` of a joint fit."""

    joint: J
    index: int
    posterior: Posterior
    marginal: LogEvidence

    @cached_property
    def log_bayes_factor(self) -> float:
        """For one source, against one of its own for this image or for the first."""
        apart = [0, self.index] if len(self.joint.delays) > 2 else [0]
        return self.posterior.log_evidence - max(map(self.joint.log_evidence_apart, apart))

    @cached_property
    def support(self) -> float:
        """As much of the `log_bayes_factor` as counts."""
        return min(
            self.log_bayes_factor, self.log_bayes_factor * self.joint.credit(self.index, self.posterior.mode)
        )

    @property
    def may_be_related(self) -> bool:
        return self.log_bayes_factor > _UNRELATED and self.joint.credit(self.index, self.posterior.mode) > 0

    @cached_property
    def reported(self) -> Posterior:
        """The posterior with the images' own lags, and as much of the prior as a poor match calls for."""
        blurred = self.posterior.blurred(np.sqrt(2) * self.joint.lag_scatter)
        if not self.joint.doubt:
            return blurred
        prior = np.exp(self.joint.log_prior(self.index, blurred.grid, (blurred.grid[0], blurred.grid[-1])))
        return blurred.mixed(prior, self.joint.doubt * np.exp(-max(self.log_bayes_factor, -100)))

    @cached_property
    def odds_against_none(self) -> float:
        """The log odds of the best delay over none at all."""
        if self.posterior.grid[0] <= 0 <= self.posterior.grid[-1]:
            return self.reported.log_drop(0.0)
        return self.marginal(self.posterior.mode, -np.inf) - self.marginal(0.0, -np.inf)

    @property
    def odds_against_repetition(self) -> float:
        """The log odds of the best delay over any other that is itself a match, as a period makes them."""
        others, median = self.posterior.competing_peaks(), self.posterior.median
        chances = [
            peak.probability for peak in others if abs(peak.delay - median) > self.joint.shortest_period
        ]
        rivals = [chance for chance in chances if self.support + np.log(chance) > DECISIVE]
        return float(np.log(max(1 - sum(chances), 1e-9) / max(rivals))) if rivals else np.inf


def verdicts(measured: Sequence[TracedDelay[J]]) -> list[tuple[bool, bool]]:
    """Whether each image is detected, and whether it is simultaneous with the first.

    Images that only vary together need no lens. Once one of them is late, the source is a lensed one.
    """
    related = [each for each in measured if beats_all(each.support)]
    lag = max((each.odds_against_none for each in related), default=-np.inf)
    return [
        (
            beats_all(each.support, each.odds_against_repetition, lag),
            beats_all(each.support) and not beats_all(each.odds_against_none),
        )
        for each in measured
    ]
