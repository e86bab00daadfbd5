"""One observation, with all the light in it that can be solved for once the lens is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from lenslab.arrays import Floats, Ints
from lenslab.inversion.forward import ForwardModel
from lenslab.inversion.gauss_newton import Box, Parabola, derivatives
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.light.source_body import SourceBody
from lenslab.inversion.light.source_frame import FramedLens, SourceFrame, SourceMesh
from lenslab.inversion.light.source_grid import prior_following
from lenslab.inversion.light.unlensed import SKY_TERMS, sky_templates
from lenslab.inversion.linear.amplitudes import projected_parabola
from lenslab.inversion.linear.evidence import LinearSolution, SourcePrior, solve_at_strength, solve_source
from lenslab.inversion.linear.normal_equations import normal_equations
from lenslab.inversion.mass.lens_equation import Lens

CLUMP_HEIGHT = 3.0  # times the source's peak, which the prior's smoothing brings down to about the peak


class LightComponent(Protocol):
    """Light at a fixed place in the image, such as a galaxy or a point image, whose brightness is free."""

    def templates(self, camera: Camera) -> Floats:
        """A stack of images as the camera sees them. Each gets an amplitude that is not negative."""


class Templates(NamedTuple):
    """Images that add to the model as they stand, each with an amplitude."""

    images: Floats
    signed: int = SKY_TERMS  # how many of the first may be negative
    drawn: int = 0  # how many of the first of those have a unit Gaussian prior
    of_psf: int = 0  # how many of the first of those, in turn, are errors of the PSF acting on the arcs

    def with_psf_errors(self, drawn: Floats) -> "Templates":
        return Templates(
            np.concatenate([drawn, self.images]),
            self.signed + len(drawn),
            self.drawn + len(drawn),
            self.of_psf + len(drawn),
        )


@dataclass(frozen=True, eq=False)
class ImageModel:
    """All that stays fixed while the lens varies.

    Without a `strength`, each solution takes that of greatest evidence for the source's prior.
    """

    observation: Observation
    templates: Templates = field(repr=False)
    frame: SourceFrame = field(repr=False)
    prior: SourcePrior = field(repr=False)
    strength: float | None = None
    guess: Floats | None = field(default=None, repr=False)  # of the amplitudes, which only saves time
    body: SourceBody | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls, observation: Observation, light: Sequence[LightComponent], source: Grid, lens: Lens
    ) -> "ImageModel":
        """With a tilted sky, and a prior and frame for the `source` that follow its light under `lens`."""
        stacks = [sky_templates(observation.grid), *(part.templates(observation.camera) for part in light)]
        mesh, prior = SourceMesh(source), SourcePrior(np.ones(source.shape))
        fit = cls(observation, Templates(np.concatenate(stacks)), SourceFrame.fixed(mesh), prior).solve(lens)
        fit = fit.adapted()
        return replace(fit.settled, frame=SourceFrame.of(observation.grid, fit.arcs, lens, mesh))

    @property
    def forward(self) -> ForwardModel:
        return ForwardModel(self.observation.camera, self.frame.mesh.grid, interpolate=True)

    def solve(self, lens: Lens) -> "ImageFit":
        framed, observation = self.frame.framed(lens), self.observation
        images = self.templates.images
        if self.body:
            images = np.concatenate([images, self.body.templates(framed)])
        equations = normal_equations(self.forward, framed, observation.image, observation.weights, images)
        drawn = self.prior.envelope.size + np.arange(self.templates.drawn)
        equations.hessian[drawn, drawn] += 1
        if self.strength is None:
            return ImageFit(self, framed, images, solve_source(equations, self.prior, self.templates.signed))
        solution = solve_at_strength(equations, self.prior, self.strength, self.templates.signed, self.guess)
        return ImageFit(self, framed, images, solution)


@dataclass(frozen=True, eq=False)
class ImageFit:
    """The most probable source and amplitudes of a band, for one lens."""

    band: ImageModel
    framed: FramedLens  # the lens, onto the source's grid
    images: Floats  # the band's templates, then those of any body
    solution: LinearSolution

    @property
    def source(self) -> Floats:
        return self.solution.source

    @property
    def mesh(self) -> SourceMesh:
        return self.band.frame.mesh

    @cached_property
    def arcs(self) -> Floats:
        body = np.tensordot(self.solution.amplitudes[self.body_start :], self.body_images, 1)
        return self.band.forward.render(self.framed, self.source) + body

    @cached_property
    def body(self) -> SourceBody | None:
        return self.band.body and self.band.body.after(self.solution.amplitudes[self.body_start :])

    @property
    def body_start(self) -> int:
        """Where the body's amplitudes begin in the solution."""
        return self.source.size + len(self.band.templates.images)

    @property
    def body_images(self) -> Floats:
        return self.images[len(self.band.templates.images) :]

    @property
    def amplitudes(self) -> Floats:
        """Of the templates."""
        return self.solution.amplitudes[self.source.size : self.body_start]

    @cached_property
    def unlensed(self) -> Floats:
        return np.tensordot(self.amplitudes, self.band.templates.images, 1)

    @property
    def psf_correction(self) -> Floats:
        """The part of `unlensed` that belongs with the arcs."""
        count = self.band.templates.of_psf
        return np.tensordot(self.amplitudes[:count], self.band.templates.images[:count], 1)

    @property
    def residual(self) -> Observation:
        return self.band.observation.minus(self.arcs + self.unlensed)

    @property
    def chi2(self) -> float:
        return float(np.sum(self.residual.weights * self.residual.image**2))

    @property
    def log_evidence(self) -> float:
        """With the normalisation of the noise."""
        weights = self.band.observation.weights
        return self.solution.log_evidence + float(np.log(weights[weights > 0] / (2 * np.pi)).sum()) / 2

    @property
    def parameter_count(self) -> float:
        """The degrees of freedom that the light has used."""
        return self.solution.effective_pixels + np.count_nonzero(self.solution.amplitudes[self.source.size :])

    @property
    def settled(self) -> ImageModel:
        """The band with this solution's strength, for lenses near this one."""
        return replace(
            self.band, strength=self.solution.strength, guess=self.solution.amplitudes, body=self.body
        )

    def adapted(self, clumps: Ints | None = None) -> "ImageFit":
        """Solved again under a prior that follows this source, and expects `clumps` at these flat indices."""
        outline = self.source.copy()
        if clumps is not None:
            outline.flat[clumps] += CLUMP_HEIGHT * outline.max()
        prior = prior_following(outline, self.mesh, self.mesh, self.band.observation.weights)
        return replace(self.band, prior=prior, strength=None, body=self.body).solve(self.framed.lens)

    def unframed(self) -> "ImageFit":
        """Solved again on a grid that lies square in this lens's own source plane."""
        framed, body = self.framed, self.body
        middle = np.array(self.mesh.focus[:2] if self.mesh.focus else self.mesh.grid.centre)
        mesh = self.mesh.shifted(*(framed.unframed(middle) - middle).tolist())
        frame = SourceFrame.of(self.band.observation.grid, self.arcs, framed.lens, mesh)
        envelope = self.band.prior.envelope
        carried = self.mesh.read(envelope, *framed.framing(*mesh.points())).clip(envelope.min())
        band = replace(self.settled, frame=frame, prior=replace(self.band.prior, envelope=carried))
        if body is None:
            return band.solve(framed.lens)
        x, y = framed.unframed(body.light.vector[:2]).tolist()
        body = replace(body, light=replace(body.light, x=x, y=y))
        return replace(band, body=body).solve(framed.lens).settled.solve(framed.lens)

    def sharp_arcs(self, camera: Camera | None = None) -> Floats:
        """The images of the source without the PSF, on the band's own pixels or on those of `camera`."""
        camera = camera or self.band.observation.camera
        pixels = replace(self.band.forward, camera=camera).sharp(self.framed, self.source)
        return pixels + (self.body.brightness(self.framed, camera).mean(0) if self.body else 0)

    def with_source(self, source: Floats) -> "ImageFit":
        """With other values in the source's pixels."""
        amplitudes = np.r_[source.ravel(), self.solution.amplitudes[source.size :]]
        return replace(self, solution=replace(self.solution, amplitudes=amplitudes))

    def parabola(self, lens_at: Callable[[Floats], Lens], vector: Floats, box: Box) -> Parabola:
        """The misfit near this fit, whose lens is `lens_at(vector)`."""
        return self.parabola_along(self.slopes(lens_at, vector, box))

    def slopes(self, lens_at: Callable[[Floats], Lens], vector: Floats, box: Box) -> Floats:
        """The derivatives of the arcs with respect to that vector, for a fixed source."""
        band = self.band

        def sharp(trial: Floats) -> Floats:
            return band.forward.sharp(band.frame.framed(lens_at(trial)), self.source)

        slopes = band.observation.camera.blur(derivatives(sharp, vector, box))
        if body := self.body:
            slopes += derivatives(lambda trial: body.image(band.frame.framed(lens_at(trial))), vector, box)
        return slopes

    def parabola_along(self, slopes: Floats) -> Parabola:
        """The misfit near this fit, given the derivatives of its image at fixed amplitudes."""
        band, solution = self.band, self.solution
        inverse_noise = np.sqrt(band.observation.weights)
        jacobian = (slopes * inverse_noise).reshape(len(slopes), -1)
        overlap = self.design_times(slopes * band.observation.weights)
        residual = (self.residual.image * inverse_noise).ravel()
        return projected_parabola(jacobian, residual, overlap, solution.matrix, solution.amplitudes)

    def design_times(self, images: Floats) -> Floats:
        """The product of each amplitude's own image with each of these."""
        camera, mapping = self.band.observation.camera, self.band.forward.mapping(self.framed)
        matrix = sparse.csr_array(tuple(mapping), (camera.grid.size, self.source.size))
        pixels = matrix.T @ camera.blur_transposed(images).reshape(len(images), -1).T
        return np.vstack([pixels, np.tensordot(self.images, images, ((1, 2), (1, 2)))])
