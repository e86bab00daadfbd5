"""A smooth body for the source, in place of its pixels or beneath them, where the evidence asks for one.

Pixels alone round off a cusp and clip its wings. The lens makes up for that, above all with its slope.
"""

from dataclasses import replace

import numpy as np

from lenslab.inversion.imaging.fine_camera import FineCamera
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.imaging.psf import core_width
from lenslab.inversion.light.gaussians import MultiGaussian
from lenslab.inversion.light.source_body import SourceBody
from lenslab.inversion.light.source_frame import SourceMesh
from lenslab.inversion.linear.evidence import SourcePrior
from lenslab.inversion.model.image_model import ImageFit
from lenslab.inversion.model.lens_model import ModelFit
from lenslab.scatter import robust_scatter

GAUSSIANS = 20  # fewer cannot add up to one of a width between theirs, and the lens makes up for it
NARROWEST, WIDEST = 1 / 20, 0.7  # in image pixels, and in Einstein radii
CUSP = 0.2  # pixels: the widest that they cannot resolve
BODY_COST = 80.0  # its Occam factor in chi-squared: a dozen numbers, each known to a few per cent
SAMPLED = 0.6  # pixels: the least standard deviation of a PSF that can be interpolated
FINER = 10.0  # in chi-squared: what shows that a PSF holds the pixel's own area, as a star's image does
NEEDED = 9.0  # in chi-squared: three standard deviations
PLACINGS = 4  # steps of the body's centre and shape before the lens may move
STEPS = 8  # of the lens


def with_bodies(fit: ModelFit) -> ModelFit:
    """Whichever has the greatest evidence: pixels, a body, or both."""
    alone = _improved(fit, [_body_alone(band, fit.space.main.radius) for band in fit.bands])
    if _cost(alone) < _cost(fit):
        alone = sharp = _through_likelier_camera(alone)
        for _ in range(2):
            alone = _improved(alone, [*map(_tolerating_cusp, alone.bands, sharp.bands)])
    both = replace(fit, bands=tuple(map(_beneath, fit.bands, alone.bands)))
    best = min(fit, alone, both, key=_cost)
    return best if best is fit else _improved(best, [*map(_without_idle_wings, best.bands)])


def _cost(fit: ModelFit) -> float:
    return fit.prior_cost + sum(BODY_COST * bool(band.body) - 2 * band.log_evidence for band in fit.bands)


def _improved(fit: ModelFit, bands: list[ImageFit]) -> ModelFit:
    improved = replace(fit, bands=tuple(bands)).improved(STEPS)
    return improved.moved(improved.vector)


def _body_alone(fit: ImageFit, radius: float) -> ImageFit:
    """At the peak of the pixels, of which four remain and are held at zero."""
    band, camera = fit.band, fit.band.observation.camera
    x, y = fit.mesh.peak(fit.source)
    scale = camera.grid.pixel_scale
    widths = np.geomspace(NARROWEST * scale, WIDEST * radius, GAUSSIANS)
    light = MultiGaussian(x, y, tuple(widths.tolist()), max_shift=scale / 2)
    frame = replace(band.frame, mesh=SourceMesh(Grid((2, 2), fit.mesh.grid.pixel_scale, (x, y))))
    dark, strength = SourcePrior(np.full((2, 2), 1e-6)), band.observation.weights.max()
    body = SourceBody(light, camera, np.zeros(GAUSSIANS))
    band = replace(band, body=body, frame=frame, prior=dark, strength=strength, guess=None)
    for _ in range(PLACINGS):
        fit = band.solve(fit.framed.lens)
        band = fit.settled
    return fit


def _through_likelier_camera(fit: ModelFit) -> ModelFit:
    """Simulations blur whole pixels. A telescope blurs the sky, which matters once arcs are thin."""
    if min(core_width(band.band.observation.camera.psf) for band in fit.bands) < SAMPLED:
        return fit
    fine = _improved(fit, [_through_fine_camera(band) for band in fit.bands])
    return fine if fine.marginal_cost < fit.marginal_cost - FINER else fit


def _through_fine_camera(fit: ImageFit) -> ImageFit:
    assert fit.body is not None
    body = replace(fit.body, camera=FineCamera.of(fit.band.observation.camera))
    return replace(fit.settled, body=body).solve(fit.framed.lens)


def _without_idle_wings(fit: ImageFit) -> ImageFit:
    """The widest Gaussians can stand in for the galaxy's light, and so stay only if the image needs them."""
    limit = fit.solution.misfit + NEEDED
    while (body := fit.body) and np.count_nonzero(body.amplitudes) > 1:
        narrower = replace(fit.settled, body=body.within(np.flatnonzero(body.amplitudes)[-1]), guess=None)
        trial = narrower.solve(fit.framed.lens)
        if trial.solution.misfit > limit:
            break
        fit = trial
    return fit


def _beneath(pixels: ImageFit, alone: ImageFit) -> ImageFit:
    return replace(pixels.band, body=alone.body, strength=None).solve(pixels.framed.lens).adapted()


def _tolerating_cusp(fit: ImageFit, plain: ImageFit) -> ImageFit:
    """With a share of the cusp's images as noise. Substructure moves them, as it does a quasar's."""
    assert fit.body is not None
    observation = plain.band.observation
    narrow = np.searchsorted(fit.body.light.widths, CUSP * observation.grid.pixel_scale)
    cusp = np.tensordot(fit.body.amplitudes[:narrow], fit.body_images[:narrow], 1)
    # Weights that allow for correlation make noise look small pixel by pixel, and an error likewise.
    residual, weights = fit.residual.image, observation.weights
    scatter = robust_scatter((residual * np.sqrt(weights))[weights > 0]) or 1.0
    error = replace(observation, image=residual / scatter).share_of(cusp)
    return replace(fit.settled, observation=observation.tolerating(error * cusp)).solve(fit.framed.lens)
