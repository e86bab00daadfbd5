"""Looking for a quasi-period that all images show at once.

The plain fit takes one for part of the source, and moves the delay to where its cycles line up. That leaves
no residuals, so only the evidence for the wave itself gives it away.
"""

from functools import partial

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.nuisance import Nuisance
from lenslab.delay.bayes.poisson.model import RateModel
from lenslab.delay.bayes.poisson.sharing import knot_counts
from lenslab.delay.bayes.poisson.splines import phases, wave_splines
from lenslab.delay.bayes.series import SeriesFit, in_order_of_emission

_FEWEST_CYCLES, _STEP = 6.0, 1.13  # the step is under the width of the wave's spectrum
_SHARE = 0.7  # of the amplitude that the data have near the wave's frequency
_SUSPECT, _HINT = 1.0, 3.5  # in log evidence; a false alarm costs only time
_PULLS = (-0.2, -0.1, -0.04, 0.04, 0.1, 0.2)  # in periods, by which the wave may have moved a delay


def hinted_cycles(plain: RateModel, freedom: float) -> float:
    """The cycles in the observation of the wave that adds most to the `plain` model; 0 if none adds much.

    A source with this `freedom` cannot follow a wave of more cycles, and leaves it in the residuals.
    """
    binned, solution = plain.binned, plain.solution
    series, _ = binned.expanded(solution.latent, solution.coefficients)
    varying = series.loadings * (series.columns @ np.append(-solution.coefficients, 1))
    passed, spectrum = phases(binned.rows.times), plain.variation.spectrum

    def fitted(nuisance: Nuisance, delays: Floats) -> float:
        emitted = binned.rows.times - delays[binned.rows.images]
        alignment = in_order_of_emission(emitted, nuisance.tracks, partial(binned.warped, delays=delays))
        return SeriesFit(series._replace(nuisance=nuisance), alignment, spectrum).log_evidence

    def wave(cycles: float) -> Nuisance:
        tracks, weights = wave_splines(cycles * passed)
        labels = (2 * tracks + (np.arange(len(tracks)) >= len(tracks) / 2)[:, None]).ravel()
        sums = np.bincount(labels, (weights * varying).ravel())
        norms = np.bincount(labels, ((weights * series.loadings) ** 2).ravel())
        loadings = _SHARE * np.sqrt(sums @ sums / (norms @ norms)) * weights * series.loadings
        return Nuisance(tracks, loadings, np.ones(tracks.shape), np.zeros(tracks.shape))

    most = min(freedom, knot_counts(binned)[-1])
    if most <= _FEWEST_CYCLES:
        return 0.0
    tried = np.exp(np.arange(np.log(_FEWEST_CYCLES), np.log(most), np.log(_STEP))).tolist()
    height, cycles = max((fitted(wave(cycles), plain.delays), cycles) for cycles in tried)
    without = fitted(series.nuisance, plain.delays)
    if _SUSPECT < height - without < _HINT:
        period, likeliest = np.ptp(binned.rows.times) / cycles, wave(cycles)
        moves = [pull * period * image for image in np.eye(len(plain.delays))[1:] for pull in _PULLS]
        height = max(fitted(likeliest, plain.delays + move) for move in moves)
    return cycles if height - without > _HINT else 0.0
