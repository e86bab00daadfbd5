"""The whole Bayesian fit, against known delays."""

import numpy as np
import pytest

from benchmarks import delay_sources as sources
from benchmarks.delay_sources import flares, observe, observed_pair, red_noise, smooth, steady
from lenslab import PhotonStream, estimate_delay, read_events
from lenslab.delay.bayes.poisson import band
from lenslab.delay.simulation import cramer_rao_sigma, lensed_pair, random_rate

RANGE = (-100, 100)
pytestmark = pytest.mark.filterwarnings("error")


def sigma(fit):
    return np.ptp(fit.interval) / 3.92


def assert_found(fit, delay, precision):
    assert fit.detected
    assert sigma(fit) < precision
    assert fit.delay == pytest.approx(delay, abs=4 * sigma(fit))


def spiky_pair(rng, starts, decay, photons, delay, gti, background):
    def image(shift):
        spikes = np.repeat(starts, rng.poisson(photons, len(starts)))
        steady_part = [rng.uniform(start, stop, background) for start, stop in gti]
        return PhotonStream(
            np.concatenate([spikes + rng.exponential(decay, len(spikes)) + shift, *steady_part]), gti
        )

    return image(0), image(delay)


def test_the_papers_streams_are_timed_near_the_bound():
    rng, errors, bounds = np.random.default_rng(0), [], []
    for delay in rng.uniform(5, 55, 100):
        rate = random_rate(rng)
        errors.append(estimate_delay(*lensed_pair(rate, delay, rng), delay_range=(0, 60)).delay - delay)
        bounds.append(0.798 * cramer_rao_sigma(rate, delay))
    assert np.mean(np.abs(errors)) < 1.5 * np.mean(bounds)


@pytest.mark.parametrize("source", [flares, red_noise, smooth])
def test_error_bars_match_the_errors_despite_backgrounds_and_gaps(source):
    rng = np.random.default_rng(1)
    pairs = [observed_pair(source, 2000, rng, hard=True) for _ in range(40)]
    fits = [estimate_delay(pair.a, pair.b, delay_range=RANGE) for pair in pairs]
    pulls = [(fit.delay - pair.delay) / sigma(fit) for fit, pair in zip(fits, pairs, strict=True)]
    assert 0.65 < np.mean(np.abs(pulls)) / 0.798 < 1.35  # three standard errors
    assert np.mean([fit.detected or fit.images[0].simultaneous for fit in fits]) >= 0.9


@pytest.mark.parametrize("backgrounds", [(0, 0), (30_000, 30_000), (30_000, 0), (0, 30_000)])
def test_the_flux_ratio_is_net_of_background(backgrounds):
    rng = np.random.default_rng(2)
    rate = flares(rng)
    a, b = observe(rate, 30_000, rng, 0, backgrounds[0]), observe(rate, 12_000, rng, -40, backgrounds[1])
    fit = estimate_delay(a, b)
    assert_found(fit, -40, 0.3)
    assert fit.flux_ratio == pytest.approx(0.4, rel=0.07)


def test_the_fitted_rate_and_the_posterior_are_normalised():
    rng = np.random.default_rng(3)
    rate = smooth(rng)
    fit = estimate_delay(observe(rate, 50_000, rng), observe(rate, 20_000, rng, 30, 10_000))
    truth = np.interp(fit.rate_times, sources.TIMES, rate * 50 / rate.mean())
    assert np.std(fit.rate - truth) < 0.05 * truth.mean()
    assert np.trapezoid(fit.images[0].density, fit.images[0].grid) == pytest.approx(1)


@pytest.mark.parametrize(("origin", "unit"), [(1e9, 1), (0, 1 / 86400), (-5e6, 1e3)])
def test_the_origin_and_unit_of_time_change_nothing(origin, unit):
    pair = observed_pair(flares, 1000, np.random.default_rng(4), hard=True)
    plain = estimate_delay(pair.a, pair.b)
    moved = estimate_delay(
        *(PhotonStream(s.times * unit + origin, s.gti * unit + origin) for s in (pair.a, pair.b))
    )
    assert np.array([moved.delay, *moved.interval]) / unit == pytest.approx(
        [plain.delay, *plain.interval], abs=1e-3
    )


@pytest.mark.parametrize("shift", [0, 100, -1e7])
def test_a_stream_against_its_copy_gives_the_shift(shift):
    times = observed_pair(red_noise, 1000, np.random.default_rng(5)).a.times
    fit = estimate_delay(times, times + shift)
    assert fit.delay == pytest.approx(shift, abs=0.01 * sigma(fit))


@pytest.mark.parametrize("source", [steady, flares, red_noise, smooth])
def test_unrelated_streams_that_share_their_gaps_are_not_detected(source):
    rng = np.random.default_rng(6)
    pairs = [observed_pair(source, 1000, rng, hard=True, related=False) for _ in range(15)]
    assert sum(estimate_delay(pair.a, pair.b).detected for pair in pairs) <= 1


def test_a_steady_stream_is_no_faint_copy_of_a_variable_one():
    rng = np.random.default_rng(7)
    assert not estimate_delay(observe(flares(rng), 5000, rng), observe(steady(rng), 5000, rng)).detected


def test_the_ticks_of_a_coarse_clock_are_neither_a_signal_nor_a_bias():
    rng = np.random.default_rng(8)

    def ticked(pair):
        return estimate_delay(*(np.round(s.times / 3.2) * 3.2 for s in (pair.a, pair.b)))

    assert not ticked(observed_pair(steady, 5000, rng)).detected
    pair = observed_pair(flares, 5000, rng)
    assert_found(ticked(pair), pair.delay, 0.5)


@pytest.mark.parametrize(("spikes", "background"), [(1, 0), (1, 1000), (6, 0), (6, 1000)])
def test_narrow_spikes_are_timed_to_a_millionth_of_the_window(spikes, background):
    rng = np.random.default_rng(9)
    a, b = spiky_pair(rng, rng.uniform(1000, 9000, spikes), 0.05, 300, 123.456, [(0, 1e4)], background)
    assert_found(estimate_delay(a, b), 123.456, 0.01)


def test_short_visits_over_months():
    rng = np.random.default_rng(10)
    opens = np.sort(rng.uniform(0, 1e7, 6))
    starts = np.repeat(opens, 5) + rng.uniform(-40, 300, 30)
    a, b = spiky_pair(rng, starts, 1.0, 30, 37.3, np.column_stack([opens, opens + 300]), 100)
    assert_found(estimate_delay(a, b), 37.3, 0.2)


def test_the_aliases_of_a_period_compete():
    rng, rate = np.random.default_rng(11), 1 + 0.8 * np.sin(sources.TIMES * 2 * np.pi / 37)
    fit = estimate_delay(observe(rate, 3000, rng), observe(rate, 3000, rng, 10), delay_range=RANGE)
    peaks = np.array([fit.delay, *(peak.delay for peak in fit.images[0].competing_peaks)])
    assert len(peaks) >= 2
    assert np.abs(peaks - 10).min() < 1.5
    assert (peaks - 10 + 18.5) % 37 == pytest.approx(18.5, abs=1.5)


def test_a_range_that_stops_short_is_reported():
    rng = np.random.default_rng(12)
    rate = smooth(rng)
    a, b = observe(rate, 5000, rng), observe(rate, 5000, rng, 30)
    assert estimate_delay(a, b, delay_range=(0, 22)).at_bound
    assert not estimate_delay(a, b, delay_range=(0, 60)).at_bound


def test_four_images_are_sharper_together_and_a_stranger_is_left_out():
    rng = np.random.default_rng(13)
    rate, delays = red_noise(rng), (30, -50, 70)
    a, *later = (
        observe(rate, n, rng, d) for n, d in zip((1000, 1000, 4000, 4000), (0, *delays), strict=True)
    )
    fit = estimate_delay(a, *later, observe(red_noise(rng), 3000, rng), delay_range=RANGE)
    for image, delay, ratio in zip(fit.images, delays, (1, 4, 4), strict=False):
        assert_found(image, delay, 2)
        assert image.flux_ratio == pytest.approx(ratio, rel=0.25)
    assert not fit.images[3].detected
    assert sigma(fit) < 0.85 * sigma(estimate_delay(a, later[0], delay_range=RANGE))


@pytest.mark.parametrize("alike", [True, False])
def test_bands_are_sharper_together(alike):
    rng = np.random.default_rng(14)
    rates = [smooth(rng)] * 3 if alike else [smooth(rng) for _ in range(3)]
    a, b = ([observe(rate, 3000, rng, delay) for rate in rates] for delay in (0, 25))
    fit = estimate_delay(a, b, delay_range=RANGE)
    assert_found(fit, 25, 0.9 * min(map(sigma, fit.bands)))


def test_a_few_photons_give_a_wide_answer_and_no_detection():
    fit = estimate_delay([1.0, 2.0, 2.0, 5.0], [1.5, 3.0, 4.0], window=(0, 6), delay_range=(-2, 2))
    assert not fit.detected
    assert np.ptp(fit.interval) > 3


@pytest.mark.parametrize(
    ("file", "shift", "precision"),
    [("glg_tte_n3_bn080916009_v01.fit.gz", 7.3, 0.02), ("tte_list_3770.fits", -0.04, 0.003)],
)
def test_real_bursts_split_in_two(real_data, file, shift, precision):
    pair = sources.split_pair(read_events(real_data / "photons" / file), shift, np.random.default_rng(15))
    assert_found(estimate_delay(pair.a, pair.b), shift, precision)


def test_faint_spikes_sharpen_the_delay_of_a_burst(monkeypatch):
    rng = np.random.default_rng(16)

    def pair():
        ripple = sources.gaussian_noise(rng, lambda f: np.exp(-((f / 0.4) ** 2)))
        rate = sources.pulse(sources.TIMES, 300, 10, 25, 1.5) * np.exp(0.35 * ripple)
        return [observe(rate, 700, rng, delay, background=300) for delay in (0, 40)]

    def mean_error(pairs):
        return np.mean([abs(estimate_delay(*pair, delay_range=RANGE).delay - 40) for pair in pairs])

    pairs = [pair() for _ in range(12)]
    with_spikes = mean_error(pairs)
    monkeypatch.setattr(band, "texture_grid", lambda *_: None)
    assert with_spikes < 0.9 * mean_error(pairs)
