"""Spikes on a burst that are too faint to be features, and too quick for its smooth shape.

They are a second part of the source, in proportion to its rate. No one spike is significant, but together
they can time a faint burst better than its rise does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.delay.bayes.kalman import Smoothed
from lenslab.delay.bayes.nuisance import Nuisance
from lenslab.delay.bayes.poisson.curve import FittedCurve
from lenslab.delay.bayes.poisson.laplace import Solution, solve
from lenslab.delay.bayes.poisson.model import RateModel, fit_model
from lenslab.delay.bayes.poisson.rates import BinnedImages, Variation
from lenslab.delay.bayes.poisson.warp import Warp
from lenslab.delay.bayes.series import Alignment, Series, SeriesFit

# The depth is not learnt. At any one delay it would grow to fit the photons that coincide there by chance.
_DEPTH = 0.2  # the spikes' standard deviation over the rate
_PHOTONS = 2.0  # of one image at the peak, in the spikes' time: the quickest that pairs of photons can show
_MOST_BINS = 600  # that the spikes add to each image
_HINT, _LEAST_GAIN = 1.0, 2.0  # in log evidence: in the bins at hand, and in finer ones


@dataclass(frozen=True, kw_only=True)
class TexturedImages(BinnedImages):
    time: float  # of the spikes, which are a Matérn-3/2 process
    depths: Floats  # their standard deviation in x, at each row

    @classmethod
    def about(cls, binned: BinnedImages, latent: Floats, time: float) -> "TexturedImages":
        """A wide bin averages the spikes away."""
        source = binned.source(latent)
        depths = _DEPTH * source / -np.expm1(-source / binned.knee)
        return cls._of(binned, time, depths / np.sqrt(1 + binned.rows.widths / (4 * time)))

    @classmethod
    def _of(cls, binned: BinnedImages, time: float, depths: Floats) -> "TexturedImages":
        plain = {field.name: getattr(binned, field.name) for field in fields(BinnedImages)}
        return cls(**plain, time=time, depths=depths)

    def part(self, members: Sequence[int], delays: Floats) -> "TexturedImages":
        return self._of(
            super().part(members, delays), self.time, self.depths[np.isin(self.rows.images, members)]
        )

    @cached_property
    def _tracks(self) -> Ints:
        return np.zeros((2, len(self.depths)), np.int64)

    def fit(
        self, series: Series, alignment: Alignment, variation: Variation, smoothable: bool = False
    ) -> SeriesFit:
        waits = np.zeros(len(alignment.order))
        waits[alignment.order[1:]] = np.diff(alignment.times) / self.time
        spikes = Nuisance.smooth(self._tracks[0], self.depths * series.loadings, waits)
        return SeriesFit(series._replace(nuisance=spikes), alignment, variation.spectrum, smoothable)

    def smoothed(self, series: Series, means: Smoothed, variation: Variation) -> tuple[Floats, Floats]:
        shape, pulls = super().smoothed(series, means, variation)
        return shape + self.depths / np.sqrt(2) * means.tracks.sum(axis=0), pulls


def texture_grid(model: RateModel, curve: FittedCurve) -> tuple[Warp, float] | None:
    """If the bins at hand hint at spikes: the further bins that would resolve them, and their time."""
    solution, bright = model.solution, np.cumsum((curve.rates / curve.rates.max()) ** 2 * curve.exposures)
    time = max(_PHOTONS / curve.rates.max(), bright[-1] / _MOST_BINS)
    trial = TexturedImages.about(model.binned, solution.latent, time)
    series, _ = model.binned.expanded(solution.latent, solution.coefficients)
    gain = (
        trial.fit(series, trial.aligned(model.delays), model.variation).log_evidence - solution.log_evidence
    )
    return (Warp(curve.times, bright / time), time) if gain > _HINT else None


def with_texture(model: RateModel, finer: BinnedImages, time: float) -> RateModel:
    """The model learnt again in `finer` bins, with spikes, if they still gain there."""
    coarse = model.binned
    latent = np.concatenate(
        [
            np.interp(new.times, old.times, model.solution.latent[coarse.rows.images == image])
            for image, (new, old) in enumerate(zip(finer.bins, coarse.bins, strict=True))
        ]
    )
    binned, start = TexturedImages.about(finer, latent, time), Solution.starting(finer, latent)
    smooth = solve(finer, finer.aligned(model.delays), model.variation, start)
    spiky = solve(binned, binned.aligned(model.delays), model.variation, smooth)
    if spiky.log_evidence < smooth.log_evidence + _LEAST_GAIN:
        return model
    return fit_model(binned, model.delays, model.allowed, spiky, model.variation)
