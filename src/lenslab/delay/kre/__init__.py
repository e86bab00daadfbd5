"""Kernel rate estimation (KRE): section 2 of Al Otaibi, Tino and Raychaudhury (2016).

Smooth each stream, then slide the smoothed rates until they differ least.
"""

from collections.abc import Sequence

import numpy as np

from lenslab.delay.data.streams import ImageBands
from lenslab.delay.kre.alignment import align, delay_fit, drawn_delays, mean_rate, smoothed
from lenslab.delay.result import DelayFit
from lenslab.progress import Progress, silent

DISPLAY_NAME = "KRE"


def fit_kre(
    images: ImageBands,
    delay_range: tuple[float, float],
    progress: Progress = silent,
    *,
    starts: Sequence[float] | None = None,
    equal_flux: bool = False,
    width: float | None = None,
    resamples: int = 0,
    seed: int = 0,
) -> DelayFit:
    """Fit the delays of all later images at once.

    starts: trial delays to descend from; by default, the best of a scan over `delay_range`.
    equal_flux: assume, as the paper does, that all images have the same flux and background.
    width: of the kernel; by default, Shimazaki and Shinomoto's.
    resamples: bootstrap draws for the interval, which is NaN without them.
    """
    found = align(smoothed(images, width), delay_range, starts, equal_flux)
    drawn, draws = drawn_delays(found, delay_range, starts, equal_flux, np.random.default_rng(seed)), []
    for done in range(resamples):
        progress("Resampling", done / resamples)
        draws.append(next(drawn))
    rate = sum(mean_rate(found, band, found.rates[0][0].curve.times) for band in range(len(images[0])))
    return delay_fit("kre", found, draws, delay_range, np.asarray(rate), found.width)
