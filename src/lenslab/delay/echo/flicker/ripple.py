"""How strongly the power spectrum ripples at every lag.

An echo multiplies the source's power by 1 + depth cos(2 pi f delay), where depth = 2 ratio / (1 + ratio^2).
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lenslab.arrays import Bools, Floats
from lenslab.delay.data.binning import EvenBins
from lenslab.delay.data.whitening import Whitened
from lenslab.delay.echo.flicker.spectrum import Continuum, find_continuum
from lenslab.scatter import robust_scatter

_SOURCE_SIGMAS = 2.5  # above the counting noise, for a band to be the last that holds the source
_ENVELOPE_STRETCHES = 64  # the strength of the flicker is followed in this many parts of the window
_LEAST_OVERLAP = 0.01  # of the exposure; the statistics of less are not Gaussian
_FEWEST_NEIGHBOURS = 40  # independent lags, to judge the scatter by


@dataclass(frozen=True)
class Ripple:
    """At each of `lags`, scores ~ Normal(depth * sensitivities, 1)."""

    lags: Floats
    scores: Floats
    sensitivities: Floats
    resolution: float  # a score of z fixes the delay to resolution / z
    log_peak_evidence: float  # what pulsations and quasi-periods add to the evidence of a smooth spectrum
    activity: float  # the share of the exposure that holds the variability; small for a burst


def measure_ripple(curve: EvenBins, white: Whitened) -> Ripple:
    bins = len(curve.counts)
    size = fft.next_fast_len(2 * bins, real=True)
    frequencies, transform = fft.rfftfreq(size), fft.rfft(white.surprises, size)
    watched = np.sqrt(curve.exposure / curve.exposure.max())
    power = np.abs(transform) ** 2 / np.count_nonzero(watched) + 1e-12  # a model's counts may have no noise
    noise = white.poisson_power(frequencies)
    independence = (
        _duty(uniform_filter1d(white.surprises**2, bins // _ENVELOPE_STRETCHES + 1), watched) * bins / size
    )
    continuum = find_continuum(power, independence)
    level = continuum.level * continuum.band_means(power / continuum.level)
    share = _source_share(continuum, noise, independence)

    def cosine_sum(values: Floats) -> Floats:
        return fft.irfft(values, size)[:bins] * size / 2

    correlation = cosine_sum(share * (power / level - 1))
    information = _information(share, continuum, size, bins)
    overlap = _autocorrelation(watched, size) / (watched @ watched)
    weights = share**2 + 1e-12
    resolution = 1 / (2 * np.pi * np.sqrt(np.average(frequencies**2, weights=weights)))
    reach = int(3 * resolution) + 1  # in bins, to where a peak of the correlation has died away

    # A few flares that happen to line up correlate far better than as much Gaussian noise would.
    strength = fft.irfft(transform * np.sqrt(share / level), size)[:bins] ** 2 * (watched > 0) + 1e-300
    strength /= strength.sum()
    by_gaps = (
        np.maximum(overlap, _LEAST_OVERLAP)
        * (watched @ watched) ** 2
        / watched.sum() ** 2
        / (watched @ watched)
    )
    by_flares = maximum_filter1d(_autocorrelation(strength, size), 2 * reach + 1)
    deviations = np.sqrt(size * information * np.maximum(by_gaps, by_flares))
    deviations *= _excess_scatter(correlation / deviations, overlap > _LEAST_OVERLAP, reach)
    peaks = (power / level)[~continuum.clear].clip(1)
    return Ripple(
        lags=curve.step * np.arange(bins),
        scores=correlation / deviations,
        sensitivities=overlap.clip(0) * information / deviations,
        resolution=curve.step * resolution,
        log_peak_evidence=float(independence * np.sum(peaks - 1 - np.log(peaks))),
        activity=_duty(uniform_filter1d(strength, bins // _ENVELOPE_STRETCHES + 1), watched)
        / np.mean(watched > 0),
    )


def _duty(variances: Floats, watched: Floats) -> float:
    """The share of the bins that, at equal variance, would hold as many independent samples."""
    variances = variances.clip(0) * (watched > 0) / max(variances.max(), 1e-300) + 1e-12
    return float(variances.mean() ** 2 / np.mean(variances**2))


def _source_share(continuum: Continuum, noise: Floats, independence: float) -> Floats:
    """The part of the continuum that is not counting noise, up to the last band that shows some."""
    share = np.clip(1 - noise / continuum.level, 0, 1) * continuum.clear
    samples = independence * np.add.reduceat(continuum.clear, continuum.edges, dtype=float)
    seen = continuum.band_means(share)[continuum.edges] * np.sqrt(samples) > _SOURCE_SIGMAS
    ends = np.append(continuum.edges[1:], len(share))
    return share * (np.arange(len(share)) < ends[seen].max(initial=ends[0]))


def _information(share: Floats, continuum: Continuum, size: int, bins: int) -> Floats:
    """The sum of (share cos)^2 at each lag, less what the free level of each band can imitate."""
    doubled = fft.irfft(share**2, size)[2 * np.arange(bins) % size] * size / 2
    total = (share @ share + doubled) / 2
    for first, last in zip(continuum.edges, [*continuum.edges[1:], len(share)], strict=True):
        if share[first:last].any():
            band = np.append(np.zeros(first), share[first:last])
            total -= (fft.irfft(band, size)[:bins] * size / 2) ** 2 / continuum.clear[first:last].sum()
    return np.maximum(total, 1e-3 * (share @ share) + 1e-12)


def _excess_scatter(scores: Floats, usable: Bools, reach: int) -> Floats:
    """By how much the scores of each octave of lags scatter more than they should.

    An echo raises one lag. A forest of lines, each too faint to be struck out, raises them all.
    """
    scatter, first = np.ones(len(scores)), 0
    while first < len(scores):
        octave = slice(first, max(2 * first, _FEWEST_NEIGHBOURS * reach))
        if len(own := scores[octave][usable[octave]]):
            scatter[octave] = np.maximum(robust_scatter(own), 1)
        first = octave.stop
    return scatter


def _autocorrelation(values: Floats, size: int) -> Floats:
    return fft.irfft(np.abs(fft.rfft(values, size)) ** 2, size)[: len(values)]
