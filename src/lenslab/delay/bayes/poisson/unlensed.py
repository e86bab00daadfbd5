"""One band with no lens: each image has a source of its own, and they share only z. See `sharing.py`."""

from dataclasses import replace
from operator import attrgetter
from typing import Any, cast

import numpy as np

from lenslab.arrays import Bools, Floats
from lenslab.delay.bayes.poisson.band import Band
from lenslab.delay.bayes.poisson.features import Features
from lenslab.delay.bayes.poisson.laplace import Solution
from lenslab.delay.bayes.poisson.model import RateModel, fit_model
from lenslab.delay.bayes.poisson.rates import BinnedImages, Sharing, Variation
from lenslab.delay.bayes.poisson.sharing import SharingImages, SharingVariations, knot_counts
from lenslab.delay.bayes.poisson.splines import phases
from lenslab.delay.bayes.poisson.warp import Warp, follow_features
from lenslab.delay.bayes.source import Spectrum

_HINT = 2.75  # standard deviations; a false alarm costs only time
_LOGARITHMIC = 100.0  # a knee far above every rate, at which z is an exposure
_ALIKE = 3.0  # a feature is shared if every image then changes on a time scale within this factor of its own
_FLARE_PEAK = 4.0  # above the median rate, in deviations of the rates below it
_BRIGHT = 5000  # rows; with more, trials are dear, and the plain model knows whether time is warped
_NEGLIGIBLE = 1.0  # in log evidence


def may_share(plain: RateModel) -> bool:
    """A quick look, in cells of each scale, for what two images have in common at the same times."""
    binned, solution, count = plain.binned, plain.solution, len(plain.delays)
    images, times, exposures, counts, widths = binned.rows
    expected = exposures * binned.rates(solution.latent, solution.coefficients) / binned.levels[images]
    passed = phases(times, binned.warps[0]) * (1 - 1e-9)
    for knots in knot_counts(binned):
        cells = (passed * knots).astype(np.int64) * count + images
        seen, due, exposed, lengths = (
            np.bincount(cells, each, knots * count).reshape(-1, count)
            for each in (counts, expected, exposures, widths)
        )
        residuals = (seen - due) / np.sqrt(due + 1)
        # In a cell that is longer than the delay, the source is the same in both, and so is its misfit.
        is_long = lengths[:, 1:] > 3 * np.abs(plain.delays[1:])
        excesses = ((residuals[:, :1] - residuals[:, 1:]) ** 2 / 2 - 1) * is_long
        # A quasi-period can pass for the source's a few cycles later, and then leaves no residuals.
        steps = (seen[1:] * exposed[:-1] - seen[:-1] * exposed[1:]) / np.sqrt(
            (seen[1:] + seen[:-1]) * exposed[1:] * exposed[:-1] + 1
        )
        if (
            np.any(excesses.sum(axis=0) > _HINT * np.sqrt(2 * is_long.sum(axis=0)))
            or _are_alike(residuals, ~is_long)
            or _are_alike(steps, lengths[1:, 1:] < np.abs(plain.delays[1:]) / 2)
        ):
            return True
    return False


def _are_alike(values: Floats, counted: Bools) -> bool:
    """Whether any later image's column goes with the first's, in the cells that are `counted`."""
    products = values[:, :1] * values[:, 1:] * counted
    return bool(np.any(products.sum(axis=0) > _HINT * np.sqrt(np.sum(products**2, axis=0))))


def fit_unlensed(band: Band, plain: RateModel, cycles: float) -> RateModel:
    """On the bins of the `plain` model, so that their evidences compare. Each choice is made by evidence."""
    own, count, (clock, warps) = plain.binned, len(plain.delays), _warps(band)
    alone = [plain.alone([image]) for image in range(count)]
    rates = [m.binned.rates(m.solution.latent, m.solution.coefficients) / m.binned.levels[0] for m in alone]
    even, is_bright = Warp.even(band.span, band.longest), len(own.rows.times) > _BRIGHT
    if is_bright and not any(map(_bends, own.warps)):
        clock, warps = even, (even,) * count
    binned = SharingImages(
        own.bins,
        warps,
        own.peakedness,
        own.knee,
        templates=own.templates,
        clock=clock,
        knots=knot_counts(own),
        flares=_shared_flares(own, rates),
        sources=tuple(range(count)),
        cycles=cycles,
    )
    links = [
        _first_fit(replace(binned, knee=knee), np.concatenate(rates)) for knee in (own.knee, _LOGARITHMIC)
    ]
    best = _without_idle_scales(max(links, key=attrgetter("score")))
    if is_bright:
        return best
    if _bends(clock):
        best = max(best, refitted(best, best.delays, clock=even), key=attrgetter("score"))
    if any(map(_bends, warps)):
        best = max(best, refitted(best, best.delays, warps=(even,) * count), key=attrgetter("score"))
    return _without_idle_scales(best)


def refitted(model: RateModel, delays: Floats, **changes: Any) -> RateModel:
    """With these changes to its `SharingImages`, learnt from where it stands."""
    binned, spectrum = cast(SharingImages, replace(model.binned, **changes)), model.variation.spectrum
    allowed = _allowed(binned)
    stretch = allowed.bin_width / model.allowed.bin_width
    guess = model.variation._replace(
        spectrum=Spectrum(spectrum.amplitude, stretch * spectrum.smoothing, stretch * spectrum.memory)
    )
    return fit_model(binned, delays, allowed, model.solution, guess, _tolerance(binned))


def _bends(warp: Warp) -> bool:
    return len(warp.times) > 2


def _warps(band: Band) -> tuple[Warp, tuple[Warp, ...]]:
    """That of the features which all images show at once, and that of each image's others."""

    def warp(times: Floats, scales: Floats) -> Warp:
        return band.damped(follow_features(Features(times, scales, np.inf), band.span, band.longest))

    shared, others = [], []
    for own in band.features:
        is_shared = np.min([each.pace_at(own.times) for each in band.warps], axis=0) * own.scales > 1 / _ALIKE
        shared.append((own.times[is_shared], own.scales[is_shared]))
        others.append(warp(own.times[~is_shared], own.scales[~is_shared]))
    return warp(*np.hstack(shared)), tuple(others)


def _shared_flares(binned: BinnedImages, rates: list[Floats]) -> Floats:
    """At each row, how far the faintest image stands above the median of that, if it is part of a flare.

    Lesser swells are left out. They are the sources' as often as not, and would hand z their shape for free.
    """
    rows = binned.rows
    least = np.min(
        [np.interp(rows.times, b.times, own) for b, own in zip(binned.bins, rates, strict=True)], axis=0
    )
    low, median = np.quantile(least, [0.16, 0.5], weights=rows.exposures, method="inverted_cdf")
    excess = np.maximum(least - median, 0)
    swells = np.cumsum(excess == 0)
    return excess * np.isin(swells, swells[excess > _FLARE_PEAK * (median - low)])


def _first_fit(binned: SharingImages, rates: Floats) -> RateModel:
    flares, count, allowed = 0.9 * binned.flares, len(binned.bins), _allowed(binned)
    x = binned.latent(np.maximum(rates - flares, flares / 10))
    spread, smoothing = np.std(x) / binned.unit + 0.01, 3 * allowed.bin_width
    sharing = Sharing(np.full(len(binned.terms), spread / 4), np.ones(count), np.ones(count), 7.0)
    guess = Variation(Spectrum(spread / 2, smoothing, 4 * smoothing), sharing=sharing)
    start = Solution.starting(binned, np.array([x, np.zeros(len(x)), flares]))
    return fit_model(binned, np.zeros(count), allowed, start, guess, _tolerance(binned))


def _tolerance(binned: SharingImages) -> float:
    """In log evidence. Bright images are slow to fit, and their evidences differ by far more than this."""
    return 0.3 + len(binned.rows.times) / 4000


def _allowed(binned: SharingImages) -> SharingVariations:
    """What the wider bins can carry."""
    ends = [
        warp(b.times + np.outer([-0.5, 0.5], b.widths))
        for warp, b in zip(binned.warps, binned.bins, strict=True)
    ]
    width = float(np.quantile(np.diff(np.hstack(ends), axis=0), 0.8))
    return SharingVariations(width, len(binned.bins), len(binned.terms))


def _without_idle_scales(model: RateModel) -> RateModel:
    """The finest cost the most, so they go if they explain nothing."""
    binned = cast(SharingImages, model.binned)
    knots, (series, _) = binned.knots, binned.expanded(model.solution.latent, model.solution.coefficients)

    def log_evidence(knots: tuple[int, ...]) -> float:
        coarser = replace(binned, knots=knots)
        return coarser.fit(series, coarser.aligned(model.delays), model.variation).log_evidence

    least = log_evidence(knots) - _NEGLIGIBLE
    while len(knots) > 1 and log_evidence(knots[:-1]) > least:
        knots = knots[:-1]
    return model if knots == binned.knots else refitted(model, model.delays, knots=knots)
