"""Light curves that show one source, in all bands at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.photometry.band import CurveBand
from lenslab.delay.bayes.photometry.model import Parts
from lenslab.delay.bayes.photometry.priors import (
    LARGEST_DISC,
    MICROLENSING_LAG,
    TYPICAL_DELAY,
    log_delay_prior,
)
from lenslab.delay.bayes.photometry.screening import Screened
from lenslab.delay.bayes.photometry.trial import Trial

_SWEEP_STEP = 4.0  # days, at small delays; quasars and supernovae take longer than this to change
_MOST_PEAKS = 4  # of one sweep, that get settings of their own
_PROMISING = 15.0  # in log evidence; settings of its own seldom lift a peak by more against the best
_LOOSE = np.log([0.15, 400.0])  # the least amplitude and the time of microlensing in the first sweep


@dataclass(frozen=True)
class CurveData:
    bands: Sequence[Sequence[Screened]]  # [band][image]

    def first_look(self, image: int, delay_range: tuple[float, float]) -> tuple["CurveJoint", list[float]]:
        """Sweep with microlensing so free that it hides no peak, and again with the best settings found."""
        apart = self._untrained([0, image]).apart(1)
        loose = [
            own._replace(
                slow_amplitude=np.full(2, np.log(max(band.rows.spread, np.exp(_LOOSE[0])))),
                slow_time=np.full(2, _LOOSE[1]),
            )
            for band, own in zip(apart.bands, apart.settings, strict=True)
        ]
        trials = _with_peaks_of(Trial(apart.bands, loose, apart.delays), [], delay_range)
        trials = _with_peaks_of(trials[0], trials, delay_range)
        best, *others = (trial.delays[1] for trial in trials)
        return CurveJoint(trials, [apart, apart]), [best, best - 1, best + 1, *others]

    def fit(self, members: Sequence[int], delays: Floats) -> "CurveJoint":
        best = self._untrained(members).relearnt(delays)
        return CurveJoint([best], [best.apart(k, best.score - 2 * _PROMISING) for k in range(len(members))])

    def _untrained(self, members: Sequence[int]) -> Trial:
        bands = [CurveBand([images[member] for member in members]) for images in self.bands]
        bands = [band for band in bands if len(band.rows.days)]
        return Trial(bands, [band.unknowns.centres for band in bands], np.zeros(len(members)))


def _with_peaks_of(guide: Trial, trials: list[Trial], delay_range: tuple[float, float]) -> list[Trial]:
    """`trials` and new ones at the highest peaks that a sweep with `guide` finds, the likeliest first."""

    def height(trial: Trial, delay: float) -> float:
        return trial.log_evidence(np.array([0.0, delay])) + float(
            log_delay_prior(np.array(delay), delay_range)
        )

    delays, trials = _sweep(delay_range), list(trials)
    heights = np.array([height(guide, delay) for delay in delays])
    walled = np.pad(heights, 1, constant_values=-np.inf)
    tops = np.flatnonzero(
        (heights > walled[:-2]) & (heights >= walled[2:]) & (heights > heights.max() - _PROMISING)
    )
    for top in tops[np.argsort(-heights[tops])[:_MOST_PEAKS]]:
        low, high = delays.take([top - 1, top + 1], mode="clip")
        if not any(low <= trial.delays[1] <= high for trial in trials):
            delay = max(np.linspace(low, high, 11)[1:-1], key=lambda delay: height(guide, delay))
            hopeless = max((trial.score for trial in trials), default=-np.inf) - _PROMISING
            trials.append(guide.relearnt(np.array([0.0, delay]), hopeless))
    return sorted(trials, key=lambda trial: -height(trial, trial.delays[1]))


def _sweep(delay_range: tuple[float, float]) -> Floats:
    """Delays whose spacing grows as their prior falls."""
    scale = 3 * TYPICAL_DELAY
    low, high = np.arcsinh(np.array(delay_range) / scale)
    return scale * np.sinh(np.linspace(low, high, max(int((high - low) * scale / _SWEEP_STEP), 32)))


@dataclass(frozen=True)
class CurveJoint:
    """Settings learnt at the best delays, and at their rivals. See `bayes.joint.Joint`."""

    trials: Sequence[Trial]
    apart: Sequence[Trial]  # with a source of its own for each image in turn

    temperature = 1.0
    shortest_period = 0.0
    doubt = 0.1
    tolerated_drop = 2.0

    @property
    def delays(self) -> Floats:
        return self.trials[0].delays

    def relearnt(self, delays: Floats) -> "CurveJoint":
        return CurveJoint([self._nearest(delays).relearnt(delays), *self.trials], self.apart)

    def with_rivals(self, rivals: Sequence[Floats]) -> "CurveJoint":
        joint = self
        for delays in rivals:
            if np.abs((nearest := joint._nearest(delays)).delays - delays).max() > self.time_scale / 2:
                trials = [*joint.trials, nearest.relearnt(delays, self.trials[0].score - _PROMISING)]
                joint = CurveJoint(sorted(trials, key=lambda trial: -trial.score), self.apart)
        return joint

    def _nearest(self, delays: Floats) -> Trial:
        return min(self.trials, key=lambda trial: np.abs(trial.delays - delays).sum())

    def log_evidence(self, delays: Floats, hopeless: float) -> float:
        """Each peak is judged with its own settings too, or the best would be flattered."""
        moves = delays - self.delays
        rivals = self._nearest(delays), self.apart[int(np.abs(moves - moves.mean()).argmax())]
        trials = [self.trials[0], *(trial for trial in rivals if trial.score > hopeless + _PROMISING / 2)]
        return max(trial.log_evidence(delays) for trial in trials)

    def log_prior(self, image: int, delays: Floats, delay_range: tuple[float, float]) -> Floats:
        return log_delay_prior(delays, delay_range)

    def log_evidence_apart(self, image: int) -> float:
        return self.apart[image].score

    def credit(self, image: int, delay: float) -> float:
        return 1.0

    def sweep(self, delay_range: tuple[float, float]) -> Floats:
        """A pair's sweep is already known. A group's is dearer, and has the pairs' peaks to start from."""
        return _sweep(delay_range)[:: 1 if len(self.delays) == 2 else 2]

    @cached_property
    def couplings(self) -> Floats:
        """Second differences over about 1.5 standard deviations, which smooths a random walk's cusps."""
        count, best = len(self.delays), self.trials[0]

        def drop(step: Floats) -> float:
            return (
                2 * best.score - best.log_evidence(self.delays + step) - best.log_evidence(self.delays - step)
            )

        couplings, steps = np.ones((count, count)), np.eye(count)
        if count == 2:
            return couplings
        for _ in range(3):
            steps *= [np.clip(1.5 / np.sqrt(max(drop(step), 1e-9)), 0.2, 3) for step in steps]
        for i, j in combinations(range(count), 2):
            excess = drop(steps[i]) + drop(steps[j]) - drop(steps[i] + steps[j])
            couplings[i, j] = couplings[j, i] = excess / (2 * steps[i, i] * steps[j, j])
        return couplings - np.eye(count)

    @cached_property
    def time_scale(self) -> float:
        spectra = [settings.spectrum for settings in self.trials[0].settings]
        return min(float(np.sqrt(spectrum.smoothing * spectrum.memory)) for spectrum in spectra)

    @property
    def lag_scatter(self) -> float:
        return MICROLENSING_LAG * min(self.trials[0].settings[0].spectrum.smoothing, LARGEST_DISC)

    @property
    def converged(self) -> bool:
        return self.trials[0].converged

    @cached_property
    def parts(self) -> list[Parts]:
        """Of each band."""
        return [model.parts(self.delays) for model, _ in self.trials[0].models(self.delays)]

    @property
    def flux_ratios(self) -> Floats:
        """In the first band that has each image."""
        ratios = np.array([parts.flux_ratios(len(self.delays)) for parts in self.parts])
        return ratios[np.isfinite(ratios).argmax(axis=0), np.arange(len(self.delays))]

    def first_image_rate(self) -> tuple[Floats, Floats]:
        parts = self.parts[0]
        days, firsts = np.unique(parts.rows.days - self.delays[parts.rows.images], return_index=True)
        return days, np.exp(parts.source[firsts])
