"""The pulses without an echo, and what they say of the prior, the background and the modulation."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.band import Band
from lenslab.delay.data.binning import bin_stream
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.modulation import Modulation
from lenslab.delay.echo.burst.counting import ModulatedStream, burst_grid
from lenslab.delay.echo.burst.evidence import BurstFit, best, fit_burst
from lenslab.delay.echo.burst.growth import grow, is_crowded, prune
from lenslab.delay.echo.burst.model import DRIFT_TERMS, Burst, BurstBins, Expected
from lenslab.delay.echo.burst.prior import BurstPrior
from lenslab.delay.echo.burst.roughening import blank_texture, enveloped, textured

_CALM = 0.97  # the background's share of a bin that is away from the pulses
_PLAUSIBLE = 20.0  # in log evidence, which an echo of a few pulses can make up
_DIVERSE, _DIVERSE_ODDS = 2.5, 1.0  # times the usual scatter among pulses, and the log odds against it
_SLOW_SWELL = 0.1  # of the window; the cosines of the drift follow anything slower
_RESTLESS = 3.0  # standard deviations of chi-squared


@dataclass(frozen=True)
class FirstLook:
    band: Band
    modulated: ModulatedStream
    bins: BurstBins
    prior: BurstPrior
    fit: BurstFit
    restless: bool  # the background varies, or may be what has used up the pulses

    @cached_property
    def rough(self) -> BurstFit:
        """With texture, whose correlation time is the length of a typical pulse.

        Where the background is restless, the instrument has a layer too if the evidence blames it.
        """
        burst, (features,), stream = self.fit.burst, self.band.features, self.modulated.stream
        fits = [textured(self.bins, burst, self.prior, np.array([2 * burst.typical_duration]))]
        if self.restless:
            slow = (stream.stop - stream.start) * _SLOW_SWELL
            fits += [self._on_swells(memory) for memory in {min(4 * features.flicker, slow), slow}]
        return enveloped(self.bins, best(*fits), self.prior)

    @property
    def log_evidence(self) -> float:
        return max(self.fit.log_evidence, self.rough.log_evidence)

    def _on_swells(self, memory: float) -> BurstFit:
        """Low pulses may be swells of the background, so they must earn their place again."""
        burst, bins, prior = self.fit.burst, self.bins, self.prior
        heights = burst.photons / (np.sqrt(2 * np.pi) * burst.durations)
        burst = replace(
            burst, pulses=burst.pulses[heights >= min(np.exp(burst.background[0]), heights.max())]
        )
        memories = np.array([2 * burst.typical_duration, memory])
        first = fit_burst(bins, replace(burst, texture=blank_texture(bins, memories)), prior)
        texture = first.burst.texture
        again = grow(bins.swollen(texture), replace(first.burst, texture=None), prior).burst
        return textured(
            bins, replace(again, texture=texture) if len(again.pulses) else first.burst, prior, memories
        )


def first_looks(
    stream: Counted, band: Band, modulation: Modulation, background: Modulation | None
) -> list[FirstLook]:
    """One for each plausible way in which the `modulation` acts, or the stated `background` in its place.

    The likeliest comes first. Pulses much shorter than a period fit either way, and only an echo can tell.
    """
    (features,), grid = band.features, burst_grid(band, [])
    span, log_rate = stream.stop - stream.start, log(len(stream) / stream.exposure)
    log_scale = log(np.median(features.scales) if len(features.scales) else span / 30)
    log_photons = log(max(len(stream) * min(bin_stream(stream, grid.bins).excess_variance, 1) / 3, 3))
    prior = BurstPrior(
        log_rate - 1,
        (log_photons, stream.start + span / 2, log_scale, log_scale),
        span,
        log(span) - log_scale,
    )

    def look(modulated: ModulatedStream) -> FirstLook:
        bins = modulated.bins(grid)
        steady = grow(bins, Burst(np.array([log_rate])), prior)
        drifting = replace(steady.burst, background=np.append(steady.burst.background, np.zeros(DRIFT_TERMS)))
        fit = prune(bins, fit_burst(bins, drifting, prior), prior)
        fit, chosen = best(steady, fit), prior
        # Otherwise each odd pulse, such as a swell of the background, costs so much that any pair is an echo.
        diverse = replace(prior, diversity=_DIVERSE)
        if (mixed := fit_burst(bins, fit.burst, diverse)).log_evidence > fit.log_evidence + _DIVERSE_ODDS:
            fit, chosen = grow(bins, mixed.burst, diverse), diverse
        restless = is_crowded(fit.burst) or _is_restless(bins.counts, fit.expected)
        return FirstLook(band, modulated, bins, chosen, fit, restless or bool(modulated.modulation.periods))

    options = [ModulatedStream(stream, modulation, dims_source=False)]
    if modulation.periods:
        options.append(ModulatedStream(stream, modulation, dims_source=True))
        # The ripple of a bright echo, or a few like pulses, can pass for a period.
        steady = replace(modulation, periods=(), modulated=modulation.stated)
        options.append(ModulatedStream(stream, steady, dims_source=False))
    if background:
        options.append(ModulatedStream(stream, background, dims_source=False))
    looks = sorted(map(look, options), key=lambda each: -each.fit.log_evidence)
    return [
        _narrowed(each) for each in looks if each.fit.log_evidence > looks[0].fit.log_evidence - _PLAUSIBLE
    ]


def _is_restless(counts: Floats, expected: Expected) -> bool:
    calm = expected.background > _CALM * expected.total
    total = expected.total[calm]
    chi_squared = np.sum((counts[calm] - total) ** 2 / total)
    return bool(chi_squared - len(total) > _RESTLESS * np.sqrt(np.sum(2 + 1 / total)))


def _narrowed(look: FirstLook) -> FirstLook:
    """With a prior that keeps pulses to the part of the window that has them."""
    burst, prior = look.fit.burst, look.prior
    if not len(burst.pulses):
        return look
    first, last = min(burst.mean_times - 3 * burst.durations), max(burst.mean_times + 3 * burst.durations)
    if 2 * (last - first) >= prior.span:
        return look
    photons, _, *shape = prior.typical_pulse
    typical = photons, (first + last) / 2, *shape
    return replace(look, prior=replace(prior, typical_pulse=typical, span=2 * (last - first)))
