"""The Bayesian delay fit of photons and counts, from streams to result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from lenslab.delay.bayes.poisson.band import Band
from lenslab.delay.bayes.poisson.beside import SharingJoint, beside_shared_variation
from lenslab.delay.bayes.poisson.instrument import Cleaned, without_dropouts, without_periods
from lenslab.delay.bayes.poisson.joint import PoissonData, PoissonJoint
from lenslab.delay.bayes.poisson.periods import may_repeat
from lenslab.delay.bayes.search import measure
from lenslab.delay.bayes.summary import summarised
from lenslab.delay.bayes.verdict import TracedDelay, verdicts
from lenslab.delay.data.preparation import can_pool, pooled, untied
from lenslab.delay.data.spread import as_first_counted
from lenslab.delay.data.streams import ImageBands
from lenslab.delay.detection import beats_all
from lenslab.delay.result import DelayFit, ImageDelay
from lenslab.progress import Progress, share_of, silent

_RARE = 3.0  # in log odds: one time in twenty
_SHARED = "what the images show at the same time was fitted as background or exposure"


def fit_bayes(images: ImageBands, delay_range: tuple[float, float], progress: Progress = silent) -> DelayFit:
    """The posterior of each later image's delay, with the source's rate integrated out."""
    origin = min(stream.start for stream in images[0])
    streams = [[as_first_counted(untied(stream, origin)) for stream in bands] for bands in images]

    @cache
    def as_given() -> DelayFit:
        return _best_fit(streams, delay_range, progress)

    cleaned = without_dropouts(streams)
    if cleaned.remarks or any(map(may_repeat, zip(*streams, strict=True))) or not _is_clear(as_given()):
        progress("Looking for periods", 0.0)
        cleaned = without_periods(cleaned)
    if cleaned.remarks:
        fit = _best_fit(cleaned.images, delay_range, progress)
        fit = _likelier(replace(fit, remarks=cleaned.remarks + fit.remarks), as_given, cleaned)
    else:
        fit = as_given()
    return replace(fit, rate_times=fit.rate_times + origin)


def _is_clear(fit: DelayFit) -> bool:
    return not fit.remarks and all(image.detected for image in fit.images)


def _likelier(cleaned: DelayFit, as_given: Callable[[], DelayFit], taken: Cleaned) -> DelayFit:
    """Silences and periods are the instrument's, unless they match just where the rest of the source does."""
    if any(image.detected for image in cleaned.images):
        is_rare = all(_coincidence(new, new.delay, taken.spacing) > _RARE for new in cleaned.images)
        if is_rare and all(
            old.detected and old.delay_error < taken.widest * new.delay_error and old.agrees_with(new)
            for old, new in zip(as_given().images, cleaned.images, strict=True)
        ):
            return as_given()
        return cleaned
    whole = as_given()
    odds = [
        new.log_bayes_factor + _coincidence(new, old.delay, taken.spacing)
        for old, new in zip(whole.images, cleaned.images, strict=True)
        if old.detected
    ]
    if odds and beats_all(max(odds)):
        return whole
    if any(new.simultaneous for new in cleaned.images):
        return cleaned
    if not odds:
        return whole
    remark = "only silences or periods match, as an instrument's could; state the gaps or exposure to decide"
    return replace(
        whole, images=tuple(replace(old, detected=False) for old in whole.images), remarks=(remark,)
    )


def _coincidence(image: ImageDelay, delay: float, spacing: float) -> float:
    """The log odds that a match at `delay` belongs with this image's, and is not a chance one."""
    return float(np.log(spacing * np.interp(delay, image.grid, image.density) + 1e-300))


def _best_fit(images: ImageBands, delay_range: tuple[float, float], progress: Progress) -> DelayFit:
    """Bands with one shape say more when pooled, and bands that differ say more apart."""
    groupings = [images]
    if all(map(can_pool, images)):
        groupings.append([[pooled(bands)] for bands in images])
    fits = [
        _measure(grouping, delay_range, share_of(progress, index, len(groupings)))
        for index, grouping in enumerate(groupings)
    ]
    best = min(fits, key=_vagueness)
    is_shared = any(isinstance(each.joint, SharingJoint) for each in best)
    return replace(summarised(best, delay_range), remarks=(_SHARED,) * is_shared)


def _measure(
    images: ImageBands, delay_range: tuple[float, float], progress: Progress
) -> list[TracedDelay[PoissonJoint]]:
    progress("Finding features", 0.0)
    bands = [Band.of(streams, max(map(abs, delay_range))) for streams in zip(*images, strict=True)]
    measured = measure(PoissonData(bands), len(images), delay_range, progress)
    for joint in {id(each.joint): each.joint for each in measured}.values():
        members = [number for number, each in enumerate(measured) if each.joint is joint]
        again = beside_shared_variation([measured[number] for number in members], delay_range)
        for number, each in zip(members, again, strict=True):
            measured[number] = each
    return measured


def _vagueness(measured: Sequence[TracedDelay[PoissonJoint]]) -> tuple[int, float]:
    """How many images match nothing, then how wide their intervals are."""
    widths = [np.ptp(each.posterior.interval) for each in measured]
    return sum(not any(verdict) for verdict in verdicts(measured)), float(np.prod(widths))
