"""The covariance of a quasar's fit."""

import numpy as np
from scipy import ndimage
from scipy.linalg import cho_solve, eigh

from lenslab.arrays import Floats
from lenslab.inversion.linear.nonnegative import cholesky
from lenslab.inversion.quasar.model import QuasarFit

PATCH = 2.0  # times the image's resolution: residuals within this distance are taken to share one cause


def covariance(fit: QuasarFit, rivals: Floats) -> Floats:
    """Of the vector, with the PSF and all the light integrated out.

    The curvature alone would take every pixel's error as independent, and the model as right. So along any
    direction in which patches of the residuals pull harder than noise would, the sandwich estimate stands.
    The scatter of the `rivals`, vectors that were found on other meshes of the source, is added.
    """
    light, scale = fit.light, fit.box.scale
    data = light.parabola_along(fit.slopes).curvature * np.outer(scale, scale)
    curvature = data + fit.prior_parabola().curvature * np.outer(scale, scale) + np.eye(len(scale))
    width = PATCH * light.residual.resolution
    pulls = _unabsorbed(fit) * scale[:, None, None] * light.residual.image * light.residual.weights
    patches = ndimage.gaussian_filter(pulls, (0, width, width), mode="constant").reshape(len(pulls), -1)
    scatter = 4 * np.pi * width**2 * patches @ patches.T
    excess, axes = eigh(scatter - data, curvature)
    shifts = rivals - fit.vector
    return (axes * (1 + excess.clip(0))) @ axes.T * np.outer(scale, scale) + shifts.T @ shifts / max(
        len(shifts), 1
    )


def lensed_covariance(fit: QuasarFit) -> Floats:
    """Of the amplitudes of the host's Gaussians and then of the point images, for a known lens."""
    size, count = len(fit.light.solution.amplitudes), len(fit.host_amplitudes) + len(fit.images)
    return fit.light.solution.covariance_of(np.arange(size - count, size))


def _unabsorbed(fit: QuasarFit) -> Floats:
    """The image's derivatives, less what the linear amplitudes can take up of each."""
    light = fit.light
    free, pixels = np.flatnonzero(light.solution.amplitudes), light.source.size
    overlap = light.design_times(fit.slopes * light.residual.weights)
    response = np.zeros(overlap.shape)
    response[free] = cho_solve(
        (cholesky(light.solution.matrix, free), True), overlap[free], check_finite=False
    )
    arcs = [light.band.forward.render(light.framed, source) for source in response[:pixels].T]
    return fit.slopes - np.array(arcs) - np.tensordot(response[pixels:].T, light.band.templates.images, 1)
