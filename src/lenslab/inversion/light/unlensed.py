"""Light that is not lensed: the sky, the lens galaxy and its neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from lenslab.arrays import Bools, Floats
from lenslab.inversion.gauss_newton import Box, Parabola, derivatives, minimise
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.light.departures import galaxy_departures
from lenslab.inversion.light.gaussians import MultiGaussian
from lenslab.inversion.linear.amplitudes import TemplateFit
from lenslab.inversion.mass.space import Deflector

SKY_TERMS = 3  # a level and two gradients, which take up the wings of galaxies beyond the edge


def sky_templates(grid: Grid) -> Floats:
    x, y = grid.points()
    return np.array([np.ones(grid.shape), x - grid.centre[0], y - grid.centre[1]])


@dataclass(frozen=True, eq=False)
class UnlensedLight:
    """The sky and these `components`, with the amplitudes that fit `observation` best."""

    observation: Observation
    components: tuple[MultiGaussian, ...]
    templates: Floats  # the sky's terms, then every Gaussian as the camera sees it
    departures: Floats  # of real light from those, whose amplitudes have unit Gaussian priors

    @classmethod
    def of(cls, observation: Observation, components: Sequence[MultiGaussian]) -> "UnlensedLight":
        blurred = [component.templates(observation.camera) for component in components]
        templates = np.concatenate([sky_templates(observation.grid), *blurred])
        return cls(observation, tuple(components), templates, templates[:0])

    def flexible(self, centre: Deflector) -> "UnlensedLight":
        """Free to ripple, twist and turn boxy, as a real galaxy does."""
        if not self.components:
            return self
        return replace(self, departures=galaxy_departures(self.galaxies, self.observation.grid, centre))

    def on(self, observation: Observation) -> "UnlensedLight":
        """The same templates, fitted to other values or weights on the same pixels."""
        return replace(self, observation=observation)

    def joined(self, other: "UnlensedLight") -> "UnlensedLight":
        """With the components of `other`, which lies on the same pixels, after these."""
        templates = np.concatenate([self.templates, other.templates[SKY_TERMS:]])
        departures = np.concatenate([self.departures, other.departures])
        return UnlensedLight(self.observation, self.components + other.components, templates, departures)

    def templates_of(self, chosen: Sequence[bool]) -> Bools:
        """Which templates belong to the sky or to the chosen components."""
        return np.repeat(
            [True, *chosen], [SKY_TERMS, *(len(component.widths) for component in self.components)]
        )

    def only(self, chosen: Sequence[bool]) -> "UnlensedLight":
        components = tuple(compress(self.components, chosen))
        return replace(self, components=components, templates=self.templates[self.templates_of(chosen)])

    @cached_property
    def fit(self) -> TemplateFit:
        drawn, images = len(self.departures), np.concatenate([self.departures, self.templates])
        return TemplateFit.of(self.observation, images, drawn + SKY_TERMS, drawn)

    @property
    def amplitudes(self) -> Floats:
        """Of the templates."""
        return self.fit.amplitudes[len(self.departures) :]

    @cached_property
    def image(self) -> Floats:
        return self._sum(self.fit.amplitudes)

    def beside(self, arcs: Floats) -> Floats:
        """The image, fitted again with these arcs taken out."""
        return self._sum(self.fit.minus(arcs).amplitudes)

    def _sum(self, amplitudes: Floats) -> Floats:
        drawn, own = np.split(amplitudes, [len(self.departures)])
        return np.tensordot(drawn, self.departures, 1) + np.tensordot(own, self.templates, 1)

    @property
    def galaxies(self) -> Floats:
        """The image without the sky and the departures."""
        return np.tensordot(self.amplitudes[SKY_TERMS:], self.templates[SKY_TERMS:], 1)

    @cached_property
    def parts(self) -> list[Floats]:
        """The image of each component."""
        return [np.tensordot(self.amplitudes[span], self.templates[span], 1) for span in self.spans]

    @property
    def spans(self) -> list[slice]:
        """Where each component's Gaussians lie among the templates."""
        ends = SKY_TERMS + np.cumsum([len(component.widths) for component in self.components], dtype=int)
        return [
            slice(end - len(component.widths), end)
            for component, end in zip(self.components, ends, strict=True)
        ]

    @property
    def vector(self) -> Floats:
        return np.ravel([component.vector for component in self.components])

    @property
    def cost(self) -> float:
        return self.fit.chi2

    def slopes(self, count: int | None = None) -> Floats:
        """The image's derivatives with respect to the centre and shape of the first `count` components."""
        camera = self.observation.camera
        slopes: list[Floats] = [np.empty((0, *camera.grid.shape))]
        for component, span in zip(self.components[:count], self.spans, strict=False):
            draw = partial(_draw, component, camera.grid, self.amplitudes[span])
            slopes.append(camera.blur_extended(derivatives(draw, component.vector, component.box)))
        return np.concatenate(slopes)

    def extrapolated(self, camera: Camera) -> Floats:
        """The galaxies and the sky's level on a wider image."""
        sharp = np.full(camera.grid.shape, self.amplitudes[0])
        for component, span in zip(self.components, self.spans, strict=True):
            sharp += component.total(camera.grid, self.amplitudes[span])
        return camera.blur_extended(sharp)

    def parabola(self) -> Parabola:
        return self.fit.parabola(self.slopes())

    def moved(self, vector: Floats) -> "UnlensedLight":
        components = (
            component.at(part) for component, part in zip(self.components, vector.reshape(-1, 4), strict=True)
        )
        return UnlensedLight.of(self.observation, list(components))

    def improved(self, steps: int) -> "UnlensedLight":
        """With the centre and shape of every component fitted too."""
        box = Box(*np.hstack([Box.of([]), *(component.box for component in self.components)]))
        return minimise(UnlensedLight.moved, self, box, steps, tolerance=2.0).best


def _draw(component: MultiGaussian, grid: Grid, amplitudes: Floats, vector: Floats) -> Floats:
    return component.at(vector).total(grid, amplitudes)
