"""Weighing a burst with an echo, at each likely delay, against a burst without one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np

from lenslab.delay.bayes.poisson.band import Band
from lenslab.delay.data.counted import Counted
from lenslab.delay.detection import DECISIVE
from lenslab.delay.echo.burst.counting import BurstGrid, ModulatedStream, burst_grid
from lenslab.delay.echo.burst.echoes import LOG_ABSENT, EchoFitter, shows, with_log_prior
from lenslab.delay.echo.burst.evidence import BurstFit, best, fit_burst
from lenslab.delay.echo.burst.first_look import FirstLook
from lenslab.delay.echo.burst.growth import grow, prune
from lenslab.delay.echo.burst.model import BurstBins
from lenslab.delay.echo.burst.prior import BurstPrior
from lenslab.delay.echo.burst.pulses import LOG_WIDTH
from lenslab.delay.echo.burst.roughening import textured
from lenslab.delay.echo.burst.texture import Texture
from lenslab.delay.echo.burst.trials import trial_delays
from lenslab.delay.echo.candidate import EchoCandidate, Estimate
from lenslab.progress import Progress

_RISE = 3.0  # widths, from 7% of a pulse's height to 93%
_OVERLAP = 5.0  # pulse durations, within which a copy could be part of the pulse
_BLURS = np.array([0.25, 0.5])  # of the delay: enough to leave no second peak


@dataclass(frozen=True)
class BurstSearch:
    """Fits to the same `bins`. `echoes` are at distinct delays, the best first."""

    modulated: ModulatedStream
    grid: BurstGrid
    bins: BurstBins
    prior: BurstPrior
    delay_range: tuple[float, float]
    pulses_alone: BurstFit
    plain: BurstFit  # the best without an echo
    echoes: list[BurstFit]
    other_log_evidence: float = -np.inf  # of the accounts with no echo that are not plain pulses

    @property
    def seen(self) -> list[BurstFit]:
        """The fits that have evidence, or whose echo at least stands out of the noise."""
        least = self.log_evidence_without
        return [fit for fit in self.echoes if shows(fit) or fit.log_evidence > least]

    @property
    def log_evidence_without(self) -> float:
        return float(np.logaddexp(self.plain.log_evidence, self.other_log_evidence))

    @property
    def log_bayes_factor(self) -> float:
        with_echo = np.logaddexp.reduce([fit.log_evidence for fit in self.echoes or [self.plain]])
        return float(with_echo - self.log_evidence_without)

    def without_shapes(self) -> "BurstSearch":
        """Less the echoes that rise with their source and have no evidence: they only mend its shape."""

        def counts(fit: BurstFit) -> bool:
            rise = _RISE * np.exp(self.pulses_alone.burst.pulses[:, LOG_WIDTH].min(initial=np.inf))
            return fit.delay.value > rise or fit.log_evidence > self.plain.log_evidence

        return replace(self, echoes=list(filter(counts, self.echoes)))

    def candidate(self, fit: BurstFit) -> EchoCandidate:
        return EchoCandidate.gaussian(fit.delay, fit.log_ratio, fit.log_evidence - self.log_evidence_without)

    def in_band(self, stream: Counted) -> "BurstSearch":
        """Refit some of the photons, starting from the best fits to all of them."""
        share, modulated = len(stream) / len(self.modulated.stream), replace(self.modulated, stream=stream)
        bins, (photons, *shape) = modulated.bins(self.grid), self.prior.typical_pulse
        prior = replace(
            self.prior,
            log_rate=self.prior.log_rate + log(share),
            typical_pulse=(photons + log(share), *shape),
        )

        def refitted(fit: BurstFit, prior: BurstPrior) -> BurstFit:
            start = fit.burst.dimmed(share)
            return (
                textured(bins, start, prior, start.texture.memories)
                if start.texture
                else grow(bins, start, prior)
            )

        found = self.seen[0]
        leeway = found.burst.durations.min() + 4 * found.delay.error
        held = refitted(found, prior.with_echo(found.delay.value - leeway, found.delay.value + leeway))
        echo = with_log_prior(fit_burst(bins, held.burst, prior), self.delay_range)
        plain = refitted(self.plain, prior)
        return BurstSearch(modulated, self.grid, bins, prior, self.delay_range, plain, plain, [echo])


def search_burst(
    look: FirstLook, delay_range: tuple[float, float], hints: Sequence[Estimate], progress: Progress
) -> BurstSearch:
    """Fit an echo at each likely delay, and at the `hints`, whose errors are the leeway to give them."""
    texture = look.rough.burst.texture
    assert texture is not None
    start = replace(look.rough.burst, texture=None) if texture.swells else look.fit.burst
    trials = trial_delays(look, start, delay_range, hints)
    grid, prior = burst_grid(look.band, [trial.value for trial in trials]), look.prior.with_echo(*delay_range)
    bins = look.modulated.bins(grid)
    rough = fit_burst(bins, look.rough.burst, prior)
    fitter = EchoFitter(look.modulated, bins, prior, delay_range, start, texture, rough)
    search = BurstSearch(
        look.modulated,
        grid,
        bins,
        prior,
        delay_range,
        fitter.smooth,
        fitter.plain,
        fitter.echoes(trials, len(hints), progress),
        smooth_log_evidence(look.band, grid),
    )
    return _challenged(search, texture).without_shapes() if search.echoes else search


def smooth_log_evidence(band: Band, grid: BurstGrid) -> float:
    """That of the delay fit's Gaussian process, on the scale of a `BurstFit`'s."""
    model = band.best_model(grid.bins, np.zeros(1))
    (bins,) = model.binned.bins
    return float(
        model.score + bins.counts @ np.log(bins.exposures * model.binned.levels[0])
    )  # its rates are in levels


def _challenged(search: BurstSearch, texture: Texture) -> BurstSearch:
    """Give no echo its best chance: fine structure, and the best echo's pulses without their tie.

    Otherwise a lucky choice of pulses would count as evidence for the echo.
    """
    bins, prior, found = search.bins, search.prior, search.echoes[0]
    if search.log_bayes_factor < -DECISIVE:
        return search
    start = (
        found.burst.unrelated()
        if found.log_ratio.value > LOG_ABSENT
        else replace(found.burst, copies=np.empty((0, 2)))
    )
    level, memories = bins.swollen(texture), texture.memories
    smooth = best(
        search.pulses_alone, prune(level, fit_burst(level, replace(start, texture=None), prior), prior)
    )
    fits = [search.plain] if texture.swells else [search.plain, smooth]
    if smooth is not search.pulses_alone and len(smooth.burst.pulses):
        fits.append(textured(bins, smooth.burst, prior, memories))
    shapes = [search.other_log_evidence]
    if start.texture:
        fits.append(textured(bins, start, prior, memories))
    # Pulses may share a shoulder or a tail that their family lacks. That is a blurred copy.
    if (
        found.delay.value < _OVERLAP * found.burst.typical_duration
        and found.log_evidence > best(*fits).log_evidence
    ):
        for blur in _BLURS * found.delay.value:
            fit = prune(bins, fit_burst(bins, replace(found.burst, blur=blur), prior), prior)
            shapes.append(with_log_prior(fit, search.delay_range).log_evidence - log(len(_BLURS)))
    return replace(
        search, pulses_alone=smooth, plain=best(*fits), other_log_evidence=float(np.logaddexp.reduce(shapes))
    )
