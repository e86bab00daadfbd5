"""Delays of light curves, against known truth."""

from dataclasses import replace

import numpy as np
import pytest

from lenslab import InputError, LightCurve, estimate_delay
from lenslab.delay.curve_simulation import Campaign, monitored_quasar, observed, quasar

pytestmark = pytest.mark.filterwarnings("error")
SHORT = Campaign(seasons=3)


def assert_found(image, delay, precision):
    assert image.detected
    assert image.delay_error < precision
    assert image.delay == pytest.approx(delay, abs=3.5 * image.delay_error)


def changed(curve, values=None, **labels):
    return LightCurve(curve.days, curve.values if values is None else values, curve.errors, **labels)


def test_errors_hold_with_microlensing_outliers_and_understated_noise():
    rng = np.random.default_rng(0)
    delays = rng.uniform(20, 100, 30) * rng.choice([-1, 1], 30)
    fits = [estimate_delay(*monitored_quasar([delay], rng, SHORT)) for delay in delays]
    pulls = [
        (fit.delay - delay) / fit.delay_error for fit, delay in zip(fits, delays, strict=True) if fit.detected
    ]
    assert len(pulls) >= 24
    assert 0.6 < np.mean(np.abs(pulls)) / 0.798 < 1.4  # three standard errors


def test_the_exposures_of_a_night_count_as_one_measurement():
    rng = np.random.default_rng(0)
    nightly = monitored_quasar([45], rng, SHORT)
    exposures = [
        LightCurve(
            (curve.days[:, None] + 0.005 * np.arange(5)).ravel(),
            rng.normal(curve.values.repeat(5), 0.002),
            curve.errors.repeat(5),
        )
        for curve in nightly
    ]
    fit, expected = estimate_delay(*exposures), estimate_delay(*nightly)
    assert fit.detected
    assert fit.delay == pytest.approx(expected.delay, abs=expected.delay_error)
    assert fit.delay_error == pytest.approx(expected.delay_error, rel=0.4)


def test_a_delay_of_years_needs_no_range():
    assert_found(
        estimate_delay(*monitored_quasar([-760], np.random.default_rng(1), Campaign(seasons=7))), -760, 3
    )


def test_errors_that_a_night_shares_neither_pull_a_short_delay_to_zero_nor_hide_a_long_one():
    rng, campaign = np.random.default_rng(2), replace(SHORT, night_error=0.03)
    short = [estimate_delay(*monitored_quasar([6], rng, campaign)) for _ in range(8)]
    weights = np.array([fit.delay_error for fit in short]) ** -2
    assert np.average([fit.delay for fit in short], weights=weights) == pytest.approx(
        6, abs=3 / weights.sum() ** 0.5
    )
    assert_found(estimate_delay(*monitored_quasar([70], rng, replace(campaign, seasons=8))), 70, 6)


def test_two_quasars_on_the_same_nights_are_no_lens():
    rng, campaign = np.random.default_rng(3), replace(SHORT, night_error=0.015)
    for _ in range(12):
        days = campaign.nights(rng)
        a, b = observed(lambda days: 0 * days, days, [0], rng, campaign)
        assert not estimate_delay(*(changed(c, c.values + quasar(rng, days)(days)) for c in (a, b))).detected


def test_images_with_no_delay_are_simultaneous_until_another_is_late():
    a, b, c = monitored_quasar([0, 50], np.random.default_rng(4))
    pair, triple = estimate_delay(a, b).images[0], estimate_delay(a, b, c).images[0]
    assert (pair.simultaneous, pair.detected, triple.simultaneous, triple.detected) == (
        True,
        False,
        True,
        True,
    )
    assert pair.interval[0] - 1 < 0 < pair.interval[1] + 1


def test_zero_points_units_origin_and_order_change_nothing():
    rng = np.random.default_rng(5)
    curves = monitored_quasar([30], rng, SHORT)
    telescopes, order = rng.choice(["north", "south"], len(curves[0])), rng.permutation(len(curves[0]))
    plain = estimate_delay(*(changed(curve, telescope=telescopes) for curve in curves))
    moved = estimate_delay(
        *(
            LightCurve(
                *(
                    x[order]
                    for x in (c.days + 2.4e6, c.values - 25 * (telescopes == "north"), c.errors, telescopes)
                )
            )
            for c in curves
        )
    )
    assert (moved.delay, moved.delay_error) == pytest.approx((plain.delay, plain.delay_error), abs=0.02)
    assert moved.flux_ratio == pytest.approx(plain.flux_ratio, rel=1e-3)

    fluxes = [(c.days, 1e-29 * 10 ** (-0.4 * c.values), c.errors) for c in curves]
    in_flux = estimate_delay(*(LightCurve.from_flux(d, f, 0.921 * f * e, telescopes) for d, f, e in fluxes))
    assert in_flux.delay == pytest.approx(plain.delay, abs=0.5 * plain.delay_error)


def test_gross_outliers_and_missing_values_change_little():
    a, b = monitored_quasar([-45], np.random.default_rng(6), SHORT)
    spoilt = b.values.copy()
    spoilt[[0, 30, 31, 90]] += [3, -2, 9, 0.5]
    spoilt[50:55] = np.nan
    plain, fit = estimate_delay(a, b), estimate_delay(a, changed(b, spoilt))
    assert fit.delay == pytest.approx(plain.delay, abs=0.7 * plain.delay_error)
    assert fit.delay_error < 1.2 * plain.delay_error


def test_a_quad_has_the_covariance_of_its_shared_first_image_and_ignores_a_sum():
    delays = [25, -12, 80]
    a, b, c, d = monitored_quasar(delays, np.random.default_rng(7), SHORT)
    fit = estimate_delay(a, b, c, d)
    for image, delay in zip(fit.images, delays, strict=True):
        assert_found(image, delay, 4)
    assert np.sqrt(fit.covariance.diagonal()) == pytest.approx([image.delay_error for image in fit.images])
    # The variance of C after B follows from the covariance, and must match a fit that starts from B.
    variance = fit.covariance[0, 0] + fit.covariance[1, 1] - 2 * fit.covariance[0, 1]
    assert np.sqrt(variance) == pytest.approx(estimate_delay(b, c, a, d).delay_error, rel=0.15)

    total = changed(b, -2.5 * np.log10(10 ** (-0.4 * b.values) + 10 ** (-0.4 * c.values)), name="BC")
    assert estimate_delay(a, b, c, d, total).delay == fit.delay


def test_bands_and_data_sets_share_the_delay():
    rng = np.random.default_rng(8)
    blue, red = ([changed(c, band=band) for c in monitored_quasar([40], rng, SHORT)] for band in "gr")
    fit = estimate_delay(*zip(blue, red, strict=True))
    assert_found(fit, 40, min(band.delay_error for band in fit.bands))
    assert [(curve.image, curve.band) for curve in fit.photometry] == [(i, b) for i in "AB" for b in "gr"]

    extra = monitored_quasar([40, -20], rng, SHORT)
    lopsided = estimate_delay([blue[0], changed(extra[0], band="i")], blue[1], changed(extra[2], band="i"))
    assert_found(lopsided.images[0], 40, 5)
    assert_found(lopsided.images[1], -20, 5)


def test_a_supernova_in_fluxes_that_start_at_nothing():
    rng, days = np.random.default_rng(9), np.arange(0, 160, 2.0)

    def image(delay, brightness):
        phase = days - 45 - delay
        flux = brightness * np.exp(-phase / 25) / (1 + np.exp(-phase / 3))
        return LightCurve.from_flux(days, rng.normal(flux * np.exp(0.001 * delay * phase / 20), 0.01), 0.01)

    fit = estimate_delay(image(0, 1), image(17.3, 0.5))
    assert_found(fit, 17.3, 1.5)
    assert fit.flux_ratio == pytest.approx(0.5, rel=0.15)


def test_the_parts_add_up_and_the_result_shows_itself():
    a, b = monitored_quasar([30], np.random.default_rng(10), replace(SHORT, blend=0))
    fit = estimate_delay(a.named("$_"), b.named("east"))
    first = fit.photometry[0]
    assert np.std(a.values - first.source - first.microlensing - first.residuals) < 0.15 * np.std(a.values)
    true_errors = np.hypot(SHORT.understatement, SHORT.night_error / SHORT.error) * a.errors
    assert np.median(first.errors / true_errors) == pytest.approx(1, abs=0.25)
    assert repr(fit).startswith(f"DelayFit(bayes, after $_: east {fit.delay:.0f}"[:-1])
    assert fit.to_table().loc[0, ["image", "time_unit", "delay"]].tolist() == ["east", "d", fit.delay]
    fit.plot().draw_without_rendering()


@pytest.mark.parametrize("seed", range(6))
def test_a_few_flat_nights_give_a_wide_answer_and_no_detection(seed):
    rng = np.random.default_rng(seed)
    a, b = (
        LightCurve(rng.uniform(0, 50, 5 + seed), 20 + rng.normal(0, 0.02 * (seed % 2), 5 + seed), 0.02)
        for _ in "ab"
    )
    fit = estimate_delay(a, b)
    assert not fit.detected
    assert fit.delay_error > 5


DAYS = np.arange(20.0)
CURVE = LightCurve(DAYS, np.sin(DAYS), 0.1)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: LightCurve(DAYS, DAYS[1:], 0.1), "one value for each of 20 days"),
        (lambda: LightCurve(DAYS, DAYS, 0), "errors must be positive"),
        (lambda: LightCurve(DAYS, DAYS * np.nan, 1), "empty"),
        (lambda: LightCurve(DAYS, ["bright"] * 20, 1), "must be numbers"),
        (lambda: estimate_delay(CURVE, DAYS), "image B must be a light curve"),
        (lambda: estimate_delay(CURVE, CURVE, method="kre"), "kre needs photons"),
        (lambda: estimate_delay(CURVE, CURVE, window=(0, 3)), "image A: .* 5 times at least"),
        (lambda: estimate_delay(CURVE, CURVE, window=(30, 40)), "misses the light curve"),
        (lambda: estimate_delay(CURVE, changed(CURVE, band="r")), "no band in common"),
        (lambda: estimate_delay(CURVE, LightCurve(DAYS + 15018, CURVE.values, 0.1)), "kind of date"),
        (lambda: estimate_delay(CURVE, CURVE, delay_range=(50, 60)), "cannot overlap"),
    ],
)
def test_bad_input_names_its_cause(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
