"""The rest of a modulation that is not one strict period, such as the exposure of a scanning telescope.

An orbit, a rocking and a precession beat into a forest of spectral lines. Left in, they pass for variability
that no echo repeats, and so hide an echo and make its ratio and its upper limits too low.
"""

from dataclasses import replace
from math import log

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lenslab.arrays import Floats, Ints
from lenslab.delay.data.binning import EvenBins, count_between
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.modulation import Modulation
from lenslab.delay.data.whitening import Whitened, compressed, whiten

_BINS, _OVERSAMPLING = 2**13, 16
_FEWEST_CYCLES = 4  # anything slower is left to the source, or to the drift of its background
_BAND_EDGES = _OVERSAMPLING * np.append(0, 2 ** np.arange(6, 13))  # each band has a continuum of its own
_LINE_ODDS = 2.0  # in log likelihood, beyond what the best of so many frequencies reaches by chance
_ALIAS = 0.25  # of the strongest line's power; less may be its side lobe, and waits for the next round
_MOST_LINES, _MOST_ROUNDS = 128, 12  # these bound the time
_LINE_SIZE = 0.3  # the prior's width on each amplitude, over the mean exposure
_KNEE = 0.15  # of the mean exposure, below which the sum of the lines is bent to stay positive
_LINE_WIDTH, _SPIN_DOWN = 1.5, 0.1  # in cycles in the window: for any line, and more for each harmonic
_LEAST_BEAT = 0.08  # root mean square, over the mean; a chance peak of the source's flicker is weaker
_STRETCH = _BINS // 64  # over which the source's own unrest is judged


def scanning_exposure(stream: Counted, modulation: Modulation) -> Modulation | None:
    """The `modulation` as a sum of lines, unless one strict period will do.

    Add the lines that stand out of the whitened curve, fit them all together, and look again.
    """
    if not modulation.periods:
        return None
    edges = modulation.edges
    fine = EvenBins(
        edges[0], edges[1] - edges[0], count_between(stream, edges)[0], np.diff(modulation.stated)
    )
    curve = fine.merged(len(fine.counts) // _BINS)
    turns = 2 * np.pi * np.arange(_BINS) / (_OVERSAMPLING * _BINS)
    waves, amplitudes, known = np.empty((0, _BINS)), np.empty(0), np.empty(0, int)
    for _ in range(_MOST_ROUNDS):
        gains = _gains(amplitudes @ waves)
        white, weights = _whitened(replace(curve, exposure=curve.exposure * gains))
        surprises = weights * white.surprises
        if not len(lines := _lines(surprises, known)[: _MOST_LINES - len(known)]):
            break
        phases = np.outer(lines, turns)
        waves = np.vstack([waves, np.stack([np.cos(phases), np.sin(phases)], axis=1).reshape(-1, _BINS)])
        amplitudes, known = np.append(amplitudes, np.zeros(2 * len(lines))), np.append(known, lines)
        slopes = -np.expm1(-gains / _KNEE) / gains  # of the log of the gains
        effects = np.array([white.response(wave * slopes) for wave in waves]) * weights
        information = effects @ effects.T + np.eye(len(waves)) / _LINE_SIZE**2
        amplitudes += np.linalg.solve(information, effects @ surprises - amplitudes / _LINE_SIZE**2)
    if not len(known) or not _beats(known / _OVERSAMPLING, np.mean(amplitudes.reshape(-1, 2) ** 2, axis=1)):
        return None
    stated, modulated = (np.append(0, np.cumsum(curve.exposure * y)) for y in (1, _gains(amplitudes @ waves)))
    return Modulation(modulation.periods, curve.edges, stated, modulated * stated[-1] / modulated[-1])


def _beats(cycles: Floats, powers: Floats) -> bool:
    """Whether lines that are no harmonics of one period matter. The strongest may be a harmonic itself."""
    for fundamental in cycles[powers.argmax()] / np.array([1, 2, 3]):
        # The harmonics of a fast pulsar fold back from beyond what the bins resolve.
        unfolded = np.abs(cycles + _BINS * np.array([[0], [-1], [1], [-2]]) * (fundamental > _BINS / 16))
        orders = np.round(unfolded / fundamental)
        apart = np.all(np.abs(unfolded - orders * fundamental) > _LINE_WIDTH + _SPIN_DOWN * orders, axis=0)
        if apart.sum() < 2 or powers[apart].sum() < _LEAST_BEAT**2:
            return False
    return True


def _gains(swing: Floats) -> Floats:
    return _KNEE * np.logaddexp(0, np.maximum((1 + swing) / _KNEE, -3))


def _whitened(curve: EvenBins) -> tuple[Whitened, Floats]:
    """With weights that keep a burst from drowning the lines, or being taken for some."""
    photons, exposure = curve.counts.sum(), curve.exposure
    white = whiten(compressed(curve, whiten(curve, photons).rate), photons)
    power, watched = (uniform_filter1d(y, _STRETCH) for y in (white.surprises**2, 1.0 * (exposure > 0)))
    power /= np.maximum(watched, 1 / _STRETCH)
    return white, 1 / np.sqrt(np.maximum(power, np.median(power[exposure > 0])) + 1e-12)


def _lines(surprises: Floats, known: Ints) -> Ints:
    """The new ones' places in the oversampled spectrum, strongest first."""
    power = np.abs(fft.rfft(surprises, _OVERSAMPLING * _BINS)[:-1]) ** 2
    bands = np.split(power, _BAND_EDGES[1:-1])
    excess = np.concatenate([band * log(2) / (np.median(band) + 1e-300) for band in bands])
    excess[: _OVERSAMPLING * _FEWEST_CYCLES] = 0
    chance = np.log(np.maximum(np.arange(len(power)) / _OVERSAMPLING, 64) * log(_BINS)) + _LINE_ODDS
    tops = np.flatnonzero((excess == maximum_filter1d(excess, 3 * _OVERSAMPLING)) & (excess > chance))
    tops = tops[np.all(np.abs(tops[:, None] - known) > _OVERSAMPLING / 4, axis=1)]
    tops = tops[excess[tops] > _ALIAS * excess[tops].max(initial=0)]
    return tops[np.argsort(-excess[tops])]
