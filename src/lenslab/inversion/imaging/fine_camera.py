"""A camera whose PSF lies on a finer grid than its pixels, as point sources and thin arcs need.

The PSF is that of a star's image, so it already holds the pixel's own area. The sky is therefore blurred on
the fine grid and then sampled at the pixels' centres, not averaged over them.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from lenslab.arrays import Complexes, Floats
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.imaging.grid import Grid

RAYS = 70_000  # beyond this many, the fine grid has 2 samples across a pixel and not 3
KNEE = 0.03  # of the PSF's peak
MARGIN = 4  # pixels beyond the edge from which light is blurred in


@dataclass(frozen=True, eq=False)
class FineCamera:
    """`psf` has `factor` samples across a pixel. Each is the share of a star's light in a pixel there."""

    grid: Grid
    psf: Floats = field(repr=False)
    factor: int

    @classmethod
    def of(cls, camera: Camera, factor: int | None = None) -> "FineCamera":
        """The PSF is interpolated on a scale that is logarithmic in its core, which would otherwise ring."""
        factor = factor or (3 if 9 * camera.grid.size < RAYS else 2)
        samples = np.indices([factor * (side - 1) + 1 for side in camera.psf.shape]) / factor
        knee = KNEE * camera.psf.max()
        fine = ndimage.map_coordinates(np.arcsinh(camera.psf / knee), samples, mode="mirror")
        return cls(camera.grid, knee * np.sinh(fine), factor)

    @cached_property
    def rays(self) -> tuple[Floats, Floats]:
        """The x and y of each point of the fine grid."""
        rows, columns = np.indices(self._shape) / self.factor - MARGIN
        return self.grid.position(columns, rows)

    def spectrum(self, brightness: Floats) -> Complexes:
        """The transform of a surface brightness at the `rays`, in flux a pixel, or of a stack of them."""
        return fft.rfft2(brightness / self.factor**2, self._padded)

    def point_spectra(self, positions: Complexes) -> Complexes:
        """The transform of a point of unit flux at each position."""
        column, row = (self.factor * (at + MARGIN) for at in self.grid.locate(positions.real, positions.imag))
        up = np.exp(-2j * np.pi * np.outer(row, fft.fftfreq(self._padded[0])))
        along = np.exp(-2j * np.pi * np.outer(column, fft.rfftfreq(self._padded[1])))
        return up[:, :, None] * along[:, None, :]

    def image(self, spectra: Complexes) -> Floats:
        """What the pixels record of each spectrum."""
        rows, columns = self._centres
        return fft.irfft(fft.ifft(spectra * self._transfer, axis=-2)[..., rows, :], self._padded[1])[
            ..., columns
        ]

    def observe(self, brightness: Floats) -> Floats:
        """What the pixels record of a surface brightness at the `rays`, or of a stack of them."""
        return self.image(self.spectrum(brightness))

    def through_bumps(self, spectrum: Complexes, width: float, offsets: Floats) -> Floats:
        """The image through each PSF that is one Gaussian of unit height. All lengths are in fine samples."""
        squared = np.add.outer(fft.fftfreq(self._padded[0]) ** 2, fft.rfftfreq(self._padded[1]) ** 2)
        bump = 2 * np.pi * width**2 * np.exp(-2 * (np.pi * width) ** 2 * squared)
        blurred, (rows, columns) = fft.irfft2(spectrum * bump, self._padded), self._centres
        return np.array([blurred[np.ix_(rows - up, columns - right)] for up, right in offsets.astype(int)])

    def with_bumps(self, width: float, offsets: Floats, heights: Floats) -> "FineCamera":
        """With those Gaussians added to the PSF."""
        up, along = (
            np.exp(-0.5 * (np.subtract.outer(at, np.arange(side) - side // 2) / width) ** 2)
            for at, side in zip(offsets.T, self.psf.shape, strict=True)
        )
        return replace(self, psf=self.psf + (up.T * heights) @ along)

    @property
    def throughput(self) -> float:
        """The light in the image of a unit point, which bumps move away from 1."""
        return float(self.psf.sum() / self.factor**2)

    @property
    def kernel(self) -> Floats:
        """The PSF on whole pixels."""
        return self.psf[:: self.factor, :: self.factor]

    @property
    def _shape(self) -> list[int]:
        return [self.factor * (side + 2 * MARGIN - 1) + 1 for side in self.grid.shape]

    @cached_property
    def _centres(self) -> list[np.ndarray]:
        return [self.factor * (MARGIN + np.arange(side)) for side in self.grid.shape]

    @cached_property
    def _padded(self) -> list[int]:
        sides = zip(self._shape, self.psf.shape, strict=True)
        return [fft.next_fast_len(max(side + kernel // 2, kernel), real=True) for side, kernel in sides]

    @cached_property
    def _transfer(self) -> Complexes:
        padded = np.pad(
            self.psf, [(0, full - side) for full, side in zip(self._padded, self.psf.shape, strict=True)]
        )
        return fft.rfft2(np.roll(padded, [-(side // 2) for side in self.psf.shape], (0, 1)))
