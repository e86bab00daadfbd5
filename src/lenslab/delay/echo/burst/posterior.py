"""The log posterior of a burst's parameters, with its texture integrated out by Laplace's method.

The volume that the photons leave to the texture is part of the height. Without it, a fit would gain by
brightening whatever carries texture, at the cost of the background or the echo, and then following the noise.
"""

from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.echo.burst.banded import Factors, Rows
from lenslab.delay.echo.burst.model import Burst, BurstBins, Expected
from lenslab.delay.echo.burst.prior import LOG_TEXTURE_PRIOR, BurstPrior
from lenslab.delay.echo.burst.texture import Texture, innovations


class Point(NamedTuple):
    burst: Burst
    height: float
    expected: Expected
    factors: Factors | None  # of the texture's information


class Elimination(NamedTuple):
    """The texture's part of a quadratic. `pull` and `coupling` are divided by the `factors`."""

    factors: Factors
    pull: Floats
    coupling: Floats  # [value, parameter]
    freedoms: Floats  # how many of each layer's values the photons fix


class Quadratic(NamedTuple):
    """The log posterior near a burst, with the texture at its best for each step of the parameters."""

    gradient: Floats
    information: Floats
    texture: Elimination | None = None


class LogPosterior:
    def __init__(self, bins: BurstBins, burst: Burst, prior: BurstPrior) -> None:
        self.bins = bins
        self.mean, self.precision, self.log_determinant = prior.moments(burst)
        self.latest: Factors | None = None
        if burst.texture:
            self.walk, self.log_stiffness = innovations(burst.texture)

    def at(self, burst: Burst) -> Point:
        expected, offset = burst.expected(self.bins), burst.parameters - self.mean
        height = self.bins.counts @ np.log(expected.total) - expected.total.sum()
        height -= offset @ self.precision @ offset / 2
        if burst.texture and expected.by_texture:
            rows, steps = expected.by_texture.scaled(expected.total**-0.5), self._steps(burst.texture)
            self.latest = Factors(burst.texture.values.size, self.latest, rows, self.walk)
            height += self.log_stiffness - (steps @ steps + self.latest.log_determinant) / 2
        return Point(burst, height, expected, self.latest)

    def near(self, point: Point) -> Quadratic:
        """With Fisher's information for the curvature."""
        burst, _, expected, factors = point
        misfit, scales = self.bins.counts / expected.total - 1, expected.total**-0.5
        weighted = expected.derivatives * scales
        gradient = expected.derivatives @ misfit - self.precision @ (burst.parameters - self.mean)
        information = weighted @ weighted.T + self.precision
        if not (burst.texture and factors and (rows := expected.by_texture)):
            return Quadratic(gradient, information)
        images, terms = len(expected.images), len(burst.background)
        leverages = factors.leverages(rows.scaled(scales)).reshape(-1, 2, len(scales)).sum(axis=1)
        of_background, costs = self._volume_costs(expected, leverages)
        gradient[:terms] -= expected.derivatives[:terms] @ of_background
        gradient[terms:] -= sum(expected.of_images[k, terms:] @ costs[k] for k in range(images))
        pulls = Rows(rows.columns, rows.weights * np.repeat(misfit - costs, 2, axis=0))
        pull = factors.projected(pulls, np.ones((1, len(scales))))
        pull = (pull - factors.projected(self.walk, self._steps(burst.texture)[None]))[:, 0]
        coupling = factors.projected(rows.scaled(scales), weighted)
        freedoms = np.append(leverages[:images].sum(), leverages[images:].sum(axis=1)).clip(1e-6)
        return Quadratic(
            gradient - pull @ coupling,
            information - coupling.T @ coupling,
            Elimination(factors, pull, coupling, freedoms),
        )

    def amplitude_terms(self, burst: Burst, quadratic: Quadratic) -> tuple[float, Floats]:
        """What the texture's amplitudes cost in log evidence, and MacKay's better ones."""
        if not burst.texture or not quadratic.texture:
            return 0.0, np.empty(0)
        amplitudes, freedoms = burst.texture.amplitudes, quadratic.texture.freedoms
        centre, width = LOG_TEXTURE_PRIOR
        pulls = (np.log(amplitudes) - centre) / width**2
        occam = np.sum((pulls * width) ** 2 + np.log1p(freedoms * width**2)) / 2
        roughness = np.sum(self._steps(burst.texture).reshape(len(amplitudes), -1) ** 2, axis=1)
        gains = (roughness - pulls.clip(max=0)) / (freedoms + pulls.clip(min=0))
        return occam, amplitudes * np.sqrt(gains)

    def _volume_costs(self, expected: Expected, leverages: Floats) -> tuple[Floats, Floats]:
        """The log volume lost to one more count: of the background; of each image, and of a swell."""
        images, total, dims_source = expected.images, expected.total, self.bins.dims_source
        noisier = leverages.sum(axis=0) / (2 * total)
        swell = leverages[len(images) :].sum(axis=0) / (total if dims_source else expected.background)
        own = leverages[: len(images)] / (images + 1e-300)
        costs = own + swell * dims_source - noisier
        if len(leverages) > len(images):
            costs = np.vstack([costs, swell - noisier + dims_source * np.sum(own * images, axis=0) / total])
        return swell - noisier, costs

    def _steps(self, texture: Texture) -> Floats:
        return np.sum(self.walk.weights * texture.values.take(self.walk.columns), axis=0)
