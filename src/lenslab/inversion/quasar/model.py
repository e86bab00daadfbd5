"""A lens, a quasar's images and its host, with everything linear solved for.

The vector holds the lens, then each image's x and y, then the ellipticities of the host's core and outskirts.
The host is a sum of Gaussians round the quasar, and a pixel source carries whatever they miss.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lenslab.arrays import Complexes, Floats
from lenslab.inversion.gauss_newton import Box, Parabola, derivatives, minimise
from lenslab.inversion.imaging.fine_camera import FineCamera
from lenslab.inversion.light.gaussians import concentric, shape_matrix, squared_distance
from lenslab.inversion.mass.lens_equation import trace
from lenslab.inversion.mass.profile import Mass
from lenslab.inversion.mass.space import MassSpace
from lenslab.inversion.model.image_model import ImageFit, ImageModel
from lenslab.inversion.quasar.astrometry import counterparts, source_and_offsets

ASTROMETRY = 0.003  # arcseconds by which substructure and the PSF move an image from a smooth lens's
HOST_SHAPES = 4  # entries of the vector
HOST_ELLIPTICITY = 0.2  # the width of its prior
HOST_WIDTHS = 11  # Gaussians, of which the narrower half and more make the core
CORE = 7


@dataclass(frozen=True, eq=False)
class QuasarModel:
    """All that stays fixed while the vector varies. `band` holds the data, pixels and unlensed templates."""

    space: MassSpace
    camera: FineCamera
    band: ImageModel
    _landings: dict[bytes, tuple[Floats, Floats]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def widths(self) -> Floats:
        """Of the host's Gaussians: from the finest that the rays resolve to the Einstein radius."""
        finest = 0.5 * self.camera.grid.pixel_scale / self.camera.factor
        return np.geomspace(finest, self.space.main.radius, HOST_WIDTHS)

    def lens(self, vector: Floats) -> Mass:
        return self.space.lens(vector[: len(self.space.names)])

    def images(self, vector: Floats) -> Complexes:
        x, y = vector[len(self.space.names) : -HOST_SHAPES].reshape(-1, 2).T
        return x + 1j * y

    def host(self, vector: Floats, x: Floats, y: Floats) -> Floats:
        """Each Gaussian, with a peak of 1, at these positions in the source plane."""
        source, _ = source_and_offsets(self.lens(vector), self.images(vector))
        stacks = []
        for shape, widths in zip(
            vector[-HOST_SHAPES:].reshape(2, 2), np.split(self.widths, [CORE]), strict=True
        ):
            squared = squared_distance(x - source.real, y - source.imag, shape_matrix(complex(*shape)))
            stacks.append(concentric(squared, widths))
        return np.concatenate(stacks)

    def lensed_host(self, vector: Floats) -> Floats:
        """The same at the camera's rays. Most entries of the vector leave the rays where they were."""
        key = vector[: len(self.space.names)].tobytes()
        if key not in self._landings:
            self._landings.clear()
            self._landings[key] = trace(self.lens(vector), *self.camera.rays)
        return self.host(vector, *self._landings[key])

    def misfits(self, vector: Floats) -> Floats:
        """Of the positions against the lens, and of the host's shape against its prior."""
        _, offsets = source_and_offsets(self.lens(vector), self.images(vector))
        return np.r_[offsets.ravel() / ASTROMETRY, vector[-HOST_SHAPES:] / HOST_ELLIPTICITY]


@dataclass(frozen=True, eq=False)
class QuasarFit:
    model: QuasarModel
    vector: Floats

    @property
    def lens_vector(self) -> Floats:
        return self.vector[: len(self.model.space.names)]

    @cached_property
    def lens(self) -> Mass:
        return self.model.lens(self.vector)

    @property
    def images(self) -> Complexes:
        return self.model.images(self.vector)

    @property
    def box(self) -> Box:
        reach, radius = 2 * self.model.camera.grid.pixel_scale, self.model.space.main.radius
        places = [
            (at - reach, at + reach, radius) for at in self.vector[len(self.lens_vector) : -HOST_SHAPES]
        ]
        return self.model.space.box.followed_by(Box.of(places + HOST_SHAPES * [(-0.5, 0.5, 1.0)]))

    @cached_property
    def light(self) -> ImageFit:
        """Its templates are the band's, then the host's Gaussians, then the point images."""
        model, camera = self.model, self.model.camera
        spectra = [camera.spectrum(model.lensed_host(self.vector)), camera.point_spectra(self.images)]
        own = model.band.templates
        images = np.concatenate([own.images, *map(camera.image, spectra)])
        return replace(model.band, templates=own._replace(images=images)).solve(self.lens)

    @property
    def fluxes(self) -> Floats:
        return self.light.amplitudes[-len(self.images) :]

    @property
    def host_amplitudes(self) -> Floats:
        return self.light.amplitudes[len(self.model.band.templates.images) : -len(self.images)]

    @cached_property
    def points(self) -> Floats:
        return np.tensordot(self.fluxes, self.light.band.templates.images[-len(self.images) :], 1)

    @cached_property
    def arcs(self) -> Floats:
        gaussians = self.light.band.templates.images[
            len(self.model.band.templates.images) : -len(self.images)
        ]
        return np.tensordot(self.host_amplitudes, gaussians, 1) + self.light.arcs

    def spectrum(self, vector: Floats) -> Complexes:
        """Of the point images and the smooth host, at this fit's amplitudes."""
        camera = self.model.camera
        host = np.tensordot(self.host_amplitudes, self.model.lensed_host(vector), 1)
        return camera.spectrum(host) + np.tensordot(
            self.fluxes, camera.point_spectra(self.model.images(vector)), 1
        )

    @cached_property
    def is_allowed(self) -> bool:
        """Whether the lens makes the images that are seen, and no other bright one."""
        return counterparts(self.lens, self.images) is not None

    @property
    def cost(self) -> float:
        misfits = self.model.misfits(self.vector)
        prior = misfits @ misfits - 2 * self.model.space.log_prior(self.lens_vector)
        return self.light.solution.misfit + float(prior)

    @cached_property
    def slopes(self) -> Floats:
        """The derivatives of the image at fixed amplitudes."""
        light, model = self.light, self.model
        slopes = derivatives(lambda vector: model.camera.image(self.spectrum(vector)), self.vector, self.box)
        if light.source.any():
            slopes[: len(self.lens_vector)] += light.slopes(
                model.space.lens, self.lens_vector, model.space.box
            )
        return slopes

    def prior_parabola(self) -> Parabola:
        others = len(self.vector) - len(self.lens_vector)
        of_lens = Parabola(
            *(np.pad(term, (0, others)) for term in self.model.space.prior_parabola(self.lens_vector))
        )
        return of_lens.plus(Parabola.of_squares(self.model.misfits, self.vector, self.box))

    def parabola(self) -> Parabola:
        return self.light.parabola_along(self.slopes).plus(self.prior_parabola())

    def moved(self, vector: Floats) -> "QuasarFit":
        """A lens that is not allowed leaves the fit where it is, so that the step is rejected."""
        band = replace(
            self.model.band, strength=self.light.solution.strength, guess=self.light.solution.amplitudes
        )
        trial = QuasarFit(replace(self.model, band=band), vector)
        return trial if trial.is_allowed or not self.is_allowed else self

    def improved(self, steps: int) -> tuple["QuasarFit", bool]:
        """And whether it converged."""
        return minimise(QuasarFit.moved, self, self.box, steps, tolerance=0.5)
