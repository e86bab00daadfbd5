"""Whole fits. Each takes seconds, so one image often carries several awkward properties at once."""

import json

import numpy as np
import pytest
from lenstronomy.LensModel.lens_model import LensModel

import lenslab
from lenslab.inversion.mass.lens_equation import trace
from tests.inversion.skies import MASS, PSF, SIDE, SOURCE, blob, galaxy, lensed_blob, observed, sky_points


@pytest.fixture(scope="module")
def image():
    pixels = observed(lensed_blob(MASS, SOURCE)[0] + galaxy(1.5, -1) + galaxy(-19, 17, 1.5) + 0.05)
    pixels[30, 42], pixels[15, 31] = np.nan, 40
    return pixels


@pytest.fixture(scope="module")
def fit(image):
    noise = np.full(image.shape, 0.03)
    noise[20, 20] = np.nan
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        return lenslab.fit_lens(image, noise, PSF, pixel_scale=0.08)


def test_the_lens_is_recovered_within_its_uncertainties(fit):
    truth = {
        "einstein_radius": 0.88,
        "axis_ratio": 0.7,
        "position_angle": 30,
        "centre_x": 0.12,
        "centre_y": -0.08,
    }
    for name, value in truth.items():
        assert abs(fit.parameters[name] - value) < 3.5 * fit.uncertainties[name], name
    assert fit.uncertainties["einstein_radius"] < 0.005
    assert fit.reduced_chi2 == pytest.approx(1, abs=0.1)
    assert fit.warnings == ()
    json.dumps(fit.summary(), allow_nan=False)


def test_an_even_psf_shifts_nothing(fit):
    assert np.hypot(fit.centre[0] - 0.12, fit.centre[1] + 0.08) < 0.2 * 0.08


def test_outputs_keep_the_orientation_of_an_asymmetric_image(fit, image):
    arcs = lensed_blob(MASS, SOURCE)[0]
    assert np.corrcoef(fit.lensed_source.ravel(), observed(arcs).ravel())[0, 1] > 0.95
    assert fit.lens_light[45, 9] == pytest.approx(image[45, 9], rel=0.15)  # the neighbour
    source_x, source_y = (np.average(axis, weights=fit.source) for axis in fit.source_grid.points())
    assert (source_x, source_y) == pytest.approx((3.5 * 0.08, 0), abs=0.03)


def test_nan_pixels_and_a_cosmic_ray_have_no_weight(fit):
    assert not fit.fitted[15, 31]
    assert not fit.fitted[30, 42]
    assert not fit.fitted[20, 20]
    assert np.isfinite([fit.model, fit.residuals]).all()


def test_magnification_is_right_at_a_pixel_scale_other_than_one(fit):
    assert fit.magnification == pytest.approx(lensed_blob(MASS, SOURCE)[1], rel=0.1)


def test_the_source_is_not_an_unmagnified_copy_of_the_image(fit):
    """A copy would fit as well, and would spread the arcs' rays over the whole ring."""
    bright = fit.lensed_source > 0.3 * fit.lensed_source.max()
    x, y = (axis[bright] for axis in fit.grid.points())
    assert np.hypot(*np.std(trace(fit.lens, x, y), axis=1)) < 0.25 * np.hypot(x.std(), y.std())


def test_the_thread_count_changes_nothing(fit, image, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    noise = np.full(image.shape, 0.03)
    noise[20, 20] = np.nan
    assert lenslab.fit_lens(image, noise, PSF, pixel_scale=0.08).summary() == fit.summary()


def test_images_a_third_of_an_arcsecond_apart_without_lens_light_or_noise_map():
    image = 1e-19 * observed(2 * lensed_blob(MASS | {"theta_E": 5.0}, (2.0, -0.7, 0.6))[0])
    fit = lenslab.fit_lens(image, None, PSF, pixel_scale=0.03)
    assert fit.einstein_radius == pytest.approx(0.15, rel=0.02)
    assert any("estimated from the sky" in warning for warning in fit.warnings)


def test_a_bound_and_the_poor_fit_that_it_forces_are_reported(image):
    bounds = {"axis_ratio": (0.95, 1.0)}
    fit = lenslab.fit_lens(image, 0.03, PSF, pixel_scale=0.08, fixed={"shear": 0}, bounds=bounds)
    assert (fit.axis_ratio, fit.shear, fit.uncertainties["shear"]) == (0.95, 0, 0)
    assert "axis_ratio" in fit.at_bounds
    assert "axis_ratio ended at its bound" in fit.warnings
    assert fit.poor_fit


def test_the_power_law_and_the_genetic_algorithm(fit, image):
    evolved = lenslab.fit_lens(image, 0.03, PSF, pixel_scale=0.08, mass="power-law", method="ga")
    assert abs(evolved.parameters["slope"] - 2) < 3.5 * evolved.uncertainties["slope"]
    assert evolved.reduced_chi2 == pytest.approx(fit.reduced_chi2, abs=0.1)
    assert not np.allclose(evolved.source_uncertainty.max(), fit.source_uncertainty.max(), rtol=0.1)


@pytest.mark.parametrize(
    "sky",
    [np.zeros((4 * SIDE,) * 2), galaxy(1, 0), galaxy(1, 0) + galaxy(-15, 9, 1.0) + galaxy(4, -17, 2.0)],
    ids=["noise", "a galaxy", "three galaxies"],
)
def test_an_image_without_a_lens_is_reported(sky):
    with pytest.raises(lenslab.NoLensError, match="no lens found"):
        lenslab.fit_lens(observed(sky), 0.03, PSF, pixel_scale=0.08)


def test_a_double_among_brighter_neighbours():
    arcs = lensed_blob(MASS, (7.5, -2.0, 1.0))[0]
    sky = arcs + galaxy(1.5, -1) + galaxy(14, 17, 4.0) + galaxy(-13, -18, 3.0)
    fit = lenslab.fit_lens(observed(sky), 0.03, PSF, pixel_scale=0.08)
    assert fit.einstein_radius == pytest.approx(0.88, rel=0.05)
    assert fit.lens_light[44, 41] == pytest.approx(observed(sky)[44, 41], rel=0.1)


def test_a_result_describes_itself(fit):
    assert repr(fit).startswith("LensFit(sie, Einstein radius 0.8")
    assert repr(fit).endswith(", secure)")
    assert fit.to_table().loc["einstein_radius"].tolist() == [
        fit.einstein_radius,
        fit.uncertainties["einstein_radius"],
        "arcsec",
    ]
    np.testing.assert_allclose(np.sqrt(np.diag(fit.covariance)), fit.to_table()["error"])
    assert len(fit.plot(corner=True).axes) == 8 * 9 / 2
    assert "hatched" in fit.plot().axes[0].get_title()


def test_the_fit_is_the_peak_of_its_lens_model(fit):
    model = fit.lens_model
    assert model.describe(model.start)["einstein_radius"] == fit.einstein_radius
    step = 5 * fit.uncertainties["einstein_radius"] * np.eye(len(model.names))[0]
    assert (
        max(map(model.log_posterior, (model.start + step, model.start - step)))
        < model.log_posterior(model.start) - 8
    )


def test_a_cuspy_source_gets_a_body_and_the_right_slope_flux_and_magnification():
    mass = MASS | {"gamma": 1.85}
    x, y = sky_points(12)

    def sersic(x, y):
        return 60 * np.exp(-5.67 * (np.hypot(x - 2.5, 1.3 * (y + 0.3)) / 2.5 + 1e-4) ** (1 / 3))

    arcs = sersic(*LensModel(["EPL"]).ray_shooting(x, y, [mass]))
    image = observed(arcs.reshape(4 * SIDE, 3, 4 * SIDE, 3).mean(axis=(1, 3)) + galaxy(1.5, -1))
    fit = lenslab.fit_lens(image, 0.03, PSF, pixel_scale=0.08, mass="power-law")
    assert fit.lens_model.bands[0].body
    assert abs(fit.parameters["slope"] - 1.85) < 3 * fit.uncertainties["slope"] < 0.2
    error = fit.uncertainties["magnification"] / fit.magnification
    assert fit.magnification == pytest.approx(arcs.sum() / sersic(x, y).sum(), rel=3 * error)
    flux = fit.source.sum() * (fit.source_grid.pixel_scale / 0.08) ** 2
    assert flux == pytest.approx(fit.lensed_source.sum() / fit.magnification, rel=0.05)


def ring_and_arms():
    x, y = sky_points(4)
    radius, angle = np.hypot(x - 1, 1.1 * y), np.arctan2(y, x - 1)
    arms = np.cos(angle - 3 * np.log(radius)) ** 8 * np.exp(-(((radius - 11) / 6) ** 2))
    return np.exp(-(((radius - 12) / 2) ** 2)), arms


@pytest.mark.parametrize(
    "sky", [*ring_and_arms(), np.zeros((4 * SIDE,) * 2)], ids=["ring", "spiral", "plain"]
)
def test_a_galaxy_taken_for_a_lens_gives_a_model_that_is_not_secure(sky):
    fit = lenslab.fit_lens(observed(0.6 * sky + galaxy(1, 0)), 0.03, PSF, pixel_scale=0.08, assume_lens=True)
    assert not fit.secure
    json.dumps(fit.summary(), allow_nan=False)


def test_a_second_deflector_is_placed_at_the_neighbour():
    satellite = {"theta_E": 2.5, "e1": 0, "e2": 0, "center_x": -15, "center_y": 11}
    source = (1.5, 1.5, 1.3)
    arcs = blob(*LensModel(["SIE", "SIE"]).ray_shooting(*sky_points(4), [MASS, satellite]), *source)
    image = observed(2 * arcs + galaxy(1.5, -1) + galaxy(-15, 11, 1.5))
    fit = lenslab.fit_lens(
        image, 0.03, PSF, pixel_scale=0.08, mass="sie+sie", fixed={"axis_ratio_2": 1, "shear": 0}
    )
    for name, value in {"einstein_radius": 0.88, "einstein_radius_2": 0.2, "centre_x_2": -1.2}.items():
        assert abs(fit.parameters[name] - value) < 3.5 * fit.uncertainties[name] < 0.2, name


@pytest.mark.parametrize(
    ("positions", "message"),
    [([(1, 1)], "two or more"), ([1, 2, 3], "two or more"), ([(1, 1), (30, 20)], "must lie in the image")],
)
def test_unusable_positions_are_refused(image, positions, message):
    with pytest.raises(lenslab.InputError, match=message):
        lenslab.fit_lens(image, 0.03, PSF, pixel_scale=0.08, positions=positions)


def test_a_turned_and_shifted_band_tightens_the_lens_and_an_empty_one_is_left_out(fit, image):
    blue = observed(3 * lensed_blob(MASS, (3.0, 0.5, 0.9))[0] + galaxy(1.5, -1, 0.8), seed=1)
    bands = np.rot90(blue)[3:, :-2], observed(galaxy(1.5, -1), seed=2)
    others = [lenslab.observe(band, 0.03, PSF, None, 0.08) for band in bands]
    joint = lenslab.fit_lens(image, 0.03, PSF, pixel_scale=0.08, other_bands=others)
    assert joint.warnings == ("band 3 shows no arcs, and was left out",)
    assert abs(joint.axis_ratio - 0.7) < 3.5 * joint.uncertainties["axis_ratio"]
    assert joint.uncertainties["axis_ratio"] < 0.75 * fit.uncertainties["axis_ratio"]
