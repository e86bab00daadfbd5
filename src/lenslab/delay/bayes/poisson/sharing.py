"""Images that also share a process z on the observer's clock, as a background or an exposure makes them do.

    rate_i(t) / level_i = softplus(mean_i + r_i x(t - delay_i) + c_i z(t)) + c_i k flares(t) z(t) + measured

Above the knee z adds to the source, and far under it z scales the source. z is a sum of splines at several
scales, with independent Gaussian coefficients. The filter carries each from the first row that it touches to
the last, so z is integrated out exactly. The source is a track too, so each image can have one of its own.

Everything is linear inside or outside the one softplus. A product of two unknowns would let the most
probable rate run away along their ridge, and Laplace's method with it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.delay.bayes.kalman import Smoothed
from lenslab.delay.bayes.learning import GaussianPrior
from lenslab.delay.bayes.nuisance import Nuisance, assign_slots
from lenslab.delay.bayes.poisson.model import Variations
from lenslab.delay.bayes.poisson.rates import BinnedImages, Sharing, Variation
from lenslab.delay.bayes.poisson.splines import ORDER, phases, splines, wave_splines
from lenslab.delay.bayes.poisson.warp import Warp
from lenslab.delay.bayes.series import Alignment, Series, SeriesFit
from lenslab.delay.bayes.source import Spectrum

_SCALE_STEP, _FEWEST_KNOTS = 3, 4
_BINS_PER_KNOT = 2
_MOST_WORK = 2e8  # rows times knots squared, which is what the filter costs at the longest delays
_ONE_FILTER = (
    2.0  # one fast filter smooths about as much as the plain source's three, if it is this much slower
)
_IDLE = Spectrum(0.0, 1.0, 2.0)  # for the filter's own source
_MEAN_WIDTH = 1.5
# The centre and the width of the prior on each logarithm.
_RESPONSE, _FLARING, _AMPLITUDE = (0.0, 0.7), (2.0, 2.0), (-2.5, 2.0)


def knot_counts(binned: BinnedImages) -> tuple[int, ...]:
    """At each scale that the bins resolve, the coarsest first."""
    rows = len(binned.rows.times)
    most = max(min(rows / len(binned.bins) / _BINS_PER_KNOT, np.sqrt(_MOST_WORK / rows)), _FEWEST_KNOTS)
    scales = 1 + int(np.log(most / _FEWEST_KNOTS) / np.log(_SCALE_STEP))
    return tuple(int(most / _SCALE_STEP**scale) for scale in reversed(range(scales)))


@dataclass(frozen=True, kw_only=True)
class SharingImages(BinnedImages):
    """Their latent has three parts at each row: the source's, z's inside the softplus, and z's outside."""

    clock: Warp  # z is stationary in it
    knots: tuple[int, ...]  # at each scale
    flares: Floats  # at each row, the rough height in levels of any flare that all images show then
    sources: tuple[int, ...]  # images with the same number show the same source
    cycles: float = 0.0  # of z's quasi-period in the observation, if it has one

    @property
    def unit(self) -> float:
        """Of the amplitudes. Far under the knee, the latent is the knee times a logarithm."""
        return max(self.knee, 1.0)

    def with_mean(self, process: Floats, coefficients: Floats) -> Floats:
        return np.array([super().with_mean(process[0], coefficients), *process[1:]])

    def rates(self, latent: Floats, coefficients: Floats) -> Floats:
        """With z held at its median."""
        return self.levels[self.rows.images] * self.source(latent[0] + np.median(latent[1]))

    def expanded(self, latent: Floats, coefficients: Floats) -> tuple[Series, float]:
        """The gains' columns stay empty. The nuisance has the loadings of what lies outside the softplus."""
        (images, _, exposures, counts, _), (_, offsets, precisions) = self.rows, self.design
        inside, outside = latent[0] + latent[1], latent[2] + offsets @ coefficients
        source = self.source(inside)
        rates = np.maximum(source + outside, source / 10)
        weights = np.sqrt(exposures / rates)
        residuals, loadings = (counts / exposures - rates) * weights, -weights * np.expm1(-source / self.knee)
        data = residuals + loadings * (inside - self.centre) + weights * outside
        columns = np.column_stack([loadings, weights[:, None] * offsets[:, 1:], data])
        log_likelihood = float(counts @ np.log(rates) - exposures @ rates)
        ceiling, added = log_likelihood + residuals @ residuals / 2, Nuisance.constant(images, weights)
        return Series(ceiling, loadings, columns, added, precisions, len(self.templates)), log_likelihood

    @cached_property
    def _splines(self) -> tuple[Ints, Floats]:
        """Those of any wave, and then those of each scale."""
        times = self.rows.times
        parts = [wave_splines(self.cycles * phases(times))] if self.cycles else []
        parts += map(splines, np.outer(self.knots, phases(times, self.clock)))
        labels, weights = zip(*parts, strict=True)
        return np.vstack(labels), np.vstack(weights)

    @property
    def terms(self) -> list[int]:
        """How many of them each of z's amplitudes scales."""
        return [2 * ORDER] * bool(self.cycles) + [ORDER] * len(self.knots)

    @cached_property
    def _tracks(self) -> Ints:
        """The source's two terms, each image's mean, and the splines."""
        sources = np.take(self.sources, self.rows.images)
        return np.vstack([sources, sources, self.rows.images, self._splines[0]])

    def aligned(self, delays: Floats) -> Alignment:
        """Each step is from the last row of the same source, in the mean of its images' warps."""
        emitted = self._untied_times - delays[self.rows.images]
        order, steps = np.argsort(emitted, kind="stable"), np.zeros(len(emitted))
        for source in set(self.sources):
            images = np.flatnonzero(np.equal(self.sources, source))
            own = np.flatnonzero(self._tracks[0, order] == source)
            warped = [self.warps[image](emitted[order[own]] + delays[image]) for image in images]
            steps[own[1:]] = np.diff(np.average(warped, axis=0, weights=self.shares[images]))
        tracks = np.vstack([self._tracks, *[self.rows.images] * 2 * self.drifts])
        return Alignment(order, emitted[order], steps, assign_slots(tracks, order))

    def _terms(self, variation: Variation, steps: Floats) -> tuple[Nuisance, Floats]:
        """With their loadings inside the softplus; and for each row, z's outside over z's inside."""
        spectrum, sharing, images = variation.spectrum, variation.sharing, self.rows.images
        source = Nuisance.red(
            self._tracks[0],
            self.unit * spectrum.amplitude * sharing.source_responses[images],
            steps / (_ONE_FILTER * spectrum.smoothing),
            spectrum.smoothing / spectrum.memory,
        )
        loadings, (kept, fed) = np.empty(self._tracks.shape), np.zeros((2, *self._tracks.shape))
        loadings[:2], loadings[2] = source.loadings, self.unit * _MEAN_WIDTH
        amplitudes = np.repeat(sharing.amplitudes[: len(self.terms)], self.terms)
        loadings[3:] = np.outer(self.unit * amplitudes, sharing.responses[images])
        loadings[3:] *= self._splines[1]
        kept[:2], kept[2:], fed[:2] = source.kept, 1.0, source.fed
        return Nuisance(self._tracks, loadings, kept, fed), sharing.flaring / self.unit * self.flares

    def fit(
        self, series: Series, alignment: Alignment, variation: Variation, smoothable: bool = False
    ) -> SeriesFit:
        steps = np.empty(len(alignment.order))
        steps[alignment.order] = alignment.steps
        terms, flaring = self._terms(variation, steps)
        terms.loadings[:3] *= series.loadings
        terms.loadings[3:] *= series.loadings + flaring * series.nuisance.loadings
        if self.drifts:
            terms = Nuisance.sum(
                [terms, self._drifting(series, variation._replace(drift=self.unit * variation.drift))]
            )
        return SeriesFit(series._replace(nuisance=terms), alignment, _IDLE, smoothable)

    def smoothed(self, series: Series, means: Smoothed, variation: Variation) -> tuple[Floats, Floats]:
        terms, flaring = self._terms(variation, np.zeros(len(series.loadings)))
        x, z = np.add.reduceat(terms.loadings * means.tracks[: len(terms.tracks)], [0, 3])
        x += self.drift(means, variation)
        pulls = means.residuals * np.vstack([series.loadings, series.loadings, series.nuisance.loadings])
        return np.array([x, z, flaring * z]), pulls

    def drift(self, means: Smoothed, variation: Variation) -> Floats | float:
        return self.unit * super().drift(means, variation)

    def coarse_bin_correction(self, alignment: Alignment, latent: Floats, coefficients: Floats) -> float:
        """None, since one image's rows do not show another's rate."""
        return 0.0


@dataclass(frozen=True)
class SharingVariations(Variations):
    """Between the logarithms of the source and those of any drift come those of a `Sharing`."""

    images: int
    scales: int

    @property
    def _counts(self) -> list[int]:
        """Of the later images' two responses, the flaring and the amplitudes."""
        return [2 * self.images - 2, 1, self.scales]

    def _plain(self, point: Floats) -> Floats:
        return np.append(point[:3], point[3 + sum(self._counts) :])

    def at(self, point: Floats) -> Variation:
        responses, (flaring,), amplitudes, _ = np.split(np.exp(point[3:]), np.cumsum(self._counts))
        of_source, of_z = np.column_stack([(1, 1), responses.reshape(2, -1)])
        return super().at(self._plain(point))._replace(sharing=Sharing(amplitudes, of_source, of_z, flaring))

    def point_near(self, variation: Variation | None, drifts: bool) -> Floats:
        amplitudes, of_source, of_z, flaring = variation.sharing if variation else Sharing()
        own = np.log([*of_source[1:], *of_z[1:], flaring, *amplitudes[: self.scales]])
        return np.insert(super().point_near(variation, drifts), 3, own)

    def prior(self, point: Floats) -> GaussianPrior:
        own = np.repeat([_RESPONSE, _FLARING, _AMPLITUDE], self._counts, axis=0)
        return GaussianPrior(*np.insert(super().prior(self._plain(point)), 3, own, axis=1))
