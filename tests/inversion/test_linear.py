import numpy as np
import pytest
from scipy import optimize, stats

from lenslab.inversion.linear import nonnegative
from lenslab.inversion.linear.evidence import SourcePrior, solve_at_strength, solve_source
from lenslab.inversion.linear.nonnegative import solve_nonnegative
from lenslab.inversion.linear.normal_equations import NormalEquations


def equations_of(design, data):
    return NormalEquations(design.T @ design, design.T @ data, data @ data)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("pixels", "signed"), [(60, 0), (45, 5), (0, 3), (0, 0)])
def test_non_negative_minimum_matches_scipy(seed, pixels, signed):
    rng = np.random.default_rng(seed)
    design, data = rng.normal(size=(90, 60)).cumsum(axis=1), rng.normal(size=90)
    lower = np.zeros(60)
    lower[pixels : pixels + signed] = -np.inf
    expected = optimize.lsq_linear(design, data, (lower, np.inf), "bvls", tol=1e-14).x
    for guess in (None, rng.normal(size=60)):
        found, converged = solve_nonnegative(design.T @ design, design.T @ data, pixels, signed, guess)
        assert converged
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_repeated_and_empty_templates_do_no_harm():
    column = np.arange(1.0, 6.0)
    design = np.column_stack([column, column, np.zeros(5)])
    found, _ = solve_nonnegative(design.T @ design, design.T @ (3 * column))
    np.testing.assert_allclose(design @ found, 3 * column)


@pytest.fixture(scope="module")
def bright_source():
    """So bright everywhere that the bound at zero never acts, which makes the evidence exactly Gaussian."""
    rng = np.random.default_rng(7)
    design, prior = rng.normal(size=(80, 30)), SourcePrior(rng.uniform(0.9, 1.1, (5, 6)))
    return design, design @ np.full(30, 2.0) + rng.normal(size=80), prior


def test_evidence_is_the_density_of_the_data_under_the_prior(bright_source):
    design, data, prior = bright_source
    precision = 0.3 * prior.precision.toarray()
    solution = solve_at_strength(equations_of(design, data), prior, 0.3)
    density = stats.multivariate_normal(cov=np.eye(80) + design @ np.linalg.solve(precision, design.T))
    assert solution.log_evidence - 40 * np.log(2 * np.pi) == pytest.approx(density.logpdf(data))

    covariance = np.linalg.inv(design.T @ design + precision)
    np.testing.assert_allclose(solution.source_uncertainty.ravel() ** 2, covariance.diagonal())
    chosen = np.array([7, 2, 11])
    np.testing.assert_allclose(solution.covariance_of(chosen), covariance[np.ix_(chosen, chosen)], rtol=1e-6)


def test_the_strength_maximises_the_evidence(bright_source):
    design, data, prior = bright_source
    best = solve_source(equations_of(design, data), prior)
    for factor in (0.7, 1.4):
        other = solve_at_strength(equations_of(design, data), prior, factor * best.strength)
        assert other.log_evidence < best.log_evidence


def test_solvers_that_run_out_of_steps_say_so(monkeypatch):
    rng = np.random.default_rng(0)
    equations = equations_of(rng.normal(size=(90, 60)), rng.normal(size=90) + 3)
    assert solve_source(equations, (6, 10)).converged
    monkeypatch.setattr(nonnegative, "MAX_PIVOTS", 1)
    assert not solve_source(equations, (6, 10)).converged
