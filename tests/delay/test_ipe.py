import numpy as np
import pytest
from scipy.optimize import approx_fprime

from benchmarks import direct_delay as direct
from lenslab.delay.ipe import band as ipe_band
from lenslab.delay.ipe import bootstrap, fit_ipe, innovation
from lenslab.delay.kre import alignment as kre
from lenslab.delay.kre import descent, fit_kre
from lenslab.delay.simulation import lensed_pair, random_rate
from tests.flaring import GAPPED, flaring

RANGE, STARTS = (10.0, 40.0), (10, 20, 30, 40)


@pytest.fixture
def rows():
    """Positions, a design, weights, counts and gaps."""
    rng = np.random.default_rng(0)
    positions = rng.uniform(6, 23, 200)
    design = innovation.KernelRows(
        *innovation.nearby_kernels(positions, np.full(200, 0.7)), np.full(200, 0.1)
    )
    return positions, design, rng.uniform(0.1, 1, 30), rng.poisson(1.0, 200) * 1.0, rng.exponential(1, 200)


def test_the_rate_is_equation_5(rows):
    positions, design, weights, _, _ = rows
    expected = 0.7 * direct.kernel(positions, np.arange(30), 1.0) @ weights + 0.1
    assert innovation.model_rate(design, weights) == pytest.approx(expected, rel=1e-6)


def test_equation_10_and_its_hessian_match_finite_differences(rows):
    _, design, weights, counts, gaps = rows

    def cost(w):
        return innovation.innovation_cost(innovation.model_rate(design, w), counts, gaps)

    def derivatives(w):
        return innovation.weight_derivatives(design, innovation.model_rate(design, w), counts, gaps, 30)

    gradient, hessian = derivatives(weights)
    assert gradient == pytest.approx(approx_fprime(weights, cost, 1e-7), abs=1e-4)
    numerical = approx_fprime(weights, lambda w: derivatives(w)[0], 1e-7)
    for k in range(innovation.NEAR):
        assert hessian[: 30 - k, k] == pytest.approx(np.diag(numerical, k), abs=1e-4)


def test_equation_11_matches_finite_differences_for_three_unequal_images():
    rng = np.random.default_rng(0)
    streams = [
        flaring(rng, delay, photons, gti=GAPPED) for delay, photons in ((0, 900), (10, 400), (-5, 600))
    ]
    guess = kre.align(kre.smoothed([[stream] for stream in streams]), (-20, 20), None, False)
    model = ipe_band.InnovationModel(ipe_band.photon_gaps(streams, 5), guess, 0, 4.0)
    delays = np.array([8.0, -3.0])
    slopes = [(model.fit(delays + step)[0] - model.fit(delays - step)[0]) / 0.02 for step in 0.01 * np.eye(2)]
    assert model.fit(delays)[1] == pytest.approx(slopes, rel=0.01)


def test_equations_14_and_15_match_the_pseudo_inverse():
    centres, rate = np.arange(25.0), np.random.default_rng(0).uniform(1, 2, 25)
    expected = np.linalg.pinv(direct.kernel(centres, centres, 1.0).T) @ rate
    assert ipe_band.matching_weights(rate) == pytest.approx(expected)


def test_a_fold_takes_the_same_element_of_each_of_ten_blocks():
    assert np.flatnonzero(ipe_band.validation_fold(50, 40) == 2).tolist() == list(range(2, 50, 5))
    assert np.bincount(ipe_band.validation_fold(10_000, 40)).tolist() == [250] * 40


@pytest.mark.parametrize("seed", range(2))
def test_a_whole_fit_matches_the_direct_transcription(seed):
    rng = np.random.default_rng(seed)
    a, b = lensed_pair(random_rate(rng), 25.0, rng)
    factors, kre_width = (1.0, 2.0), fit_kre([[a], [b]], RANGE).width
    fit = fit_ipe([[a], [b]], RANGE, starts=STARTS, equal_flux=True, width_factors=factors)
    expected = direct.ipe_delay(a.times, b.times, kre_width, a.gti[0], RANGE, STARTS, factors)
    assert (fit.delay, fit.width) == pytest.approx(expected, abs=0.02)
    assert fit.converged


def test_photons_that_share_a_row_give_the_delay_of_single_photons(monkeypatch):
    rng = np.random.default_rng(0)
    images = [[flaring(rng, 0, 5000)], [flaring(rng, 12, 5000)]]
    shared = fit_ipe(images, (0.0, 30.0), width_factors=[2.0]).delay
    monkeypatch.setattr(ipe_band, "_MOST_SINGLE_PHOTONS", 10**6)
    assert shared == pytest.approx(fit_ipe(images, (0.0, 30.0), width_factors=[2.0]).delay, abs=0.01)


def test_the_linear_covariance_is_that_of_refitted_draws():
    rng = np.random.default_rng(0)
    streams = [flaring(rng, delay, photons) for delay, photons in ((0, 20_000), (10, 8000), (-5, 30_000))]
    guess = kre.align(kre.smoothed([[stream] for stream in streams]), (-20, 20), None, False)
    model = ipe_band.InnovationModel(ipe_band.photon_gaps(streams, 5), guess, 0, 2 * guess.width)
    delays = ipe_band.best_delays([model], [guess.minimum.delays], guess.bounds).delays
    draws = [ipe_band.best_delays([model.resampled(rng)], [delays], guess.bounds).delays for _ in range(200)]
    whitening = np.linalg.inv(
        np.linalg.cholesky(bootstrap.linear_covariance([model], delays, model.width / 16))
    )
    assert np.cov(whitening @ np.transpose(draws)) == pytest.approx(np.eye(2), abs=0.3)  # three errors


def test_a_draw_that_starts_on_another_peak_stays_there():
    rng = np.random.default_rng(0)
    streams = [flaring(rng, delay, 30_000) for delay in (0, 10)]
    guess = kre.align(kre.smoothed([[stream] for stream in streams]), (-60, 60), None, False)
    model = ipe_band.InnovationModel(ipe_band.photon_gaps(streams, 5), guess, 0, guess.width)
    start = guess.minimum.delays
    near, far = bootstrap.resampled_delays(
        [model], start, guess.bounds, start, iter([start, start - 65]), rng
    )
    assert near == pytest.approx(10, abs=0.3)
    assert far < 0


def test_a_descent_that_runs_out_of_steps_says_so(monkeypatch):
    def cost(delays):
        return np.cosh(delays[0] - 7), np.sinh(delays - 7)

    arguments = cost, [np.zeros(1)], np.array([[-20.0, 20.0]]), 1.0
    assert descent.descend(*arguments).converged
    monkeypatch.setattr(descent, "_MOST_STEPS", 2)
    assert not descent.descend(*arguments).converged


def test_weights_that_cannot_reach_the_tolerance_say_so(rows):
    _, design, weights, counts, gaps = rows
    assert innovation.best_weights(design, counts, gaps, weights, 1e-2, 1e-4)[2]
    assert not innovation.best_weights(design, counts, gaps, weights, 1e-2, 0.0)[2]
