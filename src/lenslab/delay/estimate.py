"""The public way to measure delays: check the input, run a method, and judge what it finds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lenslab.delay.data.checks import (
    Image,
    checked_curves,
    checked_images,
    refuse_separate_nights,
    refuse_unrelated_origins,
)
from lenslab.delay.data.light_curve import LightCurve, band_names
from lenslab.delay.data.nights import by_night
from lenslab.delay.data.search_range import (
    LEAST_SHARED,
    LEAST_SHARED_NIGHTS,
    Observations,
    default_range,
    usable_range,
)
from lenslab.delay.data.streams import ImageBands, image_name
from lenslab.delay.estimators import load_estimator
from lenslab.delay.result import DelayFit, ImageDelay
from lenslab.errors import InputError
from lenslab.progress import Progress, share_of, silent

Curves = LightCurve | Sequence[LightCurve]
Range = tuple[float, float]

RESAMPLES = 200  # five draws lie beyond each end of a 95% interval


def estimate_delay(
    a: Image | Curves,
    b: Image | Curves,
    *more: Image | Curves,
    delay_range: Range | None = None,
    window: Range | None = None,
    method: str = "bayes",
    progress: Progress = silent,
) -> DelayFit:
    """Measure how long after image `a` the light of `b`, and of any further images, arrives.

    Each image is an array of arrival times, a `PhotonStream`, or a list of these with one for each energy
    band. Or each is a `LightCurve`, or a list with one for each data set, and all times are in days.
    Bands share one delay, and `DelayFit.bands` has the result of each alone.

    delay_range: the lowest and highest delay to try. By default, every delay at which the windows
        share a quarter of the shorter one, or for light curves a twentieth.
    window: when arrays were observed; by default, from the first photon of each to its last.
        Streams and curves are cut to it. It is on the clock of `a`.
    method: "bayes", or for photons the paper's "kre" or "ipe", whose intervals come from resampling.
    """
    estimator, given = load_estimator(method, resamples=RESAMPLES), [a, b, *more]
    if any(map(_is_light_curve, given)):
        if method != "bayes":
            raise InputError(f"{method} needs photons; light curves are fitted by the method bayes")
        curves = checked_curves(given, window)
        if delay_range is None:
            refuse_separate_nights(curves)
        return _fit_curves(curves, delay_range, progress)
    images = checked_images(given, window)  # type: ignore[arg-type]
    if delay_range is None:
        refuse_unrelated_origins(images)
    searched = _searched(images, delay_range)
    single_bands = [[[bands[k]] for bands in images] for k in range(len(images[0]))]
    return _with_bands(partial(_fit_photons, estimator, searched), images, single_bands, progress)


def _is_light_curve(image: object) -> bool:
    return isinstance(image[0] if isinstance(image, list | tuple) and image else image, LightCurve)


def _searched(images: Observations, delay_range: Range | None, least_shared: float = LEAST_SHARED) -> Range:
    return usable_range(images, default_range(images, least_shared) if delay_range is None else delay_range)


def _with_bands(
    fit: Callable[[Any, Progress], DelayFit], everything: Any, single_bands: Sequence[Any], progress: Progress
) -> DelayFit:
    jobs = [everything, *single_bands] if len(single_bands) > 1 else [everything]
    joint, *alone = (fit(job, share_of(progress, index, len(jobs))) for index, job in enumerate(jobs))
    return replace(joint, bands=tuple(alone))


def _fit_photons(
    estimator: Callable[..., DelayFit], delay_range: Range, images: ImageBands, progress: Progress
) -> DelayFit:
    from lenslab.delay.bayes import fit_bayes  # slow to import, and bad input should be refused at once

    fit = estimator(images, delay_range, progress)
    found = fit.images
    if fit.method != "bayes":
        found = tuple(map(_judged, found, fit_bayes(images, delay_range).images))
    named = tuple(replace(image, name=image_name(index)) for index, image in enumerate(found, 1))
    return replace(fit, images=named, data=images)


def _judged(found: ImageDelay, bayes: ImageDelay) -> ImageDelay:
    """Only the Bayesian fit weighs the explanations without a lens. It decides if the delays agree."""
    agree = found.agrees_with(bayes)
    return replace(
        found,
        detected=bayes.detected and agree,
        simultaneous=bayes.simultaneous and agree,
        log_bayes_factor=bayes.log_bayes_factor,
    )


def _fit_curves(curves: Sequence[LightCurve], delay_range: Range | None, progress: Progress) -> DelayFit:
    from lenslab.delay.bayes.photometry.fit import fit_light_curves

    first, searched = curves[0], _searched([[curve] for curve in curves], delay_range, LEAST_SHARED_NIGHTS)
    for curve in curves[1:]:
        if not set(curve.band) & set(first.band):
            raise InputError(f"images {first.name} and {curve.name} have no band in common")
    if max(map(abs, searched)) > 1:  # a search for delays of hours needs every exposure
        curves = list(map(by_night, curves))

    def fit(some: Sequence[LightCurve], progress: Progress) -> DelayFit:
        found = fit_light_curves(some, searched, progress)
        named = tuple(
            replace(image, name=str(curve.name)) for image, curve in zip(found.images, some[1:], strict=True)
        )
        return replace(
            found, images=named, reference=str(first.name), time_unit="d", data=[[c] for c in some]
        )

    shared = [band for band in band_names(curves) if all(band in curve.band for curve in curves)]
    single_bands = [[curve.where(curve.band == band) for curve in curves] for band in shared]
    return _with_bands(fit, curves, single_bands, progress)
