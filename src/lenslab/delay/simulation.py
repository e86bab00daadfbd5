"""The synthetic photon streams of Al Otaibi, Tino and Raychaudhury (2016), section 5."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data.intervals import within
from lenslab.delay.data.streams import PhotonStream

# Straight lines between samples this close follow a rate to about 1e-4 of its range.
_SAMPLES_PER_WIDTH = 50
_BLOCK = 2**14  # candidates that are thinned at a time, so that they stay in the processor's cache


@dataclass(frozen=True)
class GaussianRate:
    """Eq. 16 on [0, duration]: `offset` plus evenly spaced Gaussians of one `width`."""

    weights: Floats = field(repr=False)
    width: float
    duration: float
    offset: float = 0.0
    peak: float = np.inf

    @property
    def grid(self) -> Floats:
        """Times that resolve every feature of the rate."""
        return np.linspace(0, self.duration, int(_SAMPLES_PER_WIDTH * self.duration / self.width) + 2)

    def __call__(self, times: Floats) -> Floats:
        return np.clip(self.unclipped(times), 0, self.peak)

    def unclipped(self, times: Floats) -> Floats:
        total = np.full(np.shape(times), self.offset)
        for weight, centre in zip(
            self.weights, np.linspace(0, self.duration, len(self.weights)), strict=True
        ):
            total += weight * np.exp(-0.5 * ((times - centre) / self.width) ** 2)
        return total

    def brightened(self, factor: float) -> "GaussianRate":
        return replace(
            self, weights=factor * self.weights, offset=factor * self.offset, peak=factor * self.peak
        )


def random_rate(
    rng: np.random.Generator,
    duration: float = 400.0,
    kernels: int = 80,
    width_factor: float = 3.0,
    weight_range: tuple[float, float] = (-1.0, 1.0),
    peak: float = 2.0,
) -> GaussianRate:
    """Eq. 16 with uniform random weights, rescaled to run from 0 to `peak`. The defaults are the paper's."""
    raw = GaussianRate(rng.uniform(*weight_range, kernels), width_factor * duration / (kernels - 1), duration)
    values = raw.unclipped(raw.grid)
    scale = peak / np.ptp(values)
    return replace(raw, weights=scale * raw.weights, offset=-scale * values.min(), peak=peak)


def thin(
    rate: Callable[[Floats], Floats], ceiling: float, start: float, stop: float, rng: np.random.Generator
) -> Floats:
    """Sorted arrivals of a Poisson process whose `rate` stays under `ceiling` (Lewis and Shedler 1979)."""
    candidates = rng.random(rng.poisson(ceiling * (stop - start)))
    candidates.sort()
    count = 0
    for first in range(0, len(candidates), _BLOCK):
        times = start + (stop - start) * candidates[first : first + _BLOCK]
        kept = times.compress(ceiling * rng.random(len(times)) < rate(times))
        candidates[count : count + len(kept)] = kept
        count += len(kept)
    return candidates[:count]


def lensed_times(
    rate: GaussianRate, delay: float, rng: np.random.Generator
) -> tuple[Floats, Floats, tuple[float, float]]:
    """Two independent draws, B shifted by Eq. 17, and the shared window to which both are cut."""
    tabulated: Callable[..., Any] = partial(np.interp, xp=rate.grid, fp=rate(rate.grid))
    a = thin(tabulated, rate.peak, 0, rate.duration, rng)
    b = thin(tabulated, rate.peak, 0, rate.duration, rng)
    b += delay
    window = max(delay, 0), rate.duration + min(delay, 0)
    return within(a, np.array([window])), within(b, np.array([window])), window


def lensed_pair(
    rate: GaussianRate, delay: float, rng: np.random.Generator
) -> tuple[PhotonStream, PhotonStream]:
    """`lensed_times` as streams."""
    a, b, window = lensed_times(rate, delay, rng)
    return PhotonStream(a, [window]), PhotonStream(b, [window])


def cramer_rao_sigma(rate: GaussianRate, delay: float) -> float:
    """The least standard deviation of an unbiased delay from `lensed_pair`, the rate's shape being unknown.

    The variance is 2 / integral(rate'^2 / rate) over the stretch of the source that both streams show.
    """
    times = np.linspace(abs(delay), rate.duration - abs(delay), len(rate.grid))
    # rate'^2 / rate = 4 (sqrt(rate)')^2, which stays finite where the rate touches zero.
    information = 4 * np.sum(np.diff(np.sqrt(rate(times))) ** 2 / np.diff(times))
    return float(np.sqrt(2 / information))
