"""The Bayesian delay fit of photons and counts, from streams to result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lenslab.delay.bayes.poisson.band import Band
from lenslab.delay.bayes.poisson.beside import Measured, SharingJoint, beside_shared_variation
from lenslab.delay.bayes.poisson.instrument import Cleaned, without_dropouts, without_periods
from lenslab.delay.bayes.poisson.joint import PoissonData
from lenslab.delay.bayes.poisson.periods import may_repeat
from lenslab.delay.bayes.search import measure
from lenslab.delay.bayes.summary import summarised
from lenslab.delay.bayes.verdict import verdicts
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

    given, cleaned = _Fits(streams, delay_range, progress), without_dropouts(streams)
    if cleaned.remarks or any(map(may_repeat, zip(*streams, strict=True))) or not _is_clear(given.full):
        progress("Looking for periods", 0.0)
        cleaned = without_periods(cleaned)
    if not cleaned.remarks:
        fit = given.full
    else:
        rest = _Fits(cleaned.images, delay_range, progress).full
        rest = replace(rest, remarks=cleaned.remarks + rest.remarks)
        # Shared variation is slow to fit to sharp gaps and pulses, so it waits until they seem to be a lens.
        fit = _likelier(rest, lambda: given.plain, cleaned)
        if fit is not rest and any(image.detected for image in fit.images):
            fit = _likelier(rest, lambda: given.full, cleaned)
    return replace(fit, rate_times=fit.rate_times + origin)


@dataclass(frozen=True)
class _Fits:
    """Of one set of images, each made when it is first needed."""

    images: ImageBands
    delay_range: tuple[float, float]
    progress: Progress

    @cached_property
    def plain(self) -> DelayFit:
        return self._sharpest(self._measured)

    @cached_property
    def full(self) -> DelayFit:
        """With what the images share at zero lag."""
        return self._sharpest([_with_shared_variation(each, self.delay_range) for each in self._measured])

    @cached_property
    def _measured(self) -> list[Measured]:
        """Bands with one shape say more when pooled, and bands that differ say more apart."""
        groupings = [self.images]
        if all(map(can_pool, self.images)):
            groupings.append([[pooled(bands)] for bands in self.images])
        return [
            _measure(grouping, self.delay_range, share_of(self.progress, index, len(groupings)))
            for index, grouping in enumerate(groupings)
        ]

    def _sharpest(self, groupings: Sequence[Measured]) -> DelayFit:
        best = min(groupings, key=_vagueness)
        is_shared = any(isinstance(each.joint, SharingJoint) for each in best)
        return replace(summarised(best, self.delay_range), remarks=(_SHARED,) * is_shared)


def _is_clear(fit: DelayFit) -> bool:
    return not fit.remarks and all(image.detected for image in fit.images)


def _likelier(cleaned: DelayFit, as_given: Callable[[], DelayFit], taken: Cleaned) -> DelayFit:
    """Silences and periods are the instrument's, unless they match just where the rest of the source does."""
    if not taken.widest:
        return cleaned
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


def _measure(images: ImageBands, delay_range: tuple[float, float], progress: Progress) -> Measured:
    progress("Finding features", 0.0)
    bands = [Band.of(streams, max(map(abs, delay_range))) for streams in zip(*images, strict=True)]
    return measure(PoissonData(bands), len(images), delay_range, progress)


def _with_shared_variation(plain: Measured, delay_range: tuple[float, float]) -> Measured:
    measured = list(plain)
    for joint in {id(each.joint): each.joint for each in measured}.values():
        members = [number for number, each in enumerate(measured) if each.joint is joint]
        again = beside_shared_variation([measured[number] for number in members], delay_range)
        for number, each in zip(members, again, strict=True):
            measured[number] = each
    return measured


def _vagueness(measured: Measured) -> tuple[int, float]:
    """How many images match nothing, then how wide their intervals are."""
    widths = [np.ptp(each.posterior.interval) for each in measured]
    return sum(not any(verdict) for verdict in verdicts(measured)), float(np.prod(widths))
