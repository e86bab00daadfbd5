"""A galaxy as a sum of Gaussians."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lenslab.arrays import Floats
from lenslab.inversion.gauss_newton import Box
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.imaging.grid import Grid

NARROWEST = 0.25  # pixels: a point source
MAX_ELLIPTICITY = 0.7  # of each component: an edge-on disc, and still below 1 when both reach it
MARGIN = 10  # pixels beyond the edge from which light is blurred in; the rest is taken to be like the edge
_REACH = 6  # standard deviations, beyond which a Gaussian is not evaluated


def shape_matrix(shape: complex) -> Floats:
    """The covariance, with unit determinant, of a Gaussian of this ellipticity."""
    e1, e2, squared = shape.real, shape.imag, abs(shape) ** 2
    return np.array([[1 + squared + 2 * e1, 2 * e2], [2 * e2, 1 + squared - 2 * e1]]) / (1 - squared)


def squared_distance(x: Floats, y: Floats, covariance: Floats) -> Floats:
    """Of offsets (x, y) from the middle of a Gaussian, in standard deviations."""
    (xx, xy), (_, yy) = covariance.tolist()
    determinant = xx * yy - xy**2
    return (yy / determinant * x - 2 * xy / determinant * y) * x + xx / determinant * y**2


def concentric(squared_radii: Floats, widths: ArrayLike) -> Floats:
    """A stack of Gaussians with peaks of 1, one for each standard deviation."""
    exponents = np.multiply.outer(-0.5 / np.square(widths), squared_radii)
    return np.exp(np.maximum(exponents, -50, out=exponents), out=exponents)  # exp is slow to underflow


def widths_up_to(widest: float, pixel_scale: float, ratio: float) -> tuple[float, ...]:
    """Standard deviations from a point source to `widest`, each about `ratio` times the last."""
    narrowest = NARROWEST * pixel_scale
    count = 1 + max(round(np.log(widest / narrowest) / np.log(ratio)), 1)
    return tuple(np.geomspace(narrowest, widest, count).tolist())


@dataclass(frozen=True)
class MultiGaussian:
    """Concentric Gaussians of one ellipticity. One fit may move each coordinate by `max_shift`."""

    x: float
    y: float
    widths: tuple[float, ...]
    max_shift: float = 0.0
    shape: complex = 0j

    @property
    def vector(self) -> Floats:
        return np.array([self.x, self.y, self.shape.real, self.shape.imag])

    @property
    def box(self) -> Box:
        centre = [
            (middle - self.max_shift, middle + self.max_shift, self.max_shift) for middle in (self.x, self.y)
        ]
        return Box.of(centre + 2 * [(-MAX_ELLIPTICITY, MAX_ELLIPTICITY, 1.0)])

    def at(self, vector: Floats) -> "MultiGaussian":
        x, y, e1, e2 = vector.tolist()
        return replace(self, x=x, y=y, shape=complex(e1, e2))

    def squared_radii(self, x: Floats, y: Floats) -> Floats:
        """Of the ellipses through these positions."""
        return squared_distance(x - self.x, y - self.y, shape_matrix(self.shape))

    def templates(self, camera: Camera) -> Floats:
        """One image for each width, as the camera sees it."""
        margin = min(max(camera.psf.shape) // 2, MARGIN)
        wider, (rows, columns) = camera.widened(margin), camera.grid.shape
        return wider.blur_extended(self.gaussians(wider.grid))[
            :, margin : margin + rows, margin : margin + columns
        ]

    def gaussians(self, grid: Grid) -> Floats:
        """One unblurred image for each width, with a peak of 1."""
        images = np.zeros((len(self.widths), *grid.shape))
        for image, width in zip(images, self.widths, strict=True):
            self._add_gaussian(image, grid, width, 1.0)
        return images

    def total(self, grid: Grid, amplitudes: Floats) -> Floats:
        """The unblurred sum of the Gaussians."""
        image = np.zeros(grid.shape)
        for width, amplitude in zip(self.widths, amplitudes, strict=True):
            if amplitude:
                self._add_gaussian(image, grid, width, amplitude)
        return image

    def _add_gaussian(self, image: Floats, grid: Grid, width: float, amplitude: float) -> None:
        """In units of pixels. Widening by a pixel's own variance stands in for integrating over it."""
        covariance = width**2 * grid.to_pixels @ shape_matrix(self.shape) @ grid.to_pixels.T + np.eye(2) / 12
        column, row = grid.locate(np.array(self.x), np.array(self.y))
        columns, rows = (
            slice(min(max(int(middle - reach), 0), side), min(max(int(middle + reach) + 2, 0), side))
            for middle, reach, side in zip(
                (column, row), _REACH * np.sqrt(covariance.diagonal()), grid.shape[::-1], strict=True
            )
        )
        x, y = np.arange(columns.start, columns.stop) - column, np.arange(rows.start, rows.stop) - row
        image[rows, columns] += amplitude * np.exp(-0.5 * squared_distance(x, y[:, None], covariance))
