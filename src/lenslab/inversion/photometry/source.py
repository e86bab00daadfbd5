"""The flux and the size of a source that was reconstructed on pixels, with the wings that those miss."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from lenslab.arrays import Floats
from lenslab.inversion.fit.result import LensFit
from lenslab.inversion.forward import sharp_image
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.imaging.psf import core_centre
from lenslab.inversion.light.gaussians import squared_distance
from lenslab.inversion.measurement import Measurement

SUBDIVISION = 3  # of each pixel's side, so that the curve of growth is smooth
DRAWS = 30  # of the source, which give the error of its radius to 13%
WING_WIDTHS = np.array([1.0, 2.0])  # standard deviations, in half-light radii: as far as a disc's light goes


@dataclass(frozen=True, eq=False)
class GrowthCurve:
    """The `enclosed` flux within ellipses shaped as the light is, whose intermediate axes are `radii`."""

    centre: Floats
    shape: Floats  # a covariance of unit determinant
    radii: Floats
    enclosed: Floats

    @classmethod
    def of(cls, fluxes: Floats, grid: Grid) -> "GrowthCurve":
        light = np.kron(fluxes, np.ones((SUBDIVISION, SUBDIVISION))) / SUBDIVISION**2
        fine = Grid(light.shape, grid.pixel_scale / SUBDIVISION, grid.centre)
        points, light = np.reshape(fine.points(), (2, -1)), light.ravel()
        centre, covariance = points @ light / light.sum(), np.cov(points, aweights=light, ddof=0)
        shape = covariance / np.sqrt(np.linalg.det(covariance))
        x, y = points - centre[:, None]
        radii = np.sqrt(squared_distance(x, y, shape))
        outward = np.argsort(radii)
        return cls(centre, shape, radii[outward], light[outward].cumsum())

    @property
    def flux(self) -> float:
        return float(self.enclosed[-1])

    @property
    def half_light_radius(self) -> float:
        return float(np.interp(self.flux / 2, self.enclosed, self.radii))

    def wings(self, x: Floats, y: Floats) -> Floats:
        """A stack of broad Gaussians of this shape, each with a flux of 1."""
        squared = squared_distance(x - self.centre[0], y - self.centre[1], self.shape)
        variances = (WING_WIDTHS * self.half_light_radius) ** 2
        return np.array(
            [np.exp(-squared / (2 * variance)) / (2 * np.pi * variance) for variance in variances]
        )

    def with_wings(self, fluxes: Floats) -> "GrowthCurve":
        widths = WING_WIDTHS * self.half_light_radius
        radii = np.union1d(self.radii, np.linspace(0, 5 * widths.max(), 200))
        wings = (1 - np.exp(-0.5 * np.divide.outer(radii, widths) ** 2)) @ fluxes
        return replace(self, radii=radii, enclosed=np.interp(radii, self.radii, self.enclosed) + wings)


def wing_images(fit: LensFit) -> Floats:
    """The wings through the lens and the PSF, on the area that was searched."""
    camera = replace(fit.observation.camera, oversampling=2)
    return (
        camera.blur(sharp_image(camera, fit.lens, _growth(fit, fit.source).wings))
        * camera.grid.pixel_scale**2
    )


def source_flux_and_radius(fit: LensFit, wings: Floats) -> tuple[Measurement, Measurement]:
    """With `wings` of these fluxes. Half of what they change joins the errors, as the galaxy can mimic them.

    The flux is as uncertain as the magnification. Most of that doubt lies in the wings, so the radius is too.
    """
    pixels = _growth(fit, fit.source)
    whole, of_lens = pixels.with_wings(wings), fit.uncertainties["magnification"] / fit.magnification
    noise = np.random.default_rng(0).standard_normal((DRAWS, *fit.source.shape)) * fit.source_uncertainty
    draws = [
        _growth(fit, np.abs(source)).half_light_radius for source in fit.source + noise * (fit.source > 0)
    ]
    flux, radius = whole.flux, whole.half_light_radius
    of_radius = [radius * of_lens, (radius - pixels.half_light_radius) / 2, float(np.std(draws))]
    return (
        Measurement(flux, float(np.hypot(flux * of_lens, (flux - pixels.flux) / 2))),
        Measurement(radius, float(np.linalg.norm(of_radius)), "arcsec"),
    )


def brightest_point(fit: LensFit) -> tuple[float, float]:
    """Of the source once it is smoothed over a pixel: the centre of the top fifth of its peak."""
    smooth = ndimage.gaussian_filter(fit.source, 1.0, mode="constant")
    row, column = core_centre(smooth, 0.8)
    x, y = fit.source_grid.position(np.array(column), np.array(row))
    return float(x), float(y)


def _growth(fit: LensFit, source: Floats) -> GrowthCurve:
    return GrowthCurve.of(source * (fit.source_grid.pixel_scale / fit.grid.pixel_scale) ** 2, fit.source_grid)
