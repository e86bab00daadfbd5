"""Choosing the bins, the warp and the backgrounds for the images of one energy band."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.curve import FittedCurve
from lenslab.delay.bayes.poisson.features import Features, find_features
from lenslab.delay.bayes.poisson.laplace import Solution, degrees_of_freedom, drift_share, solve
from lenslab.delay.bayes.poisson.model import RateModel, Variations, fit_model
from lenslab.delay.bayes.poisson.rates import BinnedImages
from lenslab.delay.bayes.poisson.texture import texture_grid, with_texture
from lenslab.delay.bayes.poisson.warp import Warp, follow_features, weighted_sum
from lenslab.delay.data.binning import Bins, bin_stream, count_between
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.counts import BinnedCounts
from lenslab.errors import InputError

_FEWEST_BINS, _MOST_BINS = 160, 2**16  # for each image
_BINS_PER_FEATURE = 3.0  # in each local time scale
_MOST_FEATURE_BINS = 1200  # at first; bright sources have features at scales that the fit does not need
_BINS_PER_FREEDOM = 5.0  # fewer would blur what the data can resolve
_MOST_REFINEMENTS = 6
_SOFT_KNEE, _LINEAR_KNEE = 0.5, 0.07  # for sources that vary by factors, and by amounts
_LINEAR_ODDS = 2.0  # in log evidence; unless the data object, light adds up
_WELL_MEASURED = 1e4  # counts a bin, which give a background to 1%
_LEAST_LEVEL = 0.05  # of the mean rate; no exposure may be zero
_BURSTY = 4.0  # a source more peaked than this is surely not stationary
_WARP_POWER = 0.7  # under 1, because features that just miss the threshold leave the warp too slow there
_WARP_PENALTY = 5.0  # in log evidence, since the warp was drawn from the same photons


@dataclass(frozen=True)
class BandFit:
    """The model of one band, and what it says of each image."""

    model: RateModel
    curves: list[FittedCurve]
    flux_ratios: Floats  # over the first image
    freedom: float  # the degrees of freedom of the fitted rate
    drift_share: float
    copies: RateModel  # before drift or spikes were allowed


@dataclass(frozen=True)
class Band:
    """The images of one band, with what each shows by itself."""

    streams: Sequence[Counted]
    levelled: Sequence[
        Counted
    ]  # for first looks, which must not take a background's changes for the source's
    features: Sequence[Features]
    warps: Sequence[Warp]
    backgrounds: Sequence[Counted | None]  # as measured beside each image, free of noise
    span: tuple[float, float]  # every time that a delay can bring a bin to
    longest: float  # the time scale far from any feature

    @classmethod
    def of(cls, streams: Sequence[Counted], largest_delay: float) -> "Band":
        longest = max(stream.stop - stream.start for stream in streams) / 4
        reach = 4 * (largest_delay + longest)
        span = min(s.start for s in streams) - reach, max(s.stop for s in streams) + reach
        backgrounds = [_smoothed(own) if (own := stream.background) else None for stream in streams]
        levelled = [_levelled(s, own) if own else s for s, own in zip(streams, backgrounds, strict=True)]
        features = [find_features(stream) for stream in levelled]
        warps = [follow_features(own, span, longest) for own in features]
        return cls(streams, levelled, features, warps, backgrounds, span, longest)

    def only(self, members: Sequence[int]) -> "Band":
        return replace(
            self,
            streams=[self.streams[image] for image in members],
            levelled=[self.levelled[image] for image in members],
            features=[self.features[image] for image in members],
            warps=[self.warps[image] for image in members],
            backgrounds=[self.backgrounds[image] for image in members],
        )

    def fit(self, delays: Floats) -> BandFit:
        """Learn the model with the images aligned by `delays`, narrowing the bins until they resolve it."""
        grid, most, fewer = self._first_grid(delays), self._most_bins, 0
        model = self.best_model(grid, delays)
        for refinements_left in range(_MOST_REFINEMENTS, -1, -1):
            freedom = degrees_of_freedom(
                model.binned, model.binned.aligned(delays), model.variation, model.solution
            )
            bins = max(len(bins.times) for bins in model.binned.bins)
            wanted = min(_BINS_PER_FREEDOM * freedom, most) / bins
            if wanted < 1.2 or bins == fewer or not refinements_left:
                break
            grid, fewer = Warp(grid.times, grid.values * min(1.3 * wanted, most / bins)), bins
            binned = self._rebinned(model, grid)
            model = fit_model(
                binned, delays, _allowed(binned, grid, delays), Solution.starting(binned), model.variation
            )
        copies = model
        if len(delays) > 1:
            model = self._with_any_texture(model.with_any_drift(), grid)
        model, flux_ratios = _choose_backgrounds(model)
        share = drift_share(model.binned, model.binned.aligned(delays), model.variation, model.solution)
        return BandFit(model, self.curves(model), flux_ratios, freedom, share, copies)

    def _with_any_texture(self, model: RateModel, grid: Warp) -> RateModel:
        if model.binned.drifts or model.binned.peakedness < _BURSTY:
            return model
        if not (found := texture_grid(model, self.curves(model)[0])):
            return model
        bright, time = found
        return with_texture(model, self._rebinned(model, weighted_sum([grid, bright], np.ones(2))), time)

    def _rebinned(self, model: RateModel, grid: Warp) -> BinnedImages:
        return replace(self._binned(grid, model.delays), warps=model.binned.warps, knee=model.binned.knee)

    def curves(self, model: RateModel) -> list[FittedCurve]:
        binned = model.binned
        rates = binned.rates(model.solution.latent, model.solution.coefficients)
        return [
            FittedCurve(
                bins.times, bins.exposures, rates[binned.rows.images == image], self.streams[image].gti
            )
            for image, bins in enumerate(binned.bins)
        ]

    def damped(self, warp: Warp) -> Warp:
        return warp.damped(_WARP_POWER, self.longest)

    @property
    def _most_bins(self) -> int:
        return min(_MOST_BINS, max(2 * sum(map(len, self.streams)), 2 * _FEWEST_BINS))

    def _first_grid(self, delays: Floats) -> Warp:
        """Even bins that resolve the flicker, plus bins that crowd round the features."""
        exposure = max(stream.exposure for stream in self.streams)
        flicker = min(own.flicker for own in self.features)
        even_bins = np.clip(2 * exposure / flicker, _FEWEST_BINS, self._most_bins / 2)
        units = max(np.sum(np.diff(w(s.gti))) for w, s in zip(self.warps, self.streams, strict=True))
        photons = np.array([len(stream) for stream in self.streams])
        per_unit = min(_BINS_PER_FEATURE, _MOST_FEATURE_BINS / units, self._most_bins / 2 / units)
        weights = np.append(per_unit * photons / photons.sum(), even_bins)
        aligned = [warp.delayed(-delay) for warp, delay in zip(self.warps, delays, strict=True)]
        grid = weighted_sum([*aligned, Warp.even(self.span, exposure)], weights)
        return Warp(grid.times, grid.values - grid(self.streams[0].gti[0])[0])

    def _binned(self, grid: Warp, delays: Floats) -> BinnedImages:
        bins = tuple(bin_stream(s, grid.delayed(d)) for s, d in zip(self.streams, delays, strict=True))
        variances = [own.excess_variance for own in bins]
        peakedness = 1 + max(np.average(variances, weights=[len(stream) for stream in self.streams]), 0)
        even = Warp.even(self.span, self.longest)
        templates = {
            image: _shape(background, own)
            for image, (background, own) in enumerate(zip(self.backgrounds, bins, strict=True))
            if background
        }
        binned = BinnedImages(bins, (even,) * len(bins), peakedness, _SOFT_KNEE, templates=templates)
        return binned.with_backgrounds(cleanest=int(np.argmax(variances)))

    def best_model(self, grid: Warp, delays: Floats) -> RateModel:
        """The warp and the link with the most evidence."""
        binned = self._binned(grid, delays)
        warped = replace(binned, warps=tuple(map(self.damped, self.warps)))
        has_features = any(len(own.times) for own in self.features)
        first = warped if has_features else binned
        best = fit_model(first, delays, _allowed(first, grid, delays), Solution.starting(first))
        if has_features and binned.peakedness < _BURSTY:
            stationary = fit_model(binned, delays, _allowed(binned, grid, delays), best.solution)
            best = stationary if stationary.score > best.score - _WARP_PENALTY else best
        binned = replace(best.binned, knee=_LINEAR_KNEE)
        start = replace(best.solution, latent=binned.latent(best.binned.source(best.solution.latent)))
        linear = fit_model(binned, delays, best.allowed, start, best.variation)
        return linear if linear.score + _LINEAR_ODDS > best.score else best


def fitted_alone(stream: Counted) -> FittedCurve:
    return Band.of([stream], 0.0).fit(np.zeros(1)).curves[0]


def _smoothed(background: Counted) -> BinnedCounts:
    if isinstance(background, BinnedCounts) and np.median(background.counts) > _WELL_MEASURED:
        return background
    curve = fitted_alone(background)
    edges = np.concatenate([[background.start], curve.times, [background.stop]])
    rates = np.convolve(np.pad(curve.rates, 1, "edge"), [0.5, 0.5], "valid")
    return BinnedCounts(edges[:-1], edges[1:], _WELL_MEASURED * rates * np.diff(edges))


def _levelled(stream: Counted, background: BinnedCounts) -> Counted:
    """With its exposure raised where the background is high, by as much as its counts follow that."""
    edges = np.union1d(background.starts, background.stops)
    (counts, exposure), (sky, watched) = count_between(stream, edges), count_between(background, edges)
    if not (weights := exposure * (watched > 0)).any():
        return stream
    rates = np.divide(sky, watched, out=np.zeros(len(sky)), where=watched > 0)
    shape = (rates - np.average(rates, weights=weights)) * (watched > 0)
    if not shape.any():
        return stream
    slope = max(counts @ shape, 0) / (exposure @ shape**2) * exposure.sum() / counts.sum()
    return stream.modulated(edges, np.maximum(1 + slope * shape, _LEAST_LEVEL))


def _shape(background: Counted, bins: Bins) -> Floats:
    """The background's rate in each bin, over its mean. Where it was not measured, its neighbours' serve."""
    ends = bins.times + np.outer([-0.5, 0.5], bins.widths)
    counts, exposure = (
        np.diff(total(ends), axis=0)[0] for total in (background.counts_before, background.exposure_before)
    )
    if not (seen := (exposure > 0) & (counts > 0)).any():
        raise InputError("the background was not measured at any time when the source was")
    return (
        np.interp(bins.times, bins.times[seen], counts[seen] / exposure[seen]) * exposure.sum() / counts.sum()
    )


def _allowed(binned: BinnedImages, grid: Warp, delays: Floats) -> Variations:
    """What the wider bins can carry."""
    centres = grid(binned.rows.times - delays[binned.rows.images])
    starts, stops = (grid.inverse(centres + side) for side in (-0.5, 0.5))
    wider = np.maximum(binned.rows.widths - (stops - starts), 0) / 2  # where the instrument's bins are
    widths = binned.warped(stops + wider, delays) - binned.warped(starts - wider, delays)
    return Variations(float(np.quantile(widths, 0.8)))


def _choose_backgrounds(model: RateModel) -> tuple[RateModel, Floats]:
    """The model with the most evidence, backgrounds or none, and the flux ratios averaged over them all."""
    binned, alignment = model.binned, model.binned.aligned(model.delays)
    images = len(binned.bins)
    variants = [replace(binned, backgrounds=())]
    if (
        model.solution.coefficients[images : 2 * images - 1].min(initial=1) <= 0
    ):  # another image may be the cleanest
        variants += [binned.with_backgrounds(image) for image in binned.backgrounds]
    models = [model]
    for other in variants:
        start = Solution.starting(other, model.solution.latent)
        solution = solve(other, alignment, model.variation, start, hopeless=model.solution.log_evidence - 20)
        models.append(replace(model, binned=other, solution=solution))
    scores = np.array([each.score for each in models])
    fluxes = np.array([each.binned.levels * each.binned.gains(each.solution.coefficients) for each in models])
    ratios = np.average(fluxes / fluxes[:, :1], axis=0, weights=np.exp(scores - scores.max()))
    return models[scores.argmax()], ratios
