"""Sliding kernel rates until they differ least: Eq. 3 of Al Otaibi, Tino and Raychaudhury (2016)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from lenslab.arrays import Floats
from lenslab.delay.data.streams import ImageBands, plain_photons
from lenslab.delay.kre.descent import Cost, DelayMinimum, descend
from lenslab.delay.kre.kernel_rate import KernelRates, kernel_rate, kernel_rates
from lenslab.delay.kre.kernel_width import shimazaki_shinomoto_width
from lenslab.delay.kre.overlap import Brightness, Overlap, brightness, overlap
from lenslab.delay.kre.resampling import resampled_delay
from lenslab.delay.result import DelayFit

_MERGED_BINS = 4  # in a bootstrap draw, which leaves two a width and widens the kernel by 1%


@dataclass(frozen=True)
class AlignedRates:
    """Kernel rates with the delays that line them up."""

    rates: KernelRates
    brightness: list[list[Brightness]]  # [image][band]
    bounds: Floats  # for each delay, the part of the range in which the streams overlap
    minimum: DelayMinimum

    @property
    def width(self) -> float:
        return self.rates[0][0].width


def smoothed(images: ImageBands, width: float | None = None) -> KernelRates:
    """The kernel rates, all with one width: unequal smoothing would shift lopsided flares."""
    return kernel_rates(
        images,
        width
        or shimazaki_shinomoto_width(plain_photons([s for bands in images for s in bands], "KRE or IPE")),
    )


def align(
    rates: KernelRates, delay_range: tuple[float, float], starts: Sequence[float] | None, equal_flux: bool
) -> AlignedRates:
    """Minimise Eq. 3, summed over every pair of images and every band."""
    reach = delay_range[1] - delay_range[0]
    overlaps = {
        (i, j): [
            overlap(a, b, delay_range if i == 0 else (-reach, reach))
            for a, b in zip(rates[i], rates[j], strict=True)
        ]
        for i, j in combinations(range(len(rates)), 2)
    }
    with_a = [overlaps[0, later] for later in range(1, len(rates))]
    bounds = np.array([np.clip(bands[0].delays[[0, -1]], *delay_range) for bands in with_a])
    scanned = np.array([_best_agreement(bands, delay_range) for bands in with_a])
    scales = [[Brightness()] * len(bands) for bands in rates]
    if not equal_flux:
        scales[1:] = [
            [brightness(a, b, delay) for a, b in zip(rates[0], bands, strict=True)]
            for bands, delay in zip(rates[1:], scanned, strict=True)
        ]
    minimum = descend(joint_cost(overlaps, scales), start_points(starts, scanned), bounds, rates[0][0].width)
    return AlignedRates(rates, scales, bounds, minimum)


def drawn_delays(
    found: AlignedRates,
    delay_range: tuple[float, float],
    starts: Sequence[float] | None,
    equal_flux: bool,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """The delays of endless Poisson bootstrap draws of the photons, in coarser bins than `found` has."""
    curves = [[band.curve.merged(_MERGED_BINS) for band in bands] for bands in found.rates]

    def delays(draw: Callable[[Floats], ArrayLike]) -> Floats:
        rates = [
            [
                kernel_rate(replace(curve, counts=np.asarray(draw(curve.counts), float)), found.width)
                for curve in own
            ]
            for own in curves
        ]
        return align(rates, delay_range, starts, equal_flux).minimum.delays

    # Coarse bins keep the scatter, but may move the middle. A move of a whole bin is to another peak.
    moved = delays(np.asarray) - found.minimum.delays
    moved[np.abs(moved) > curves[0][0].step] = 0
    while True:
        yield np.clip(delays(rng.poisson) - moved, *found.bounds.T)


def start_points(starts: Sequence[float] | None, guess: Floats) -> list[Floats]:
    """`guess`, or `guess` with each of its delays in turn set to each of `starts`."""
    if starts is None:
        return [guess]
    return [np.where(moved, start, guess) for moved in np.eye(len(guess), dtype=bool) for start in starts]


def mean_square_difference(pair: Overlap, a: Brightness, b: Brightness) -> Floats:
    """Eq. 3 at each delay of `pair`, with both rates brought to the flux and background of image A."""
    offset = (pair.mean_a - a.background) / a.flux_ratio - (pair.mean_b - b.background) / b.flux_ratio
    return (
        offset**2
        + pair.variance_a / a.flux_ratio**2
        + pair.variance_b / b.flux_ratio**2
        - 2 * pair.covariance / (a.flux_ratio * b.flux_ratio)
    )


def joint_cost(overlaps: dict[tuple[int, int], list[Overlap]], scales: list[list[Brightness]]) -> Cost:
    """Eq. 3 between the tabulated delays, as a spline with its exact derivative."""
    splines = {
        (i, j): CubicSpline(bands[0].delays, sum(map(_weighted_difference, bands, scales[i], scales[j])))
        for (i, j), bands in overlaps.items()
    }

    def cost(delays: Floats) -> tuple[float, Floats]:
        arrivals = [0.0, *delays]
        total, gradient = 0.0, np.zeros(len(arrivals))
        for (i, j), spline in splines.items():
            lag = min(max(arrivals[j] - arrivals[i], spline.x[0]), spline.x[-1])
            total += float(spline(lag))
            slope = spline(lag, 1)
            gradient[j] += slope
            gradient[i] -= slope
        return total, gradient[1:]

    return cost


def _weighted_difference(pair: Overlap, a: Brightness, b: Brightness) -> Floats:
    """Eq. 3 over its Poisson variance, so that a faint band or image has little say."""
    noise = pair.duration @ (pair.mean_a / a.flux_ratio**2 + pair.mean_b / b.flux_ratio**2)
    if noise <= 0:
        return np.zeros_like(pair.delays)
    difference = mean_square_difference(pair, a, b)
    difference = np.where(pair.usable, difference, difference[pair.usable].max())
    return 0.5 * pair.duration.max() * difference * pair.duration.sum() / noise


def _best_agreement(bands: list[Overlap], delay_range: tuple[float, float]) -> float:
    agreement = np.sum([band.agreement() for band in bands], axis=0)
    delays = bands[0].delays
    trials = np.clip(delays, *delay_range)
    usable = np.any([band.usable for band in bands], axis=0)
    return float(trials[np.argmax(np.where(usable, np.interp(trials, delays, agreement), -np.inf))])


def mean_rate(found: AlignedRates, band: int, times: Floats) -> Floats:
    """Eq. 12: the mean of the images' rates, each moved to A's clock and brightness."""
    total, weights = np.zeros(len(times)), np.zeros(len(times))
    for bands, scales, delay in zip(found.rates, found.brightness, [0, *found.minimum.delays], strict=True):
        image, scale = bands[band], scales[band]
        seen = np.flatnonzero(image.coverage)
        own_times = image.curve.times - delay
        # Where no image was observed, the small constant leaves the mean of their nearest rates.
        weight = np.interp(times, own_times, image.coverage, left=0, right=0) + 1e-9
        total += weight * (np.interp(times, own_times[seen], image.rate[seen]) - scale.background)
        weights += weight * scale.flux_ratio
    return total / weights


def delay_fit(
    method: str,
    found: AlignedRates,
    draws: list[Floats],
    delay_range: tuple[float, float],
    rate: Floats,
    width: float,
) -> DelayFit:
    """Sum up an alignment and its bootstrap `draws`. `rate` is given in the bins of image A."""
    photons = [band.curve.counts.sum() for band in found.rates[0]]
    delays = found.minimum.delays
    samples = np.reshape(draws, (-1, len(delays))).T
    images = tuple(
        resampled_delay(
            float(delay),
            own_samples,
            width,
            flux_ratio=float(np.average([scale.flux_ratio for scale in scales], weights=photons)),
        )
        for delay, own_samples, bands, scales, bounds in zip(
            delays, samples, found.rates[1:], found.brightness[1:], found.bounds, strict=True
        )
    )
    return DelayFit(
        method,
        images,
        delay_range,
        rate_times=found.rates[0][0].curve.times,
        rate=rate,
        width=width,
        converged=found.minimum.converged,
        at_bound=bool(np.any(np.abs(delays[:, None] - found.bounds) < 1e-6 * width)),
    )
