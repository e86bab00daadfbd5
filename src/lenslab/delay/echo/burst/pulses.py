"""The shape of a pulse: a Gaussian convolved with a decaying exponential.

That covers shapes from a symmetric swell to a sudden rise with a long tail. A pulse's row of parameters is
(log photons, centre, log width, log decay time).
"""

from math import erfc, exp, pi, sqrt

import numpy as np

from lenslab.arrays import Floats
from lenslab.jit import jit

LOG_PHOTONS, CENTRE, LOG_WIDTH, LOG_DECAY = range(4)
_REACH = 5.5  # widths, beyond which lie 2 photons in 10^8


@jit()
def add_image(pulses: Floats, times: Floats, widths: Floats, factors: Floats, by_pulses: Floats) -> Floats:
    """The counts in each bin, times `factors`, and their derivative by a delay.

    The derivatives by the pulses' parameters are added to `by_pulses`, which is [parameter, bin].
    """
    image = np.zeros((2, len(times)))
    for k in range(len(pulses)):
        photons, centre = exp(pulses[k, LOG_PHOTONS]), pulses[k, CENTRE]
        width, decay = exp(pulses[k, LOG_WIDTH]), exp(pulses[k, LOG_DECAY])
        reached, after = -np.inf, (0.0, 0.0, 0.0, 0.0)
        for i in range(len(times)):
            start, stop = times[i] - centre - widths[i] / 2, times[i] - centre + widths[i] / 2
            if stop < -_REACH * width:
                continue
            if start > _REACH * width + _REACH**2 / 2 * decay:
                break
            touching = abs(start - reached) < 1e-6 * widths[i]
            before = after if touching else _arrived(start, width, decay)
            reached, after, scale = stop, _arrived(stop, width, decay), photons * factors[i]
            for j in range(4):
                by_pulses[4 * k + j, i] += scale * (after[j] - before[j])
            image[0, i] += scale * max(after[LOG_PHOTONS] - before[LOG_PHOTONS], 0.0)
            image[1, i] += scale * (after[CENTRE] - before[CENTRE])
    return image


@jit()
def _arrived(time: float, width: float, decay: float) -> tuple[float, float, float, float]:
    """The share of a pulse that has come `time` after its centre; its derivatives by the shape parameters."""
    z = time / width
    lag = width / decay - z
    if lag < -_REACH:  # only the tail is left, as in most bins
        gaussian, risen, waiting = 0.0, 1.0, exp(width / decay * (lag - z) / 2)
    else:
        gaussian, risen = exp(-z * z / 2) / sqrt(2 * pi), erfc(-z / sqrt(2)) / 2
        if lag < 25:
            waiting = exp(width / decay * (lag - z) / 2) * erfc(lag / sqrt(2)) / 2
        else:  # the same, where its factors would overflow
            waiting = gaussian / lag * (1 - lag**-2 + 3 * lag**-4)
    density = waiting / decay
    by_width = width * (gaussian - width * density) / decay
    return risen - waiting, -density, by_width, -time * density - by_width
