"""Binned images with the spectrum that their evidence favours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.learning import GaussianPrior, Learnt, learn
from lenslab.delay.bayes.poisson.laplace import Solution, solve
from lenslab.delay.bayes.poisson.rates import BinnedImages, Variation
from lenslab.delay.bayes.series import Alignment, SeriesFit
from lenslab.delay.bayes.source import LEAST_MEMORY, Spectrum
from lenslab.delay.detection import DECISIVE

# Broad priors on the logarithms that `Variations.at` takes: three for the source, and two for any drift.
_CENTRES, _WIDTHS = np.array([-0.7, 1.0, 0.0, -1.6, 1.5]), np.array([2.0, 2.0, 2.5, 1.5, 1.5])
_LEAST_SMOOTHING = 0.5  # in bins; a rougher spectrum would make the evidence ripple with their phase
_SPREAD = 1.5  # posterior deviations from the best spectrum to those averaged with it
_FOOT = 10.0  # in log evidence above what is hopeless; averaging moves no probability so far under the peak
_CERTAIN_SPECTRUM = 1000  # rows; with more, averaging over spectra changes nothing


@dataclass(frozen=True)
class Variations:
    """Those that bins of this width, in warped time, can carry."""

    bin_width: float

    def at(self, point: Floats) -> Variation:
        amplitude, extra_smoothing, extra_memory, *drift = np.exp(point)
        smoothing = _LEAST_SMOOTHING * self.bin_width * (1 + extra_smoothing)
        spectrum = Spectrum(amplitude, smoothing, smoothing * (LEAST_MEMORY + extra_memory))
        return (
            Variation(spectrum, drift[0] * amplitude, (1 + drift[1]) * smoothing)
            if drift
            else Variation(spectrum)
        )

    def point_near(self, variation: Variation | None, drifts: bool) -> Floats:
        point = _CENTRES + np.array([0, 0, 1, 0, 0])
        if variation is not None:
            spectrum, least = variation.spectrum, _LEAST_SMOOTHING * self.bin_width
            smoothing = max(spectrum.smoothing / least, 1.5)
            memory = max(spectrum.memory / least / smoothing, LEAST_MEMORY + 0.1)
            point[:3] = np.log([spectrum.amplitude, smoothing - 1, memory - LEAST_MEMORY])
            if variation.drift:
                point[3:] = np.log(
                    [
                        variation.drift / spectrum.amplitude,
                        max(variation.drift_time / least / smoothing - 1, 0.5),
                    ]
                )
        return point if drifts else point[:3]

    def prior(self, point: Floats) -> GaussianPrior:
        return GaussianPrior(_CENTRES[: len(point)], _WIDTHS[: len(point)])


@dataclass(frozen=True)
class RateModel:
    """Binned images fitted at `delays`."""

    binned: BinnedImages
    delays: Floats
    allowed: Variations
    learnt: Learnt
    solution: Solution
    _alone: dict[tuple[int, ...], "RateModel"] = field(default_factory=dict, init=False)

    @property
    def variation(self) -> Variation:
        return self.allowed.at(self.learnt.point)

    @property
    def score(self) -> float:
        """The log evidence with the spectrum integrated out too."""
        return self.solution.log_evidence + self.learnt.log_weight

    def log_evidence(self, delays: Floats, hopeless: float = -np.inf) -> float:
        """The `score` at other delays, averaged over the spectra that the data allow."""
        alignment, shift = self.binned.aligned(delays), self.learnt.log_weight
        found = solve(self.binned, alignment, self.variation, self.solution, hopeless=hopeless - shift)
        shift += self.binned.coarse_bin_correction(alignment, found.latent, found.coefficients)
        if found.log_evidence + shift < hopeless + _FOOT or len(alignment.order) > _CERTAIN_SPECTRUM:
            return found.log_evidence + shift
        fit_at, axes = _fit_near(self.binned, alignment, found, self.allowed), _SPREAD * self.learnt.axes
        points = self.learnt.point + np.vstack([np.zeros(len(axes)), axes, -axes])
        prior = self.allowed.prior(self.learnt.point)
        best, *around = (fit_at(point).log_evidence + prior.log_density(point) for point in points)
        gains = np.append(0, np.array(around) - best + _SPREAD**2 / 2)
        return found.log_evidence + shift + float(np.logaddexp.reduce(gains) - np.log(len(gains)))

    def smoothed(self) -> tuple[Floats, Floats]:
        """At each row, x less its mean, and the pull of the data on it."""
        series, _ = self.binned.expanded(self.solution.latent, self.solution.coefficients)
        fit = self.binned.fit(series, self.binned.aligned(self.delays), self.variation, smoothable=True)
        return self.binned.smoothed(series, fit.means(), self.variation)

    def alone(self, members: Sequence[int]) -> "RateModel":
        """The model of some of the images, as if they had a source of their own."""
        if (key := tuple(members)) not in self._alone:
            binned = self.binned.part(members, self.delays)
            start = Solution.starting(binned, self.solution.latent[np.isin(self.binned.rows.images, members)])
            self._alone[key] = fit_model(
                binned, self.delays[list(members)], self.allowed, start, self.variation
            )
        return self._alone[key]

    def with_any_drift(self) -> "RateModel":
        """The model in which each image drifts from the source, if the evidence for that is decisive."""
        binned = replace(self.binned, drifts=True)
        fit_at = _fit_near(binned, binned.aligned(self.delays), self.solution, self.allowed)
        none, *trials = (np.append(self.learnt.point, [share, _CENTRES[4]]) for share in (-20, -3.5, -1.5))
        heights = [fit_at(point).log_evidence for point in trials]
        if max(heights) < fit_at(none).log_evidence + DECISIVE / 2:
            return self
        guess = self.allowed.at(trials[np.argmax(heights)])
        drifting = fit_model(binned, self.delays, self.allowed, self.solution, guess)
        return drifting if drifting.score > self.score + DECISIVE else self


def fit_model(
    binned: BinnedImages,
    delays: Floats,
    allowed: Variations,
    start: Solution,
    guess: Variation | None = None,
    tolerance: float = 0.2,
) -> RateModel:
    """Take turns to fit the rate and to fit the spectrum to the likelihood expanded about that rate."""
    alignment, point = binned.aligned(delays), allowed.point_near(guess, binned.drifts)
    solution = solve(binned, alignment, allowed.at(point), start, tolerance=2.0)
    for _ in range(5):
        learnt = learn(
            _fit_near(binned, alignment, solution, allowed), allowed.prior(point), point, tolerance
        )
        point = learnt.point
        before, solution = solution, solve(binned, alignment, allowed.at(point), solution)
        if abs(solution.log_evidence - before.log_evidence) < 3 + len(alignment.order) / 100:
            break
    return RateModel(binned, delays, allowed, learnt, solution)


def _fit_near(
    binned: BinnedImages, alignment: Alignment, solution: Solution, allowed: Variations
) -> Callable[[Floats], SeriesFit]:
    series, _ = binned.expanded(solution.latent, solution.coefficients)
    return lambda point: binned.fit(series, alignment, allowed.at(point))
