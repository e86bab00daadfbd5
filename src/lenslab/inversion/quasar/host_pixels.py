"""A pixel source for the arms and knots of a host, where its Gaussians leave any."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.light.source_frame import Focus, SourceFrame, SourceMesh
from lenslab.inversion.light.source_grid import prior_following
from lenslab.inversion.linear.evidence import SourcePrior
from lenslab.inversion.mass.lens_equation import trace
from lenslab.inversion.quasar.astrometry import source_and_offsets
from lenslab.inversion.quasar.model import QuasarFit

STRUCTURE = 1.5  # root-mean-square significance of the residuals on the arcs; noise alone gives at most 1
ON_ARCS = 2.0  # standard deviations of a pixel
SIDES = (28, 50)  # of the mesh
REACH = (0.3, 1.1)  # its half-width, in Einstein radii
CORE = 0.3  # of that, beyond which its pixels grow
FLOOR = 0.1  # of the brightest structure: how much the prior allows where none has been seen


class PixelHost(NamedTuple):
    frame: SourceFrame
    prior: SourcePrior
    strength: float | None
    wings: Floats  # what the PSF beyond its core scatters from these pixels
    oversampling: int

    @property
    def is_used(self) -> bool:
        return self.oversampling > 1


def no_pixels(grid: Grid) -> PixelHost:
    """One pixel, which no ray reaches."""
    mesh = SourceMesh(Grid((2, 2), grid.pixel_scale, (1e6, 1e6)))
    return PixelHost(SourceFrame.fixed(mesh), SourcePrior(np.ones((2, 2))), 1.0, np.zeros(grid.shape), 1)


def leftover(fit: QuasarFit) -> float:
    """The root-mean-square significance of the residuals on the arcs."""
    residual = fit.light.residual
    on_arcs = fit.arcs * np.sqrt(residual.weights) > ON_ARCS
    return float(np.sqrt(np.mean(residual.significance()[on_arcs] ** 2))) if on_arcs.any() else 0.0


def host_pixels(fit: QuasarFit, before: PixelHost, kernel: Floats, fineness: float) -> PixelHost:
    """A new mesh round the quasar, whose prior follows any pixels of `fit`. `kernel` is the whole PSF."""
    if not before.is_used and leftover(fit) < STRUCTURE:
        return before
    light, observation, mesh = fit.light, fit.model.band.observation, _mesh(fit, fineness)
    frame = SourceFrame.of(observation.grid, fit.arcs, fit.lens, mesh)
    if not light.source.any():
        return PixelHost(
            frame, SourcePrior((mesh.areas.min() / mesh.areas) ** 0.5, 2.0), None, before.wings, 2
        )
    wings = replace(observation.camera, psf=kernel).blur(light.sharp_arcs()) - light.arcs
    prior = prior_following(light.source, light.mesh, mesh, observation.weights)
    return PixelHost(frame, replace(prior, envelope=prior.envelope + FLOOR), None, wings, 2)


def _mesh(fit: QuasarFit, fineness: float) -> SourceMesh:
    observation, (source, _) = fit.model.band.observation, source_and_offsets(fit.lens, fit.images)
    x, y = trace(fit.lens, *observation.grid.points())
    lit = replace(observation, image=fit.arcs + fit.light.residual.image).significance() > 3 * ON_ARCS
    distances = np.maximum(np.abs(x - source.real), np.abs(y - source.imag))[lit]
    limits = np.multiply(REACH, fit.model.space.main.radius)
    reach = float(np.clip(1.15 * np.quantile(np.r_[distances, 0], 0.99), *limits))
    side = round(fineness * np.clip(np.sqrt(lit.sum() / 3), *SIDES))
    focus = Focus(source.real, source.imag, CORE * reach)
    scale = 2 * focus.core * np.arcsinh(1 / CORE) / side
    return SourceMesh(Grid((side, side), scale, (source.real, source.imag)), focus)
