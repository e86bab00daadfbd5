"""The binned images of one band, and how their rates follow from one latent process x.

    rate_i(t) / level_i = gain_i softplus(x(t - delay_i) + drift_i(t)) + offset_i + scale_i template_i(t)

The coefficients, all with Gaussian priors about zero, are the mean of x less its `centre`, the log gain of
each later image over the first, the offset of each image that has a background of its own, and the scale of
each measured background. Drift is for images whose shapes differ, as in two bands.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.delay.bayes.kalman import Smoothed
from lenslab.delay.bayes.nuisance import Nuisance
from lenslab.delay.bayes.poisson.expansion import DARKEST, expand
from lenslab.delay.bayes.poisson.warp import Warp
from lenslab.delay.bayes.series import Alignment, Series, SeriesFit, in_order_of_emission
from lenslab.delay.bayes.source import Spectrum
from lenslab.delay.data.binning import Bins

# Rates are in units of the level, the rate that the average photon arrives at.
_COARSE = 4  # a bin that spans this many rows is too wide to be judged by its centre
_MEAN_WIDTH, _LOG_GAIN_WIDTH, _OFFSET_WIDTH = 1.0, 1.5, 0.7  # the last is in mean rates


class BinRows(NamedTuple):
    """The bins of all images, one image after another."""

    images: Ints
    times: Floats
    exposures: Floats  # the counts expected at the image's level
    counts: Floats
    widths: Floats


class Design(NamedTuple):
    """What takes the coefficients to each image's log gain and each row's background, and their prior."""

    log_gains: Floats
    offsets: Floats
    precisions: Floats


class Sharing(NamedTuple):
    """The settings of what images share at zero lag. See `sharing.py`."""

    amplitudes: Floats = np.empty(0)  # of z, at each scale
    source_responses: Floats = np.ones(1)  # r, of each image over the first
    responses: Floats = np.ones(1)  # c
    flaring: float = 1.0  # k


class Variation(NamedTuple):
    """The source's spectrum, and the amplitude and the warped time of each image's drift from it."""

    spectrum: Spectrum
    drift: float = 0.0
    drift_time: float = 1.0
    sharing: Sharing = Sharing()


@dataclass(frozen=True)
class BinnedImages:
    bins: tuple[Bins, ...]
    warps: tuple[Warp, ...]  # each on its image's own time
    peakedness: float  # the level over the mean rate
    knee: float  # softplus is linear above this and exponential below
    backgrounds: tuple[int, ...] = ()
    templates: Mapping[int, Floats] = field(
        default_factory=dict
    )  # an image's measured background, in its bins
    drifts: bool = False

    @cached_property
    def _photons(self) -> Floats:
        return np.array([max(bins.counts.sum(), 1.0) for bins in self.bins])

    @cached_property
    def shares(self) -> Floats:
        return self._photons / self._photons.sum()

    @cached_property
    def levels(self) -> Floats:
        return self.peakedness * self._photons / [bins.exposures.sum() for bins in self.bins]

    @cached_property
    def centre(self) -> float:
        """The x of the mean rate."""
        return float(self.latent(np.array(1 / self.peakedness)))

    @cached_property
    def rows(self) -> BinRows:
        images = np.repeat(np.arange(len(self.bins)), [len(bins.times) for bins in self.bins])
        times, exposures, counts, widths = np.hstack(
            [(b.times, b.exposures, b.counts, b.widths) for b in self.bins]
        )
        return BinRows(images, times, exposures * self.levels[images], counts, widths)

    @cached_property
    def design(self) -> Design:
        images, extra = len(self.bins), len(self.backgrounds) + len(self.templates)
        log_gains, offsets = (
            np.zeros((images, images + extra)),
            np.zeros((len(self.rows.times), images + extra)),
        )
        # Keeping the mean log gain at zero stops the gains from trading against the amplitude of x.
        log_gains[:, 1:images] = (np.eye(images) - self.shares)[:, 1:]
        shapes: list[tuple[int, Floats | float]] = [
            *((image, 1.0) for image in self.backgrounds),
            *self.templates.items(),
        ]
        for column, (image, shape) in enumerate(shapes, images):
            offsets[self.rows.images == image, column] = shape
        widths = [_MEAN_WIDTH] + [_LOG_GAIN_WIDTH] * (images - 1) + [_OFFSET_WIDTH / self.peakedness] * extra
        return Design(log_gains, offsets, np.array(widths) ** -2)

    @cached_property
    def _untied_times(self) -> Floats:
        """The images' bins coincide at the delays they were made for, and rounding must not order them."""
        return self.rows.times + 1e-4 * self.rows.images * self.rows.widths

    def aligned(self, delays: Floats) -> Alignment:
        emitted = self._untied_times - delays[self.rows.images]
        return in_order_of_emission(emitted, self._tracks, partial(self.warped, delays=delays))

    def warped(self, emitted: Floats, delays: Floats) -> Floats:
        """The source's warped time: the mean of its images'."""
        return self.shares @ [warp(emitted + delay) for warp, delay in zip(self.warps, delays, strict=True)]

    def with_backgrounds(self, cleanest: int) -> "BinnedImages":
        """Only differences of background can be told from the source, so one image goes without."""
        return replace(self, backgrounds=tuple(i for i in range(len(self.bins)) if i != cleanest))

    def part(self, members: Sequence[int], delays: Floats) -> "BinnedImages":
        """Some of the images, with the warp that all of them have at `delays`."""
        knots = np.unique(np.concatenate([w.times - d for w, d in zip(self.warps, delays, strict=True)]))
        shared = Warp(knots, self.warped(knots, delays))
        backgrounds = [index for index, image in enumerate(members) if image in self.backgrounds]
        return BinnedImages(
            tuple(self.bins[image] for image in members),
            tuple(shared.delayed(delays[image]) for image in members),
            self.peakedness,
            self.knee,
            tuple(backgrounds[: len(members) - 1]),
            {index: self.templates[image] for index, image in enumerate(members) if image in self.templates},
            self.drifts and len(members) > 1,
        )

    def source(self, latent: Floats) -> Floats:
        return self.knee * np.logaddexp(0, latent / self.knee) + DARKEST

    def latent(self, source: Floats) -> Floats:
        return source + self.knee * np.log(-np.expm1(-source / self.knee))

    def gains(self, coefficients: Floats) -> Floats:
        return np.exp(self.design.log_gains @ coefficients)

    def rates(self, latent: Floats, coefficients: Floats) -> Floats:
        """The rate of each row, in photons per unit time."""
        return self.levels[self.rows.images] * self._in_levels(self.source(latent), slice(None), coefficients)

    def coarse_bin_correction(self, alignment: Alignment, latent: Floats, coefficients: Floats) -> float:
        """The log likelihood gained if bins that span many rows take their mean rate for their central one.

        Far from the delays that the bins were made for, one image's flare can fall inside another's wide bin.
        An image that drifts has its own rate there, which the others' rows do not show.
        """
        order, times = alignment.order, alignment.times
        exposures, counts = self.rows.exposures[order], self.rows.counts[order]
        half_widths = self.rows.widths[order] / 2
        starts, stops = times - half_widths, times + half_widths
        wide = np.searchsorted(times, stops) - np.searchsorted(times, starts) > _COARSE * (len(self.bins) - 1)
        if self.drifts or not wide.any():
            return 0.0
        source = self.source(latent[order])
        integral = np.append(0, np.cumsum(np.diff(times) * (source[1:] + source[:-1]) / 2))
        starts, stops = np.maximum(starts[wide], times[0]), np.minimum(stops[wide], times[-1])
        mean = (np.interp(stops, times, integral) - np.interp(starts, times, integral)) / (stops - starts)
        central, averaged = self._in_levels(
            np.array([source[wide], mean + DARKEST]), order[wide], coefficients
        )
        return float(counts[wide] @ np.log(averaged / central) - exposures[wide] @ (averaged - central))

    def _in_levels(self, source: Floats, rows: Ints | slice, coefficients: Floats) -> Floats:
        return (
            self.gains(coefficients)[self.rows.images[rows]] * source
            + self.design.offsets[rows] @ coefficients
        )

    def expanded(self, latent: Floats, coefficients: Floats) -> tuple[Series, float]:
        """The log likelihood near this rate, as least squares with Fisher's weights, and its value."""
        images, _, exposures, counts, _ = self.rows
        log_gains, offsets, precisions = self.design
        log_likelihood, chi_squared, loadings, columns = expand(
            images, exposures, counts, latent, coefficients, log_gains, offsets, self.knee, self.centre
        )
        ceiling = log_likelihood + chi_squared / 2
        return Series(
            ceiling, loadings, columns, self._steady, precisions, len(precisions) - len(self.bins)
        ), log_likelihood

    def fit(
        self, series: Series, alignment: Alignment, variation: Variation, smoothable: bool = False
    ) -> SeriesFit:
        if self.drifts:
            series = series._replace(nuisance=self._drifting(series, variation))
        return SeriesFit(series, alignment, variation.spectrum, smoothable)

    def _drifting(self, series: Series, variation: Variation) -> Nuisance:
        waits = self._waits / variation.drift_time
        return Nuisance.smooth(self.rows.images, variation.drift * series.loadings, waits)

    def smoothed(self, series: Series, means: Smoothed, variation: Variation) -> tuple[Floats, Floats]:
        """At each row, the most probable x less its mean, and the pull of the data on it."""
        return means.source + self.drift(means, variation), series.loadings * means.residuals

    def drift(self, means: Smoothed, variation: Variation) -> Floats | float:
        return variation.drift / np.sqrt(2) * means.tracks[-2:].sum(axis=0) if self.drifts else 0.0

    def with_mean(self, process: Floats, coefficients: Floats) -> Floats:
        return process + (self.centre + coefficients[0])

    @cached_property
    def _steady(self) -> Nuisance:
        return Nuisance.none(len(self.rows.times))

    @cached_property
    def _tracks(self) -> Ints:
        return np.tile(self.rows.images, (2, 1)) if self.drifts else self._steady.tracks

    @cached_property
    def _waits(self) -> Floats:
        """From each image's bin to its next, in its own warped time."""
        own = [warp(bins.times) for warp, bins in zip(self.warps, self.bins, strict=True)]
        return np.concatenate([np.diff(times, prepend=times[0]) for times in own])
