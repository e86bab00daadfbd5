"""From a lens with a smooth source to one with a pixel source, in rounds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.fit.beginning import first_state, other_starts
from lenslab.inversion.fit.registration import nudged
from lenslab.inversion.fit.rounds import one_round
from lenslab.inversion.fit.state import FitState
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.model.image_model import ImageFit
from lenslab.inversion.model.lens_model import ModelFit
from lenslab.inversion.search.candidates import CandidateLens
from lenslab.inversion.threads import Mapper
from lenslab.progress import Progress

ROUNDS = 3  # the first finds the lens, the second its neighbours, and the last trusts the noise
LENS_STEPS = 10  # of Gauss-Newton in a round; the posterior finishes what they leave
ADAPTATIONS = 4  # twice what most sources take
NUDGES = 4  # each removes about half of what a band is out of register
IN_REGISTER = 0.5  # of the error that the fit allows for
SETTLED = 0.15  # in chi-squared for each degree of freedom: a prior gains this much by following noise


def refine(
    field: Observation,
    candidates: Sequence[CandidateLens],
    constraints: Constraints,
    mapper: Mapper,
    progress: Progress,
) -> tuple[ModelFit, FitState]:
    """The search's best lens with a pixel source, and the state from which its last round began."""
    state = first_state(field, candidates[0], constraints.without_extras())
    starts = [state.vector, *other_starts(state, candidates[1:])]
    for number in range(1, ROUNDS):
        progress("Fitting a pixel source", 0.15 * (number + 1))
        fit, state = one_round(state, mapper, final=False)
        state = state.after(_best_from(fit, starts, mapper))
        starts = [state.vector]
    progress("Fitting a pixel source", 0.15 * (ROUNDS + 1))
    fit, state = one_round(state.under(constraints), mapper, final=True)
    return _settled(fit.improved(LENS_STEPS)), state


def with_bands(fit: ModelFit, state: FitState, others: Sequence[Observation], mapper: Mapper) -> ModelFit:
    """Fitted together with these registered bands, each with a source and unlensed light of its own."""
    bands = (_other_band(state.after(fit), other, mapper) for other in others)
    return _settled(replace(fit, bands=(*fit.bands, *bands)).improved(LENS_STEPS))


def _other_band(state: FitState, band: Observation, mapper: Mapper) -> ImageFit:
    """It was registered by the first band's source, and is nudged until it suits its own."""
    for _ in range(NUDGES):
        rough, own = one_round(state.in_band(band), mapper, final=False)
        fit = one_round(own.after(rough), mapper, final=True, shifted=True)[0].first
        if np.abs(amounts := fit.amplitudes[:3]).max() < IN_REGISTER:
            break
        band = nudged(band, state.space.main, amounts)
    return fit


def _settled(fit: ModelFit) -> ModelFit:
    """With a prior that no longer changes with the source, since one that is too loose pulls on the lens."""
    for _ in range(ADAPTATIONS):
        before, fit = fit, fit.adapted().improved(steps=4)
        if before.marginal_cost - fit.marginal_cost < SETTLED * sum(
            band.solution.effective_pixels for band in fit.bands
        ):
            break
    return fit


def _best_from(fit: ModelFit, starts: Sequence[Floats], mapper: Mapper) -> ModelFit:
    fits = mapper(lambda start: fit.moved(start).improved(LENS_STEPS), starts)
    return min(fits, key=lambda fit: fit.marginal_cost)
