"""The global search: which lens, if any, makes several features into images of one source?"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.mass.parameter import Values
from lenslab.inversion.search.comparison import Comparison
from lenslab.inversion.search.galaxy import LensGalaxy, fit_galaxy
from lenslab.inversion.search.odds import USUAL_DRIFT, Gains, Signs
from lenslab.inversion.search.peaks import central_peaks, dark_centres, off_centre
from lenslab.inversion.search.smooth_source import SmoothFit
from lenslab.inversion.search.starts import smooth_fits
from lenslab.inversion.search.structure import Structure
from lenslab.inversion.threads import Mapper

# A smooth source underrates a clumpy one. Finalists are the best few after each of these shares of the
# counter-images' signal is credited to them.
CLUMP_CREDITS = (0.05, 0.7, 3.0)
FINALISTS_PER_CREDIT = 3  # each takes a tenth of a second or so
SAME_ARCS = 0.95  # the correlation above which two fits are one
SAME_RADIUS = 0.12  # share: a double leaves this much to the choice of ellipticity and shear
HINT_OF_COUNTER_IMAGE = 6.0  # in chi-squared: the least that is worth a second look
# Logarithms of the odds on a lens.
WORTH_A_FIT, LIKELY, CERTAIN = np.log([1 / 50, 10, 1000]).tolist()


@dataclass(frozen=True, eq=False)
class CandidateLens:
    """A lens, fitted together with the galaxies that it leaves unexplained."""

    structure: Structure
    fit: SmoothFit
    gains: Gains
    drift: float = USUAL_DRIFT  # until it is measured

    @property
    def galaxy(self) -> LensGalaxy:
        return self.structure.galaxy

    @property
    def values(self) -> Values:
        return self.fit.values

    @cached_property
    def signs(self) -> Signs:
        return Signs.of(self.gains, self.drift, self.fit, self.galaxy.field.grid)

    @property
    def log_odds(self) -> float:
        return self.signs.log_odds

    @property
    def is_lens(self) -> bool:
        """Whether it is worth a fit. Only the fit can be secure."""
        return self.log_odds > WORTH_A_FIT


def same_size(lens: Values, other: Values) -> bool:
    """Whether two Einstein radii differ by no more than those of different fits to the same images can."""
    return abs(lens["einstein_radius"] - other["einstein_radius"]) <= SAME_RADIUS * other["einstein_radius"]


def search(field: Observation, constraints: Constraints, mapper: Mapper) -> list[CandidateLens]:
    """The best few lenses within the constraints, best first. There is always one, however poor."""
    constraints = constraints.for_search()
    (x, y, lit), *others = _centres(field, constraints)
    obvious = fit_galaxy(field, x, y, lit)
    found = ranked(_round_galaxy(Structure(obvious), constraints, mapper))
    if _dominates(found[0]):
        others = [(x, y, lit) for x, y, lit in others if lit and found[0].log_odds < LIKELY]
    for centre in others:
        structure = Structure(fit_galaxy(field, *centre), rival=obvious if lit else None)
        found += filterfalse(_encloses_rival, _round_galaxy(structure, constraints, mapper))
    return ranked(found)


def ranked(candidates: Iterable[CandidateLens]) -> list[CandidateLens]:
    """Best first."""
    return sorted(candidates, key=lambda candidate: -candidate.log_odds)


def _centres(field: Observation, constraints: Constraints) -> list[tuple[float, float, bool]]:
    """Where to look for the lens, likeliest first, and whether a galaxy is visible there."""
    x_range, y_range = map(constraints.centre_range, "xy")
    lit = [
        (x, y, True)
        for x, y, _ in central_peaks(field, x_range, y_range)
        if all(
            np.hypot(x - at_x, y - at_y) > 2 * field.grid.pixel_scale for at_x, at_y in constraints.positions
        )
    ]
    dark = [(float(np.clip(x, *x_range)), float(np.clip(y, *y_range)), False) for x, y in dark_centres(field)]
    return list(dict.fromkeys(lit + dark))


def _dominates(best: CandidateLens) -> bool:
    """Whether the galaxy is central and outshines all round it, and so cannot itself be a lensed image."""
    galaxy, light, features = best.galaxy.deflector, best.galaxy.light.galaxies, best.galaxy.features
    arcs = features.window(galaxy.x, galaxy.y, 2 * best.values["einstein_radius"])
    outshines = (
        light[arcs].sum() > features.image[arcs].sum() and light.max() > 2 * features.smoothed()[arcs].max()
    )
    return bool(outshines and off_centre(features.grid, galaxy.x, galaxy.y) < 1)


def _encloses_rival(candidate: CandidateLens) -> bool:
    """Whether the obvious galaxy stands unexplained in the middle of the ring, and so must be the lens."""
    rival, values = candidate.structure.rival, candidate.values
    if rival is None:
        return False
    x, y, field = rival.deflector.x, rival.deflector.y, rival.field
    if np.hypot(x - values["centre_x"], y - values["centre_y"]) > values["einstein_radius"] / 2:
        return False
    middle = field.grid.index(x, y)
    return bool(candidate.fit.arcs(field.camera).flat[middle] < rival.light.galaxies.flat[middle] / 2)


def _round_galaxy(structure: Structure, constraints: Constraints, mapper: Mapper) -> list[CandidateLens]:
    """The most promising local optima round one centre, improved."""
    galaxy = structure.galaxy
    optima = smooth_fits(galaxy, constraints, mapper)
    optima = [fit for fit in optima if fit.counter_image_gain > HINT_OF_COUNTER_IMAGE] or optima[:3]
    comparison = Comparison.covering(galaxy, optima)
    camera = replace(galaxy.field.camera, oversampling=2)

    def finish(finalist: SmoothFit) -> CandidateLens:
        fit = comparison.admit(finalist.improved(steps=6))
        total, counter_images = structure.explained(fit.space.lens(fit.lens_vector), fit.sharp_arcs(camera))
        return CandidateLens(structure, fit, Gains(comparison.best_saving(fit), total, counter_images))

    entrants = _distinct(sorted(mapper(comparison.admit, optima), key=lambda fit: -comparison.saving(fit)))
    finalists: dict[SmoothFit, None] = {}
    for share in CLUMP_CREDITS:
        hopes = sorted(entrants, key=lambda fit: -comparison.saving(fit) - share * fit.counter_image_gain)
        finalists |= dict.fromkeys(hopes[:FINALISTS_PER_CREDIT])
    return list(mapper(finish, finalists))


def _distinct(fits: Iterable[SmoothFit]) -> list[SmoothFit]:
    """Without those whose arcs repeat an earlier one's."""
    kept: dict[SmoothFit, Floats] = {}
    for fit in fits:
        observation = fit.light.observation
        arcs = (fit.arcs(observation.camera) * np.sqrt(observation.weights)).ravel()
        arcs /= np.linalg.norm(arcs) or 1
        if all(arcs @ other < SAME_ARCS for other in kept.values()):
            kept[fit] = arcs
    return list(kept)
