"""Where the source's pixels lie: crowded round its peak, and moving with it as the lens changes."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lenslab.arrays import Floats
from lenslab.inversion.forward import by_parity
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.mass.lens_equation import Lens, trace

MAX_PLAIN_SIDE = 200  # pixels of the plain grid on which a source is reported
BRIGHT = 0.05  # of the arcs' peak: fainter rays would have no weight in the frame


class Focus(NamedTuple):
    """A place round which pixels are smallest. Beyond `core` they grow in proportion to their distance."""

    x: float
    y: float
    core: float

    def squeeze(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self._through(np.arcsinh, x, y)

    def spread(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The inverse of `squeeze`."""
        return self._through(np.sinh, x, y)

    def stretch(self, x: Floats, y: Floats) -> Floats:
        """The factor by which `spread` multiplies areas."""
        return np.cosh((x - self.x) / self.core) * np.cosh((y - self.y) / self.core)

    def _through(self, function: np.ufunc, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        core = self.core
        return self.x + core * function((x - self.x) / core), self.y + core * function((y - self.y) / core)


@dataclass(frozen=True)
class SourceMesh:
    """The source's pixels: those of `grid`, spread out round any `focus`."""

    grid: Grid
    focus: Focus | None = None

    def onto_grid(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self.focus.squeeze(x, y) if self.focus else (x, y)

    def points(self) -> tuple[Floats, Floats]:
        """Where each pixel lies in the source plane."""
        return self.focus.spread(*self.grid.points()) if self.focus else self.grid.points()

    @property
    def areas(self) -> Floats:
        stretch = self.focus.stretch(*self.grid.points()) if self.focus else np.ones(self.grid.shape)
        return stretch * self.grid.pixel_scale**2

    def peak(self, pixels: Floats) -> tuple[float, float]:
        """The centroid of what lies above half their maximum."""
        weights = (pixels - pixels.max() / 2).clip(0) * self.areas + np.finfo(float).tiny
        x, y = (float(np.average(axis, weights=weights)) for axis in self.points())
        return x, y

    def read(self, pixels: Floats, x: Floats, y: Floats) -> Floats:
        """The values at these positions, interpolated as the forward model does."""
        column, row = self.grid.locate(*self.onto_grid(x, y))
        return ndimage.map_coordinates(pixels, [row, column], order=1, mode="grid-constant")

    def on_plain(self, pixels: Floats) -> Floats:
        """These values on the grid `plain`."""
        return self.read(pixels, *self.plain.points()) if self.focus else pixels

    def shifted(self, x: float, y: float) -> "SourceMesh":
        grid = replace(self.grid, centre=(self.grid.centre[0] + x, self.grid.centre[1] + y))
        return SourceMesh(grid, self.focus and Focus(self.focus.x + x, self.focus.y + y, self.focus.core))

    @property
    def plain(self) -> Grid:
        """Equal pixels over the same area."""
        return (
            plain_grid(np.reshape(self.points(), (2, -1)), self.grid.pixel_scale) if self.focus else self.grid
        )


def plain_grid(points: Floats, finest: float) -> Grid:
    """Equal pixels that cover these points, of side `finest` unless that takes too many."""
    low, high = points.min(axis=1), points.max(axis=1)
    scale = max(finest, float(max(high - low)) / MAX_PLAIN_SIDE)
    columns, rows = (np.round((high - low) / scale).astype(int) + 1).tolist()
    return Grid((rows, columns), scale, tuple(((low + high) / 2).tolist()))


@dataclass(frozen=True, eq=False)
class FramedLens:
    """A lens, then the map landing -> matrix . landing + offset, then that onto the grid of a mesh."""

    lens: Lens
    matrix: Floats
    offset: Floats
    mesh: SourceMesh

    def landing(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Where rays meet the plane of the mesh."""
        return self.framing(*trace(self.lens, x, y))

    def framing(self, u: Floats, v: Floats) -> tuple[Floats, Floats]:
        """Where positions in the lens's own source plane lie in the plane of the mesh."""
        (xx, xy), (yx, yy) = self.matrix.tolist()
        shift_x, shift_y = self.offset.tolist()
        return xx * u + xy * v + shift_x, yx * u + yy * v + shift_y

    def unframed(self, position: Floats) -> Floats:
        """The inverse of `framing`."""
        return np.linalg.solve(self.matrix, position - self.offset)

    def deflection(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        u, v = self.mesh.onto_grid(*self.landing(x, y))
        return x - u, y - v


@dataclass(frozen=True, eq=False)
class SourceFrame:
    """A mesh that shifts and stretches with the source, so that rays through its upright images land alike.

    On a fixed mesh the prior would favour whichever lens makes the source smoothest, which in doubles biases
    the Einstein radius low. Here a lens is judged only by how well it makes the images agree.
    """

    mesh: SourceMesh
    rays: Floats  # x and y
    landings: Floats  # on `mesh`
    weights: Floats

    @classmethod
    def of(cls, image_grid: Grid, arcs: Floats, lens: Lens, mesh: SourceMesh) -> "SourceFrame":
        """The frame in which `mesh` lies in the true source plane of this `lens`."""
        bright = arcs >= BRIGHT * arcs.max()
        x, y = (axis[bright] for axis in image_grid.points())
        weights = by_parity(lens, image_grid, arcs**2)[0][bright] + np.finfo(float).tiny
        return cls(mesh, np.array([x, y]), np.array(trace(lens, x, y)), weights / weights.sum())

    @classmethod
    def fixed(cls, mesh: SourceMesh) -> "SourceFrame":
        """The frame that follows no ray, and so stays where it is."""
        return cls(mesh, np.empty((2, 0)), np.empty((2, 0)), np.empty(0))

    def framed(self, lens: Lens) -> FramedLens:
        """With the affine map that, by least squares, undoes what `lens` changes in those landings."""
        landings = np.array(trace(lens, *self.rays))
        mean, target = landings @ self.weights, self.landings @ self.weights
        weighted = (landings - mean[:, None]) * self.weights
        steadying = (self.mesh.grid.pixel_scale / 4) ** 2 * np.eye(2)  # a point source has no shape to follow
        matrix = np.linalg.solve(weighted @ landings.T + steadying, weighted @ self.landings.T + steadying).T
        return FramedLens(lens, matrix, target - matrix @ mean, self.mesh)
