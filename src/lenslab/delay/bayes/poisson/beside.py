"""Delays beside what the images share at zero lag. See `sharing.py` for the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.band import Band, BandFit
from lenslab.delay.bayes.poisson.joint import PoissonJoint
from lenslab.delay.bayes.poisson.laplace import degrees_of_freedom, drift_share
from lenslab.delay.bayes.poisson.model import RateModel
from lenslab.delay.bayes.poisson.seeds import promising_delays
from lenslab.delay.bayes.poisson.sharing import SharingImages
from lenslab.delay.bayes.poisson.unlensed import fit_unlensed, may_share, refitted
from lenslab.delay.bayes.search import trace
from lenslab.delay.bayes.verdict import TracedDelay, verdicts
from lenslab.delay.detection import DECISIVE

Measured = Sequence[TracedDelay[PoissonJoint]]

_MOST_UNDER = 0.3  # of the source's timing information, weighted by the flares' share of the rate
_AGREEMENT = 2.0  # in log density: within the 95% interval


@dataclass(frozen=True)
class SharingJoint(PoissonJoint):
    """Its bands have z in their models, and their curves are the source's alone."""

    def relearnt(self, delays: Floats) -> "SharingJoint":
        return _lensed(self, [band.model for band in self.bands], delays, self.unlensed)

    def log_evidence_apart(self, image: int) -> float:
        if len(self.delays) == 2:
            return self.unlensed
        sources = tuple(int(other == image) for other in range(len(self.delays)))
        apart = sum(refitted(band.model, self.delays, sources=sources).score for band in self.bands)
        return max(apart, self.unlensed)

    def sweep(self, delay_range: tuple[float, float]) -> Floats:
        """None, since the seeds come from this same model's score at every delay."""
        return np.empty(0)


def beside_shared_variation(plain: Measured, delay_range: tuple[float, float]) -> Measured:
    """The images of one joint fit, measured again if z explains them better and leaves a delayed copy.

    If it leaves none, the plain fit keeps its delays, but it has to beat z with no lens as well.
    """
    joint = plain[0].joint
    is_spoilt = joint.drift_share and any(each.support < DECISIVE < each.log_bayes_factor for each in plain)
    if not is_spoilt and not any(may_share(band.copies) for band in joint.bands):
        return plain
    models = [
        fit_unlensed(band, fit.model) for band, fit in zip(joint.images.bands, joint.bands, strict=True)
    ]
    unlensed = sum(model.score for model in models)
    measured = _measured_again(plain, models, delay_range)
    if _any_detected(measured):
        is_suspect = _is_drift(plain, measured) or _flares_are_the_sources(measured[0].joint)
        return plain if is_suspect else measured
    if not _any_detected(plain):
        return plain
    challenged = replace(joint, unlensed=unlensed)
    return [replace(each, joint=challenged) for each in plain]


def _measured_again(
    plain: Measured, models: Sequence[RateModel], delay_range: tuple[float, float]
) -> Measured:
    """With z, starting from the `models` that have no lens. Nothing if a lens plainly gains too little."""
    seeds = [promising_delays(models, each.index, each.posterior.mode, delay_range) for each in plain]
    if not any(seeds):
        return []
    seeds = [own or [each.posterior.mode] for own, each in zip(seeds, plain, strict=True)]
    unlensed = sum(model.score for model in models)
    sharing = _lensed(plain[0].joint, models, np.array([0.0, *(own[0] for own in seeds)]), unlensed)
    peak = max(each.marginal(each.posterior.mode, -np.inf) for each in plain)
    # The plain model can gain by lining up the cycles of a quasi-period. So z is owed what it gains unlensed.
    apart = max(each.posterior.log_evidence - each.log_bayes_factor for each in plain)
    owed = max(unlensed - apart - DECISIVE, 0)
    if sum(band.model.score for band in sharing.bands) < max(unlensed + DECISIVE, peak - owed):
        return []
    # What needs no lens matches as well at minus a delay, so that is tried too.
    step = sharing.time_scale / 8
    tried = [[best, best - step, best + step, -best, *others] for best, *others in seeds]
    return trace(cast(PoissonJoint, sharing), tried, delay_range)


def _is_drift(plain: Measured, measured: Measured) -> bool:
    """Whether the drift of a plain detection may be real. z can absorb some, and with it some error."""
    if not (plain[0].joint.drift_share and _any_detected(plain)):
        return False
    drops = [old.reported.log_drop(new.posterior.mode) for old, new in zip(plain, measured, strict=True)]
    return max(drops) < _AGREEMENT or measured[0].joint.drift_share > 0


def _flares_are_the_sources(joint: PoissonJoint) -> bool:
    """Whether the source is timed mostly under the shared flares, in every image.

    Then they are its own, at a delay shorter than they last. A tenth of their light, delayed by ten seconds,
    would look like all of it delayed by one.
    """
    under, whole = np.zeros((2, len(joint.delays)))
    for band in joint.bands:
        binned = cast(SharingImages, band.model.binned)
        for image, curve in enumerate(band.curves):
            flares = binned.levels[image] * binned.flares[binned.rows.images == image]
            under[image] += curve.information @ (flares / (flares + curve.rates))
            whole[image] += curve.information.sum()
    return bool(np.all(under > _MOST_UNDER * whole))


def _any_detected(measured: Measured) -> bool:
    return any(detected for detected, _ in verdicts(measured))


def _lensed(
    joint: PoissonJoint, models: Sequence[RateModel], delays: Floats, unlensed: float
) -> SharingJoint:
    def fit(band: Band, start: RateModel) -> BandFit:
        model = refitted(start, delays, sources=(0,) * len(delays), drifts=False).with_any_drift()
        binned, solution, curves = model.binned, model.solution, band.curves(model)
        slopes = [
            np.average(-np.expm1(-curve.rates / level / binned.knee), weights=curve.exposures)
            for curve, level in zip(curves, binned.levels, strict=True)
        ]
        fluxes = binned.levels * model.variation.sharing.source_responses * slopes
        fitted = binned, binned.aligned(delays), model.variation, solution
        freedom, share = degrees_of_freedom(*fitted), drift_share(*fitted)
        return BandFit(model, curves, fluxes / fluxes[0], freedom, share, model)

    return SharingJoint(joint.images, list(map(fit, joint.images.bands, models)), delays, unlensed)
