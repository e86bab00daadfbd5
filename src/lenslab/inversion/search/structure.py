"""How much of the structure round a galaxy a lens accounts for.

Chi-squared counts every pixel, so it rewards a haze that mends the galaxy's light, and lets one bright
feature outvote all others. Here an image is split into octaves of scale. In each, the galaxy's error is
shared by a whole resolution element, and real features give the likelihood the tails of Student's
distribution. Costs are minus twice its logarithm.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from lenslab.arrays import Floats
from lenslab.inversion.forward import by_parity
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.light.unlensed import UnlensedLight
from lenslab.inversion.mass.lens_equation import Lens
from lenslab.inversion.search.comparison import GALAXY_COST
from lenslab.inversion.search.galaxy import LensGalaxy
from lenslab.scatter import robust_scatter

WIDTHS = 0.8 * 2.0 ** np.arange(5)  # of the filters, in widths of the PSF: from a knot to a broad arc
FREEDOM = 3  # the heaviest tails that have a variance
# For the difference of Gaussians of widths w and 2 w, in units of 4 pi w^2: the variance that it leaves of
# unit white noise is 0.45 over that, and the area of one independent sample of it is about 0.7.
NOISE_GAIN, ELEMENT = 0.45, 0.7


@dataclass(frozen=True, eq=False)
class Structure:
    """A lens away from the most obvious galaxy must beat that `rival`, and may keep it as a neighbour."""

    galaxy: LensGalaxy
    rival: LensGalaxy | None = None

    def explained(self, lens: Lens, sharp_arcs: Floats) -> tuple[float, float]:
        """The fall in cost from these unblurred arcs, and from the images of one parity given the others.

        The arcs lie on the galaxy's field, and the parity is whichever matters less.
        """
        parities = self._field.camera.blur(by_parity(lens, self._field.grid, sharp_arcs))
        cost = self._cost_beside(parities.sum(axis=0))
        total, counter_images = self._without_lens - cost, min(map(self._cost_beside, parities)) - cost
        # Half of a haze leaves sharp edges, which the other half would get the credit for removing.
        return total, min(counter_images, total)

    def lopsided(self, arcs: Floats) -> tuple[float, float]:
        """The fall in cost from these arcs, and from what has no twin on the far side of the galaxy."""
        centre, cost = self.galaxy.deflector, self._cost_beside(arcs)
        symmetric = (arcs + self._field.grid.mirrored(arcs, centre.x, centre.y)) / 2
        return self._without_lens - cost, self._cost_beside(symmetric) - cost

    @property
    def _field(self) -> Observation:
        return self.galaxy.field

    @cached_property
    def _without_lens(self) -> float:
        return self._cost_beside(np.zeros(self._field.grid.shape))

    def _cost_beside(self, arcs: Floats) -> float:
        """Of what the galaxies leave when they are fitted again, since they had taken up part of any ring."""
        left = self._field.image - arcs
        return min(
            self._cost(self._octaves(left - light.beside(arcs))) + GALAXY_COST * rivals
            for rivals, light in enumerate(self._lights)
        )

    @cached_property
    def _lights(self) -> list[UnlensedLight]:
        own = self.galaxy.light
        if self.rival is None:
            return [own]
        other = self.rival.light
        trusted = np.maximum(own.observation.weights * bool(own.components), other.observation.weights)
        return [own, own.joined(other).on(replace(self._field, weights=trusted))]

    def _octaves(self, image: Floats) -> Floats:
        """In units of their noise."""
        return -np.diff(self._smoothed(image), axis=0) / self._noise

    def _cost(self, octaves: Floats) -> float:
        costs = (FREEDOM + 1) * np.log1p(octaves[:, self._field.weights > 0] ** 2 / FREEDOM)
        return float(costs.sum(axis=1) @ (1 / (ELEMENT * self._areas)))

    def _smoothed(self, image: Floats) -> Floats:
        return self._filtered(image) / self._coverage

    def _filtered(self, image: Floats) -> Floats:
        usable, widths = np.where(self._field.weights > 0, image, 0.0), WIDTHS * self._field.resolution
        return np.array([ndimage.gaussian_filter(usable, width, truncate=3) for width in widths])

    @cached_property
    def _coverage(self) -> Floats:
        return self._filtered(np.ones(self._field.grid.shape)).clip(1e-3)

    @cached_property
    def _areas(self) -> Floats:
        return 4 * np.pi * (WIDTHS[:-1] * self._field.resolution) ** 2

    @cached_property
    def _noise(self) -> Floats:
        weights = self._field.weights
        variance = self._smoothed(1 / np.where(weights > 0, weights, 1.0)) / self._coverage
        galaxies = filter(None, (self.galaxy, self.rival))
        error = self._smoothed(np.max([galaxy.error * galaxy.light.galaxies for galaxy in galaxies], axis=0))
        total = NOISE_GAIN * variance[:-1] / self._areas[:, None, None] + error[:-1] ** 2
        noise = np.sqrt(np.where(total > 0, total, np.inf))
        # Faint galaxies and flat fields make a real sky rougher than its noise, above all on large scales.
        octaves = np.diff(self._smoothed(self.galaxy.features.image), axis=0) / noise
        return noise * robust_scatter(octaves[:, weights > 0], axis=1).clip(1)[:, None, None]
