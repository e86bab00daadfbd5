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
from lenslab.delay.bayes.poisson.quasi_period import WaveSearch
from lenslab.delay.bayes.poisson.seeds import promising_delays, score_peaks
from lenslab.delay.bayes.poisson.sharing import SharingImages
from lenslab.delay.bayes.poisson.unlensed import fit_unlensed, may_share, refitted
from lenslab.delay.bayes.search import trace
from lenslab.delay.bayes.verdict import TracedDelay, verdicts
from lenslab.delay.detection import DECISIVE, beats_all

Measured = Sequence[TracedDelay[PoissonJoint]]

_MOST_UNDER = 0.3  # of the source's timing information, weighted by the flares' share of the rate
_NARROWING = 3.0  # in log evidence, the least that averaging over the range takes from a peak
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
    """The images of one joint fit, measured again with z if anything hints at it.

    The model with more evidence gives the verdict, and both give the delay. If z leaves no delayed copy, the
    plain fit keeps its delays. Either has to beat z with no lens.
    """
    joint = plain[0].joint
    waves = [WaveSearch(band.copies, band.freedom) for band in joint.bands]
    if not _is_hinted(plain, waves):
        return plain
    models = [
        fit_unlensed(band, fit.model, wave.cycles)
        for band, fit, wave in zip(joint.images.bands, joint.bands, waves, strict=True)
    ]
    challenged = replace(joint, unlensed=sum(model.score for model in models))
    measured = _measured_again(plain, models, delay_range)
    is_suspect = bool(measured) and (_is_drift(plain, measured) or _flares_are_the_sources(measured[0].joint))
    if is_suspect and _any_detected(measured):
        return plain
    if not _any_detected(plain):
        return measured if _any_detected(measured) else plain
    plain = [replace(each, joint=challenged) for each in plain]
    if is_suspect or not measured:
        return plain
    lesser, likelier = sorted((plain, measured), key=_log_evidence)
    odds = np.exp(_log_evidence(lesser) - _log_evidence(likelier))
    return [
        replace(own, posterior=own.posterior.averaged(other.posterior, odds))
        for own, other in zip(likelier, lesser, strict=True)
    ]


def _is_hinted(plain: Measured, waves: Sequence[WaveSearch]) -> bool:
    joint = plain[0].joint
    is_spoilt = joint.drift_share and any(each.support < DECISIVE < each.log_bayes_factor for each in plain)
    if is_spoilt or any(may_share(band.copies) for band in joint.bands):
        return True
    if joint.drift_share or not _any_detected(plain):
        return any(wave.cycles for wave in waves)
    delays = np.array([0.0, *(each.posterior.mode for each in plain)])
    errors = np.array([0.0, *(np.ptp(each.posterior.interval) / 4 for each in plain)])
    return any(wave.cycles and wave.pulls(delays, errors) for wave in waves)


def _log_evidence(measured: Measured) -> float:
    return float(np.mean([each.posterior.log_evidence for each in measured]))


def _measured_again(
    plain: Measured, models: Sequence[RateModel], delay_range: tuple[float, float]
) -> Measured:
    """With z, starting from the `models` that have no lens. Nothing if a lens plainly gains too little."""
    joint, unlensed = plain[0].joint, sum(model.score for model in models)
    peaks = [[each.posterior.mode, *score_peaks(models, each.index, delay_range)] for each in plain]
    fits = [_lensed(joint, models, np.append(0, start), unlensed) for start in _starts(plain, models, peaks)]
    least = max(each.marginal(each.posterior.mode, -np.inf) for each in plain) - 2 * DECISIVE
    least = max(least, unlensed + DECISIVE + _NARROWING * (not _any_detected(plain)))
    if not fits or (sharing := max(fits, key=lambda fit: fit.score)).score < least:
        return []
    # What needs no lens matches as well at minus a delay, so that is tried too.
    steps = sharing.time_scale / 8 * np.array([0, -1, 1])
    tried = [[*best + steps, -best, *own] for best, own in zip(sharing.delays[1:], peaks, strict=True)]
    return trace(cast(PoissonJoint, sharing), tried, delay_range)


def _starts(plain: Measured, models: Sequence[RateModel], peaks: Sequence[Sequence[float]]) -> list[Floats]:
    """The delays at which to learn the model with z. Each image's `peaks` begin with its plain one."""
    modes = np.array([own[0] for own in peaks])
    promising = [promising_delays(models, each.index, own) for each, own in zip(plain, peaks, strict=True)]
    best = np.array([own[0] if own else mode for own, mode in zip(promising, modes, strict=True)])
    # Without a lens, z can take so much of a bright source that its delay promises nothing.
    is_late = any(beats_all(each.log_bayes_factor, each.posterior.log_drop(0.0)) for each in plain)
    if not any(promising):
        return [modes] * is_late
    return [best] + [modes] * (is_late and not np.allclose(best, modes, 0, plain[0].joint.time_scale / 2))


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
