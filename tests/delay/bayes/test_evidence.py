"""The linear-time algebra against dense matrices, and Laplace's method against sampling."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from lenslab.delay.bayes.nuisance import Nuisance
from lenslab.delay.bayes.poisson.laplace import Solution, degrees_of_freedom, solve
from lenslab.delay.bayes.poisson.rates import BinnedImages, Variation
from lenslab.delay.bayes.poisson.warp import Warp
from lenslab.delay.bayes.series import Series, SeriesFit, in_order_of_emission
from lenslab.delay.bayes.source import Spectrum
from lenslab.delay.data.binning import Bins


def covariance(times, slow):
    """The Fourier transform of the spectrum that the module states, by quadrature."""

    def power(w):
        return 1 / ((slow**2 + w**2) * (1 + w**2) ** 3)

    lags, inverse = np.unique(np.abs(times[:, None] - times).round(9), return_inverse=True)
    values = np.array([quad(power, 0, 200, weight="cos", wvar=lag, limit=200)[0] for lag in lags])
    return values[inverse] / values[0]


@pytest.mark.parametrize("slow", [0.02, 0.8])
@pytest.mark.parametrize("terms", [0, 1, 5])
def test_the_filter_and_smoother_match_dense_regression(slow, terms):
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.choice([0, 0.25, 0.5, 3], 30))[rng.permutation(30)]
    loadings, data = rng.uniform(0, 5, 30), rng.normal(size=(30, 3))
    loadings[7] = 0
    lags, weights = np.abs(times[:, None] - times), rng.normal(size=(5, 30))
    images, nights = rng.integers(2, size=30), (times // 4 + rng.integers(3, size=30)).astype(int)
    order, waits = np.argsort(times, kind="stable"), np.zeros(30)
    for own in (order[images[order] == image] for image in (0, 1)):
        waits[own[1:]] = np.diff(times[own])
    same_image = images[:, None] == images
    parts = [
        (Nuisance.constant(nights, weights[0]), nights[:, None] == nights),
        (Nuisance.smooth(images, weights[1], waits / 3), same_image * (1 + lags / 3) * np.exp(-lags / 3)),
        (Nuisance.rough(images, weights[2], waits / 2), same_image * np.exp(-lags / 2)),
        (Nuisance.constant(images, weights[3]), same_image),
        (
            Nuisance.red(images, weights[4], waits, 0.3),
            same_image * (np.exp(-0.3 * lags) - 0.3 * np.exp(-lags)) / 0.7,
        ),
    ][:terms]
    nuisance = Nuisance.sum([Nuisance.none(30), *(term for term, _ in parts)])
    source, precisions = 0.49 * covariance(times / 2, slow), np.array([0.5, 2.0])
    drift = sum(
        (np.outer(w, w) * part for w, (_, part) in zip(weights, parts, strict=False)), np.zeros((30, 30))
    )
    dense = (
        np.outer(loadings, loadings) * source + drift + np.eye(30) + data[:, :2] / precisions @ data[:, :2].T
    )

    series = Series(15 * np.log(0.5 / np.pi), loadings, data, nuisance, precisions)
    fit = SeriesFit(series, in_order_of_emission(times, nuisance.tracks), Spectrum(0.7, 2, 2 / slow), True)
    means, residuals = fit.means(), np.linalg.solve(dense, data[:, 2])

    assert fit.log_evidence == pytest.approx(multivariate_normal(cov=dense).logpdf(data[:, 2]), abs=1e-4)
    assert fit.coefficients == pytest.approx(residuals @ data[:, :2] / precisions, abs=1e-4)
    assert means.residuals == pytest.approx(residuals, abs=1e-4)
    assert means.source == pytest.approx(source @ (loadings * residuals), abs=1e-4)
    assert np.sum(nuisance.loadings * means.tracks, axis=0) == pytest.approx(drift @ residuals, abs=1e-4)


def small_images(knee):
    rng, times = np.random.default_rng(1), np.arange(8.0)
    rates = [60 * (1 + 0.4 * np.sin(times / 1.5)), 25 * (1 + 0.4 * np.sin((times - 0.5) / 1.5))]
    bins = tuple(Bins(times, np.ones(8), rng.poisson(rate).astype(float), np.ones(8)) for rate in rates)
    return BinnedImages(bins, (Warp.even((-20, 20), 1.0),) * 2, 1.0, knee)


@pytest.mark.parametrize("knee", [0.07, 0.5])
@pytest.mark.parametrize("delay", [-0.75, 0.5])
def test_the_evidence_matches_importance_sampling(knee, delay):
    binned, spectrum, delays = small_images(knee), Variation(Spectrum(0.4, 0.7, 2.0)), np.array([0, delay])
    found = solve(binned, binned.aligned(delays), spectrum, Solution.starting(binned), tolerance=1e-6)

    # Unit Gaussians z stand for the process, its mean and the log gain.
    images, times, exposures, counts, _ = binned.rows
    values, vectors = np.linalg.eigh(covariance((times - delays[images]) / 0.7, 0.7 / 2.0))
    to_latent = np.column_stack([0.4 * vectors * np.sqrt(np.abs(values)), np.ones(16), np.zeros(16)])
    to_log_gain = np.outer(1.5 * ((images == 1) - binned.shares[1]), np.arange(18) == 17)

    def log_rates(z):
        return np.log(knee * np.logaddexp(0, (binned.centre + z @ to_latent.T) / knee)) + z @ to_log_gain.T

    z = np.zeros(18)
    for _ in range(20):
        slopes, expected = (
            (log_rates(z + 1e-6 * np.eye(18)) - log_rates(z)) / 1e-6,
            exposures * np.exp(log_rates(z)),
        )
        precision = slopes * expected @ slopes.T + np.eye(18)
        z += np.linalg.solve(precision, slopes @ (counts - expected) - z)
    proposal = multivariate_normal(z, 1.2 * np.linalg.inv(precision), seed=2)
    draws = proposal.rvs(20_000)
    log_likelihood = log_rates(draws) @ counts - np.exp(log_rates(draws)) @ exposures
    weights = log_likelihood + multivariate_normal(np.zeros(18)).logpdf(draws) - proposal.logpdf(draws)

    assert found.converged
    assert found.log_evidence == pytest.approx(logsumexp(weights) - np.log(len(draws)), abs=0.15)


def test_a_rough_loud_prior_frees_every_bin_and_a_silent_one_none():
    binned = small_images(0.07)
    alignment = binned.aligned(np.array([0, 0.5]))

    def freedom(spectrum):
        solution = solve(binned, alignment, spectrum, Solution.starting(binned))
        return degrees_of_freedom(binned, alignment, spectrum, solution)

    assert freedom(Variation(Spectrum(100, 0.01, 0.02))) == pytest.approx(16, abs=0.1)
    assert freedom(Variation(Spectrum(1e-4, 1, 2))) == pytest.approx(0, abs=0.01)
