"""The odds that a candidate is the image's lens, against there being none.

Real galaxies give each gain in chi-squared a tail that falls as a power, so it counts by its logarithm, and a
lens needs all three. `benchmarks/lens_odds.py` fits the weights to real galaxies with and without a lens.
"""

from typing import NamedTuple

import numpy as np

from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.search.peaks import off_centre
from lenslab.inversion.search.smooth_source import SmoothFit

TYPICAL_RADIUS, RADIUS_SPREAD = 1.1, 0.5  # of galaxies' rings: in arcseconds, and in its logarithm


class Gains(NamedTuple):
    """What a lens explains, in units of chi-squared."""

    saving: float  # over unrelated galaxies
    structure: float  # over errors in its own galaxy's light
    counter_images: float  # of that, by the images of one parity given the others


USUAL_GAINS = Gains(50.0, 20.0, 10.0)  # without a lens: below these, a gain counts in proportion
USUAL_SURPRISE = 5.0  # -2 log-prior of a real mass
USUAL_DRIFT = 0.03  # the share by which a pixel source moves a doubtful lens's radius


class Signs(NamedTuple):
    """Each adds to the logarithm of the odds, by its weight."""

    saving: float
    structure: float
    counter_images: float
    unusual_mass: float
    unusual_radius: float
    width: float  # a wider ring takes in more chance alignments
    off_centre: float
    dark: float
    drift: float
    constant: float = 1.0

    @classmethod
    def of(cls, gains: Gains, drift: float, fit: SmoothFit, field: Grid) -> "Signs":
        values = fit.values
        radius = max(values["einstein_radius"], field.pixel_scale)
        saving, structure, counter_images = np.arcsinh(np.divide(gains, USUAL_GAINS)).tolist()
        return cls(
            saving,
            structure,
            counter_images,
            unusual_mass=float(np.arcsinh(fit.space.surprise(fit.lens_vector) / USUAL_SURPRISE)),
            unusual_radius=float(np.log1p((np.log(radius / TYPICAL_RADIUS) / RADIUS_SPREAD) ** 2)),
            width=float(np.log(radius / field.pixel_scale)),
            off_centre=float(np.log1p(off_centre(field, values["centre_x"], values["centre_y"]) ** 2)),
            dark=float(not fit.space.main.lit),
            drift=float(np.arcsinh(drift / USUAL_DRIFT) - np.arcsinh(1)),
        )

    @property
    def log_odds(self) -> float:
        return float(np.dot(self, WEIGHTS))


WEIGHTS = Signs(1.9, 2.4, 1.9, -2.9, -2.9, -1.8, -1.4, -1.4, -1.9, -0.4)
