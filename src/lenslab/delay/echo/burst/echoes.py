"""Fitting an echo at each trial delay: with plain pulses first, and then the best few with texture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log

import numpy as np
from scipy.special import softmax

from lenslab.delay.detection import DECISIVE
from lenslab.delay.echo.burst.counting import ModulatedStream
from lenslab.delay.echo.burst.evidence import BurstFit, best, fit_burst
from lenslab.delay.echo.burst.growth import as_echoed, grow, regrown
from lenslab.delay.echo.burst.model import Burst, BurstBins
from lenslab.delay.echo.burst.prior import BurstPrior
from lenslab.delay.echo.burst.roughening import enveloped, textured
from lenslab.delay.echo.burst.texture import Texture
from lenslab.delay.echo.burst.trials import LIKELY_TRIALS, roomiest
from lenslab.delay.echo.candidate import SHOWING, Estimate, log_delay_prior
from lenslab.progress import Progress

LOG_ABSENT = log(0.05)  # an echo that the first fit makes fainter than this is not worth more pulses
_SEARCH_NOISE = 10.0  # in log evidence: the price of one pulse, by which a greedy search can miss the best
_TEXTURED = 3  # echoes that are given fine structure, if the burst has any


@dataclass(frozen=True)
class EchoFitter:
    modulated: ModulatedStream
    bins: BurstBins
    prior: BurstPrior
    delay_range: tuple[float, float]
    start: Burst  # plain pulses
    texture: Texture
    rough: BurstFit  # with that texture, and no echo

    @cached_property
    def level(self) -> BurstBins:
        """Pulses are sought on a background whose swells are known, or they would be spent on those.

        Where it has any, the evidence on these bins only ranks the starts.
        """
        return self.bins.swollen(self.texture)

    @cached_property
    def smooth(self) -> BurstFit:
        return grow(self.level, self.start, self.prior)

    @property
    def plain(self) -> BurstFit:
        return self.rough if self.texture.swells else best(self.smooth, self.rough)

    def echoes(self, trials: Sequence[Estimate], hints: int, progress: Progress) -> list[BurstFit]:
        """The best fit at each distinct delay, best first. The first `hints` trials always get texture."""
        starts = self._starts(trials, progress) if len(self.smooth.burst.pulses) else []
        progress("Following the fine structure", len(trials) / (len(trials) + 1))
        fits = [] if self.texture.swells else list(starts)
        present = [fit for fit in self._distinct(starts) if shows(fit) and fit.log_ratio.value > LOG_ABSENT]
        for start in self._distinct([*present[:_TEXTURED], *starts[:hints]]):
            fits.append(self._textured(start))
            if not best(*fits).burst.texture:
                break
        return [_widened(fit, fits) for fit in self._distinct(fits)]

    def _starts(self, trials: Sequence[Estimate], progress: Progress) -> list[BurstFit]:
        smooth, fits = self.smooth, []
        for index, trial in enumerate(trials):
            progress("Trying delays", index / (len(trials) + 1))
            fits.append(self._grown(as_echoed(self.level, smooth.burst, trial.value), trial))
            if len(fits) >= LIKELY_TRIALS and best(*fits).log_evidence > smooth.log_evidence + DECISIVE:
                return fits
        # Where echoes fall on later pulses, those cannot be sorted into the two images.
        least = smooth.log_evidence - _SEARCH_NOISE
        lost = [trial for trial, fit in zip(trials, fits, strict=True) if fit.log_evidence < least]
        for trial, ratio in roomiest(lost, self.modulated, self.bins, self.rough):
            fits.append(self._grown(regrown(self.level, smooth.burst, self.prior, trial, ratio), trial))
        return fits

    def _grown(self, start: Burst, trial: Estimate) -> BurstFit:
        """Find the pulses with the delay held near the `trial`, and then set it free."""
        held = self.prior.with_echo(trial.value - trial.error / 2, trial.value + trial.error / 2)
        fit = fit_burst(self.level, start, held)
        if fit.log_ratio.value > LOG_ABSENT:
            fit = grow(self.level, fit.burst, held)
        return with_log_prior(fit_burst(self.level, fit.burst, self.prior), self.delay_range)

    def _textured(self, start: BurstFit) -> BurstFit:
        """From its own pulses, and from those of the best burst without an echo if they are fewer."""
        bins, prior, blank = self.bins, self.prior, self.texture.of_instrument()
        fit = textured(bins, replace(start.burst, texture=blank), prior, blank.memories)
        few = as_echoed(bins, self.rough.burst, start.delay.value)
        if self.plain is self.rough and len(few.pulses) < len(fit.burst.pulses):
            few = replace(few, copies=start.burst.copies, texture=blank)
            fit = best(fit, textured(bins, few, prior, blank.memories))
        if fit.log_evidence > self.plain.log_evidence - _SEARCH_NOISE:
            fit = enveloped(bins, fit, prior)
        return with_log_prior(fit, self.delay_range)

    def _distinct(self, fits: Sequence[BurstFit]) -> list[BurstFit]:
        """The fits within the range, best first, less those that reached the delay of a better one."""
        kept: list[BurstFit] = []
        for fit in sorted(fits, key=lambda fit: -fit.log_evidence):
            delay, error = fit.delay
            apart = all(abs(delay - other.delay.value) > 3 * min(error, other.delay.error) for other in kept)
            if apart and self.delay_range[0] - error <= delay <= self.delay_range[1] + error:
                kept.append(fit)
        return kept


def shows(fit: BurstFit) -> bool:
    """Whether the echo is not lost in the noise, nor its source in the echo."""
    return fit.log_ratio.error < 1 / SHOWING and fit.log_ratio.value < -LOG_ABSENT


def with_log_prior(fit: BurstFit, delay_range: tuple[float, float]) -> BurstFit:
    """The fit was made with a flat prior on the delay."""
    change = log(np.ptp(delay_range)) + float(log_delay_prior(sum(fit.delay), delay_range))
    return replace(fit, log_evidence=fit.log_evidence + change)


def _widened(fit: BurstFit, fits: Sequence[BurstFit]) -> BurstFit:
    """With errors that reach to the other fits of the same echo, as far as those are plausible."""
    fits = [other for other in fits if other is fit or shows(other)]
    others = [other for other in fits if abs(other.delay.value - fit.delay.value) <= 3 * fit.delay.error]
    weights = softmax([other.log_evidence / _SEARCH_NOISE for other in others])
    squares = [other.errors.copies**2 + (other.burst.copies - fit.burst.copies) ** 2 for other in others]
    errors = np.maximum(np.sqrt(np.average(squares, 0, weights)), fit.errors.copies)
    return replace(fit, errors=replace(fit.errors, copies=errors))
