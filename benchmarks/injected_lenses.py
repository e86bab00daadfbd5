"""Known lenses with the sky's own difficulties: real galaxies, lensed behind real lens galaxies.

The deflector is a survey lens whose own arcs have been fitted and subtracted, so it keeps its dust, disc,
twists, neighbours and noise. The source is a Webb image of an ordinary galaxy. lenstronomy traces the rays.
"""

from dataclasses import dataclass

import numpy as np
from lenstronomy.LensModel.lens_model import LensModel
from lenstronomy.Util import param_util
from scipy import ndimage, signal

RAYS = 3  # across a pixel
FAINTER = (0.4, 1.2)  # the signal to noise of the new arcs, over that of the old
COUNTER_IMAGE = 5  # the least signal to noise of the mirrored images, without which no lens is published


@dataclass(frozen=True)
class Deflector:
    """`noise` is right for extended structure. `lens` is from the fit that removed the arcs."""

    image: np.ndarray
    noise: np.ndarray
    psf: np.ndarray
    pixel_scale: float
    lens: dict[str, float]
    signal_to_noise: float  # of those arcs


def source_light(image):
    """The central galaxy of a cut-out, without its sky, and its half-light radius in pixels."""
    smooth = ndimage.gaussian_filter(np.nan_to_num(image - np.nanmedian(image)), 1.5)
    excess = (smooth - 3 * np.median(np.abs(smooth))).clip(0)
    pieces, _ = ndimage.label(excess)
    distance = np.hypot(*(np.indices(image.shape) - (np.array(image.shape)[:, None, None] - 1) / 2))
    light = excess * (pieces == pieces.flat[np.argmax(excess * (distance < 10))])
    order = np.argsort(distance, axis=None)
    return light, distance.flat[order[np.searchsorted(light.flat[order].cumsum(), light.sum() / 2)]]


def injected_arcs(rng, deflector, source):
    """Arcs to add to the deflector's image, and their Einstein radius."""
    while True:
        arcs, mirrored, radius = _arcs(rng, deflector, *source)
        brightness = (
            deflector.signal_to_noise * rng.uniform(*FAINTER) / np.linalg.norm(arcs / deflector.noise)
        )
        if brightness * np.linalg.norm(mirrored / deflector.noise) > COUNTER_IMAGE:
            return brightness * arcs, radius


def injected_neighbour(rng, deflector, source):
    """The same source, unlensed, where an arc could be."""
    light, half_light = source
    x, y = _rays(deflector)
    place = rng.uniform(0.8, 2) * deflector.lens["einstein_radius"] * np.exp(2j * np.pi * rng.random())
    image = _seen(deflector, _brightness(rng, light, half_light, x + 1j * y - place))
    return image * deflector.signal_to_noise * rng.uniform(*FAINTER) / np.linalg.norm(image / deflector.noise)


def _rays(deflector):
    shape = deflector.image.shape
    rows, columns = (np.indices(np.multiply(shape, RAYS)) + 0.5) / RAYS - np.reshape(shape, (2, 1, 1)) / 2
    return deflector.pixel_scale * columns, deflector.pixel_scale * rows


def _brightness(rng, light, half_light, offsets):
    size = np.exp(rng.uniform(np.log(0.06), np.log(0.35)))  # arcseconds
    landing = offsets * np.exp(2j * np.pi * rng.random()) * half_light / size
    rows, columns = (np.array(light.shape) - 1) / 2
    return ndimage.map_coordinates(light, [landing.imag + rows, landing.real + columns], order=1)


def _seen(deflector, sky):
    rows, columns = deflector.image.shape
    return signal.fftconvolve(sky.reshape(rows, RAYS, columns, RAYS).mean(axis=(1, 3)), deflector.psf, "same")


def _arcs(rng, deflector, light, half_light):
    lens, shape, scale = deflector.lens, deflector.image.shape, deflector.pixel_scale
    radius = min(lens["einstein_radius"] * rng.uniform(0.7, 1.2), 0.28 * min(shape) * scale)
    ratio = np.clip(lens["axis_ratio"] + rng.normal(0, 0.07), 0.45, 0.98)
    e1, e2 = param_util.phi_q2_ellipticity(np.radians(lens["position_angle"] + rng.normal(0, 12)), ratio)
    centre = {"center_x": lens["centre_x"], "center_y": lens["centre_y"]}
    mass = [
        {"theta_E": radius, "gamma": rng.normal(2.05, 0.12), "e1": e1, "e2": e2, **centre},
        {"gamma1": rng.normal(0, 0.035), "gamma2": rng.normal(0, 0.035)},
    ]
    source_x, source_y = LensModel(["EPL", "SHEAR"]).ray_shooting(*_rays(deflector), mass)
    middle = complex(*centre.values()) + rng.uniform(0.03, 0.65) * radius * np.exp(2j * np.pi * rng.random())
    fine = _brightness(rng, light, half_light, source_x + 1j * source_y - middle)
    (xy, xx), (yy, yx) = np.gradient(source_x), np.gradient(source_y)
    return _seen(deflector, fine), _seen(deflector, fine * (xx * yy < xy * yx)), radius
