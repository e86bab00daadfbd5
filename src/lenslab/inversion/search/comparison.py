"""One image on which rival lenses are compared, with every feature in it first fitted as a galaxy.

Any feature can be called a galaxy, at a price. A lens is worth the chi-squared and the galaxies it saves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.light.unlensed import UnlensedLight
from lenslab.inversion.search.galaxy import LensGalaxy
from lenslab.inversion.search.peaks import find_peaks, small_galaxy
from lenslab.inversion.search.smooth_source import SmoothFit

# Occam factors, in chi-squared.
GALAXY_COST = 45.0
SOURCE_COST = 30.0
# A few galaxies may lie where a lens would put images by chance; each further one costs this much more.
CHANCE_GROUP, CROWDING_COST = 3, 30.0

GALAXY_SIGNIFICANCE = 5.0  # a fainter one would not earn its price
MAX_GALAXIES = 24  # enough to tile a ring, and the cost of choosing among them grows as their cube
SIDE = 110  # pixels after binning, which still resolve the arcs
COVERED = 0.4  # the share of a galaxy's light that arcs must supply in order to replace it


class _Choice(NamedTuple):
    cost: float  # chi-squared plus the price of the galaxies
    kept: list[bool]


@dataclass(frozen=True, eq=False)
class Comparison:
    galaxies: UnlensedLight
    own: int  # how many of the first components make up the lens galaxy

    @classmethod
    def covering(cls, galaxy: LensGalaxy, fits: Sequence[SmoothFit]) -> "Comparison":
        corners = np.array([fit.light.observation.grid.extent for fit in fits]).reshape(-1, 2, 2)
        low, high = corners.min(axis=(0, 2)), corners.max(axis=(0, 2))
        x, y = (low + high) / 2
        cutouts = [whole.around(x, y, max(high - low) / 2) for whole in (galaxy.observation, galaxy.features)]
        image, features = (cutout.coarsened(np.sqrt(cutout.grid.size) / SIDE + 0.2) for cutout in cutouts)
        own = galaxy.light_on(image)
        others = UnlensedLight.of(replace(image, image=features.image), ())
        for total in (2 * MAX_GALAXIES // 3, MAX_GALAXIES):  # faint ones appear once the bright are fitted
            left = others.observation.minus(others.image)
            if peaks := find_peaks(left, GALAXY_SIGNIFICANCE)[: total - len(others.components)]:
                found = [small_galaxy(peak, image) for peak in peaks]
                others = UnlensedLight.of(others.observation, [*others.components, *found]).improved(4)
        return cls(own.joined(others), len(own.components))

    def admit(self, fit: SmoothFit) -> SmoothFit:
        """The fit on this image, beside the lens's own galaxy and any that its arcs cannot replace."""
        kept = self._uncovered(fit.arcs(self.galaxies.observation.camera))
        return replace(fit, light=self.galaxies.only(kept))

    def saving(self, fit: SmoothFit) -> float:
        """Of an admitted fit as it stands."""
        return self._baseline.cost - fit.cost - GALAXY_COST * len(fit.light.components)

    def best_saving(self, fit: SmoothFit) -> float:
        """Of an admitted fit, with the best choice of galaxies beside it."""
        best = self._best_choice(fit.arcs(self.galaxies.observation.camera))
        crowding = CROWDING_COST * max(sum(self._baseline.kept) - sum(best.kept) - CHANCE_GROUP, 0)
        return self._baseline.cost - best.cost + crowding - fit.prior_cost - SOURCE_COST

    def _best_choice(self, arcs: Floats) -> _Choice:
        choices = self._uncovered(arcs), [True] * len(self.galaxies.components)
        return min(self._pruned(arcs, kept) for kept in choices)

    @cached_property
    def _baseline(self) -> _Choice:
        return self._pruned(
            np.zeros(self.galaxies.observation.grid.shape), [True] * len(self.galaxies.components)
        )

    def _uncovered(self, arcs: Floats) -> list[bool]:
        weights = self.galaxies.observation.weights
        return [
            index < self.own or float(np.sum(weights * part * (np.minimum(part, arcs) - COVERED * part))) < 0
            for index, part in enumerate(self.galaxies.parts)
        ]

    def _pruned(self, arcs: Floats, kept: list[bool]) -> _Choice:
        """Add or drop each galaxy in turn, if that lowers the cost."""
        fit, departures = self.galaxies.fit.extended(arcs[None]), np.ones(len(self.galaxies.departures), bool)

        def priced(chosen: list[bool]) -> _Choice:
            chi2 = fit.chi2_with(np.r_[departures, self.galaxies.templates_of(chosen), True])
            return _Choice(chi2 + GALAXY_COST * sum(chosen), chosen)

        best = priced(kept)
        for index in reversed(range(self.own, len(kept))):
            best = min(best, priced([keep != (other == index) for other, keep in enumerate(best.kept)]))
        return best
