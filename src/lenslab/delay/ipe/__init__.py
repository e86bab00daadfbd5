"""Innovation process estimation (IPE): sections 3 and 4 of Al Otaibi, Tino and Raychaudhury (2016).

One sum of Gaussian kernels is the rate under every image, and the gaps between photons are
exponential at that rate. The equations at fixed delays are in `innovation`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lenslab.delay.data.streams import ImageBands
from lenslab.delay.ipe.band import InnovationModel, best_delays, photon_gaps
from lenslab.delay.ipe.bootstrap import resampled_delays
from lenslab.delay.kre import alignment as kre
from lenslab.delay.result import DelayFit
from lenslab.progress import Progress, silent

DISPLAY_NAME = "IPE"
WIDTH_FACTORS = (0.5, 0.71, 1.0, 1.41, 2.0, 2.83)  # half-octave steps; the paper gives none
MOST_FOLDS = 40  # enough that the paper's streams keep the paper's folds


def fit_ipe(
    images: ImageBands,
    delay_range: tuple[float, float],
    progress: Progress = silent,
    *,
    starts: Sequence[float] | None = None,
    equal_flux: bool = False,
    width_factors: Sequence[float] = WIDTH_FACTORS,
    most_folds: int = MOST_FOLDS,
    resamples: int = 0,
    seed: int = 0,
) -> DelayFit:
    """Fit the delays of all later images at once. `starts`, `equal_flux` and `resamples` are as in KRE.

    width_factors: the widths that cross-validation chooses from, in units of KRE's width.
    most_folds: folds beyond this number are grouped.
    """
    guess = kre.align(kre.smoothed(images), delay_range, starts, equal_flux)
    gaps = [photon_gaps(streams, most_folds) for streams in zip(*images, strict=True)]
    steps = len(width_factors) + resamples

    def validated(done: int, factor: float) -> tuple[float, list[InnovationModel]]:
        progress("Cross-validating", done / steps)
        bands = [InnovationModel(own, guess, band, factor * guess.width) for band, own in enumerate(gaps)]
        return sum(band.held_out_cost(guess.minimum.delays) for band in bands), bands

    _, bands = min(map(validated, range(steps), width_factors), key=lambda trial: trial[0])
    minimum = best_delays(bands, kre.start_points(starts, guess.minimum.delays), guess.bounds)
    for band in bands:
        band.fit(minimum.delays)
    converged = minimum.converged and all(band.converged and band.folds_converged for band in bands)
    found = replace(guess, minimum=replace(minimum, converged=converged))
    rate = np.sum([band.rate_of_a(guess.rates[0][0].curve.times) for band in bands], axis=0)

    rng = np.random.default_rng(seed)
    kre_draws = kre.drawn_delays(guess, delay_range, starts, equal_flux, rng)
    drawn = resampled_delays(bands, minimum.delays, guess.bounds, guess.minimum.delays, kre_draws, rng)
    draws = []
    for done in range(len(width_factors), steps):
        progress("Resampling", done / steps)
        draws.append(next(drawn))
    return kre.delay_fit("ipe", found, draws, delay_range, rate, bands[0].width)
