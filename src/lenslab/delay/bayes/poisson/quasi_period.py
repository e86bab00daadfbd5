"""Looking for a quasi-period that all images show at once.

The plain fit takes one for part of the source, and moves the delay to where its cycles line up. That leaves
no residuals, so only the evidence for the wave itself gives it away.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.nuisance import Nuisance
from lenslab.delay.bayes.poisson.model import RateModel
from lenslab.delay.bayes.poisson.sharing import knot_counts
from lenslab.delay.bayes.poisson.splines import ORDER, phases, wave_splines
from lenslab.delay.bayes.series import Series, SeriesFit, in_order_of_emission
from lenslab.delay.bayes.source import Spectrum

_FEWEST_CYCLES, _STEP = 6.0, 1.13  # the step is about the width of the wave's spectrum
_SHARE = 0.7  # of the amplitude that the data have near the wave's frequency
_SUSPECT, _HINT = 1.0, 3.5  # in log evidence; a false alarm costs only time
_PULLS = (-0.2, -0.1, -0.04, 0.04, 0.1, 0.2)  # in periods, by which the wave may have moved a delay
_HARMLESS = 0.7  # in log evidence at two errors, which is a shift of a third of an error


@dataclass(frozen=True)
class WaveSearch:
    """A wave added to the `plain` model, whose settings are held."""

    plain: RateModel
    freedom: float  # the source cannot follow a wave of more cycles, and leaves it in the residuals

    @cached_property
    def cycles(self) -> float:
        """In the observation, of the wave that adds most evidence; 0 if none adds much."""
        most, delays = min(self.freedom, knot_counts(self.plain.binned)[-1]), self.plain.delays
        if most <= _FEWEST_CYCLES:
            return 0.0
        tried = np.exp(np.arange(np.log(_FEWEST_CYCLES), np.log(most), np.log(_STEP))).tolist()
        height, cycles = max((self._fitted(self._wave(cycles), delays), cycles) for cycles in tried)
        without = self._fitted(self._series.nuisance, delays)
        if _SUSPECT < height - without < _HINT:
            period, wave = np.ptp(self.plain.binned.rows.times) / cycles, self._wave(cycles)
            moves = [pull * period * image for image in np.eye(len(delays))[1:] for pull in _PULLS]
            height = max(self._fitted(wave, delays + move) for move in moves)
        return cycles if height - without > _HINT else 0.0

    def pulls(self, delays: Floats, errors: Floats) -> bool:
        """Whether the wave would move or widen any of these delays. Most that chance gives would not."""
        wave, steps = self._wave(self.cycles), 2 * np.diag(errors)[1:]
        here, *around = (
            self._fitted(wave, trial) - self._fitted(self._series.nuisance, trial)
            for trial in (delays, *(delays + steps), *(delays - steps))
        )
        return max(around) - here > _HARMLESS

    @cached_property
    def _series(self) -> Series:
        return self.plain.binned.expanded(self.plain.solution.latent, self.plain.solution.coefficients)[0]

    @cached_property
    def _phases(self) -> Floats:
        return phases(self.plain.binned.rows.times)

    def _wave(self, cycles: float) -> Nuisance:
        tracks, weights = wave_splines(cycles * self._phases)
        loadings = weights * self._series.loadings
        varying = self._series.columns @ np.append(-self.plain.solution.coefficients, 1)
        labels = (2 * tracks + np.repeat([0, 1], ORDER)[:, None]).ravel()  # a cosine's, then a sine's
        sums, norms = (np.bincount(labels, (loadings * each).ravel()) for each in (varying, loadings))
        amplitude = _SHARE * np.sqrt(sums @ sums / (norms @ norms))
        return Nuisance(tracks, amplitude * loadings, np.ones(tracks.shape), np.zeros(tracks.shape))

    def _fitted(self, nuisance: Nuisance, delays: Floats) -> float:
        binned, series = self.plain.binned, self._series._replace(nuisance=nuisance)
        emitted = binned.rows.times - delays[binned.rows.images]
        alignment = in_order_of_emission(emitted, nuisance.tracks, partial(binned.warped, delays=delays))
        return SeriesFit(series, alignment, self._spectrum).log_evidence

    @cached_property
    def _spectrum(self) -> Spectrum:
        return self.plain.variation.spectrum
