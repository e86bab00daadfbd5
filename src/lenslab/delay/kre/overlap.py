"""Two kernel rates compared where both were observed: A at z, and B at z + delay."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from lenslab.arrays import Bools, Floats
from lenslab.delay.kre.kernel_rate import KernelRate

_MARGIN = 4  # extra bins at each end of a table, so that it can be interpolated up to its ends
_LEAST_OVERLAP = 0.05  # of the best overlap in the range; any two rates agree over a sliver
_BACKGROUND_SIGMAS = 3.0  # the evidence needed to fit a difference in background


@dataclass(frozen=True)
class Overlap:
    """Means, variances and the covariance of two rates over their shared good time, at each of `delays`."""

    delays: Floats
    duration: Floats
    mean_a: Floats
    mean_b: Floats
    variance_a: Floats
    variance_b: Floats
    covariance: Floats
    averaging_time: float

    @property
    def usable(self) -> Bools:
        return self.duration > _LEAST_OVERLAP * self.duration.max()

    def agreement(self) -> Floats:
        """How surely the rates vary together, as a Gaussian log likelihood ratio, whatever their fluxes.

        Unlike Eq. 3 it compares fairly between overlaps that differ in length or leave out a burst.
        Counting the Poisson variance once more stops a short overlap from matching by luck.
        """
        spread_a = self.variance_a + self.mean_a / self.averaging_time
        spread_b = self.variance_b + self.mean_b / self.averaging_time
        spread = spread_a * spread_b
        signed_square = self.covariance * np.abs(self.covariance)
        explained = np.divide(signed_square, spread, out=np.zeros_like(spread), where=spread > 0)
        return -0.5 * self.duration / self.averaging_time * np.log1p(-np.clip(explained, -1, 1 - 1e-12))


def overlap(a: KernelRate, b: KernelRate, delay_range: tuple[float, float]) -> Overlap:
    """The moments at every whole number of bins in `delay_range`, by fast correlation."""
    step, offset = a.curve.step, b.curve.start - a.curve.start
    low, high = np.clip((np.array(delay_range) - offset) / step, -len(a.rate), len(b.rate))
    lags = np.arange(int(np.floor(low)) - _MARGIN, int(np.ceil(high)) + _MARGIN + 1)
    size = fft.next_fast_len(max(len(a.rate) + max(lags[-1], 0), len(b.rate) - min(lags[0], 0)), real=True)
    powers_a, powers_b = (
        fft.rfft([side.coverage * side.rate**power for power in range(3)], size) for side in (a, b)
    )
    products = powers_a[[0, 1, 0, 2, 0, 1]].conj() * powers_b[[0, 0, 1, 0, 2, 1]]
    sums = fft.irfft(products, size)[:, lags % size]
    bins = np.where(sums[0] > 1e-9, sums[0], 0)  # the rest is rounding error
    mean_a, mean_b, square_a, square_b, product = np.divide(
        sums[1:], bins, out=np.zeros_like(sums[1:]), where=bins > 0
    )
    return Overlap(
        delays=offset + step * lags,
        duration=step * bins,
        mean_a=mean_a,
        mean_b=mean_b,
        variance_a=square_a - mean_a**2,
        variance_b=square_b - mean_b**2,
        covariance=product - mean_a * mean_b,
        averaging_time=a.averaging_time,
    )


def aligned(a: KernelRate, b: KernelRate, delay: float) -> tuple[Floats, Floats, Floats]:
    """In each bin of A: the good time that the two share, A's rate, and B's rate `delay` later."""
    later, times = a.curve.times + delay, b.curve.times
    # The coverage fades over a bin. At a step, rounding would decide whether the last bin counts.
    padded = np.r_[times[0] - b.curve.step, times, times[-1] + b.curve.step]
    shared = a.curve.exposure * np.interp(later, padded, np.pad(b.coverage, 1))
    return shared, a.rate, np.interp(later, times, b.rate)


@dataclass(frozen=True)
class Brightness:
    """An image's rate in terms of A's: flux_ratio * rate_A + background. The default is the paper's."""

    flux_ratio: float = 1.0
    background: float = 0.0


def brightness(a: KernelRate, b: KernelRate, delay: float) -> Brightness:
    """B's brightness against A, with a background only if the rates are clearly not proportional."""
    shared, rate_a, rate_b = aligned(a, b, delay)
    if not (shared @ rate_a > 0 and shared @ rate_b > 0):
        return Brightness()
    mean_a, mean_b = np.average([rate_a, rate_b], axis=1, weights=shared)
    ratio = mean_b / mean_a
    swing = rate_a + rate_b - mean_a - mean_b
    misfit = shared @ (swing * (rate_b - ratio * rate_a))
    misfit_variance = shared @ (swing**2 * (rate_b + ratio**2 * rate_a))
    # Each rate's own Poisson noise is part of the swing, and is taken out of its covariance with it.
    follows_a, follows_b = (
        np.average(swing * rate, weights=shared) - mean / a.averaging_time
        for rate, mean in ((rate_a, mean_a), (rate_b, mean_b))
    )
    if misfit**2 <= _BACKGROUND_SIGMAS**2 * misfit_variance or min(follows_a, follows_b) <= 0:
        return Brightness(float(ratio))
    slope = follows_b / follows_a
    return Brightness(float(slope), float(mean_b - slope * mean_a))
