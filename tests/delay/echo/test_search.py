from dataclasses import replace

import numpy as np
import pytest

from benchmarks import echo_sources as sky
from benchmarks.delay_sources import TIMES, burst, draw, gaussian_noise, pulse, red_noise, unresolved
from lenslab import InputError, PhotonStream, find_echo, read_events
from lenslab.delay.data.counts import BinnedCounts
from lenslab.delay.echo import finding
from lenslab.delay.echo.burst.evidence import fit_burst
from lenslab.delay.echo.burst.first_look import first_looks
from lenslab.delay.echo.burst.model import Burst

pytestmark = pytest.mark.filterwarnings("error")


def scanning_exposure(orbits, precessions):
    turns, precession = orbits * TIMES / 1000, np.sin(2 * np.pi * precessions * TIMES / 1000)
    return (1.4 + np.cos(2 * np.pi * turns + 0.5 * precession) + 0.3 * precession) * (
        1 - 0.3 * (turns % 2 > 1)
    )


@pytest.mark.parametrize(("pulses", "delay", "ratio"), [(1, 300, 0.7), (3, 90, 0.4), (4, 210, 1.3)])
def test_an_echo_is_measured(pulses, delay, ratio):
    rng = np.random.default_rng(0)
    stream = unresolved(burst(rng, pulses), 10_000, rng, delay, ratio)
    fit = find_echo(stream)
    assert fit.detected
    assert fit.delay == pytest.approx(delay, abs=np.ptp(fit.interval))
    assert np.ptp(fit.interval) < 1.5
    assert fit.flux_ratio == pytest.approx(ratio, rel=0.07)
    assert np.trapezoid(fit.rate, fit.rate_times) == pytest.approx(len(stream), rel=0.01)
    assert np.trapezoid(fit.echo_rate, fit.rate_times) == pytest.approx(10_000 * ratio, rel=0.1)
    assert (fit.bands, fit.achromatic) == ((), None)


def test_gaps_the_origin_and_the_unit_of_time_do_no_harm():
    rng, gti = np.random.default_rng(1), np.array([(start, start + 80) for start in range(0, 1000, 100)])
    lists = [unresolved(burst(rng, 4), 10_000, rng, 150, 0.6).times for _ in range(5)]
    fits = [find_echo(PhotonStream(times * 1e-3 + 1e8, gti * 1e-3 + 1e8), (0, 0.4)) for times in lists]
    assert sum(fit.detected for fit in fits) >= 4  # the gaps can hide what tells an echo from other pulses
    assert [fit.delay for fit in fits] == pytest.approx([0.15] * 5, abs=1e-3)
    assert [fit.flux_ratio for fit in fits] == pytest.approx([0.6] * 5, abs=0.1)


@pytest.mark.parametrize("pulses", [1, 2, 4])
def test_unrelated_pulses_are_no_echo(pulses):
    rng = np.random.default_rng(2)
    assert sum(find_echo(unresolved(burst(rng, pulses), 3000, rng)).detected for _ in range(6)) == 0


@pytest.mark.parametrize("source", [lambda _: TIMES**0, red_noise, lambda _: 1 + 0.5 * np.sin(TIMES / 3)])
def test_steady_flickering_and_periodic_sources_are_no_echo(source):
    rng = np.random.default_rng(3)
    assert not find_echo(unresolved(source(rng), 10_000, rng)).detected


def test_the_echo_of_a_flickering_source_is_measured():
    rng = np.random.default_rng(4)
    rate = np.exp(0.5 * gaussian_noise(rng, lambda f: 1 / (1 + (f / 0.1) ** 2)))
    fit = find_echo(np.append(draw(rate, 60_000, rng), draw(rate, 30_000, rng) + 77), window=(0, 1000))
    assert fit.detected
    assert fit.delay == pytest.approx(77, abs=0.3)
    assert fit.flux_ratio == pytest.approx(0.5, abs=0.15)
    assert fit.echo_rate.mean() == pytest.approx(fit.rate.mean() / 3, rel=0.25)


@pytest.mark.parametrize(("ratios", "lensed"), [((0.6, 0.6, 0.6), True), ((0.3, 0.6, 0.9), False)])
def test_a_copy_of_another_colour_is_no_echo(ratios, lensed):
    rng, rate = np.random.default_rng(5), pulse(TIMES, 200, 5, 20, 1.3)
    fit = find_echo([unresolved(rate, 5000, rng, 300, ratio) for ratio in ratios])
    assert fit.log_bayes_factor > 4
    assert (fit.achromatic, fit.detected) == (lensed, lensed)
    assert [band.flux_ratio for band in fit.bands] == pytest.approx(ratios, abs=0.07)
    assert [band.delay for band in fit.bands] == pytest.approx([300] * 3, abs=1.5)


def test_bad_ranges_and_bands_apart_are_refused():
    times = np.random.default_rng(6).uniform(0, 10, 100)
    with pytest.raises(InputError, match="must start at 0 or later, got -3"):
        find_echo(times, delay_range=(-3, 3))
    with pytest.raises(InputError, match="observed together"):
        find_echo([times, times + 20])


def test_grb_950830(real_data):
    fit = find_echo(read_events(real_data / "photons" / "tte_list_3770.fits"))
    assert (fit.delay, fit.flux_ratio) == (pytest.approx(0.39, abs=0.015), pytest.approx(0.7, abs=0.1))
    assert np.interp(fit.delay, fit.limit_delays, fit.upper_limits) > fit.flux_ratio


@pytest.mark.parametrize(
    "stream",
    [
        lambda rng: sky.record(red_noise(rng), 50_000, rng, gti=sky.orbit_gaps(rng, 33.0)),
        lambda rng: sky.record(sky.pulsation(rng), 20_000, rng, gti=sky.orbit_gaps(rng)),
        lambda rng: sky.record(sky.quasi_period(rng), 50_000, rng),
        lambda rng: sky.record(sky.eruptions(rng), 20_000, rng),
        lambda rng: sky.record(TIMES**0, 20_000, rng, exposure=sky.survey_exposure(rng)),
    ],
    ids=["orbit gaps", "pulsar", "quasi-period", "eruptions", "survey exposure"],
)
def test_what_repeats_without_a_lens_is_no_echo(stream):
    rng = np.random.default_rng(7)
    assert not any(find_echo(stream(rng)).detected for _ in range(2))


@pytest.mark.parametrize("nuisance", ["exposure", "background"])
def test_an_echo_is_found_beside_a_period(nuisance):
    rng, wave = np.random.default_rng(8), 1 + 0.6 * np.sin(2 * np.pi * TIMES / 23)
    seen = (
        {"exposure": wave, "background": 20_000} if nuisance == "exposure" else {"background": 20_000 * wave}
    )
    fit = find_echo(sky.record(burst(rng, 3), 10_000, rng, (265, 0.6), **seen))
    assert fit.detected
    assert fit.periods[0] == pytest.approx(23, rel=0.005)
    assert (fit.delay, fit.flux_ratio) == (pytest.approx(265, abs=1), pytest.approx(0.6, abs=0.06))


def test_a_pulsar_that_has_pulses_under_only_one_modulation_is_searched(monkeypatch):
    """Few draws of a pulsar have such a second look, so it is made here."""

    def with_a_bare_look(*arguments):
        look = first_looks(*arguments)[0]
        bare = fit_burst(look.bins, Burst(look.fit.burst.background), look.prior)
        return [look, replace(look, fit=bare)]

    monkeypatch.setattr(finding, "first_looks", with_a_bare_look)
    rng = np.random.default_rng(30)
    fit = find_echo(sky.record(burst(rng, 1), 300, rng, background=20_000 * sky.pulsation(rng)))
    assert fit.periods
    assert not fit.detected


def test_a_scanning_exposure_hides_no_echo_and_leaves_no_limit():
    rng = np.random.default_rng(24)
    seen = {"background": 100_000, "exposure": scanning_exposure(150, 5)}
    fit = find_echo(sky.record(sky.flicker(rng), 400_000, rng, (177, 0.7), **seen))
    assert fit.detected
    assert fit.delay == pytest.approx(177, abs=0.2)
    assert fit.flux_ratio_interval[0] < 0.7 < fit.flux_ratio_interval[1]
    unlensed = find_echo(sky.record(sky.flicker(rng), 100_000, rng, **seen))
    assert (unlensed.detected, unlensed.upper_limits.min()) == (False, 1)
    assert "exposure against time" in unlensed.doubt


def test_a_bursts_echo_is_found_through_a_scanning_exposure():
    rng, rate = np.random.default_rng(25), pulse(TIMES, 150, 3, 9, 1) + pulse(TIMES, 230, 4, 6, 2)
    fit = find_echo(sky.record(rate, 8000, rng, (310, 0.6), 16_000, scanning_exposure(300, 4)))
    assert fit.detected
    assert (fit.delay, fit.flux_ratio) == (pytest.approx(310, abs=1), pytest.approx(0.6, abs=0.15))


@pytest.mark.parametrize("given", [False, True])
def test_hundreds_of_orbits_have_limits_only_with_their_exposure(given):
    rng = np.random.default_rng(31)
    stream = sky.record(sky.flicker(rng), 100_000, rng, gti=sky.orbit_gaps(rng, 2.0))
    fit = find_echo(stream.changed(sensitivity=[(0, 1000, 1)]) if given else stream)
    assert (fit.upper_limits.min() < 1, fit.doubt is None) == (given, given)


def test_one_strict_period_leaves_upper_limits():
    rng, wave = np.random.default_rng(26), 1 + 0.5 * np.sin(2 * np.pi * TIMES / 7)
    fit = find_echo(sky.record(burst(rng, 2), 5000, rng, background=10_000, exposure=wave))
    assert fit.doubt is None
    assert fit.upper_limits.min() < 0.1


@pytest.mark.parametrize("given", [False, True])
def test_two_slow_swells_over_many_orbits_may_be_the_pointing(given):
    rng, rate = np.random.default_rng(27), pulse(TIMES, 150, 10, 30, 2) + pulse(TIMES, 260, 5, 15, 1)
    stream = sky.record(rate, 8000, rng, (430, 0.7), 100_000, gti=sky.orbit_gaps(rng, 2.0))
    fit = find_echo(stream.changed(sensitivity=[(0, 1000, 1)]) if given else stream)
    assert fit.delay == pytest.approx(430, abs=2)
    assert fit.detected == given
    assert given or "pointing" in fit.doubt


def test_a_limit_holds_between_its_delays():
    """An echo too faint to detect raises the limit at its own lag, which is seldom one of the list."""
    rng = np.random.default_rng(28)
    fits = [
        find_echo(sky.record(sky.flicker(rng), 20_000, rng, (delay, 0.3))) for delay in range(60, 300, 30)
    ]
    limits = [np.interp(60 + 30 * k, fit.limit_delays, fit.upper_limits) for k, fit in enumerate(fits)]
    assert sum(0.3 < limit < 1 for limit in limits) >= 7


def test_a_burst_of_spikes_is_no_echo_and_its_echo_has_the_right_ratio():
    rng = np.random.default_rng(29)
    rate = pulse(TIMES, 200, 10, 40, 1) * np.exp(
        0.8 * gaussian_noise(rng, lambda f: 1 / (1 + (f / 0.03) ** 2))
    )
    assert not find_echo(unresolved(rate, 15_000, rng)).detected
    fit = find_echo(unresolved(rate, 15_000, rng, 45, 0.6))
    assert fit.delay == pytest.approx(45, abs=0.3)
    assert fit.flux_ratio == pytest.approx(0.6, abs=np.ptp(fit.flux_ratio_interval))


def test_four_like_pulses_in_step_are_a_period_and_say_what_would_decide():
    rate = sum(pulse(TIMES, peak, 3, 9, 1.2) for peak in (130, 380, 630, 880))
    fit = find_echo(sky.record(rate, 10_000, np.random.default_rng(9), background=10_000))
    assert not fit.detected
    assert float(fit.doubt.split()[3]) == pytest.approx(250, abs=1)
    assert "exposure against time" in fit.doubt


@pytest.mark.parametrize(("delay", "lensed"), [(400, False), (330, True)])
def test_a_flare_that_comes_back_with_the_orbit_is_no_detection(delay, lensed):
    rng, rate = np.random.default_rng(10), pulse(TIMES, 150, 2, 6, 1) + pulse(TIMES, 200, 3, 5, 2)
    fit = find_echo(sky.record(rate, 5000, rng, (delay, 0.6), 5000, gti=[(0, 280), (400, 680)]))
    assert fit.delay == pytest.approx(delay, abs=1)
    assert fit.detected == lensed
    assert lensed or "background region" in fit.doubt


@pytest.mark.parametrize(
    ("source", "photons"),
    [(lambda rng: burst(rng, 3), 2000), (sky.flicker, 200_000)],
    ids=["burst", "flicker"],
)
def test_bands_with_echoes_at_different_delays_do_not_agree(source, photons):
    rng = np.random.default_rng(11)
    rate = source(rng)
    fit = find_echo([sky.record(rate, photons, rng, (delay, 0.7), 2000) for delay in (200, 200, 202)])
    assert (fit.achromatic, fit.detected) == (False, False)


def test_bands_that_show_no_echo_are_not_said_to_agree():
    rng = np.random.default_rng(12)
    rate = sky.flicker(rng)
    assert find_echo([sky.record(rate, 5000, rng) for _ in range(4)]).achromatic is None


def test_upper_limits_are_what_the_noise_allows():
    """Far from a pulse of n photons with b from the background under it, the ratio is good to sqrt(b) / n."""
    rate = np.exp(-0.5 * ((TIMES - 100) / 5) ** 2)
    fit = find_echo(sky.record(rate, 2000, np.random.default_rng(13), background=20_000))
    far = fit.upper_limits[fit.limit_delays > 50]
    error = np.sqrt(20 * 2 * np.sqrt(np.pi) * 5) / 2400
    assert (fit.detected, fit.redshifted_mass) == (False, None)
    assert far.min() == pytest.approx(1.645 * error, rel=0.25)
    assert far.max() < 6 * error


def test_an_echo_is_not_ruled_out_by_its_own_limit():
    rng = np.random.default_rng(14)
    fits = [find_echo(unresolved(burst(rng, 2), 3000, rng, 300, 0.5)) for _ in range(4)]
    assert all(
        fit.flux_ratio < np.interp(fit.delay, fit.limit_delays, fit.upper_limits) < 0.8 for fit in fits
    )


def test_an_echo_of_what_a_gap_hid_is_not_ruled_out():
    rate = pulse(TIMES, 100, 3, 8, 1) + 2 * pulse(TIMES, 200, 2, 5, 2)
    stream = sky.record(rate, 9000, np.random.default_rng(21), (300, 0.5), 5000, gti=[(0, 170), (240, 1000)])
    fit = find_echo(stream)
    assert fit.delay == pytest.approx(300, abs=1)
    assert np.interp(fit.delay, fit.limit_delays, fit.upper_limits) > fit.flux_ratio_interval[0]


def test_millisecond_flares_in_a_year_keep_their_precision():
    rng = np.random.default_rng(22)
    flares = np.repeat(rng.uniform(0, 3e7, 3), 600) + rng.exponential(1e-3, 1800)
    times = np.append(flares + 0.05 * (rng.random(1800) < 0.4), rng.uniform(0, 3e7, 2000))
    fit = find_echo(times, delay_range=(0, 1e4))
    assert fit.detected
    assert fit.interval == pytest.approx((0.05, 0.05), abs=2e-4)


def test_the_dark_between_pulses_is_no_gap():
    rng = np.random.default_rng(23)
    pulses = np.append(rng.exponential(1, 4500), 5 + rng.exponential(0.3, 1500))
    fit = find_echo(pulses + 40 * (rng.random(6000) < 1 / 3), window=(-5, 70))
    assert fit.detected
    assert fit.exposures.sum() == pytest.approx(75)


def test_a_lost_packet_hides_no_echo():
    rng = np.random.default_rng(15)
    times = unresolved(burst(rng, 3), 10_000, rng, 200, 0.6).times
    fit = find_echo(times[np.abs(times - 900) > 10], window=(-30, 1000))
    assert fit.detected
    assert fit.exposures.sum() == pytest.approx(980, abs=1)


def binned(stream, edges, live, rng):
    counts = rng.binomial(np.histogram(stream.times, edges)[0], live)
    return BinnedCounts(edges[:-1], edges[1:], counts, live * np.diff(edges))


def test_an_echo_is_found_in_uneven_bins_with_dead_time():
    rng, edges = np.random.default_rng(17), np.append(np.arange(0, 600, 1.0), np.arange(600, 1001, 4.0))
    stream = unresolved(burst(rng, 3), 10_000, rng, 212.4, 0.6)
    fit = find_echo(binned(stream, edges, rng.uniform(0.3, 1, len(edges) - 1), rng))
    assert fit.detected
    assert (fit.delay, fit.flux_ratio) == (pytest.approx(212.4, abs=0.5), pytest.approx(0.6, abs=0.05))


def test_an_echo_of_flicker_is_found_in_bins():
    rng, edges = np.random.default_rng(18), np.arange(0, 1000.1, 0.25)
    fit = find_echo(binned(sky.record(sky.flicker(rng), 400_000, rng, (77.1, 0.6)), edges, 0.9, rng))
    assert fit.detected
    assert (fit.delay, fit.flux_ratio) == (pytest.approx(77.1, abs=0.2), pytest.approx(0.6, abs=0.2))


def test_counts_that_never_change_are_no_echo():
    assert not find_echo(BinnedCounts(np.arange(100), np.arange(1, 101), 4)).detected


def test_stated_exposure_is_taken_out_of_the_ratio():
    rng, edges = np.random.default_rng(19), np.linspace(0, 1000, 41)
    values = rng.uniform(0.1, 1, 40)
    exposure = values[np.clip(np.searchsorted(edges, TIMES) - 1, 0, 39)]
    stream = sky.record(burst(rng, 3), 10_000, rng, (240, 0.6), 20_000, exposure)
    fit = find_echo(stream.changed(sensitivity=np.column_stack([edges[:-1], edges[1:], values])))
    assert fit.detected
    assert (fit.delay, fit.flux_ratio) == (pytest.approx(240, abs=1), pytest.approx(0.6, abs=0.05))


@pytest.mark.parametrize("lensed", [False, True])
def test_a_background_region_tells_its_flares_from_the_sources(lensed):
    rng = np.random.default_rng(20)
    flares = 1 + sum(h * pulse(TIMES, peak, 3, 8, 1) for peak, h in ((600, 6), (640, 4), (850, 3), (890, 2)))
    stream = sky.record(burst(rng, 3), 5000 * lensed, rng, (130, 0.6), 20_000 * flares)
    fit = find_echo(stream.changed(background=sky.record(flares, 200_000, rng)))
    assert fit.detected == lensed
    assert not lensed or fit.delay == pytest.approx(130, abs=1)


def test_the_result_shows_itself():
    rng = np.random.default_rng(16)
    rate = burst(rng, 3)
    fit = find_echo([unresolved(rate, 3000, rng, 250, 0.5) for _ in range(2)])
    table = fit.to_table()
    assert table.band.tolist() == ["all", "1", "2"]
    assert table.redshifted_mass[0] == pytest.approx(1.81e7, rel=0.1)
    assert table.delay_error[0] == pytest.approx(np.ptp(fit.interval) / 3.92)
    assert repr(fit).startswith("EchoFit(detected: delay 2")
    assert len(fit.plot().axes) == 4


@pytest.mark.parametrize("photons", [2, 5, 30, 300])
def test_a_handful_of_photons_is_no_echo(photons):
    rng = np.random.default_rng(photons)
    for times in (rng.uniform(0, 10, photons), 5 + rng.exponential(0.01, photons)):
        fit = find_echo(times, window=(0, 10))
        assert not fit.detected
        assert np.isfinite([fit.delay, fit.log_bayes_factor, *fit.upper_limits, *fit.rate]).all()


def test_the_default_range_reaches_a_short_echo_in_grb_110721a(real_data):
    stream = read_events(real_data / "photons" / "glg_tte_n6_bn110721200_v00.fit")
    fit = find_echo(sky.with_echo(stream, 3.0, 0.9, np.random.default_rng(0)))
    assert (fit.delay, fit.flux_ratio) == (pytest.approx(3, abs=0.15), pytest.approx(0.9, abs=0.15))


@pytest.mark.parametrize(
    "name", ["sgr1830kgfilt.evt", "ngc300nicer_bary.evt", "fermi-3fhl-gc-events.fits.gz"]
)
def test_real_pulsars_and_a_year_of_a_survey_are_no_echo(real_data, name):
    stream = read_events(real_data / "photons" / name)
    assert not find_echo(stream, window=(stream.start, stream.start + 3.156e7)).detected
