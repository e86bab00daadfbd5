"""Photon streams or binned counts that show one source, in all bands at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.band import Band, BandFit
from lenslab.delay.bayes.poisson.correlation import Candidate, correlation_peaks, strongest, zoomed

_SWEPT_ROWS = 150_000  # the work allowed for trying delays at even steps
_TINY = np.finfo(float).tiny  # keeps the weights of perfectly steady rates from summing to zero
# Two quiet stretches, or two lone flares, match well enough while the rest lies outside the overlap.
# So the evidence counts for less when the images have under this share of their variability in common.
_FULL_VIEW = 0.75
_FLICKERING = 2.0  # the peakedness of a rate whose deviation is as large as its mean
_MOST_EXCUSED = 0.5  # with less of the overlap left, a few visits are being matched with others
_LEAST_VIEW = 0.05  # of the timing information; no delay that hides more could have been measured
_HIDDEN_LAG = 0.125  # most of a difference in shape is in heights and widths, which move no lag
_MOST_DRIFT = 0.3  # of the variation; images that differ by more have a lag, but are no copies
_LEAST_VARIABILITY = 9.0  # chi-squared; a steady image passes for a very faint copy of any source


@dataclass(frozen=True)
class PoissonData:
    bands: Sequence[Band]

    def first_look(self, image: int, delay_range: tuple[float, float]) -> tuple["PoissonJoint", list[float]]:
        pairs = [band.only([0, image]) for band in self.bands]
        finest = min(own.finest for pair in pairs for own in pair.features) / 2
        streams = [(pair.levelled[0], pair.levelled[1]) for pair in pairs]
        peaks = correlation_peaks(streams, delay_range, finest)
        best = strongest(peaks) or [Candidate(0.0, sum(delay_range) / 2, np.ptp(delay_range) / 4)]
        best[0] = zoomed(streams, [pair.features[0] for pair in pairs], best[0], finest)
        seeds = [peak.delay + side * peak.width for peak in best for side in (0, -1, 1)]
        return self.fit([0, image], np.array([0.0, np.clip(seeds[0], *delay_range)])), seeds

    def fit(self, members: Sequence[int], delays: Floats) -> "PoissonJoint":
        images = PoissonData([band.only(members) for band in self.bands])
        return PoissonJoint(images, [band.fit(delays) for band in images.bands], delays)


@dataclass(frozen=True)
class PoissonJoint:
    """The model of each band, learnt at the same `delays`. See `bayes.joint.Joint`."""

    images: PoissonData
    bands: Sequence[BandFit]
    delays: Floats
    unlensed: float = -np.inf  # the log evidence that the images share only what comes at zero lag

    doubt = 0.0

    def relearnt(self, delays: Floats) -> "PoissonJoint":
        return self.images.fit(range(len(delays)), delays)

    def with_rivals(self, rivals: Sequence[Floats]) -> "PoissonJoint":
        """The `temperature` allows for them."""
        return self

    @property
    def score(self) -> float:
        """The log evidence at the delays where the bands were learnt."""
        return sum(band.model.score for band in self.bands)

    def log_evidence(self, delays: Floats, hopeless: float) -> float:
        """Bands that are still to come are taken to fit as well as where they were learnt."""
        total, to_come = 0.0, self.score
        for band in self.bands:
            to_come -= band.model.score
            total += band.model.log_evidence(delays, hopeless - total - to_come)
        return total

    def log_prior(self, image: int, delays: Floats, delay_range: tuple[float, float]) -> Floats:
        """Flat, but for delays that move nearly all of the images' changes out of each other's sight.

        A copy is refuted by a change that only one image shows. Drifting images are not, so each must
        be seen.
        """
        seen = np.array([self._view(image, delay, "information") for delay in delays])
        views = seen.min(axis=1) if self.drift_share else seen.max(axis=1)
        return 3 * np.log(np.clip(views / _LEAST_VIEW, 1e-6, 1))

    def _view(self, image: int, delay: float, amount: str) -> Floats:
        """The shares of an amount that the first image and this one have in their common time."""
        seen, whole = np.zeros(2), np.full(2, _TINY)
        for band in self.bands:
            a, b = band.curves[0], band.curves[image]
            own = getattr(a, amount), getattr(b, amount)
            seen += a.total_in(own[0], b.gti - delay), b.total_in(own[1], a.gti + delay)
            whole += own[0].sum(), own[1].sum()
        return seen / whole

    def log_evidence_apart(self, image: int) -> float:
        others = [other for other in range(len(self.delays)) if other != image]
        apart = sum(band.model.alone(group).score for band in self.bands for group in ([image], others))
        return max(apart, self.unlensed)

    def credit(self, image: int, delay: float) -> float:
        if self._variability.sum(axis=0)[[0, image]].min() < _LEAST_VARIABILITY:
            return 0.0
        view = self._view(image, delay, "variability").max() / self._between_gaps(image, delay)
        return min(view / _FULL_VIEW, 1) ** 2 * max(1 - self.drift_share / _MOST_DRIFT, 0)

    def _between_gaps(self, image: int, delay: float) -> float:
        """The share of the overlap that gaps leave. They can hide odd flares, but all flicker is alike."""
        if any(band.model.binned.peakedness > _FLICKERING for band in self.bands):
            return 1.0
        a, b = (self.bands[0].curves[each] for each in (0, image))
        spanned = a.total_in(a.exposures, np.array([[b.gti[0, 0], b.gti[-1, 1]]]) - delay)
        return max(a.total_in(a.exposures, b.gti - delay) / spanned, _MOST_EXCUSED) if spanned else 1.0

    @cached_property
    def drift_share(self) -> float:
        return float(
            np.average([band.drift_share for band in self.bands], weights=self._variability.sum(axis=1))
        )

    @cached_property
    def _information(self) -> Floats:
        """How well each image is timed, over all bands."""
        return _TINY + np.sum(
            [[curve.information.sum() for curve in band.curves] for band in self.bands], axis=0
        )

    @cached_property
    def _variability(self) -> Floats:
        """How far each fitted rate is from steady, as [band, image]."""
        return _TINY + np.array([[curve.variability.sum() for curve in band.curves] for band in self.bands])

    @property
    def _freedom(self) -> float:
        return sum(band.freedom for band in self.bands)

    @property
    def couplings(self) -> Floats:
        return np.outer(self._information, self._information / self._information.sum())

    @property
    def time_scale(self) -> float:
        return float(np.sqrt(self._variability.sum() / self._information.sum()))

    @property
    def shortest_period(self) -> float:
        """A sine wave's is 2 pi time scales."""
        return 2 * self.time_scale

    @property
    def lag_scatter(self) -> float:
        """Images of unlike shape have no one lag. Part of their difference may be a shift."""
        return _HIDDEN_LAG * self.time_scale * np.sqrt(self.drift_share)

    @property
    def temperature(self) -> float:
        """The prior knows nothing of periods. Among their aliases, noise moves the log evidence this much."""
        return max(1.0, np.sqrt(self._freedom) / 3)

    @property
    def tolerated_drop(self) -> float:
        return 3 + 0.05 * self._freedom

    @property
    def converged(self) -> bool:
        return all(band.model.solution.converged and band.model.learnt.converged for band in self.bands)

    @property
    def flux_ratios(self) -> Floats:
        """A steady band may be all background, so bands count by how much they vary."""
        ratios = [band.flux_ratios for band in self.bands]
        return np.average(ratios, axis=0, weights=self._variability.sum(axis=1))

    def sweep(self, delay_range: tuple[float, float]) -> Floats:
        """Delays a time scale apart, if that is cheap: with few photons, correlation can miss the peak."""
        rows = sum(len(band.model.solution.latent) for band in self.bands) * (len(self.delays) - 1)
        steps = min(np.ptp(delay_range) / self.time_scale, _SWEPT_ROWS / rows)
        return np.linspace(*delay_range, 8 * int(steps / 8) + 1)

    def first_image_rate(self) -> tuple[Floats, Floats]:
        """Times, and the fitted rate of the first image summed over the bands."""
        curves = [band.curves[0] for band in self.bands]
        times = np.unique(np.concatenate([curve.times for curve in curves]))
        return times, np.sum([np.interp(times, curve.times, curve.rates) for curve in curves], axis=0)
