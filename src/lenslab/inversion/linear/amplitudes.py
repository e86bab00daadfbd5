"""Weighted least squares on a small stack of template images."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve

from lenslab.arrays import Bools, Floats
from lenslab.inversion.gauss_newton import Parabola
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.linear.nonnegative import cholesky, solve_nonnegative
from lenslab.inversion.linear.normal_equations import NormalEquations


@dataclass(frozen=True, eq=False)
class TemplateFit:
    """The best sum of templates, of which only the first `signed` may be negative.

    Images are held flat and in units of the noise.
    """

    design: Floats
    target: Floats
    inverse_noise: Floats
    signed: int
    gram: Floats

    @classmethod
    def of(cls, observation: Observation, templates: Floats, signed: int, drawn: int = 0) -> "TemplateFit":
        """The first `drawn` amplitudes have unit Gaussian priors, whose cost counts as chi-squared."""
        inverse_noise = np.sqrt(observation.weights).ravel()
        design = templates.reshape(len(templates), -1) * inverse_noise
        gram = design @ design.T + np.diag(np.arange(len(design)) < drawn)
        return cls(design, observation.image.ravel() * inverse_noise, inverse_noise, signed, gram)

    def minus(self, image: Floats) -> "TemplateFit":
        """To what this image leaves of the same observation."""
        return replace(self, target=self.target - image.ravel() * self.inverse_noise)

    def extended(self, templates: Floats) -> "TemplateFit":
        """With a few more templates at the end."""
        extra = templates.reshape(len(templates), -1) * self.inverse_noise
        design = np.concatenate([self.design, extra])
        border = extra @ design.T
        gram = np.vstack([np.hstack([self.gram, border[:, : len(self.gram)].T]), border])
        return replace(self, design=design, gram=gram)

    @cached_property
    def equations(self) -> NormalEquations:
        return NormalEquations(self.gram, self.design @ self.target, float(self.target @ self.target))

    @cached_property
    def amplitudes(self) -> Floats:
        return solve_nonnegative(self.gram, self.equations.linear, signed=self.signed)[0]

    @property
    def chi2(self) -> float:
        return self.equations.error(self.amplitudes)

    def chi2_with(self, kept: Bools) -> float:
        """Of the best fit that uses only these templates."""
        equations = self.equations.restricted(kept)
        return equations.error(solve_nonnegative(equations.hessian, equations.linear, signed=self.signed)[0])

    def parabola(self, slopes: Floats) -> Parabola:
        """Chi-squared near this fit, given the model image's derivatives at fixed amplitudes."""
        jacobian = slopes.reshape(len(slopes), -1) * self.inverse_noise
        residual = self.target - self.amplitudes @ self.design
        return projected_parabola(jacobian, residual, self.design @ jacobian.T, self.gram, self.amplitudes)


def projected_parabola(
    jacobian: Floats, residual: Floats, overlap: Floats, matrix: Floats, amplitudes: Floats
) -> Parabola:
    """Variable projection: the curvature left once the amplitudes not held at zero have readjusted.

    `overlap` is the design matrix's product with the Jacobian, and `matrix` its product with itself.
    """
    free = np.flatnonzero(amplitudes)
    curvature = jacobian @ jacobian.T
    if len(free):
        response = cho_solve((cholesky(matrix, free), True), overlap[free], check_finite=False)
        curvature -= overlap[free].T @ response
    return Parabola(curvature, jacobian @ residual)
