"""The smooth body of a source, whose cusp is finer than any mesh and whose wings are wider."""

from dataclasses import dataclass, field, replace

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.gauss_newton import derivatives
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.imaging.fine_camera import FineCamera
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.light.gaussians import MultiGaussian, concentric, shape_matrix
from lenslab.inversion.light.source_frame import FramedLens
from lenslab.jit import jit

FOOTPRINT = 0.45  # standard deviation, in gaps between rays: it keeps a thin line's flux to 4%
NEGLIGIBLE = 20.0  # the exponent beyond which a Gaussian is 0


@dataclass(frozen=True, eq=False)
class SourceBody:
    """Concentric Gaussians in the frame of a source's mesh, with the `amplitudes` that they last had."""

    light: MultiGaussian
    camera: FineCamera | Camera
    amplitudes: Floats = field(repr=False)

    @property
    def areas(self) -> Floats:
        """The flux of each Gaussian for an amplitude of 1."""
        return 2 * np.pi * np.square(self.light.widths)

    @property
    def reach(self) -> float:
        """The radius that holds all but a few per cent of the light."""
        fluxes = np.cumsum(self.amplitudes * self.areas)
        return 3 * self.light.widths[int(np.searchsorted(fluxes, 0.97 * fluxes[-1]))]

    def brightness(self, framed: FramedLens, camera: FineCamera | Camera) -> Floats:
        """At the rays of any camera."""
        return self._total(_footprints(framed, camera), self.light)

    def image(self, framed: FramedLens) -> Floats:
        return self.camera.observe(self.brightness(framed, self.camera))

    def templates(self, framed: FramedLens) -> Floats:
        """The image of each Gaussian, then what a rise and a fall in the centre and the shape would add."""
        light, rays = self.light, _footprints(framed, self.camera)
        slopes = derivatives(lambda vector: self._total(rays, light.at(vector)), light.vector, light.box)
        images = self.camera.observe(
            np.concatenate([_gaussians(rays, light, np.array(light.widths)), slopes])
        )
        return np.concatenate([images, -images[len(light.widths) :]])

    def after(self, amplitudes: Floats) -> "SourceBody":
        """Moved as these amplitudes of its templates ask."""
        light, (own, rise, fall) = self.light, np.split(amplitudes, [-8, -4])
        return replace(self, light=light.at(light.box.clip(light.vector + rise - fall)), amplitudes=own)

    def within(self, count: int) -> "SourceBody":
        """With only this many of the narrowest Gaussians."""
        light = replace(self.light, widths=self.light.widths[:count])
        return replace(self, light=light, amplitudes=self.amplitudes[:count])

    def on(self, grid: Grid) -> Floats:
        """Each Gaussian for an amplitude of 1, spread enough that these pixels keep its flux."""
        widths = np.hypot(self.light.widths, grid.pixel_scale / 2)
        peaks = np.square(self.light.widths / widths)
        return peaks[:, None, None] * concentric(self.light.squared_radii(*grid.points()), widths)

    def _total(self, rays: Floats, light: MultiGaussian) -> Floats:
        lit = np.flatnonzero(self.amplitudes)
        return np.tensordot(self.amplitudes[lit], _gaussians(rays, light, np.array(light.widths)[lit]), 1)


def _footprints(framed: FramedLens, camera: FineCamera | Camera) -> Floats:
    """Where each ray lands, then the xx, xy and yy of the covariance of the patch that it stands for.

    A cusp's image is thinner than the gap between rays, and would otherwise break up into beads.
    """
    x, y = framed.landing(*camera.rays)
    width = FOOTPRINT / (camera.oversampling if isinstance(camera, Camera) else 1)
    (x_up, x_along), (y_up, y_along) = (np.gradient(width * axis, axis=(-2, -1)) for axis in (x, y))
    return np.array([x, y, x_up**2 + x_along**2, x_up * y_up + x_along * y_along, y_up**2 + y_along**2])


def _gaussians(rays: Floats, light: MultiGaussian, widths: Floats) -> Floats:
    stack = _averaged(rays.reshape(5, -1), light.x, light.y, shape_matrix(light.shape), widths**2)
    return stack.reshape(len(widths), *rays.shape[1:])


@jit()
def _averaged(rays: Floats, middle_x: float, middle_y: float, shape: Floats, variances: Floats) -> Floats:
    """Each Gaussian over each footprint, whose covariances add."""
    stack = np.zeros((len(variances), rays.shape[1]))
    for k, variance in enumerate(variances):
        own_xx, own_xy, own_yy = variance * shape[0, 0], variance * shape[0, 1], variance * shape[1, 1]
        for i in range(rays.shape[1]):
            x, y = rays[0, i] - middle_x, rays[1, i] - middle_y
            xx, xy, yy = rays[2, i] + own_xx, rays[3, i] + own_xy, rays[4, i] + own_yy
            determinant, scaled = xx * yy - xy * xy, yy * x * x - 2 * xy * x * y + xx * y * y
            if scaled < 2 * NEGLIGIBLE * determinant:
                stack[k, i] = variance / np.sqrt(determinant) * np.exp(-scaled / (2 * determinant))
    return stack
