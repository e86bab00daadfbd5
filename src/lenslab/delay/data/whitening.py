"""Taking the red noise out of a light curve in the time domain, where gaps do no harm.

The spectrum of red noise seen through gaps is mostly that of the gaps, which repeat with the orbit. Its
forecast errors are white whatever the gaps, because the forecast knows how long it has been blind.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import exp, log, sqrt

import numpy as np
from scipy.optimize import minimize

from lenslab.arrays import Floats
from lenslab.delay.data.binning import EvenBins
from lenslab.jit import jit

_KNEE = 0.3  # of the mean rate; the logarithm of less would be mostly noise
_TOLERANCE = 0.3  # in log likelihood and in e-folds; the continuum takes up what the filter leaves


@dataclass(frozen=True)
class Whitened:
    """A curve's standardised forecast errors under a damped random walk; zero in the gaps."""

    surprises: Floats
    rate: Floats  # smoothed
    signal_to_noise: float  # the walk's variance over the Poisson variance of a typical bin
    memory: float  # the share of the walk that lasts from one bin to the next
    converged: bool
    response: Callable[[Floats], Floats]  # the surprises that a fractional change of the rate would add

    def poisson_power(self, frequencies: Floats) -> Floats:
        """The part of the surprises' unit power that is counting noise, at cycles a bin."""
        response = 1 + self.memory**2 - 2 * self.memory * np.cos(2 * np.pi * frequencies)
        return 1 / (1 + self.signal_to_noise * (1 - self.memory**2) / response)


def whiten(curve: EvenBins, photons: float) -> Whitened:
    """`photons` sets the counting noise."""
    mean = photons / curve.exposure.sum()
    expected = mean * curve.exposure
    counts = curve.counts + expected * (1 - curve.counts.sum() / photons)
    typical, longest = expected @ expected / expected.sum(), log(len(expected))

    def walk(point: Floats) -> tuple[float, float]:
        """The variance and the memory, from the logs of the diffusion and of the time scale."""
        diffusion, bins = np.exp(point)
        return diffusion * bins / typical, exp(-1 / bins)

    best = minimize(
        lambda point: _forecast(counts, expected, *walk(point))[0],
        [-3.0, longest / 2],
        method="Nelder-Mead",
        bounds=[(-25, 15), (-1, longest)],
        options={"xatol": _TOLERANCE, "fatol": _TOLERANCE, "initial_simplex": [(-3, 3), (-1, 3), (-3, 1)]},
    )
    variance, memory = walk(best.x)
    _, surprises, forward = _forecast(counts, expected, variance, memory)
    backward = _forecast(counts[::-1].copy(), expected[::-1].copy(), variance, memory)[2][::-1]
    # A surprise carries the walk in proportion to the root of its bin's exposure.
    signal_to_noise = variance * float(np.mean(np.sqrt(expected[expected > 0]))) ** 2
    return Whitened(
        surprises,
        mean * (1 + (forward + backward) / 2),
        signal_to_noise,
        memory,
        bool(best.success),
        lambda change: _forecast(expected * (1 + change), expected, variance, memory)[1],
    )


def compressed(curve: EvenBins, rate: Floats) -> EvenBins:
    """The curve on a logarithmic scale, where every flare has a say and not just the brightest few.

    The logarithm is expanded about the smooth `rate`, since a bin may hold no photons.
    """
    mean = curve.counts.sum() / curve.exposure.sum()
    lifted = (rate.clip(0) / mean + _KNEE) / (1 + _KNEE)
    smooth = mean * (1 + (1 + _KNEE) * np.log(lifted))
    return replace(curve, counts=smooth * curve.exposure + (curve.counts - rate * curve.exposure) / lifted)


@jit()
def _forecast(
    counts: Floats, expected: Floats, variance: float, memory: float
) -> tuple[float, Floats, Floats]:
    """Kalman's filter for the rate's fractional change: -log likelihood, surprises and levels."""
    surprises, levels = np.zeros(len(counts)), np.zeros(len(counts))
    level, doubt, cost, product = 0.0, variance, 0.0, 1.0
    for i in range(len(counts)):
        level, doubt = memory * level, variance + memory**2 * (doubt - variance)
        if expected[i] > 0:
            miss, widening = counts[i] - expected[i] * (1 + level), 1 + expected[i] * doubt
            surprises[i] = miss / sqrt(expected[i] * widening)
            doubt /= widening
            level += doubt * miss
            cost += surprises[i] ** 2
            product *= widening
            if product > 1e100:  # one logarithm serves many bins
                cost, product = cost + log(product), 1.0
        levels[i] = level
    return (cost + log(product)) / 2, surprises, levels
