"""The burst model and its evidence, against SciPy, finite differences and dense algebra."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lenslab.delay.echo.burst import evidence
from lenslab.delay.echo.burst.banded import Factors
from lenslab.delay.echo.burst.evidence import fit_burst
from lenslab.delay.echo.burst.model import Burst, BurstBins
from lenslab.delay.echo.burst.posterior import LogPosterior
from lenslab.delay.echo.burst.prior import BurstPrior
from lenslab.delay.echo.burst.texture import Texture, innovations
from lenslab.delay.echo.point_lens import redshifted_mass

EDGES = np.linspace(0, 50, 201)
WIDTHS = np.diff(EDGES)
BINS = BurstBins((EDGES[1:] + EDGES[:-1]) / 2, WIDTHS, np.zeros(200), WIDTHS, np.ones(200), True, EDGES[::2])
PULSES = np.array([[5, 10, 0, 1], [4, 15, 0.5, -4], [4, 20, -3, 0]], float)
BURST = Burst(np.array([0.5]), PULSES, np.array([[12.3, -0.4]]))
TEXTURE = Texture(
    BINS.knots, 0.3 * np.sin(np.outer([0.5, 0.2], BINS.knots)), np.array([0.3, 0.1]), np.array([2.0, 5.0])
)
PRIOR = BurstPrior(0.0, (5.0, 20.0, 0.0, 0.0), 50.0, 4.0).with_echo(5, 30)


def test_expected_counts_match_scipys_distribution():
    expected = np.exp(0.5) * WIDTHS
    for log_photons, centre, width, decay in zip(*PULSES.T[:2], *np.exp(PULSES.T[2:]), strict=True):
        shape = stats.exponnorm(decay / width, centre, width)
        expected += np.exp(log_photons) * np.diff(shape.cdf(EDGES) + np.exp(-0.4) * shape.cdf(EDGES - 12.3))
    assert BURST.expected(BINS).total == pytest.approx(expected, rel=1e-5)


def dense(rows, size=202):
    matrix = np.zeros((rows.columns.shape[1], size))
    np.add.at(matrix, (np.arange(len(matrix)), rows.columns), rows.weights)
    return matrix


@pytest.mark.parametrize("blur", [0.0, 2.0])
@pytest.mark.parametrize("texture", [None, TEXTURE])
def test_derivatives_match_finite_differences(texture, blur):
    burst = replace(BURST, background=np.array([0.5, 0.2, -0.1]), texture=texture, blur=blur)
    for derivative, nudge in zip(burst.expected(BINS).derivatives, 1e-4 * np.eye(17), strict=True):
        up, down = (
            burst.with_parameters(burst.parameters + step).expected(BINS).total for step in (nudge, -nudge)
        )
        assert derivative == pytest.approx((up - down) / 2e-4, abs=2e-3)


@pytest.mark.parametrize("dims_source", [True, False])
def test_derivatives_by_the_texture_match_finite_differences(dims_source):
    bins, nudge = replace(BINS, dims_source=dims_source), np.random.default_rng(0).normal(size=(2, 101))
    up, here, down = (
        replace(BURST, texture=replace(TEXTURE, values=TEXTURE.values + step * nudge)).expected(bins)
        for step in (1e-5, 0, -1e-5)
    )
    assert dense(here.by_texture) @ nudge.ravel() == pytest.approx((up.total - down.total) / 2e-5, abs=1e-5)


def test_the_textures_precision_inverts_its_covariance():
    times = np.sort(np.random.default_rng(1).uniform(0, 50, 200))
    walk, log_determinant = innovations(replace(TEXTURE, knots=times))
    precision = dense(walk, 400).T @ dense(walk, 400)
    source, instrument = (a**2 * np.exp(-np.abs(times[:, None] - times) / m) for a, m in ((0.3, 2), (0.1, 5)))
    covariance = np.block([[source, 0 * source], [0 * source, instrument]])
    assert precision @ covariance == pytest.approx(np.eye(400), abs=1e-6)
    assert 2 * log_determinant == pytest.approx(-np.linalg.slogdet(covariance)[1])


def test_errors_with_the_texture_eliminated_are_those_of_the_whole_matrix():
    start = replace(BURST.dimmed(20), texture=TEXTURE)
    bins = replace(BINS, counts=np.random.default_rng(2).poisson(start.expected(BINS).total) * 1.0)
    fit = fit_burst(bins, fit_burst(bins, start, PRIOR).burst, PRIOR)
    jacobian = np.vstack([fit.expected.derivatives, dense(fit.expected.by_texture).T])
    information = jacobian / fit.expected.total @ jacobian.T
    information[:15, :15] += PRIOR.moments(start)[1]
    walk = dense(innovations(TEXTURE)[0])
    information[15:, 15:] += walk.T @ walk
    assert [fit.delay.error, fit.log_ratio.error] == pytest.approx(
        np.diag(np.linalg.inv(information))[13:15] ** 0.5, rel=0.03
    )


def test_banded_factors_match_dense_algebra():
    rows, walk = replace(BURST, texture=TEXTURE).expected(BINS).by_texture, innovations(TEXTURE)[0]
    felt = rows.scaled(10 * (rows.weights > 1e-3))  # the factors leave out what no bin can feel
    rows, vectors = felt, np.random.default_rng(3).normal(size=(1, 200))
    matrix, factors = dense(rows), Factors(202, None, rows, walk)
    information = matrix.T @ matrix + dense(walk).T @ dense(walk)
    inverse = np.linalg.inv(information)
    assert len(factors.band) < 40  # in time's order, the second layer would be 101 away
    assert factors.log_determinant == pytest.approx(np.linalg.slogdet(information)[1], abs=1e-6)
    assert factors.solved(factors.projected(rows, vectors)) == pytest.approx(
        inverse @ matrix.T @ vectors.T, abs=1e-8
    )
    assert factors.leverages(rows).sum(axis=0) == pytest.approx(
        np.diag(matrix @ inverse @ matrix.T), abs=1e-8
    )


@pytest.mark.parametrize("dims_source", [True, False])
def test_the_gradient_counts_the_volume_left_to_the_texture(dims_source):
    """Along a step of one parameter and the texture that goes with it. The delay's volume is left out."""
    burst, bins = replace(BURST.dimmed(20), texture=TEXTURE), replace(BINS, dims_source=dims_source)
    posterior = LogPosterior(replace(bins, counts=burst.expected(bins).total), burst, PRIOR)
    quadratic = posterior.near(posterior.at(burst))
    for index in [*range(13), 14]:
        nudge = 1e-4 * np.eye(15)[index]
        up, down = (
            posterior.at(evidence._moved(burst, step, quadratic, 0)).height for step in (nudge, -nudge)
        )
        assert quadratic.gradient[index] == pytest.approx((up - down) / 2e-4, rel=0.02, abs=0.05)


def test_a_climb_that_runs_out_of_steps_says_so(monkeypatch):
    bins = replace(BINS, counts=BURST.dimmed(20).expected(BINS).total)
    assert fit_burst(bins, BURST, PRIOR).converged
    monkeypatch.setattr(evidence, "_MOST_STEPS", 2)
    assert not fit_burst(bins, BURST, PRIOR).converged


@pytest.mark.parametrize("source", [0.1, 0.7, 2.0])
def test_the_mass_is_that_of_the_point_lens_that_makes_the_images(source):
    from astropy.constants import G, M_sun, c

    images = np.roots([1, -source, -1])  # the lens equation, in Einstein radii
    times = 4 * (G * 1e5 * M_sun / c**3).to_value("s") * ((images - source) ** 2 / 2 - np.log(np.abs(images)))
    first, second = np.abs(1 / (1 - images**-4.0))[np.argsort(times)]
    assert redshifted_mass(np.ptp(times), second / first) == pytest.approx(1e5, rel=1e-6)
