"""The state of a fit between rounds of refinement."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.fit.foreground import Foreground, finer
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.light.unlensed import UnlensedLight
from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.mass.parameter import Values
from lenslab.inversion.mass.space import MassSpace
from lenslab.inversion.model.image_model import ImageFit
from lenslab.inversion.model.lens_model import ModelFit
from lenslab.inversion.search.galaxy import GALAXY_ERROR

RAYS = 60_000  # oversampling aims at this many, within 2 x 2 to 4 x 4 a pixel
PSF_CORE = 21  # pixels a side, beyond which a PSF is too smooth to tell one lens from another
ARC_ERROR = 0.1  # of their brightness, for as long as the lens may be wrong


@dataclass(frozen=True, eq=False)
class FitState:
    region: Observation
    space: MassSpace
    vector: Floats
    sharp_arcs: Floats
    foreground: Foreground
    source_reach: float  # half the width of the source
    fit: ImageFit | None = None  # of the last round

    @property
    def values(self) -> Values:
        return self.space.describe(self.vector)

    @cached_property
    def core_camera(self) -> Camera:
        """With only the core of the PSF, since a solution costs the square of the PSF's area."""
        psf = self.region.camera.psf
        middle = tuple(slice(max(side - PSF_CORE, 0) // 2, (side + PSF_CORE) // 2) for side in psf.shape)
        return replace(self.region.camera, psf=psf[middle])

    @cached_property
    def wings(self) -> Floats:
        """The light that the rest of the PSF scatters from the arcs. It hardly changes with the lens."""
        return self.region.camera.blur(self.sharp_arcs) - self.core_camera.blur(self.sharp_arcs)

    @cached_property
    def arcs(self) -> Floats:
        return self.region.camera.blur(self.sharp_arcs)

    def after(self, fit: ModelFit) -> "FitState":
        """With the lens and the arcs of this fit."""
        band = fit.first
        reach = max(float(np.ptp(axis)) for axis in band.mesh.points()) / 2
        sharp = band.sharp_arcs()
        return replace(self, vector=fit.vector, sharp_arcs=sharp, source_reach=reach, fit=band)

    def in_band(self, field: Observation) -> "FitState":
        """The same lens, source and galaxies, as a first guess for another band."""
        assert self.fit is not None
        main, grid = self.space.main, self.region.grid
        region = oversampled(field.around(main.x, main.y, max(grid.shape) * grid.pixel_scale / 2))
        sharp = self.fit.sharp_arcs(region.camera)
        arcs, galaxy = region.camera.blur(sharp), finer(self.foreground.galaxy, region)
        rough = region.tolerating(GALAXY_ERROR * region.smoothed())
        light = UnlensedLight.of(rough, [*galaxy, *self.foreground.neighbours])
        colour = light.fit.extended(arcs[None]).amplitudes[-1]
        rough = rough.tolerating(2 * ARC_ERROR * colour * arcs).minus(colour * arcs)
        foreground = Foreground.fitted(rough, galaxy, self.foreground.neighbours)
        return replace(self, region=region, sharp_arcs=colour * sharp, foreground=foreground, fit=None)

    def under(self, constraints: Constraints) -> "FitState":
        """The same lens under these constraints, and with priors that follow the galaxy as now fitted."""
        main, *others = self.space.deflectors
        space = MassSpace(
            constraints, (self.foreground.deflector(main.radius) if main.lit else main, *others)
        )
        return replace(self, space=space, vector=space.encode(self.space.decode(self.vector)))

    def tolerant(self, galaxy_error: float, arc_error: float) -> Observation:
        """The region, with these fractional errors of the model added to its noise."""
        light = self.foreground.light
        features = self.region.minus(light.image).smoothed()
        tolerant = self.region.tolerating(np.hypot(galaxy_error * light.galaxies, arc_error * features))
        return replace(tolerant.minus(self.wings), camera=self.core_camera)

    def galaxy_error(self) -> float:
        """The least fractional error of the unlensed light that makes its brightest pixels fit."""
        light, region = self.foreground.light, self.region
        bright = GALAXY_ERROR * light.galaxies * np.sqrt(region.weights) > 1
        residual = self.fit.residual if self.fit else region.minus(light.image + self.arcs)
        squared = residual.image[bright] ** 2
        for error in (0.0, GALAXY_ERROR / 8, GALAXY_ERROR / 4, GALAXY_ERROR / 2):
            chi2 = squared @ region.tolerating(error * light.galaxies).weights[bright]
            if chi2 <= len(squared) + 3 * np.sqrt(2 * len(squared)):
                return error
        return GALAXY_ERROR

    def with_leftovers(self) -> "FitState":
        """With a neighbour, on trial, at each feature that the model misses."""
        old = self.foreground
        residual = self.tolerant(GALAXY_ERROR, 0).minus(old.light.image + self.arcs - self.wings)
        neighbours = old.with_leftovers(residual, self.arcs)
        if len(neighbours) == len(old.neighbours):
            return self
        return replace(self, foreground=Foreground.fitted(old.light.observation, old.galaxy, neighbours))


def oversampled(region: Observation) -> Observation:
    oversampling = int(np.clip(np.sqrt(RAYS / region.grid.size), 2, 4))
    return replace(region, camera=replace(region.camera, oversampling=oversampling))
