"""A user's values as floating-point numbers."""

import numpy as np
from numpy.typing import ArrayLike

from lenslab.arrays import Floats
from lenslab.errors import InputError


def as_numbers(values: ArrayLike, name: str, flags: bool = False) -> Floats:
    """A copy, with NaN for whatever is masked. With `flags`, true and false count as 1 and 0."""
    try:
        given = np.asanyarray(values)
        if given.dtype.kind in "cmM" + "b" * (
            not flags
        ):  # these would turn into numbers that mean something else
            raise TypeError(f"got {given.dtype}")
        return np.asarray(np.ma.filled(given.astype(float), np.nan))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}") from error
