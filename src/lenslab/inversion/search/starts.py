"""Local searches, each of which takes one bright feature, the anchor, for an image of the source."""

import cmath
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.gauss_newton import least_squares
from lenslab.inversion.light.unlensed import UnlensedLight
from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.mass.isothermal import Isothermal
from lenslab.inversion.mass.parameter import Range
from lenslab.inversion.mass.space import Deflector, MassSpace
from lenslab.inversion.search.galaxy import LensGalaxy
from lenslab.inversion.search.peaks import BrightSpot
from lenslab.inversion.search.smooth_source import SmoothFit
from lenslab.inversion.shapes import axis_ratio_and_angle
from lenslab.inversion.threads import Mapper

# Unless the user says otherwise: the larger of these, in arcseconds and pixels. Wider rings need a cluster.
LARGEST_RADIUS, LARGEST_RADIUS_PIXELS = 4.0, 40
START_ERROR = 1.25  # the factor by which the Einstein radius of the user's starting model may be wrong

ANCHOR_SIGNIFICANCE = 4.0  # below it, the noise of a cut-out has peaks of its own
MAX_ANCHORS = 7  # four images and a few neighbours
STARTS_PER_ANCHOR = 2  # a double and a quad can both pass through one anchor
ANCHOR_RADIUS = 16  # pixels: images are binned until the anchor lies about this far from the lens

# In distances of the anchor from the lens. An outer image lies between one and two Einstein radii out.
FIELD = 1.7  # the half-width that is fitted
RADII = np.geomspace(0.52, 1.4, 26)  # the Einstein radii that are scanned
SIZES = (0.05, 0.12)  # the source sizes that are scanned

# A double's inner image.
INNER_IMAGES, FAINTEST_INNER = 2, 3.0  # how many are tried, and their least significance
NEAREST_INNER = 0.1  # of the anchor's distance: nearer in, it is too demagnified to see
OPPOSITE = 0.7  # radians by which ellipticity and shear may turn it

LOOSE = 0.1  # of each parameter's typical size: how far image positions may pull a lens from its light

_RINGS = ((0.0, 1), (0.1, 6), (0.2, 10), (0.33, 12))
SHAPES = np.concatenate([size * np.exp(2j * np.pi * np.arange(count) / count) for size, count in _RINGS])


def smooth_fits(galaxy: LensGalaxy, constraints: Constraints, mapper: Mapper) -> list[SmoothFit]:
    """Local optima round this galaxy, from every anchor. There is always at least one."""
    radii = _radii(constraints, galaxy.field.grid.pixel_scale)
    anchors = [BrightSpot(x, y, 0) for x, y in constraints.positions[:MAX_ANCHORS]] or _anchors(
        galaxy, *radii
    )
    fits = list(chain.from_iterable(mapper(partial(_fits_from, galaxy, constraints, radii), anchors)))
    return [fit for fit in fits if radii[0] <= fit.values["einstein_radius"] <= radii[1]] or fits


def _radii(constraints: Constraints, pixel_scale: float) -> Range:
    """The Einstein radii among which to search."""
    if radius := _stated_radius(constraints):
        usual = radius / START_ERROR, radius * START_ERROR
    else:
        usual = 0.0, max(LARGEST_RADIUS, LARGEST_RADIUS_PIXELS * pixel_scale)
    return constraints.ranges.get("einstein_radius", usual)


def _anchors(galaxy: LensGalaxy, smallest: float, largest: float) -> list[BrightSpot]:
    """Peaks, well apart, that suit this range of Einstein radii. Near ones go before bright neighbours."""
    deflector, nearest = galaxy.deflector, max(2 * galaxy.field.grid.pixel_scale, smallest / RADII[-1])
    radii = {peak: peak.distance(deflector) for peak in galaxy.peaks}
    peaks = [peak for peak, radius in radii.items() if nearest <= radius <= largest / RADII[0]]
    chosen: list[BrightSpot] = []
    for peak in sorted(peaks, key=lambda peak: -peak.significance / np.sqrt(radii[peak])):
        apart = all(peak.distance(other) > 0.4 * radii[peak] for other in chosen)
        if apart and peak.significance > ANCHOR_SIGNIFICANCE:
            chosen.append(peak)
    return chosen[:MAX_ANCHORS] or peaks[:1] or [BrightSpot(deflector.x + nearest, deflector.y, 0)]


def _fits_from(
    galaxy: LensGalaxy, constraints: Constraints, radii: Range, anchor: BrightSpot
) -> list[SmoothFit]:
    """Fit from the user's lenses, from doubles through the anchor, and from the best few of a coarse scan."""
    deflector, scale = galaxy.deflector, galaxy.field.grid.pixel_scale
    distance = max(anchor.distance(deflector), scale)
    near = galaxy.observation.around(deflector.x, deflector.y, FIELD * distance + 4 * scale)
    near = near.coarsened(distance / scale / ANCHOR_RADIUS)
    light = galaxy.light_on(near)
    sizes = np.hypot(np.multiply(SIZES, distance), 0.7 * near.grid.pixel_scale)
    starts = [(light, space, lens, sizes[0]) for space, lens in _stated_lenses(constraints, deflector)]
    double = _as_double(light, deflector, anchor)
    for inner in () if constraints.positions else _inner_images(galaxy, anchor):
        for joined, lens in _stated_lenses(
            replace(constraints, positions=(anchor[:2], inner[:2])), deflector
        ):
            starts.append((double, replace(joined, constraints=constraints), lens, sizes[0]))
    views = (light, STARTS_PER_ANCHOR), (double, 1)
    scanned = np.clip(RADII * distance, *radii)
    for view, count in () if constraints.positions else views:
        scores = _scan(view, deflector, anchor, sizes, scanned)
        for shape, size, radius in _unlike_maxima(scores, scanned, count):
            space = MassSpace(constraints, (deflector._replace(radius=scanned[radius]),))
            starts.append((view, space, space.isothermal(scanned[radius], SHAPES[shape]), sizes[size]))
    return [
        SmoothFit(view, space, np.r_[lens, anchor.x, anchor.y, np.log(size), 0, 0]).improved(steps=10)
        for view, space, lens, size in starts
    ]


def _stated_lenses(constraints: Constraints, deflector: Deflector) -> list[tuple[MassSpace, Floats]]:
    """The user's starting model, or lenses that join the user's image positions."""
    distances = [BrightSpot(x, y, 0).distance(deflector) for x, y in constraints.positions]
    radius = _stated_radius(constraints) or sum(distances) / max(len(distances), 1)
    if not radius:
        return []
    space = MassSpace(constraints, (deflector._replace(radius=radius),))
    plain = space.isothermal(radius, deflector.shape / 2)
    start = space.encode({**space.decode(plain), **constraints.start})

    def misfits(vector: Floats) -> Floats:
        return np.r_[space.position_misfits(vector), (vector - start) / (LOOSE * space.box.scale)]

    return [(space, least_squares(misfits, start, space.box) if constraints.positions else start)]


def _stated_radius(constraints: Constraints) -> float:
    """The Einstein radius of the user's starting model, or 0 if that does not give one."""
    if constraints.start.keys() >= constraints.model.parameters.keys():
        return constraints.model.describe(constraints.start)["einstein_radius"]
    return constraints.start.get("einstein_radius", 0.0)


def _inner_images(galaxy: LensGalaxy, anchor: BrightSpot) -> list[BrightSpot]:
    """Fainter peaks across the galaxy from the anchor, and nearer in. The scan would drown them."""
    centre = complex(*galaxy.deflector[:2])

    def is_inner(peak: BrightSpot) -> bool:
        across = (centre - complex(*peak[:2])) / (complex(*anchor[:2]) - centre or 1)
        return NEAREST_INNER < abs(across) < 1 and abs(cmath.phase(across)) < OPPOSITE

    fainter = (peak for peak in galaxy.peaks if FAINTEST_INNER < peak.significance <= anchor.significance)
    return list(filter(is_inner, fainter))[:INNER_IMAGES]


def _as_double(light: UnlensedLight, deflector: Deflector, anchor: BrightSpot) -> UnlensedLight:
    """Without other outer features, so that bright neighbours cannot outweigh a faint inner image."""
    near, distance, (x, y) = light.observation, anchor.distance(deflector), light.observation.grid.points()
    outer = np.hypot(x - deflector.x, y - deflector.y) > 0.75 * distance
    others = outer & (np.hypot(x - anchor.x, y - anchor.y) > 0.4 * distance)
    bright = near.minus(light.image).significance() > 2
    return light.on(replace(near, weights=near.weights * ~(others & bright)))


def _scan(
    light: UnlensedLight, deflector: Deflector, anchor: BrightSpot, sizes: Floats, radii: Floats
) -> Floats:
    """How well a round Gaussian source explains what lies away from the anchor, by [shape, size, radius]."""
    near, distance = light.observation, anchor.distance(deflector)
    x, y = (np.append(axis, end) for axis, end in zip(near.grid.points(), anchor[:2], strict=True))
    elsewhere = np.hypot(x - anchor.x, y - anchor.y)[:-1] > 0.5 * distance
    whitening = (np.sqrt(near.weights).ravel() * elsewhere).astype(np.float32)
    signal = (whitening * (near.image - light.image).ravel()).astype(np.float32)
    whitening /= whitening.max() or 1
    scores = np.empty((len(SHAPES), len(sizes), len(radii)))
    for i, shape in enumerate(SHAPES):
        alpha = Isothermal(1.0, *axis_ratio_and_angle(shape), deflector.x, deflector.y).deflection(x, y)
        squared = _separation(x, alpha[0], radii) ** 2 + _separation(y, alpha[1], radii) ** 2
        for j, size in enumerate(sizes.tolist()):
            images = np.exp(np.maximum(squared * (-0.5 / size**2), -20)) * whitening
            scores[i, j] = images @ signal / np.sqrt(np.einsum("ij,ij->i", images, images) + 1e-6)
    return scores


def _separation(position: Floats, deflection: Floats, radii: Floats) -> Floats:
    """Along one axis of the source plane, how far each ray lands from the last one, for each of `radii`."""
    offset, bend = ((values[:-1] - values[-1]).astype(np.float32) for values in (position, deflection))
    return offset - radii.astype(np.float32)[:, None] * bend


def _unlike_maxima(scores: Floats, radii: Floats, count: int) -> list[tuple[int, int, int]]:
    """The indices of the highest scores, each well away from the others in shape or radius."""
    maxima = []
    for _ in range(count):
        shape, size, radius = map(int, np.unravel_index(scores.argmax(), scores.shape))
        maxima.append((shape, size, radius))
        difference = np.hypot.outer(
            np.abs(SHAPES - SHAPES[shape]) / 0.25, np.log(radii / radii[radius]) / 0.15
        )
        scores = np.where(difference[:, None] > 1, scores, -np.inf)
    return maxima
