"""The size of noise that has outliers."""

import numpy as np
from numpy.typing import ArrayLike

from lenslab.arrays import Floats

MEDIAN_SIZE = 0.67449  # of a standard normal deviate


def robust_scatter(deviations: ArrayLike, axis: int | None = None) -> Floats:
    """The standard deviation of normal noise about zero that has the same median size."""
    return np.median(np.abs(deviations), axis=axis) / MEDIAN_SIZE
