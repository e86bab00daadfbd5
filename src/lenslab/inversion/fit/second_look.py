"""A second look at doubtful lenses. A true one stays where it is when its smooth source becomes pixels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lenslab.inversion.fit.beginning import first_state
from lenslab.inversion.fit.rounds import one_round
from lenslab.inversion.search.candidates import CERTAIN, CandidateLens, ranked, same_size
from lenslab.inversion.threads import Mapper

REACH = 5.0  # in the logarithm of the odds: no drift makes up for more
MAX_CONTENDERS = 3  # each takes a second or two
STEPS = 6  # of Gauss-Newton


def reconsidered(candidates: Sequence[CandidateLens], mapper: Mapper) -> list[CandidateLens]:
    """Ranked again, with the drift of each size of lens that could change the verdict."""
    best = candidates[0].log_odds
    contenders: list[CandidateLens] = []
    for candidate in candidates:
        is_new = not any(same_size(candidate.values, other.values) for other in contenders)
        if is_new and candidate.log_odds > max(best, 0) - REACH:
            contenders.append(candidate)
    if len(contenders) == 1 and best > CERTAIN:
        return list(candidates)
    drifts = {contender: _drift(contender, mapper) for contender in contenders[:MAX_CONTENDERS]}
    return ranked(map(partial(_with_drift_of_its_size, drifts), candidates))


def _drift(candidate: CandidateLens, mapper: Mapper) -> float:
    state = first_state(candidate.galaxy.field, candidate, candidate.fit.space.constraints)
    fit, _ = one_round(state, mapper, final=False)
    return float(abs(np.log(fit.improved(STEPS).values["einstein_radius"] / state.space.main.radius)))


def _with_drift_of_its_size(drifts: dict[CandidateLens, float], candidate: CandidateLens) -> CandidateLens:
    alike = (drift for other, drift in drifts.items() if same_size(candidate.values, other.values))
    return replace(candidate, drift=next(alike, candidate.drift))
