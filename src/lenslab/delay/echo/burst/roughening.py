"""Giving a burst its texture, and learning how strong that is."""

from dataclasses import replace
from math import exp

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data import intervals
from lenslab.delay.echo.burst.evidence import BurstFit, best, fit_burst
from lenslab.delay.echo.burst.growth import prune
from lenslab.delay.echo.burst.model import Burst, BurstBins
from lenslab.delay.echo.burst.prior import LOG_TEXTURE_PRIOR, BurstPrior
from lenslab.delay.echo.burst.texture import Texture
from lenslab.delay.echo.candidate import Estimate

_ENVELOPE = 0.3, 0.9  # the first guess at a group's width and decay time, over its duration
_TOUCHING = 2.0  # durations from a pulse's mean time, within which it overlaps another
_STRONG = 0.6  # the amplitude of texture that stands for whole pulses
_HOPELESS = 30.0  # in log evidence, which a better amplitude will not make up
_STRIDE = 2.0  # times MacKay's step, which goes half of the way or less
_SETTLED = 0.15  # in the log of the texture's amplitude
_MOST_ROUNDS = 8  # of learning that amplitude, which takes two or three


def textured(bins: BurstBins, burst: Burst, prior: BurstPrior, memories: Floats) -> BurstFit:
    """The burst with fine structure, less the pulses that this makes needless."""
    texture = burst.texture or blank_texture(bins, memories)
    fit = _learn_amplitude(bins, fit_burst(bins, replace(burst, texture=texture), prior), prior)
    return _learn_amplitude(bins, prune(bins, fit, prior), prior)


def enveloped(bins: BurstBins, fit: BurstFit, prior: BurstPrior) -> BurstFit:
    """The better of a textured fit, and one with a single pulse for each group that overlaps.

    Strong texture can stand for many pulses that are each needed until all have gone, so pruning misses it.
    """
    burst, texture = fit.burst, fit.burst.texture
    ends = burst.mean_times[:, None] + np.outer(burst.durations, [-_TOUCHING, _TOUCHING])
    groups = np.searchsorted(intervals.merged(ends)[:, 0], burst.mean_times) - 1
    if not texture or groups.max() + 1 == len(groups):
        return fit
    photons = np.bincount(groups, burst.photons)
    means = np.bincount(groups, burst.photons * burst.mean_times) / photons
    squares = burst.durations**2 + (burst.mean_times - means[groups]) ** 2
    lengths = np.sqrt(np.bincount(groups, burst.photons * squares) / photons)
    widths, decays = np.outer(_ENVELOPE, lengths)
    pulses = np.column_stack([np.log(photons), means - decays, np.log(widths), np.log(decays)])
    # The echo is held at first, or the misfit of the new pulses would bend it.
    copies = zip(burst.copies.ravel().tolist(), fit.errors.copies.ravel().tolist(), strict=True)
    held = replace(prior, copies=tuple(Estimate(value, error / 10) for value, error in copies))
    smooth = fit_burst(bins.swollen(texture), replace(burst, pulses=pulses, texture=None), held).burst
    strong = replace(texture.of_instrument(), amplitudes=np.append(_STRONG, texture.amplitudes[1:]))
    start = fit_burst(bins, replace(smooth, texture=strong), held)
    if start.log_evidence < fit.log_evidence - _HOPELESS:
        return fit
    return best(fit, textured(bins, start.burst, prior, texture.memories))


def blank_texture(bins: BurstBins, memories: Floats) -> Texture:
    """No structure yet, and the usual amplitudes."""
    amplitudes = np.full(len(memories), exp(LOG_TEXTURE_PRIOR.value))
    return Texture(bins.knots, np.zeros((len(memories), len(bins.knots))), amplitudes, memories)


def _learn_amplitude(bins: BurstBins, fit: BurstFit, prior: BurstPrior) -> BurstFit:
    for _ in range(_MOST_ROUNDS):
        texture = fit.burst.texture
        assert texture is not None
        steps = _STRIDE * np.log(fit.best_amplitudes / texture.amplitudes)
        if np.abs(steps).max() < _SETTLED:
            break
        louder = replace(texture, amplitudes=texture.amplitudes * np.exp(steps.clip(-1, 1)))
        trial = fit_burst(bins, replace(fit.burst, texture=louder), prior)
        if trial.log_evidence < fit.log_evidence:
            break
        fit = trial
    return fit
