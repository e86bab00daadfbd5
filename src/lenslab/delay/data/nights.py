"""One measurement a night, from a light curve that has a row for each exposure."""

import numpy as np

from lenslab.delay.data.light_curve import LightCurve

DAYTIME = 0.3  # days; a longer wait on one telescope starts another night
_LONGEST_NIGHT = 0.6  # days; a longer run is a watch from space, whose rows are no repeats
_FEWEST_NIGHTS = 10  # with fewer, any delay must come from the changes within a night
_LEAST_REPEATS = 0.1  # of the rows; a few nights that count twice do no harm


def by_night(curve: LightCurve) -> LightCurve:
    """The weighted mean of each night, telescope and band, whose error grows if its exposures disagree.

    Exposures share their night's seeing and calibration, which a fit would take for changes of the source.
    """
    order = np.lexsort([curve.days, curve.band, curve.telescope])
    days, values, errors = curve.days[order], curve.values[order], curve.errors[order]
    telescope, band = curve.telescope[order], curve.band[order]
    opens = np.r_[
        True, (np.diff(days) > DAYTIME) | (telescope[1:] != telescope[:-1]) | (band[1:] != band[:-1])
    ]
    night = np.cumsum(opens) - 1
    opens |= (np.maximum.reduceat(days, np.flatnonzero(opens)) - days[opens] > _LONGEST_NIGHT)[night]
    if np.sum(np.diff(curve.days) > DAYTIME) + 1 < _FEWEST_NIGHTS or np.mean(~opens) < _LEAST_REPEATS:
        return curve
    night, weights = np.cumsum(opens) - 1, errors**-2
    exposures, total = np.bincount(night), np.bincount(night, weights)
    means = np.bincount(night, weights * values) / total
    misfit = np.bincount(night, weights * (values - means[night]) ** 2) / np.maximum(exposures - 1, 1)
    return (LightCurve.from_flux if curve.is_flux else LightCurve)(
        np.bincount(night, days) / exposures,
        means,
        np.sqrt(np.maximum(misfit, 1) / total),
        telescope[opens],
        band[opens],
        curve.name,
    )
