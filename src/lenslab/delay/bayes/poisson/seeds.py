"""Delays worth a closer look beside shared variation, from the model that has no lens."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.model import RateModel
from lenslab.delay.bayes.poisson.sharing import SharingImages

_CELLS = 2**15
_MOST_PEAKS = 6
_DIP = 0.2  # of a peak's score; a lesser dip does not part it from a higher one
_PROMISING = 3.0  # in log evidence, before the settings are learnt again; a detection takes about 10


def promising_delays(unlensed: Sequence[RateModel], image: int, peaks: Sequence[float]) -> list[float]:
    """Those of the `peaks` at which one image's source may be the first's, the likeliest first, or none."""
    count = len(unlensed[0].delays)
    sources = tuple(0 if other == image else other for other in range(count))
    pairs = [replace(cast(SharingImages, model.binned), sources=sources) for model in unlensed]
    series = [m.binned.expanded(m.solution.latent, m.solution.coefficients)[0] for m in unlensed]

    def height(delay: float) -> float:
        return sum(
            binned.fit(own, binned.aligned(delay * np.eye(count)[image]), model.variation).log_evidence
            for binned, own, model in zip(pairs, series, unlensed, strict=True)
        )

    heights = {delay: height(delay) for delay in peaks}
    is_promising = max(heights.values()) > _PROMISING + sum(model.learnt.log_evidence for model in unlensed)
    return sorted(heights, key=heights.__getitem__, reverse=True) if is_promising else []


def score_peaks(unlensed: Sequence[RateModel], image: int, delay_range: tuple[float, float]) -> Floats:
    """To first order, one source gains in evidence its shape in each image times the other's pull on it."""
    times = np.concatenate([model.binned.rows.times for model in unlensed])
    edges, step = np.linspace(times.min(), times.max(), _CELLS + 1, retstep=True)
    spectrum = np.zeros(_CELLS + 1, complex)
    for model in unlensed:
        rows, ((source, *_), (pulls, *_)) = model.binned.rows, model.smoothed()
        curves = []
        for own in (rows.images == 0, rows.images == image):
            pulled = np.interp(edges, rows.times[own], np.cumsum(pulls[own]) - pulls[own] / 2)
            shape = np.interp(
                edges[1:] - step / 2, rows.times[own], source[own] - np.median(source[own]), 0, 0
            )
            curves.append(np.fft.rfft([np.diff(pulled), shape], 2 * _CELLS))
        spectrum += np.sum(curves[0].conj() * curves[1][::-1], axis=0)
    scores, lags = np.fft.fftshift(np.fft.irfft(spectrum)), step * np.arange(-_CELLS, _CELLS)
    inside = (delay_range[0] <= lags) & (lags <= delay_range[1])
    tops = np.flatnonzero(inside & (scores > np.roll(scores, 1)) & (scores >= np.roll(scores, -1)))
    kept: list[int] = []
    for top in tops[np.argsort(-scores[tops])].tolist():
        dip = scores[top] - _DIP * abs(scores[top])
        if all(scores[min(top, other) : max(top, other)].min() < dip for other in kept):
            kept.append(top)
        if len(kept) == _MOST_PEAKS:
            break
    return lags[kept]
