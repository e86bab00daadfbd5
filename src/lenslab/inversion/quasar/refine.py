"""From a quasar's configuration to its fit, in rounds that each learn more of the PSF, galaxy and host."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lenslab.arrays import Floats
from lenslab.inversion.fit.foreground import Foreground, finer
from lenslab.inversion.imaging.fine_camera import FineCamera
from lenslab.inversion.imaging.noise import NoiseCalibration, spikes
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.imaging.psf import trimmed
from lenslab.inversion.light.gaussians import MultiGaussian
from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.mass.space import MassSpace
from lenslab.inversion.model.image_model import ImageModel
from lenslab.inversion.quasar.configuration import Configuration, on_positions
from lenslab.inversion.quasar.host_pixels import STRUCTURE, PixelHost, host_pixels, leftover, no_pixels
from lenslab.inversion.quasar.model import ASTROMETRY, HOST_SHAPES, QuasarFit, QuasarModel
from lenslab.inversion.quasar.neighbours import find_neighbours, with_satellites
from lenslab.inversion.quasar.psf_errors import RefinedPsf, beyond_kernel, own_widths, prior_growth
from lenslab.inversion.search.peaks import BrightSpot, small_galaxy
from lenslab.progress import Progress

PSF_CORE = 15  # pixels a side of the PSF through which the pixel source is solved for
ROUGH = 0.1  # the error of all the light, before any of it is fitted
WORST_POINT_ERROR = 0.2  # by which one image's PSF may differ from another's
# For each round: the fractional error of the arcs, the fineness of any pixel source, and the most steps.
ROUNDS = ((0.1, 0, 4), (0.03, 0, 5), (0.0, 0.7, 6), (0.0, 0.88, 5), (0.0, 0.95, 5), (0.0, 1.0, 8))
NEIGHBOUR_ROUNDS, SMOOTH_ROUNDS = 2, 4  # the last that looks for neighbours, and the last of a smooth host
CLEAR_POINT = 30.0  # standard deviations: on so bright a point, a cosmic ray cannot be told from the PSF


@dataclass(frozen=True, eq=False)
class Scene:
    """What one round hands to the next."""

    region: Observation
    space: MassSpace
    vector: Floats
    psf: RefinedPsf
    foreground: Foreground
    points: Floats
    arcs: Floats
    pixels: PixelHost
    beyond: Floats  # what the point images may add where the PSF that was given has stopped
    point_error: float = ROUGH / 2
    galaxy_error: float = 1.0  # times the usual departures
    noise_factor: float = 1.0  # by which the region's noise has been multiplied
    fit: QuasarFit | None = None

    def tolerant(self, arc_error: float) -> Observation:
        """The region, with what the shared PSF cannot describe of the point images added to its noise."""
        squared = (self.point_error * self.spread) ** 2 + (arc_error * self.arcs) ** 2
        return self.region.tolerating(np.sqrt(squared + self.beyond**2))

    @property
    def spread(self) -> Floats:
        """The point images' light, with the dark rings of the PSF filled in."""
        return ndimage.gaussian_filter(ndimage.maximum_filter(np.abs(self.points), 3), 0.7)

    def start(self, arc_error: float) -> QuasarFit:
        """The PSF's bumps enter linearly about the refined PSF, so their present share joins the data."""
        own, observation = self.foreground.templates(self.space.main), self.tolerant(arc_error)
        images = own.images.copy()
        images[: own.drawn] *= self.galaxy_error
        templates = own._replace(images=images)
        if self.fit:
            bumps = self.psf.templates(self.fit.spectrum(self.fit.vector))
            templates = templates.with_psf_errors(
                np.concatenate([bumps, own_widths(self.psf.camera, self.fit.images, self.fit.fluxes)])
            )
            observation = observation.minus(-np.tensordot(self.psf.amplitudes / self.psf.errors, bumps, 1))
        kernel = self.psf.camera.kernel
        core = replace(
            observation.camera, psf=trimmed(kernel, PSF_CORE), oversampling=self.pixels.oversampling
        )
        observation = replace(observation.minus(self.pixels.wings), camera=core)
        band = ImageModel(observation, templates, self.pixels.frame, self.pixels.prior, self.pixels.strength)
        return QuasarFit(QuasarModel(self.space, self.psf.camera, band), self.vector)

    def after(self, fit: QuasarFit) -> "Scene":
        """With the PSF, the galaxy and the sizes of their errors as this fit has them."""
        templates, light = fit.model.band.templates, fit.light
        deviations, variances = (
            light.amplitudes[: templates.drawn],
            light.solution.covariance_of(light.source.size + np.arange(templates.drawn)).diagonal(),
        )
        bumps, psf = templates.of_psf, self.psf
        points = fit.points
        # Until pixels carry a host's arms and knots, the PSF's corrections would stand in for them.
        if bumps and (self.pixels.is_used or leftover(fit) < STRUCTURE):
            psf = psf.learnt(deviations[: len(psf.errors)], variances[: len(psf.errors)])
            points = psf.camera.image(np.tensordot(fit.fluxes, psf.camera.point_spectra(fit.images), 1))
        growth = prior_growth(deviations[bumps:], variances[bumps:])
        scene = replace(
            self, vector=fit.vector, psf=psf, points=points, arcs=fit.arcs + self.pixels.wings, fit=fit
        )
        scene = replace(scene, galaxy_error=float(np.clip(self.galaxy_error * growth, 0.05, 3)))
        if bumps:
            scene = scene._recalibrated(light.residual)
            scene = replace(scene, point_error=scene._point_error(light.residual.image))
        return scene.with_foreground(self.foreground.neighbours)

    def with_foreground(self, neighbours: tuple[MultiGaussian, ...]) -> "Scene":
        unlensed = (
            self.tolerant(0.03).tolerating(0.01 * self.foreground.galaxy_image).minus(self.points + self.arcs)
        )
        return replace(self, foreground=Foreground.fitted(unlensed, self.foreground.galaxy, neighbours))

    def _recalibrated(self, residual: Observation) -> "Scene":
        """With the noise and cosmic rays of the residuals: in the image, the PSF's detail mimics both."""
        kept = ~spikes(residual) | (self.spread * np.sqrt(self.region.weights) > CLEAR_POINT)
        region = replace(self.region, image=self.region.image * kept, weights=self.region.weights * kept)
        scatter = replace(region, image=residual.image * kept)
        factor = NoiseCalibration.of(scatter).factor
        region = replace(region, weights=region.weights / factor**2)
        return replace(self, region=region, noise_factor=self.noise_factor * factor)

    def _point_error(self, residual: Floats) -> float:
        """That of greatest likelihood where the point images outshine their arcs."""
        bright = replace(self.region, image=residual, weights=self.region.weights * (self.spread > self.arcs))
        return min(bright.share_of(self.spread), WORST_POINT_ERROR)


class Refined(NamedTuple):
    fit: QuasarFit
    scene: Scene  # from which its round began
    converged: bool
    rivals: Floats  # the vectors of earlier rounds whose pixel source had another mesh


def refine_quasar(
    field: Observation, found: Configuration, constraints: Constraints, progress: Progress
) -> Refined:
    scene, rivals = _first_scene(field, found, constraints), []
    for number, (arc_error, mesh, steps) in enumerate(ROUNDS):
        progress("Fitting the quasar and its host", 0.05 + 0.85 * (number / len(ROUNDS)) ** 1.5)
        if scene.fit and number <= NEIGHBOUR_ROUNDS:
            scene = _with_neighbours(scene, scene.fit, constraints)
        if scene.fit and mesh:
            scene = replace(scene, pixels=host_pixels(scene.fit, scene.pixels, scene.psf.camera.kernel, mesh))
        fit, converged = scene.start(arc_error).improved(steps)
        if number + 1 == len(ROUNDS) or (number == SMOOTH_ROUNDS and not scene.pixels.is_used):
            break
        if scene.pixels.is_used and not arc_error and number > NEIGHBOUR_ROUNDS:
            rivals.append(fit.vector)
        scene = scene.after(fit)
    return Refined(fit, scene, converged, np.reshape(rivals, (-1, len(fit.vector))))


def _first_scene(field: Observation, found: Configuration, constraints: Constraints) -> Scene:
    main, scale = found.galaxy._replace(radius=found.values["einstein_radius"]), field.grid.pixel_scale
    outermost = np.abs(found.images - complex(main.x, main.y)).max()
    region = field.around(main.x, main.y, max(1.8 * main.radius, outermost + 0.5 * main.radius) + 8 * scale)
    camera = FineCamera.of(region.camera)
    stars = camera.image(camera.point_spectra(found.images))
    rough = region.tolerating(ROUGH * region.smoothed())
    heights = region.image.ravel()[region.grid.nearest(found.images.real, found.images.imag)]
    galaxy = finer(2 * [MultiGaussian(main.x, main.y, ())], region)
    strays = [BrightSpot(spot.position.real, spot.position.imag, 0) for spot in found.strays]
    neighbours = [small_galaxy(peak, region) for peak in strays if region.grid.index(peak.x, peak.y) >= 0]
    points = np.tensordot(heights / stars.max(axis=(1, 2)), stars, 1)
    foreground = Foreground.fitted(rough.tolerating(points).minus(points), galaxy, neighbours)
    fluxes = foreground.light.on(rough).fit.extended(stars).amplitudes[-len(stars) :]
    if main.lit:
        main = foreground.deflector(main.radius)
    space = with_satellites(constraints, main, foreground)
    lens = on_positions(space, space.nearest(found.values), found.images, ASTROMETRY / main.radius)
    vector = np.r_[lens, np.ravel([found.images.real, found.images.imag], "F"), np.zeros(HOST_SHAPES)]
    points = np.tensordot(fluxes, stars, 1)
    arcs = region.minus(points + foreground.light.image).smoothed().clip(0)
    return Scene(
        region,
        space,
        vector,
        RefinedPsf.of(camera),
        foreground,
        points,
        arcs,
        no_pixels(region.grid),
        beyond_kernel(region.camera, found.images, fluxes),
    )


def _with_neighbours(scene: Scene, fit: QuasarFit, constraints: Constraints) -> Scene:
    """With the light of any that now stand out, the mass of those that matter, and priors from the light."""
    lensed = scene.tolerant(0).tolerating(0.03 * scene.foreground.galaxy_image)
    if new := find_neighbours(
        lensed.minus(scene.foreground.light.image + scene.points), fit, scene.foreground
    ):
        scene = scene.with_foreground((*scene.foreground.neighbours, *new))
    old = scene.space
    main = scene.foreground.deflector(old.main.radius) if old.main.lit else old.main
    space = with_satellites(constraints, main, scene.foreground)
    lens = space.nearest(old.decode(fit.lens_vector))
    if space.names != old.names:
        lens = on_positions(space, lens, fit.images, ASTROMETRY / main.radius)
    return replace(scene, space=space, vector=np.r_[lens, fit.vector[len(old.names) :]])
