"""The regularised, non-negative source, with the strength of its prior set by the Bayesian evidence."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from lenslab.arrays import Floats, Ints
from lenslab.inversion.linear.nonnegative import cholesky, solve_nonnegative
from lenslab.inversion.linear.normal_equations import NormalEquations

STRENGTH_UPDATES = 12  # several times what it usually takes
STRENGTH_TOLERANCE = 0.1  # in its logarithm, to which the evidence is flat


@dataclass(frozen=True, eq=False)
class SourcePrior:
    """The source is `envelope` [y, x] times a smooth Gaussian field that falls to zero beyond the grid."""

    envelope: Floats
    correlation_length: float = 4.0  # of the field, in source pixels

    @cached_property
    def precision(self) -> sparse.coo_array:
        """R, in the penalty s . R . s on the flattened source."""
        unit, inverse = (
            _field_precision(*self.envelope.shape, self.correlation_length)[0],
            1 / self.envelope.ravel(),
        )
        return sparse.coo_array((unit.data * inverse[unit.row] * inverse[unit.col], unit.coords), unit.shape)

    @cached_property
    def log_determinant(self) -> float:
        return _field_precision(*self.envelope.shape, self.correlation_length)[1] - 2 * float(
            np.log(self.envelope).sum()
        )


@dataclass(frozen=True, eq=False)
class LinearSolution:
    """The most probable amplitudes under one prior: the source's pixels, then any templates."""

    prior: SourcePrior = field(repr=False)
    strength: float
    amplitudes: Floats = field(repr=False)
    matrix: Floats = field(repr=False)  # the Hessian with the prior added
    misfit: float  # chi-squared plus the prior's penalty
    converged: bool  # false if the search for the amplitudes or the strength ran out of steps

    @property
    def source(self) -> Floats:
        envelope = self.prior.envelope
        return self.amplitudes[: envelope.size].reshape(envelope.shape)

    @cached_property
    def log_evidence(self) -> float:
        """Suyu et al. (2006), taken at the non-negative source and without the noise's normalisation."""
        posterior = 2 * np.log(self._factor.diagonal()).sum()
        prior = self.source.size * np.log(self.strength) + self.prior.log_determinant
        return float(-(self.misfit + posterior - prior) / 2)

    @property
    def source_uncertainty(self) -> Floats:
        """The standard deviation of each pixel, for a known lens and without the bound at zero."""
        return np.sqrt(self._covariance.diagonal()).reshape(self.source.shape)

    def covariance_of(self, chosen: Ints) -> Floats:
        """Of these amplitudes, with all others integrated out. Any that is held at zero has none."""
        free = np.flatnonzero(self.amplitudes)
        picking = np.equal.outer(free, chosen).astype(float)
        whitened = solve_triangular(cholesky(self.matrix, free), picking, lower=True, check_finite=False)
        return whitened.T @ whitened

    @cached_property
    def effective_pixels(self) -> float:
        """How many of the source's degrees of freedom the data decide, and not the prior."""
        precision = self.prior.precision
        lower = np.maximum(precision.row, precision.col), np.minimum(precision.row, precision.col)
        return float(self.source.size - self.strength * (precision.data @ self._covariance[lower]))

    @cached_property
    def _factor(self) -> Floats:
        return cholesky(self.matrix, np.arange(self.source.size))

    @cached_property
    def _covariance(self) -> Floats:
        """Its lower triangle only."""
        return lapack.dpotri(self._factor, lower=True)[0]


def solve_at_strength(
    equations: NormalEquations,
    prior: SourcePrior,
    strength: float,
    signed: int = 0,
    guess: Floats | None = None,
) -> LinearSolution:
    """Minimise chi-squared + strength s . R . s. Only the first `signed` templates may be negative."""
    matrix = equations.hessian.copy()
    matrix[prior.precision.coords] += strength * prior.precision.data
    amplitudes, converged = solve_nonnegative(matrix, equations.linear, prior.envelope.size, signed, guess)
    misfit = equations._replace(hessian=matrix).error(amplitudes)
    return LinearSolution(prior, strength, amplitudes, matrix, misfit, converged)


def solve_source(
    equations: NormalEquations, prior: SourcePrior | tuple[int, int], signed: int = 0
) -> LinearSolution:
    """The solution of greatest evidence, by MacKay's iteration. A shape stands for a uniform prior."""
    prior = prior if isinstance(prior, SourcePrior) else SourcePrior(np.ones(prior))
    balance = equations.hessian.diagonal()[: prior.envelope.size] / prior.precision.diagonal()
    solution = solve_at_strength(equations, prior, float(balance.mean()) / 10 or 1.0, signed)
    for _ in range(STRENGTH_UPDATES):
        source = solution.source.ravel()
        roughness = source @ (prior.precision @ source)
        if roughness <= 0 or solution.effective_pixels < 1:  # the data hold no source
            return solution
        strength = solution.effective_pixels / roughness
        if abs(np.log(strength / solution.strength)) < STRENGTH_TOLERANCE:
            return solution
        solution = solve_at_strength(equations, prior, strength, signed, solution.amplitudes)
    return replace(solution, converged=False)


@cache
def _field_precision(rows: int, columns: int, length: float) -> tuple[sparse.coo_array, float]:
    """(1 / length^2 - Laplacian)^2, which is a Matern field's precision, and its log-determinant."""
    sides = (columns, rows)
    differences = [sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n)) for n in sides]
    root = sparse.kronsum(*differences) + sparse.eye_array(rows * columns) / length**2
    modes = [2 - 2 * np.cos(np.pi * np.arange(1, n + 1) / (n + 1)) for n in sides]
    eigenvalues = np.add.outer(*modes) + 1 / length**2
    return sparse.coo_array(root @ root), 2 * float(np.log(eigenvalues).sum())
