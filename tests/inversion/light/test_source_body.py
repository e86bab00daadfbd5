import numpy as np
import pytest
from lenstronomy.LensModel.lens_model import LensModel
from scipy import ndimage

import lenslab
from lenslab.inversion.imaging.camera import Camera
from lenslab.inversion.light.source_body import SourceBody
from lenslab.inversion.light.source_frame import SourceFrame, SourceMesh
from tests.inversion.skies import MASS, SIDE, blob, sky_points

GRID = lenslab.Grid((SIDE, SIDE), 1.0)
CAMERA = Camera(GRID, blob(*np.indices((11, 11)), 5, 5, 1.5) / (2 * np.pi * 1.5**2), oversampling=3)
FRAMED = SourceFrame.fixed(SourceMesh(GRID)).framed(lenslab.Isothermal(11.0, 0.7, 30, 1.5, -1.0))


@pytest.mark.parametrize("width", [0.06, 0.3, 1.5])
def test_a_gaussian_far_narrower_than_the_rays_has_the_image_that_many_rays_give(width):
    body = SourceBody(lenslab.MultiGaussian(2.1, -0.7, (width,)), CAMERA, np.ones(1))
    fine = blob(*LensModel(["SIE"]).ray_shooting(*sky_points(20), [MASS]), 2.1, -0.7, width)
    expected = ndimage.gaussian_filter(fine.reshape(SIDE, 20, SIDE, 20).mean(axis=(1, 3)), 1.5)
    np.testing.assert_allclose(body.image(FRAMED), expected, atol=0.04 * expected.max())


def test_the_last_templates_move_the_body_as_after_does():
    light = lenslab.MultiGaussian(2.1, -0.7, (0.5, 2.0), max_shift=0.5, shape=0.1j)
    body = SourceBody(light, CAMERA, np.array([1.0, 0.3]))
    amplitudes = np.r_[body.amplitudes, 0.01, 0, 0.005, 0, 0, 0.01, 0, 0.008]
    change = body.after(amplitudes).image(FRAMED) - body.image(FRAMED)
    linear = np.tensordot(amplitudes, body.templates(FRAMED), 1) - body.image(FRAMED)
    np.testing.assert_allclose(linear, change, atol=0.03 * change.max())
