"""Variation that images share at zero lag: its algebra against dense matrices, and delays beside it."""

import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.stats import multivariate_normal

from benchmarks.delay_sources import DURATION, TIMES, draw, flares, observe, red_noise, smooth
from benchmarks.photon_nuisances import FLICKERS, pair_with, quasi_period
from lenslab import BinnedCounts, PhotonStream, estimate_delay
from lenslab.delay.bayes.poisson.rates import Sharing, Variation
from lenslab.delay.bayes.poisson.sharing import SharingImages
from lenslab.delay.bayes.poisson.warp import Warp
from lenslab.delay.bayes.source import Spectrum
from lenslab.delay.data.binning import Bins
from tests.delay.bayes.test_fit import assert_found
from tests.delay.bayes.test_instrument import assert_no_lens

pytestmark = pytest.mark.filterwarnings("error")
FLARE = 12 * np.exp(-0.5 * ((TIMES - 420) / 9) ** 2)


@pytest.mark.parametrize("sources", [(0, 0), (0, 1)])
def test_the_filter_integrates_the_shared_process_out_exactly(sources):
    rng, times, even = np.random.default_rng(0), np.arange(20.0), Warp.even((-50, 50), 1.0)
    bins = tuple(Bins(times, np.ones(20), rng.poisson(50, 20).astype(float), np.ones(20)) for _ in "ab")
    heights, delays = rng.random(40), np.array([0, 6.3])
    binned = SharingImages(
        bins, (even, even), 1.0, 0.5, clock=even, knots=(3, 8), flares=heights, sources=sources, cycles=6.0
    )
    sharing = Sharing(np.array([0.2, 0.3, 0.1]), np.array([1, 0.6]), np.array([1, 1.4]), 2.0)
    series, _ = binned.expanded(np.array([np.ones(40), np.zeros(40), np.zeros(40)]), np.zeros(2))
    fit = binned.fit(series, binned.aligned(delays), Variation(Spectrum(0.4, 1.0, 5.0), sharing=sharing))

    images, observed = binned.rows.images, binned.rows.times
    lags = np.abs(np.subtract.outer(*[observed - delays[images]] * 2)) / 2
    source = (np.exp(-lags / 5) - np.exp(-lags) / 5) / 0.8 * np.equal.outer(*[np.take(sources, images)] * 2)
    envelopes = BSpline.design_matrix(2 * observed / 19, np.arange(-2.0, 6), 2).toarray()
    shared = (
        0.2**2 * envelopes @ envelopes.T * np.cos(12 * np.pi / 19 * np.subtract.outer(observed, observed))
    )
    for knots, amplitude in zip((3, 8), sharing.amplitudes[1:], strict=True):
        splines = BSpline.design_matrix(knots * observed / 19, np.arange(-2.0, knots + 4), 2).toarray()
        shared += amplitude**2 * splines @ splines.T
    inside, outside = series.loadings, series.nuisance.loadings[0]
    of_source = 0.4 * sharing.source_responses[images] * inside
    of_shared = sharing.responses[images] * (inside + 2 * heights * outside)
    dense = np.outer(of_source, of_source) * source + np.outer(of_shared, of_shared) * shared + np.eye(40)
    dense += np.outer(inside, inside) * (1 + 1.5**2 * np.equal.outer(images, images))
    expected = multivariate_normal(cov=dense).logpdf(series.columns[:, -1]) + 20 * np.log(2 * np.pi)
    assert fit.log_evidence - series.ceiling == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("nuisance", FLICKERS)
def test_shared_flicker_makes_no_lens_and_does_not_hide_flares(nuisance):
    rng = np.random.default_rng(1)
    assert_no_lens(nuisance, rng)
    pair = pair_with(nuisance, flares, rng)
    assert_found(estimate_delay(pair.a, pair.b), pair.delay, 1)


def under_a_flare(rate, photons, delay, rng):
    times = np.append(observe(rate, photons, rng, delay).times, draw(FLARE, 1500, rng))
    return PhotonStream(times, [(0, DURATION)])


def test_three_images_under_one_flare_keep_their_delays_and_ratios():
    rng = np.random.default_rng(2)
    rate = smooth(rng)
    fit = estimate_delay(*(under_a_flare(rate, n, d, rng) for n, d in [(8000, 0), (4000, 70), (8000, -90)]))
    for image, delay, ratio in zip(fit.images, (70, -90), (0.5, 1), strict=True):
        assert_found(image, delay, 3)
        assert image.flux_ratio == pytest.approx(ratio, rel=0.25)
    assert "at the same time" in fit.remarks[-1]


def test_bands_of_counts_under_one_flare():
    rng, edges = np.random.default_rng(3), np.arange(0.0, 1001, 2)
    rates = smooth(rng), red_noise(rng)

    def counted(rate, delay):
        counts, _ = np.histogram(under_a_flare(rate, 5000, delay, rng).times, edges)
        return BinnedCounts(edges[:-1], edges[1:], counts)

    assert_found(estimate_delay(*([counted(rate, delay) for rate in rates] for delay in (0, 60))), 60, 2)


def test_a_shared_quasi_period_does_not_pull_the_delay_to_its_own_cycles():
    rng = np.random.default_rng(4)
    pairs = [pair_with(quasi_period, source, rng) for source in (red_noise, smooth) * 5]
    fits = [(estimate_delay(pair.a, pair.b), pair.delay) for pair in pairs]
    pulls = [(fit.delay - delay) / fit.delay_error for fit, delay in fits if fit.detected]
    assert len(pulls) >= 6
    assert np.abs(pulls).max() < 3.5
