"""How real light departs from its model, as images whose amplitudes have unit Gaussian priors."""

import numpy as np

from lenslab.arrays import Floats
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.light.gaussians import shape_matrix, squared_distance
from lenslab.inversion.mass.space import Deflector

DEPARTURE = 0.03  # of the galaxy's light: isophotes are boxy or discy by about 1% in radius
PSF_ERROR = 0.05  # of its width: focus and drizzling change it by this much
SHIFT_ERROR, TURN_ERROR = 0.3, 0.04  # pixels and radians: sources differ by colour, so arcs match no better
# For each order round the isophotes, the step in the logarithm of radius over which it stays the same.
# The profile's is that between the Gaussians. Odd orders are left to the arcs.
STEPS = {0: 0.3, 2: 0.7, 4: 0.7}


def galaxy_departures(galaxy: Floats, grid: Grid, centre: Deflector) -> Floats:
    """Ripples, twists and boxy isophotes: each is a multipole of the `galaxy` in one elliptical ring."""
    x, y = grid.points()
    x, y, shape = x - centre.x, y - centre.y, shape_matrix(centre.shape)
    height = np.log1p(squared_distance(x, y, shape) / grid.pixel_scale**2) / 2
    rounding = np.linalg.inv(np.linalg.cholesky(shape))
    angle = np.arctan2(*np.tensordot(rounding, [x, y], 1)[::-1])
    images = []
    for order, step in STEPS.items():
        waves = [np.cos(order * angle), np.sin(order * angle)] if order else [np.ones(grid.shape)]
        for middle in np.arange(step, height.max(), step):
            ring = DEPARTURE * galaxy * np.exp(-(((height - middle) / step) ** 2))
            images += [ring * wave for wave in waves]
    return np.reshape(images, (-1, *grid.shape))


def psf_errors(arcs: Floats, width: float) -> Floats:
    """What errors in a PSF of this `width`, in pixels, would add to the arcs: their derivatives.

    The first would be a shift, which the lens's centre takes up.
    """
    images, derivatives = [], list(np.gradient(arcs))
    for order in (2, 3):
        derivatives = [
            *(np.gradient(image, axis=0) for image in derivatives),
            np.gradient(derivatives[-1], axis=1),
        ]
        images += [PSF_ERROR * width**order * image for image in derivatives]
    return np.array(images)


def registration_errors(arcs: Floats, grid: Grid, centre: Deflector) -> Floats:
    """What the arcs would gain if the pixels lay further along x, along y, and round the lens."""
    x, y = grid.points()
    along_x, along_y = np.tensordot(grid.to_pixels.T, np.gradient(arcs)[::-1], 1)
    shift, turned = SHIFT_ERROR * grid.pixel_scale, (x - centre.x) * along_y - (y - centre.y) * along_x
    return np.array([shift * along_x, shift * along_y, TURN_ERROR * turned])
