"""What is reported of a source, whether it is made of pixels, a smooth body or both."""

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.light.source_frame import plain_grid
from lenslab.inversion.model.image_model import ImageFit


def magnification(fit: ImageFit) -> float:
    """The flux of the images over that of the source."""
    seen = fit.sharp_arcs().sum() * fit.band.observation.grid.pixel_scale**2
    chosen, areas = _parts(fit)
    own = areas @ fit.solution.amplitudes[chosen] / abs(np.linalg.det(fit.framed.matrix))
    return float(seen / own) if own else 0.0


def flux_uncertainty(fit: ImageFit) -> float:
    """The standard deviation of the source's flux, as a share of it."""
    chosen, areas = _parts(fit)
    variance = areas @ fit.solution.covariance_of(chosen) @ areas
    return float(np.sqrt(variance) / (areas @ fit.solution.amplitudes[chosen] or np.inf))


def on_plain_grid(fit: ImageFit, scatter: Floats) -> tuple[Grid, Floats, Floats]:
    """Equal pixels that hold the source, its brightness there, and the standard deviation of that.

    `scatter` is that of the mesh's own pixels.
    """
    mesh, body = fit.mesh, fit.body
    if body is None:
        return mesh.plain, mesh.on_plain(fit.source), mesh.on_plain(scatter)
    corners = body.light.vector[:2, None] + body.reach * np.array([-1, 1])
    grid = plain_grid(np.hstack([np.reshape(mesh.points(), (2, -1)), corners]), mesh.grid.pixel_scale)
    gaussians, (x, y) = body.on(grid), grid.points()
    covariance = fit.solution.covariance_of(fit.body_start + np.arange(len(gaussians)))
    variance = np.sum(np.tensordot(covariance, gaussians, 1) * gaussians, axis=0).clip(0)
    brightness = mesh.read(fit.source, x, y) + np.tensordot(body.amplitudes, gaussians, 1)
    return grid, brightness, np.sqrt(mesh.read(scatter, x, y) ** 2 + variance)


def _parts(fit: ImageFit) -> tuple[Ints, Floats]:
    """Which amplitudes are those of the source's pixels and Gaussians, and the area of each."""
    gaussians = fit.body.areas if fit.body else np.empty(0)
    chosen = np.r_[: fit.source.size, fit.body_start + np.arange(len(gaussians))]
    return chosen, np.r_[fit.mesh.areas.ravel(), gaussians]
