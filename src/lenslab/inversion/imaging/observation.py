"""An image with the weight of each pixel and the camera that took it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from lenslab.arrays import Floats
from lenslab.inversion.imaging import psf
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.imaging.grid import Grid

CORE_SIDE = 11  # pixels of the PSF that a search keeps: its wings change no ranking
SMALL_IMAGE = 1200  # pixels: so few leave a lens's images barely resolved
_SHARES = np.geomspace(0.002, 2, 31)


@dataclass(frozen=True, eq=False)
class Observation:
    """`weights` are inverse variances. Where a pixel is unusable, both it and its weight are zero."""

    image: Floats
    weights: Floats
    camera: Camera

    @property
    def grid(self) -> Grid:
        return self.camera.grid

    def window(self, x: float, y: float, half_width: float) -> tuple[slice, slice]:
        return self.grid.window(x, y, half_width)

    def cropped(self, window: tuple[slice, slice]) -> "Observation":
        """Part of the image. Positions on the sky keep their coordinates."""
        camera = replace(self.camera, grid=self.grid.cropped(window))
        return Observation(self.image[window], self.weights[window], camera)

    def around(self, x: float, y: float, half_width: float) -> "Observation":
        return self.cropped(self.window(x, y, half_width))

    def binned(self, factor: int) -> "Observation":
        """Means of blocks of pixels. A block with an unusable pixel is averaged over the rest."""
        rows, columns = (side // factor for side in self.grid.shape)
        whole = self.cropped((slice(0, rows * factor), slice(0, columns * factor)))
        usable = whole.weights > 0
        variance = np.divide(1, whole.weights, out=np.zeros(usable.shape), where=usable)
        count, total, spread = (
            layer.reshape(rows, factor, columns, factor).sum(axis=(1, 3))
            for layer in (usable, whole.image, variance)
        )
        grid = replace(whole.grid, shape=(rows, columns), pixel_scale=factor * self.grid.pixel_scale)
        weights = np.divide(count**2, spread, out=np.zeros(grid.shape), where=count > 0)
        return Observation(total / count.clip(1), weights, Camera(grid, psf.binned(self.camera.psf, factor)))

    def coarsened(self, factor: float) -> "Observation":
        """A cheap copy for searching: binned by about `factor`, with only the core of the PSF."""
        coarse = self.binned(max(min(round(factor), min(self.grid.shape) // 4), 1))
        oversampling = 2 if coarse.grid.size < SMALL_IMAGE else 1
        return replace(
            coarse, camera=Camera(coarse.grid, psf.trimmed(coarse.camera.psf, CORE_SIDE), oversampling)
        )

    def minus(self, model: Floats | np.floating) -> "Observation":
        return replace(self, image=np.where(self.weights > 0, self.image - model, 0.0))

    def tolerating(self, error: Floats) -> "Observation":
        """The same image, with this expected error of the model added to the noise in quadrature."""
        return replace(self, weights=self.weights / (1 + self.weights * error**2))

    def share_of(self, light: Floats) -> float:
        """The fractional error of `light` that makes this image likeliest as a residual."""
        usable = self.weights > 0
        squared, light = (self.image**2 * self.weights)[usable], (light**2 * self.weights)[usable]
        variances = 1 + np.outer(_SHARES**2, light)
        return float(_SHARES[np.sum(squared / variances + np.log(variances), axis=1).argmin()])

    @property
    def resolution(self) -> float:
        """The width, in pixels, of the Gaussian filter that picks out the smallest real features."""
        return max(1.0, psf.core_width(self.camera.psf))

    def smoothed(self, width: float | None = None) -> Floats:
        """The image under a Gaussian filter that bridges unusable pixels."""
        width = width or self.resolution
        share = ndimage.gaussian_filter((self.weights > 0).astype(float), width)
        return ndimage.gaussian_filter(self.image, width) / share.clip(1e-3)

    def significance(self) -> Floats:
        """The signal-to-noise ratio of a small feature at each pixel."""
        width = self.resolution
        whitened = self.image * np.sqrt(self.weights)
        return ndimage.gaussian_filter(whitened, width, mode="constant") * 2 * np.sqrt(np.pi) * width
