"""Photons as instruments deliver them: exposure, backgrounds, bins, and variation that needs no lens."""

import numpy as np
import pytest

from benchmarks.delay_sources import DURATION, TIMES, draw, flares, observe, red_noise, smooth, steady
from benchmarks.photon_nuisances import NUISANCES, pair_with, pulsar
from lenslab import BinnedCounts, InputError, PhotonStream, estimate_delay, read_events
from lenslab.delay.data.dropouts import recorded_time
from lenslab.delay.data.spread import as_first_counted
from tests.delay.bayes.test_fit import assert_found, spiky_pair

RANGE, WINDOW = (-100, 100), [(0, DURATION)]
pytestmark = pytest.mark.filterwarnings("error")


def assert_no_lens(nuisance, rng):
    for source in (steady, red_noise):
        pair = pair_with(nuisance, source, rng, related=False)
        assert not estimate_delay(pair.a, pair.b).detected


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_a_nuisance_makes_no_lens_and_hides_few(nuisance):
    rng = np.random.default_rng(0)
    assert_no_lens(nuisance, rng)
    pairs = [pair_with(nuisance, source, rng) for source in (flares, red_noise, smooth) * 2]
    found = [(fit, pair.delay) for pair in pairs if (fit := estimate_delay(pair.a, pair.b)).detected]
    assert len(found) >= 4  # a gap or a flare can hide all that two images have in common
    for fit, delay in found:
        assert_found(fit, delay, 5)


@pytest.mark.parametrize("method", ["bayes", "kre"])
def test_images_that_only_vary_together_are_simultaneous(method):
    rng = np.random.default_rng(1)
    rate = flares(rng)
    image = estimate_delay(observe(rate, 3000, rng), observe(rate, 3000, rng), method=method).images[0]
    assert (image.detected, image.simultaneous) == (False, True)
    assert abs(image.delay) < 4 * image.delay_error < 2


def test_silences_alone_are_no_lens_and_the_result_says_what_would_decide():
    rng, gti = np.random.default_rng(2), np.array([(0, 210), (260, 480), (600, 770), (800, 1000)])
    a, b = (observe(steady(rng), 5000, rng, gti=gti).times + delay for delay in (0, 30))
    fit = estimate_delay(a, b)
    assert not fit.detected
    assert fit.delay == pytest.approx(30, abs=1)
    assert "state the gaps" in fit.remarks[0]


def test_a_stated_exposure_is_divided_out():
    rng, edges = np.random.default_rng(3), np.linspace(TIMES[0], TIMES[-1], 61)
    rate, streams = smooth(rng), []
    for delay in (0, 35):
        values = rng.choice([0, 1, 2, 7], 60)
        times = observe(rate, 20_000, rng, delay).times
        kept = times[7 * rng.random(len(times)) < values[np.searchsorted(edges, times) - 1]]
        streams.append(
            PhotonStream(kept, WINDOW, sensitivity=np.column_stack([edges[:-1], edges[1:], values]))
        )
    fit = estimate_delay(*streams)
    assert_found(fit, 35, 1.5)
    assert not fit.remarks


def test_a_measured_background_is_subtracted_whatever_its_area():
    rng = np.random.default_rng(4)
    rate, sky = smooth(rng), red_noise(rng) ** 2

    def image(delay, area):
        beside = PhotonStream(draw(sky, 10_000 * area, rng), WINDOW)
        times = np.append(observe(rate, 4000, rng, delay).times, draw(sky, 10_000, rng))
        return PhotonStream(times, WINDOW, background=beside)

    assert_found(estimate_delay(image(0, 30), image(-42, 10), delay_range=RANGE), -42, 4)


def test_weights_sharpen_the_delay_and_their_unit_changes_nothing():
    rng = np.random.default_rng(5)
    rate, images = flares(rng), []
    for delay in (0, 20):
        source, sky = observe(rate, 1500, rng, delay).times, rng.uniform(0, DURATION, 30_000)
        images.append(
            (np.append(source, sky), np.append(rng.beta(4, 1, len(source)), rng.beta(1, 30, len(sky))))
        )
    plain, weighted, scaled = (
        estimate_delay(
            *(PhotonStream(t, WINDOW, weights=unit and w * unit) for t, w in images), delay_range=RANGE
        )
        for unit in (None, 1, 64)
    )
    assert_found(weighted, 20, 0.7 * plain.delay_error)
    assert scaled.delay == pytest.approx(weighted.delay, abs=1e-6)


def binned(stream, edges, live, rng):
    counts = rng.binomial(np.histogram(stream.times, edges)[0], live)
    return BinnedCounts(edges[:-1], edges[1:], counts, live * np.diff(edges))


def test_uneven_bins_with_dead_time_give_delays_finer_than_a_bin():
    rng, pulls = np.random.default_rng(6), []
    for delay in rng.uniform(10, 60, 12):
        rate, edges = smooth(rng), np.cumsum(np.repeat([0, 8, 2, 8], [1, 50, 100, 50]))
        a, b = (binned(observe(rate, 1e5, rng, d), edges, rng.uniform(0.3, 1, 200), rng) for d in (0, delay))
        fit = estimate_delay(a, b)
        assert_found(fit, delay, 0.6)
        pulls.append((fit.delay - delay) / fit.delay_error)
    assert 0.4 < np.std(pulls) < 1.6


def test_counts_pair_with_photons_and_draw_themselves():
    rng = np.random.default_rng(7)
    rate = flares(rng)
    counts = binned(observe(rate, 1e4, rng, -18), np.arange(1001.0), np.ones(1000), rng)
    fit = estimate_delay(observe(rate, 1e4, rng), counts)
    assert_found(fit, -18, 0.3)
    fit.plot().draw_without_rendering()
    with pytest.raises(InputError, match="needs single photons"):
        estimate_delay(counts, counts, method="ipe")


def test_bright_curves_of_unlike_shape_give_their_lag_with_an_error_that_holds():
    rng, pulls = np.random.default_rng(8), []
    for _ in range(6):
        rate = flares(rng)
        other = rate * red_noise(rng) ** 0.3
        fit = estimate_delay(observe(rate, 2e5, rng), observe(other, 2e5, rng, 25))
        assert fit.delay_error < 1
        pulls.append((fit.delay - 25) / fit.delay_error)
    assert np.abs(pulls).max() < 3


@pytest.mark.parametrize("delay_range", [None, (-1, 1)])
def test_millisecond_flares_in_a_year(delay_range):
    rng = np.random.default_rng(9)
    a, b = spiky_pair(rng, rng.uniform(0, 3e7, 4), 1e-3, 100, 0.07, [(0, 3e7)], 300)
    assert_found(estimate_delay(a, b, delay_range=delay_range), 0.07, 1e-4)


def test_two_fields_of_a_scanning_telescope_are_no_lens(real_data):
    path = real_data / "photons/fermi-3fhl-gc-events.fits.gz"
    fields = (read_events(path, region=(ra, dec, 10_800)) for ra, dec in [(263.5, -33), (269.5, -24)])
    assert not estimate_delay(*fields).detected


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: PhotonStream([1, 2], weights=[1]), "one value for each of 2 photons"),
        (lambda: PhotonStream([1, 2], weights=[1, -1]), "not negative"),
        (lambda: PhotonStream([1, 2], sensitivity=[(5, 6, 1)]), "misses the good time"),
        (lambda: PhotonStream([1, 2], sensitivity=[(0, 6)]), "start, stop, value"),
        (lambda: BinnedCounts([0, 1], [1, 2], [3, -1]), "cannot be negative"),
        (lambda: BinnedCounts([0, 1], [1.5, 2], [3, 1]), "follow one another"),
    ],
)
def test_bad_input_names_its_cause(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_photons_spread_within_frames_give_the_delay_of_their_counts():
    rng, edges = np.random.default_rng(10), np.arange(0, 1001, 2.5)
    rate = flares(rng)
    streams = [observe(rate, 1e5, rng, delay) for delay in (0, 0.8)]
    assert all(as_first_counted(stream) is stream for stream in streams)
    frames = [np.histogram(stream.times, edges)[0] for stream in streams]
    spread = [np.repeat(edges[:-1], counts) + rng.uniform(0, 2.5, counts.sum()) for counts in frames]
    assert_found(estimate_delay(*spread, delay_range=RANGE), 0.8, 0.1)


def test_a_pulsar_in_the_field_does_not_pull_sharp_flares():
    rng = np.random.default_rng(11)
    for pair in (pair_with(pulsar, flares, rng) for _ in range(4)):
        assert_found(estimate_delay(pair.a, pair.b), pair.delay, 0.5)


@pytest.mark.parametrize("width", [None, 1.3])
def test_regular_unstated_gaps_in_bright_photons_or_counts_do_not_set_the_delay(width):
    rng = np.random.default_rng(12)
    rate, images = red_noise(rng), []
    for delay, phase in ((0, 0), (12, 6)):
        times = observe(rate, 60_000, rng, delay).times
        images.append(times[(times - phase) % 34 < 19.5])
    if width:
        edges = np.arange(0, DURATION, width)
        images = [BinnedCounts(edges[:-1], edges[1:], np.histogram(times, edges)[0]) for times in images]
    assert_found(estimate_delay(*images), 12, 0.6)


def test_a_long_bin_among_short_ones_is_no_gap():
    edges = np.concatenate([np.arange(300.0), [400], np.arange(401.0, 700)])
    counts = np.random.default_rng(13).poisson(5 * np.diff(edges))
    assert not counts.all()
    assert len(recorded_time(BinnedCounts(edges[:-1], edges[1:], counts))) == 1


def test_orbit_gaps_that_nearly_match_at_the_delay_lend_it_no_precision():
    rng = np.random.default_rng(14)
    rate = flares(rng) + 0.3
    a, b = (observe(rate, 6000, rng, delay).times for delay in (0, 30))
    a, b = a[a % 97 < 65], b[(b - 30.3) % 97 < 65]
    fit = estimate_delay(a, b)
    assert_found(fit, 30, 1.5)
    assert "taken for gaps" in fit.remarks[0]
