"""Random lenses rendered by lenstronomy, so that no code of lenslab's has a hand in the truth."""

from dataclasses import dataclass

import numpy as np
from lenstronomy.Data.imaging_data import ImageData
from lenstronomy.Data.psf import PSF
from lenstronomy.ImSim.image_model import ImageModel
from lenstronomy.LensModel.lens_model import LensModel
from lenstronomy.LightModel.light_model import LightModel
from lenstronomy.Util import param_util, simulation_util

KINDS = ("double", "quad", "ring")
EXPOSURE = 2000.0  # seconds
SKY_NOISE = 0.2  # counts a second, per arcsecond of a pixel's side: 0.01 for Hubble's 0.05 arcsec pixels


@dataclass(frozen=True)
class MockLens:
    image: np.ndarray
    noise: np.ndarray
    psf: np.ndarray
    pixel_scale: float
    kind: str
    truth: dict[str, float]


def mock_lens(seed: int, shear: float | None = None) -> MockLens:
    """An isothermal lens with shear and a clumpy source. Nine in ten show the lens galaxy."""
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    pixel_scale, radius = rng.uniform(0.03, 0.1), rng.uniform(0.5, 2.0)
    side = int(2 * max(rng.uniform(2.5, 4.5), 2.3 * radius) / pixel_scale)
    axis_ratio = rng.uniform(*{"double": (0.6, 0.95), "quad": (0.5, 0.8), "ring": (0.8, 1.0)}[kind])
    angle, centre = rng.uniform(0, np.pi), complex(*rng.normal(0, 0.07, 2))
    shear_angle, usual_shear = rng.uniform(0, np.pi), rng.uniform(0, 0.08)
    shear = usual_shear if shear is None else shear
    gamma1, gamma2 = param_util.shear_polar2cartesian(shear_angle, shear)
    mass = [{"theta_E": radius, **_ellipse(centre, axis_ratio, angle)}, {"gamma1": gamma1, "gamma2": gamma2}]

    psf = _psf(rng, pixel_scale)
    data = ImageData(**simulation_util.data_configure_simple(side, pixel_scale))
    blur = PSF(psf_type="PIXEL", kernel_point_source=psf)

    def render(profiles, lensed):
        light = LightModel(["SERSIC_ELLIPSE"] * len(profiles))
        planes = {"source_model_class" if lensed else "lens_light_model_class": light}
        numerics = {"supersampling_factor": 4}
        model = ImageModel(data, blur, LensModel(["SIE", "SHEAR"]), kwargs_numerics=numerics, **planes)
        return model.image(mass, kwargs_source=profiles, kwargs_lens_light=profiles)

    sky_noise = SKY_NOISE * pixel_scale
    arcs = render(_source(rng, kind, centre, radius), lensed=True)
    image = arcs * _log_uniform(rng, 60, 500) * sky_noise / np.linalg.norm(arcs)  # the arcs' signal to noise
    arc_peak = image.max()
    if rng.random() < 0.9:
        galaxy = render(_galaxy(rng, centre, axis_ratio, angle), lensed=False)
        image += galaxy * _log_uniform(rng, 400, 3000) * sky_noise / np.linalg.norm(galaxy)
    for _ in range(rng.integers(0, 4)):
        place = centre + rng.uniform(1.4 * radius, 0.55 * side * pixel_scale) * _direction(rng)
        neighbour = render([_sersic(rng, place, rng.uniform(0.08, 0.4), rng.uniform(1, 4))], lensed=False)
        image += (
            neighbour * _log_uniform(rng, 0.3, 4) * arc_peak / max(neighbour.max(), 0.05 * pixel_scale**2)
        )
    noise = np.sqrt(sky_noise**2 + image.clip(0) / EXPOSURE)
    image += sky_noise * rng.normal(0, 0.5) + rng.normal(0, noise)
    truth = {"einstein_radius": radius, "axis_ratio": axis_ratio, "position_angle": np.degrees(angle)}
    truth |= {
        "centre_x": centre.real,
        "centre_y": centre.imag,
        "shear": shear,
        "shear_angle": np.degrees(shear_angle),
    }
    return MockLens(image, noise, psf, pixel_scale, kind, truth)


def _source(rng, kind, centre, radius):
    """A disc with one to four knots."""
    offset = rng.uniform(*{"double": (0.25, 0.65), "quad": (0.02, 0.15), "ring": (0.0, 0.08)}[kind])
    middle = centre + offset * radius * _direction(rng)
    size = rng.uniform(0.12, 0.3) if kind == "ring" else rng.uniform(0.06, 0.22)
    profiles = [_sersic(rng, middle, size, rng.uniform(0.7, 2))]
    for _ in range(rng.integers(1, 5)):
        knot = _sersic(rng, middle + size * complex(*rng.normal(0, 0.9, 2)), rng.uniform(0.025, 0.07), 1.0)
        profiles.append(knot | {"amp": rng.uniform(0.05, 0.3) * (size / knot["R_sersic"]) ** 2})
    return profiles


def _galaxy(rng, centre, axis_ratio, angle):
    """A bulge, and often an envelope of another shape. Both follow the mass only roughly."""
    centre += complex(*rng.normal(0, 0.015, 2))
    profiles = []
    for amplitude, size, index in (
        (1.0, rng.uniform(0.4, 1.5), rng.uniform(2.5, 5)),
        (rng.uniform(-0.2, 0.4), rng.uniform(1.2, 2.5), 1.0),
    ):
        shape = np.clip(axis_ratio + rng.normal(0, 0.12), 0.4, 1), angle + rng.normal(0, 0.3)
        profiles.append(
            {"amp": max(amplitude, 0), "R_sersic": size, "n_sersic": index, **_ellipse(centre, *shape)}
        )
    return profiles


def _psf(rng, pixel_scale):
    """A slightly elliptical Moffat profile, averaged over each pixel."""
    width = max(rng.uniform(0.08, 0.14), 1.5 * pixel_scale) / pixel_scale
    y, x = (np.indices((105, 105)) - 52) / 5
    fine = (1 + (x**2 + rng.uniform(0.8, 1.2) * y**2 + rng.uniform(-0.2, 0.2) * x * y) / width**2) ** -3.0
    return fine.reshape(21, 5, 21, 5).sum(axis=(1, 3)) / fine.sum()


def _sersic(rng, centre, size, index):
    ellipse = _ellipse(centre, rng.uniform(0.5, 1), rng.uniform(0, np.pi))
    return {"amp": 1.0, "R_sersic": size, "n_sersic": index, **ellipse}


def _ellipse(centre, axis_ratio, angle):
    e1, e2 = param_util.phi_q2_ellipticity(angle, axis_ratio)
    return {"e1": e1, "e2": e2, "center_x": centre.real, "center_y": centre.imag}


def _direction(rng):
    return np.exp(2j * np.pi * rng.random())


def _log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))
