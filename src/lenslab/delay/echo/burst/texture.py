"""Fine structure that no few pulses follow, as a damped random walk in the log rate, straight between knots.

The first layer is the source's. An echo repeats it, so structure is evidence, and it leaves the flux ratio no
more certain than it should be. A second layer is the background's or the instrument's, and is not repeated.
"""

from dataclasses import dataclass, replace

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.delay.echo.burst.banded import Rows
from lenslab.jit import jit


@dataclass(frozen=True)
class Texture:
    knots: Floats
    values: Floats  # [layer, knot]
    amplitudes: Floats  # each layer's standard deviation
    memories: Floats  # each layer's correlation time

    @property
    def swells(self) -> bool:
        """Whether the instrument has a layer."""
        return len(self.values) > 1

    def of_instrument(self) -> "Texture":
        """With the source's layer blank."""
        return replace(self, values=self.values * (np.arange(len(self.values)) > 0)[:, None])

    def at(self, layer: int, times: Floats) -> tuple[Floats, Floats, Ints, Floats]:
        """The log rate and its slope; the flattened values that set it, and their shares, as [2, time]."""
        values, slopes, columns, shares = _between_knots(self.knots, self.values[layer], times)
        return values, slopes, columns + layer * len(self.knots), shares


def innovations(texture: Texture) -> tuple[Rows, float]:
    """What turns the values into the walk's steps of unit variance, and the log of its determinant."""
    steps = np.diff(texture.knots, prepend=-np.inf) / texture.memories[:, None]
    scales = 1 / (np.sqrt(-np.expm1(-2 * steps)) * texture.amplitudes[:, None]).ravel()
    own = np.arange(len(scales))
    rows = Rows(np.array([own, (own - 1).clip(0)]), np.array([scales, -np.exp(-steps).ravel() * scales]))
    return rows, float(np.log(scales).sum())


@jit()
def _between_knots(knots: Floats, values: Floats, times: Floats) -> tuple[Floats, Floats, Ints, Floats]:
    """`times` must rise."""
    levels, slopes = np.empty(len(times)), np.empty(len(times))
    columns, shares, left = np.empty((2, len(times)), np.int64), np.empty((2, len(times))), 0
    for i in range(len(times)):
        while left < len(knots) - 2 and knots[left + 1] < times[i]:
            left += 1
        step, rise = knots[left + 1] - knots[left], values[left + 1] - values[left]
        share = min(max((times[i] - knots[left]) / step, 0.0), 1.0)
        levels[i], slopes[i] = values[left] + share * rise, rise / step * (0 < share < 1)
        columns[0, i], columns[1, i], shares[0, i], shares[1, i] = left, left + 1, 1 - share, share
    return levels, slopes, columns, shares
