"""Where another band's pixels lie in the first band's frame. Headers are seldom precise enough to say."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy import ndimage, optimize

from lenslab.arrays import Floats
from lenslab.inversion.imaging.distortion import Distortion
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.light.departures import SHIFT_ERROR, TURN_ERROR
from lenslab.inversion.mass.space import Deflector
from lenslab.inversion.search.galaxy import fit_galaxy
from lenslab.inversion.search.peaks import central_peaks

TURNS = np.radians(np.arange(0, 360, 4))  # a step moves an arc by about a pixel
CLEARLY_TURNED = 25.0  # in chi-squared: what a rotation must gain over none
SEEN = 25.0  # likewise, for the arcs to be seen at all


def registered(band: Observation, arcs: Floats, grid: Grid, lens: Deflector) -> Observation | None:
    """Shifted, and if need be turned or mirrored, to match `arcs` on `grid`. None if it lacks them."""
    anywhere = (-np.inf, np.inf)
    centres = [(x, y, True) for x, y, _ in central_peaks(band, anywhere, anywhere)[:1] if lens.lit]
    matches = [_match(band, centre, arcs, grid, lens) for centre in (*centres, (lens.x, lens.y, False))]
    gain, matrix, centre = max(matches, key=lambda match: match[0])
    if gain < SEEN:
        return None
    true = matrix @ (np.reshape(band.grid.points(), (2, -1)) - centre[:, None]) + [[lens.x], [lens.y]]
    return _placed(band, true)


def nudged(band: Observation, lens: Deflector, amounts: Floats) -> Observation:
    """Moved by these amounts of each of the `registration_errors`."""
    (x, y), centre = band.grid.points(), complex(lens.x, lens.y)
    shift = SHIFT_ERROR * band.grid.pixel_scale * complex(*amounts[:2])
    true = centre + shift + (x + 1j * y - centre).ravel() * np.exp(1j * TURN_ERROR * amounts[2])
    return _placed(band, np.array([true.real, true.imag]))


def _placed(band: Observation, true: Floats) -> Observation:
    nominal = np.reshape(replace(band.grid, distortion=None).points(), (2, -1))
    moved = replace(band.grid, distortion=Distortion.through(nominal, true))
    return replace(band, camera=replace(band.camera, grid=moved))


def _match(
    band: Observation, centre: tuple[float, float, bool], arcs: Floats, grid: Grid, lens: Deflector
) -> tuple[float, Floats, Floats]:
    """The best gain in chi-squared near this `centre` of the lens, with its rotation and its centre."""
    galaxy = fit_galaxy(band, *centre)
    near = band.window(*centre[:2], max(grid.shape) * grid.pixel_scale / 2)
    points = np.array(band.grid.points())[:, near[0], near[1]].reshape(2, -1)
    weights, features = galaxy.observation.weights[near].ravel(), galaxy.features.image[near].ravel()

    def rotation(turn: float, mirror: int) -> Floats:
        return np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * [mirror, 1]

    def cost(placing: Floats, mirror: int) -> float:
        x, y = rotation(placing[2], mirror) @ (points - placing[:2, None])
        column, row = grid.locate(x + lens.x, y + lens.y)
        expected = ndimage.map_coordinates(arcs, [row, column], order=1)
        expected -= np.average(expected, weights=weights + np.finfo(float).tiny)
        return -(max(expected @ (weights * features), 0) ** 2) / (expected @ (weights * expected) or np.inf)

    def polished(turn: float, mirror: int, free: int) -> tuple[float, Floats, Floats]:
        start, steps = (
            np.r_[galaxy.deflector[:2], turn],
            np.diag([*2 * [band.grid.pixel_scale], TURNS[1]])[:free],
        )
        found = optimize.minimize(
            lambda step: cost(start + step @ steps, mirror),
            np.zeros(free),
            method="Nelder-Mead",
            options={"initial_simplex": np.eye(free + 1, free, -1), "xatol": 0.02, "fatol": 0.1},
        )
        placing = start + found.x @ steps
        return -found.fun, rotation(placing[2], mirror), placing[:2]

    best = min(product(TURNS, (1, -1)), key=lambda way: cost(np.r_[galaxy.deflector[:2], way[0]], way[1]))
    straight, turned = polished(0.0, 1, free=2), polished(*best, free=3)
    gain, matrix, middle = turned if turned[0] > straight[0] + CLEARLY_TURNED else straight
    signal = float(weights @ features**2 - np.count_nonzero(weights))
    # Where the galaxy is left in, it can pass for one arc.
    return gain * (galaxy.deflector.lit or not lens.lit or gain > signal / 2), matrix, middle
