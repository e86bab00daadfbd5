"""How the sky becomes pixels: rays through each pixel, averaged, then blurred."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.imaging.grid import Grid


@dataclass(frozen=True, eq=False)
class Camera:
    """An image `grid`, an odd-sized `psf` of unit sum, and `oversampling` squared rays through each pixel."""

    grid: Grid
    psf: Floats = field(default_factory=lambda: np.ones((1, 1)), repr=False)
    oversampling: int = 1

    @cached_property
    def rays(self) -> tuple[Floats, Floats]:
        """The x and y of every ray, indexed [ray within its pixel, row, column]."""
        steps = (np.arange(self.oversampling) + 0.5) / self.oversampling - 0.5
        x, y = self.grid.points()
        step_x, step_y = (self.grid.pixel_sides @ np.reshape(np.meshgrid(steps, steps), (2, -1)))[
            ..., None, None
        ]
        return x + step_x, y + step_y

    def widened(self, margin: int) -> "Camera":
        """With this many more pixels on every side. It is kept, with its transform of the PSF."""
        if margin not in self._widened:
            rows, columns = (side + 2 * margin for side in self.grid.shape)
            self._widened[margin] = replace(self, grid=replace(self.grid, shape=(rows, columns)))
        return self._widened[margin]

    @cached_property
    def _widened(self) -> dict[int, "Camera"]:
        return {}

    def blur(self, images: Floats) -> Floats:
        """Convolve an image, or a stack of them, with the PSF. The sky beyond the edges counts as dark."""
        if self.psf.size == 1:
            return images
        from scipy import fft  # slow to import, and a perfect telescope never needs it

        (rows, columns), (top, left) = self.grid.shape, (n // 2 for n in self.psf.shape)
        padded, transfer = self._transfer
        blurred = fft.irfft2(fft.rfft2(images, padded) * transfer, padded)
        return blurred[..., top : top + rows, left : left + columns]

    def observe(self, brightness: Floats) -> Floats:
        """What the pixels record of a surface brightness at the `rays`, or of a stack of them."""
        return self.blur(brightness.mean(axis=-3))

    def blur_extended(self, images: Floats) -> Floats:
        """Like `blur`, for light that carries on beyond the edges."""
        return self.blur(images) / self._coverage

    def blur_transposed(self, images: Floats) -> Floats:
        """Apply the transpose of `blur`, which is to convolve with the PSF turned through 180 degrees."""
        return self.blur(images[..., ::-1, ::-1])[..., ::-1, ::-1]

    @cached_property
    def _coverage(self) -> Floats:
        """The share of the PSF that falls inside the image."""
        return self.blur(np.ones(self.grid.shape))

    @cached_property
    def _transfer(self) -> tuple[list[int], Floats]:
        """A padded shape in which nothing wraps round into the image, and the PSF's transform on it."""
        from scipy import fft

        sides = zip(self.grid.shape, self.psf.shape, strict=True)
        padded = [fft.next_fast_len(max(side + kernel // 2, kernel), real=True) for side, kernel in sides]
        return padded, fft.rfft2(self.psf, padded)
