"""A lens fitted with a smooth, compact source, which is cheap and cannot merely copy the image."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.forward import by_parity, sharp_image
from lenslab.inversion.gauss_newton import Box, Parabola, derivatives, minimise
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.light.gaussians import concentric, shape_matrix, squared_distance
from lenslab.inversion.light.unlensed import UnlensedLight
from lenslab.inversion.linear.amplitudes import TemplateFit
from lenslab.inversion.mass.lens_equation import trace
from lenslab.inversion.mass.parameter import Values
from lenslab.inversion.mass.space import MassSpace

WIDTHS = np.array([0.3, 0.6, 1.1, 2.0])  # of the source's Gaussians, in units of its size
LARGEST = 0.3  # size, in Einstein radii
SMALLEST = 0.4  # size, in pixels
PRIOR_WEIGHT = 3.0  # a rough source would otherwise buy a better fit with an unlikely lens
SOURCE_PARAMETERS = 5


@dataclass(frozen=True, eq=False)
class SmoothFit:
    """`vector` holds the lens, then the source: one image's x and y, the log of its size, its ellipticity.

    Placing the source by one of its images keeps that image matched while the lens changes.
    """

    light: UnlensedLight
    space: MassSpace
    vector: Floats

    @property
    def lens_vector(self) -> Floats:
        return self.vector[:-SOURCE_PARAMETERS]

    @property
    def source_size(self) -> float:
        return float(np.exp(self.vector[-3]))

    @property
    def box(self) -> Box:
        grid, radius = self.light.observation.grid, self.space.main.radius
        left, right, bottom, top = grid.extent
        smallest = SMALLEST * grid.pixel_scale
        size = np.log(smallest), np.log(max(LARGEST * radius, 2 * smallest)), 1.0
        source = [(left, right, radius), (bottom, top, radius), size, (-0.5, 0.5, 1.0), (-0.5, 0.5, 1.0)]
        return self.space.box.followed_by(Box.of(source))

    @cached_property
    def fit(self) -> TemplateFit:
        return self._fit_with(self._gaussians(self.light.observation.camera, self.vector))

    @property
    def cost(self) -> float:
        return self.fit.chi2 + self.prior_cost

    @property
    def prior_cost(self) -> float:
        return -2 * PRIOR_WEIGHT * self.space.log_prior(self.lens_vector)

    @property
    def values(self) -> Values:
        return self.space.describe(self.lens_vector)

    def improved(self, steps: int) -> "SmoothFit":
        box = self.box
        return minimise(SmoothFit.moved, self.moved(box.clip(self.vector)), box, steps, tolerance=1.0).best

    def moved(self, vector: Floats) -> "SmoothFit":
        return replace(self, vector=vector)

    def parabola(self) -> Parabola:
        camera, box = self.light.observation.camera, self.box
        slopes = camera.blur(derivatives(lambda vector: self._sharp(camera, vector), self.vector, box))
        prior = (
            np.pad(PRIOR_WEIGHT * term, (0, SOURCE_PARAMETERS))
            for term in self.space.prior_parabola(self.lens_vector)
        )
        return self.fit.parabola(slopes).plus(Parabola(*prior))

    def arcs(self, camera: Camera) -> Floats:
        """The lensed source as any camera would see it."""
        return camera.blur(self.sharp_arcs(camera))

    def sharp_arcs(self, camera: Camera) -> Floats:
        return self._sharp(camera, self.vector)

    @cached_property
    def counter_image_gain(self) -> float:
        """The rise in chi-squared when the images of one parity, whichever matter less, are left out.

        Any blob can pass for one image of a source. Only a lens also explains an image of the other parity.
        """
        camera = self.light.observation.camera
        halves = by_parity(
            self.space.lens(self.lens_vector), camera.grid, self._gaussians(camera, self.vector)
        )
        return min(self._fit_with(half).chi2 for half in halves) - self.fit.chi2

    def _fit_with(self, gaussians: Floats) -> TemplateFit:
        return self.light.fit.extended(self.light.observation.camera.blur(gaussians))

    def _sharp(self, camera: Camera, vector: Floats) -> Floats:
        return np.einsum("k,kyx->yx", self.fit.amplitudes[-len(WIDTHS) :], self._gaussians(camera, vector))

    def _gaussians(self, camera: Camera, vector: Floats) -> Floats:
        """The unblurred image of each of the source's Gaussians."""
        lens = self.space.lens(vector[:-SOURCE_PARAMETERS])
        image_x, image_y, log_size, e1, e2 = vector[-SOURCE_PARAMETERS:]
        middle_x, middle_y = trace(lens, image_x, image_y)
        covariance = np.exp(2 * log_size) * shape_matrix(complex(e1, e2))

        def brightness(x: Floats, y: Floats) -> Floats:
            return concentric(squared_distance(x - middle_x, y - middle_y, covariance), WIDTHS)

        return sharp_image(camera, lens, brightness)
