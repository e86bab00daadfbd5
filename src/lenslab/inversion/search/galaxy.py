"""The lens galaxy, fitted before its arcs are known, and the features that it leaves."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from lenslab.arrays import Floats
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.light.gaussians import MultiGaussian, widths_up_to
from lenslab.inversion.light.unlensed import UnlensedLight
from lenslab.inversion.mass.space import Deflector
from lenslab.inversion.search.peaks import BrightSpot, find_peaks

# How far real light departs from a model of it, as a share of that light.
GALAXY_ERROR = 0.03  # twists, boxiness and dust, in all but the worst galaxies
LEAST_GALAXY_ERROR = 0.01  # errors of the PSF alone leave this much
FEATURE_ERROR = 0.15  # clumps in an arc, against a smooth source

OUTLIER = 2.5  # standard deviations at which an excess of light has half its weight
CORE_REACH, BODY_REACH = 12, 64  # pixels within which the centre and the shapes are fitted
MIRROR_SLIP = 0.3  # pixels by which a galaxy's mirror image may be out of place


@dataclass(frozen=True, eq=False)
class LensGalaxy:
    """A guess at where the lens is, with the sky and any light of its own."""

    deflector: Deflector
    light: UnlensedLight
    field: Observation

    @cached_property
    def error(self) -> float:
        """Of this galaxy's model. Arcs only add light, so what is oversubtracted measures it."""
        galaxy = self.light.galaxies
        bright = GALAXY_ERROR * galaxy * np.sqrt(self.field.weights) > 1
        for error in np.geomspace(LEAST_GALAXY_ERROR, GALAXY_ERROR, 4):
            deficits = (
                self.field.tolerating(error * galaxy).minus(self.light.image).significance().clip(max=0)
            )
            if np.sum(deficits[bright] ** 2) <= bright.sum():
                break
        return float(error)

    @property
    def is_negative(self) -> bool:
        """Whether the field is skewed towards the dark, as no sky is."""
        return bool(np.sum(self.field.minus(np.median(self.field.image)).significance() ** 3) < 0)

    @cached_property
    def features(self) -> Observation:
        """What the galaxy and the sky leave over."""
        return self.field.tolerating(self.error * self.light.galaxies).minus(self.light.image)

    @cached_property
    def peaks(self) -> list[BrightSpot]:
        """Of the features, the most significant first."""
        return find_peaks(self.features, 0)

    @cached_property
    def observation(self) -> Observation:
        """The field, with the error of a rough model added to its noise."""
        weights = self.features.tolerating(FEATURE_ERROR * self.features.smoothed().clip(0)).weights
        return replace(self.field, weights=weights)

    def light_on(self, observation: Observation) -> UnlensedLight:
        """The same components, fitted to a cut-out."""
        return UnlensedLight.of(observation, self.light.components).flexible(self.deflector)


def fit_galaxy(field: Observation, x: float, y: float, lit: bool) -> LensGalaxy:
    """Fit the sky and any galaxy at (x, y), so that arcs and neighbours are left standing.

    Two things tell them from the galaxy: they have no twin on its far side, and they only add light.
    """
    above_sky = (field.smoothed() - np.median(field.smoothed())).clip(0)
    if not lit:
        sky = UnlensedLight.of(field.tolerating(FEATURE_ERROR * above_sky), ())
        return LensGalaxy(Deflector(x, y), _from_below(sky, field, steps=0), field)
    scale = field.grid.pixel_scale
    widths = widths_up_to(0.6 * max(field.grid.shape) * scale, scale, ratio=1.65)
    centre = field.tolerating(GALAXY_ERROR * above_sky).around(x, y, CORE_REACH * scale)
    (core,) = UnlensedLight.of(centre, [MultiGaussian(x, y, widths[:8], scale)]).improved(4).components

    # A bulge, a flatter disc and a rounder envelope. They overlap, so the sum can twist.
    flat = core.shape * 1.6 / max(1, 1.6 * abs(core.shape) / 0.6)
    parts = (widths[: len(widths) // 2 + 1], core.shape), (widths[3:-1], flat), (widths[4:], core.shape / 2)
    components = [MultiGaussian(core.x, core.y, own, scale / 2, shape) for own, shape in parts]
    symmetric = _distrusting(field, ndimage.maximum_filter(_lopsided_excess(field, core.x, core.y), 3))
    rough, body = symmetric.tolerating(GALAXY_ERROR * above_sky), field.window(x, y, BODY_REACH * scale)
    light = UnlensedLight.of(rough.cropped(body), components).improved(6)
    light = _from_below(light, symmetric.cropped(body), steps=2)
    light = _from_below(UnlensedLight.of(rough, light.components), symmetric, steps=0)
    deflector = deflector_of(light, BODY_REACH * scale / 4)
    return LensGalaxy(deflector, _from_below(light.flexible(deflector), symmetric, steps=0), field)


def deflector_of(galaxy: UnlensedLight, radius: float) -> Deflector:
    """With the mean centre of the galaxy's core, and its mean ellipticity within about `radius`."""
    grid, components = galaxy.observation.grid, galaxy.components
    x, y = grid.points()
    distance = np.hypot(x - components[0].x, y - components[0].y)
    apertures = [np.exp(-0.5 * (distance / width) ** 2) for width in (2 * grid.pixel_scale, radius)]
    central, overall = np.tensordot(apertures, galaxy.parts, ((1, 2), (1, 2))).clip(np.finfo(float).tiny)
    centre = np.average([complex(part.x, part.y) for part in components], weights=central)
    shape = np.average([part.shape for part in components], weights=overall)
    return Deflector(float(centre.real), float(centre.imag), radius, complex(shape), lit=True)


def _lopsided_excess(field: Observation, x: float, y: float) -> Floats:
    """The significance of light that is missing at the opposite point through (x, y)."""
    smooth = field.smoothed()
    smooth -= np.median(smooth)
    mirror = field.grid.mirrored(smooth, x, y)
    error = np.hypot(np.sqrt(2) * GALAXY_ERROR * mirror, MIRROR_SLIP * np.hypot(*np.gradient(smooth)))
    weights = field.weights * 2 * np.pi * field.resolution**2  # of a difference between two smoothed pixels
    return (smooth - mirror) * np.sqrt(weights / (1 + weights * error**2))


def _from_below(light: UnlensedLight, observation: Observation, steps: int) -> UnlensedLight:
    """Iteratively reweighted least squares that distrusts pixels well above the model."""
    for _ in range(3):
        error = GALAXY_ERROR * light.galaxies
        tolerant = observation.tolerating(error)
        residual = tolerant.minus(light.image)
        # The galaxy's own error is shared by adjacent pixels, so smoothing does not make it smaller.
        excess = np.minimum(residual.significance(), residual.smoothed() / (1.7 * error).clip(1e-100))
        light = light.on(_distrusting(tolerant, excess)).improved(steps)
    return light


def _distrusting(observation: Observation, excess: Floats) -> Observation:
    return replace(observation, weights=observation.weights / (1 + (excess.clip(0) / OUTLIER) ** 4))
