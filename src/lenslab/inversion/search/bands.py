"""The search in several bands. Colour tells arcs from the galaxy, whose errors fade where the arcs shine."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.search.candidates import CERTAIN, CandidateLens, ranked, same_size, search
from lenslab.inversion.search.odds import Gains
from lenslab.inversion.threads import Mapper


def search_bands(
    field: Observation, others: Sequence[Observation], constraints: Constraints, mapper: Mapper
) -> list[CandidateLens]:
    """The lenses of `field`, each credited with what one of its size explains in the `others`.

    Those are not yet in register, so only the size carries over.
    """
    candidates = search(field, constraints, mapper)
    if not others or constraints.place_the_lens or candidates[0].log_odds > CERTAIN:
        return candidates
    seen = [search(other, Constraints(constraints.model), mapper) for other in others]
    lenses = [[candidate for candidate in band if candidate.is_lens] for band in seen]
    for clearest in ranked(band[0] for band in lenses if band)[:1]:
        if not same_size(candidates[0].values, clearest.values):
            radius = clearest.values["einstein_radius"]
            candidates += search(field, replace(constraints, start={"einstein_radius": radius}), mapper)
    return ranked(_credited(candidate, lenses) for candidate in candidates)


def _credited(candidate: CandidateLens, bands: Sequence[Sequence[CandidateLens]]) -> CandidateLens:
    gains = [candidate.gains]
    for band in bands:
        gains += [other.gains for other in band if same_size(candidate.values, other.values)][:1]
    return replace(candidate, gains=Gains(*np.sum(gains, axis=0).tolist()))
