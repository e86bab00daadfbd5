"""What each image's curve shows by itself: its true errors, its outliers and its flux from night to night.

No delay enters, so none of this can favour one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lenslab.arrays import Floats, Ints
from lenslab.delay.bayes.photometry.model import CurveModel
from lenslab.delay.bayes.photometry.priors import ALONE, Unknowns
from lenslab.delay.bayes.photometry.rows import CurveSettings, Rows
from lenslab.delay.data.light_curve import MAGNITUDE, LightCurve
from lenslab.delay.data.nights import DAYTIME

_OUTLYING = 3.7  # standard deviations, at which a row is as likely as not the one in 100 that is ten off
_PLAINLY_OUTLYING = 6.0  # the same against a running median, before anything is fitted
_SETTLED = 0.3  # in the ln of any row's error; less changes no weight that matters
_MOST_PASSES = 8


@dataclass(frozen=True)
class Screened:
    rows: Rows  # with their true errors
    settings: CurveSettings  # of the `ALONE` model
    residuals: Floats  # in standard deviations


def screened(curves: Sequence[LightCurve], band: str) -> list[Screened]:
    """Each image's rows in one band, with telescopes and nights numbered alike in all."""
    days = np.concatenate([curve.days for curve in curves])
    telescopes = np.unique(np.concatenate([curve.telescope for curve in curves]), return_inverse=True)[1]
    order, nights = np.lexsort([days, telescopes]), np.empty(len(days), np.int64)
    nights[order] = np.cumsum(
        (np.diff(days[order], prepend=0) > DAYTIME) | (np.diff(telescopes[order], prepend=0) > 0)
    )
    labels = np.split(
        np.array([telescopes, nights]), np.cumsum([len(curve) for curve in curves[:-1]]), axis=1
    )
    return [
        _screened(curve.where(chosen), *own[:, chosen]) if (chosen := curve.band == band).any() else _unseen()
        for curve, own in zip(curves, labels, strict=True)
    ]


def _unseen() -> Screened:
    rows = Rows(*np.empty((3, 0), np.int64), *np.empty((4, 0)))
    return Screened(rows, Unknowns.of(rows, 1, ALONE).centres, np.empty(0))


def _screened(curve: LightCurve, telescopes: Ints, nights: Ints) -> Screened:
    """Take turns to fit the curve, and to move the point of linearisation and mark outliers."""
    rows = _linearised(curve, telescopes, nights, _running_levels(curve, telescopes))
    typical = max(1.5 * np.median(np.abs(rows.departures)), np.median(rows.errors))
    excess = _excess(rows.departures, np.maximum(rows.errors, typical) ** 2, _PLAINLY_OUTLYING)
    unknowns = Unknowns.of(rows, 1, ALONE)
    settings, no_delay = unknowns.centres, np.zeros(1)
    for _ in range(_MOST_PASSES):
        padded = replace(
            rows, errors=np.sqrt(rows.errors**2 + excess / np.exp(2 * settings.error_scale)[rows.channels])
        )
        model, _ = CurveModel(padded, nights, settings).relearnt(unknowns, no_delay, tolerance=0.5)
        settings, scatter, fit = model.settings, padded.scatter(model.settings), model.fit(no_delay, True)
        residuals = fit.means().residuals
        # A row's neighbours on both sides forecast it about twice as well as those before it alone.
        leeway = np.median(fit.forecast_errors()[1] - scatter**2) / 2
        missed = residuals * (scatter + leeway / scatter)
        moves = rows.departures - residuals * scatter
        moves = np.log1p(np.maximum(moves, -0.7)) if curve.is_flux else moves
        excess = _excess(missed, leeway + rows.scatter(settings) ** 2, _OUTLYING)
        rows = _linearised(curve, telescopes, nights, rows.levels + moves)
        errors = np.sqrt(rows.scatter(settings) ** 2 + excess)
        if np.abs(np.log(errors / scatter)).max() < _SETTLED:
            break
    return Screened(replace(rows, errors=errors), settings, missed / np.sqrt(errors**2 + leeway))


def _excess(missed: Floats, variances: Floats, outlying: float) -> Floats:
    """The variance to add to each row, so that one that is surely an outlier lies at one deviation."""
    chances = 1 / (1 + np.exp((outlying**2 - missed**2 / variances) / 2))
    return np.maximum(chances * missed**2 - variances, 0)


def _linearised(curve: LightCurve, telescopes: Ints, nights: Ints, levels: Floats) -> Rows:
    if curve.is_flux:
        departures, errors = curve.values * np.exp(-levels) - 1, curve.errors * np.exp(-levels)
    else:
        departures, errors = -MAGNITUDE * curve.values - levels, MAGNITUDE * curve.errors
    return Rows(np.zeros(len(curve), np.int64), telescopes, nights, curve.days, levels, departures, errors)


def _running_levels(curve: LightCurve, telescopes: Ints) -> Floats:
    """The ln flux of the median of five rows, which a flux lost in its noise leaves at the noise."""
    medians = np.empty(len(curve))
    for own in telescopes == np.unique(telescopes)[:, None]:
        medians[own] = np.median(sliding_window_view(np.pad(curve.values[own], 2, "reflect"), 5), axis=1)
    return np.log(np.maximum(medians, np.median(curve.errors))) if curve.is_flux else -MAGNITUDE * medians
