"""How bright an echo a burst could hide, whatever its shape.

With f the light above the background, f(t) = s(t) + r s(t - delay) with s >= 0 and r <= 1 gives

    f(t + delay) >= r s(t) >= r [f(t) - f(t - delay)].

A ratio is ruled out where the photons fall short of this.
"""

from collections.abc import Callable

import numpy as np

from lenslab.arrays import Bools, Floats
from lenslab.delay.data.intervals import live_time
from lenslab.delay.echo.burst.counting import ModulatedStream
from lenslab.delay.echo.burst.evidence import BurstFit
from lenslab.delay.echo.burst.model import Burst, BurstBins
from lenslab.delay.echo.burst.pulses import CENTRE
from lenslab.delay.echo.candidate import Z95_ONE_SIDED

_RATIOS = np.geomspace(1e-3, 1, 31)[:, None]
_WHOLE, _MANY_GAPS = 0.9, 3  # a bin's mean rate is known if it has this share of good time, or so many gaps
_MOST_BINS = 200  # bounds the time; merging neighbours only weakens a limit


def upper_limit(modulated: ModulatedStream, bins: BurstBins, fit: BurstFit) -> Callable[[float], float]:
    """The ratio that is ruled out at 95%, against the delay; 1 where none is."""
    rates = fit.expected.images.sum(axis=0) / bins.throughput / bins.widths
    light = np.append(0, np.cumsum(rates * np.diff(bins.edges)))
    edges = np.unique(np.append(bins.edges[:: len(bins.times) // _MOST_BINS + 1], bins.edges[-1]))
    background, widths = fit.expected.background / bins.exposures, np.diff(edges)
    middles, exposed = edges[:-1] + widths / 2, modulated.between(edges)[2]

    def source(shift: float) -> Floats:
        return np.diff(np.interp(edges + shift, bins.edges, light)) / widths

    # The fitted light has the noise of the photons that it was fitted to.
    own, gti = source(0), modulated.stream.gti
    own_variance = (np.interp(middles, bins.times, background) + own) / np.maximum(exposed, 1e-9 * widths)

    def limit(delay: float) -> float:
        counts, to_background, to_source = modulated.between(edges + delay)
        steady = np.interp(middles + delay, bins.times, background) * to_background
        least = (
            _RATIOS
            * (own - source(-delay)).clip(0)
            * to_source
            * np.all([_watched(gti, edges + k * delay) for k in (-1, 0, 1)], axis=0)
        )
        noise = steady + least + (_RATIOS * to_source) ** 2 * own_variance + 1e-300
        weights = (least - source(delay) * to_source).clip(0) / noise
        # A dip in the background says no more than the background alone would.
        shortfall = np.sum(weights * least, axis=1) - (weights @ (counts - steady)).clip(0)
        variance = np.sum(weights**2 * noise, axis=1) + (weights @ steady * fit.errors.background[0]) ** 2
        spare = shortfall - Z95_ONE_SIDED * np.sqrt(variance)
        first = np.flatnonzero(spare <= 0).max(initial=-1) + 1
        if first == len(_RATIOS):
            return 1.0
        # With the weights of the first ratio that is ruled out, the shortfall is linear in the ratio.
        return float(_RATIOS[first, 0] * max(1 - spare[first] / (weights[first] @ least[first]), 0.5))

    return limit


def steps_from_brightest(burst: Burst) -> Floats:
    """The delays at which a limit is weakest: an echo that stands out puts the brightest pulse on another."""
    lead = np.argsort(burst.photons**2 / burst.durations)[-1:]
    return np.abs(np.concatenate([at - at[lead] for at in (burst.mean_times, burst.pulses[:, CENTRE])]))


def _watched(gti: Floats, edges: Floats) -> Bools:
    """Whether each bin's mean rate is known. Before the window, the source is taken to be dark."""
    known = np.diff(live_time(gti, edges) + np.minimum(edges, gti[0, 0]))
    return (known > _WHOLE * np.diff(edges)) | (np.diff(np.searchsorted(gti[:, 0], edges)) >= _MANY_GAPS)
