"""The search for delays and their posteriors, whatever the kind of data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.joint import J, Joint, TimingData, covariance
from lenslab.delay.bayes.verdict import TracedDelay
from lenslab.delay.posterior import Posterior, trace_posterior
from lenslab.progress import Progress

_MOST_ROUNDS = 3
_RULED_OUT = 12.0  # in log density; the joint fit does not sweep delays that a pair has put so far down
_LEAST_RIVAL = 1e-4  # the probability of a peak that a model of its own might make matter
K = TypeVar("K", bound=Joint)


def measure(
    images: TimingData[J],
    count: int,
    delay_range: tuple[float, float],
    progress: Progress,
    alone: Sequence[int] = (),
) -> list[TracedDelay[J]]:
    """Fit each later image with the first, then all that may be related together, but for those `alone`."""
    measured, seeds = {}, {}
    for image in range(1, count):
        progress("Aligning the images", image / (count + 1))
        joint, seeds[image] = images.first_look(image, delay_range)
        (measured[image],) = trace(joint, [seeds[image]], delay_range)
    related = [k for k, found in measured.items() if found.may_be_related and k not in alone]
    if len(related) > 1:
        progress("Fitting the images together", count / (count + 1))
        modes = [measured[image].posterior.mode for image in related]
        starts = [[mode, *seeds[image]] for image, mode in zip(related, modes, strict=True)]
        pairs = [measured[image].posterior for image in related]
        together = trace(images.fit([0, *related], np.array([0.0, *modes])), starts, delay_range, pairs)
        measured.update(zip(related, together, strict=True))
    progress("Done", 1.0)
    return list(measured.values())


def trace(
    joint: K,
    seeds: Sequence[Sequence[float]],
    delay_range: tuple[float, float],
    known: Sequence[Posterior] = (),
) -> list[TracedDelay[K]]:
    """The posterior of each later image's delay. The model is learnt again if they peak elsewhere.

    `known` has each image's posterior from its fit with the first alone, if there was one.
    """
    for rounds_left in range(_MOST_ROUNDS - 1, -1, -1):
        sweep, ridges, measured, rivals = joint.sweep(delay_range), covariance(joint), [], []
        for image, own in enumerate(seeds, 1):
            marginal = _Marginal(joint, image, ridges[image] / ridges[image, image], delay_range)
            possible = (
                delay for delay in sweep if not known or known[image - 1].log_drop(delay) < _RULED_OUT
            )
            tried = [*own, joint.delays[image], 0.0, *possible]
            unrelated = partial(joint.log_evidence_apart, image)
            posterior = trace_posterior(
                marginal, tried, delay_range, joint.temperature, 1e-3 * joint.time_scale, unrelated
            )
            measured.append(TracedDelay(joint, image, posterior, marginal))
            rivals += [
                marginal.delays_near(peak.delay) for peak in posterior.competing_peaks(_LEAST_RIVAL)[:1]
            ]
        if not rounds_left:
            break
        if max(each.posterior.log_drop(joint.delays[each.index]) for each in measured) > joint.tolerated_drop:
            joint = joint.relearnt(np.array([0.0, *(each.posterior.mode for each in measured)]))
        elif (contested := joint.with_rivals(rivals)) is not joint:
            joint = contested
        else:
            break
    return measured


@dataclass(frozen=True)
class _Marginal:
    """The log posterior of one image's delay, with the other images where they then fit best.

    Near the peak they follow its `ridge`, which for a Gaussian is the same as integrating them out. Far away
    they stay with the first image, or go with this one.
    """

    joint: Joint
    image: int
    ridge: Floats
    delay_range: tuple[float, float]
    _best: dict[float, Floats] = field(default_factory=dict)

    def __call__(self, delay: float, hopeless: float) -> float:
        joint, count = self.joint, len(self.ridge)
        move = delay - joint.delays[self.image]
        (prior,) = joint.log_prior(self.image, np.array([delay]), self.delay_range)
        distance = float(abs(move) / joint.time_scale) if count > 2 else 0.0
        pulls = [self.ridge] * (distance < 2) + [np.zeros(count), np.ones(count)] * (distance > 0.5)
        trials = joint.delays + move * np.array(pulls)
        trials[:, 0], trials[:, self.image] = 0.0, delay
        heights = [joint.log_evidence(trial, hopeless - prior) for trial in trials]
        self._best[delay] = trials[np.argmax(heights)]
        return prior + max(heights)

    def delays_near(self, delay: float) -> Floats:
        """Of all images, at the nearest delay tried."""
        return self._best[min(self._best, key=lambda tried: abs(tried - delay))]
