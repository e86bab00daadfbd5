"""The user's images, checked and put on one clock."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lenslab.delay.data import intervals
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.counts import BinnedCounts
from lenslab.delay.data.dropouts import without_shared_silences
from lenslab.delay.data.light_curve import LightCurve
from lenslab.delay.data.streams import ImageBands, PhotonStream, image_name
from lenslab.errors import InputError

Image = ArrayLike | Counted | Sequence[ArrayLike | Counted]

MOST_IMAGES = 8  # a galaxy makes two or four, and a cluster seldom more than six
_FEWEST_TIMES = 5  # a curve's level, slope and scatter take three
_MOST_MEASUREMENTS = 100_000  # of one image; twenty years of nights in six bands are under half of it
_MOST_TELESCOPES = 32


def checked_images(images: Sequence[Image], window: tuple[float, float] | None = None) -> ImageBands:
    """The images as streams with photons, on the clock of the first and inside `window`, ready to fit."""
    _check_count(images)
    banded = [_bands(image) for image in images]
    if len(set(map(len, banded))) > 1:
        raise InputError(f"every image needs the same energy bands, got {[len(bands) for bands in banded]}")
    checked: list[list[Counted]] = [[] for _ in banded]
    for index, bands in enumerate(banded):
        for number, band in enumerate(bands, 1):
            try:
                checked[index].append(_stream(band, window, [s for own in checked for s in own]))
            except InputError as error:
                which = f", band {number}" if len(bands) > 1 else ""
                raise InputError(f"image {image_name(index)}{which}: {error}") from error
    return without_shared_silences(checked)


def checked_curves(images: Sequence[object], window: tuple[float, float] | None = None) -> list[LightCurve]:
    """The images as named light curves inside `window`. A list holds several data sets of one image."""
    _check_count(images)
    curves = []
    for index, image in enumerate(images):
        parts: Sequence[Any] = image if isinstance(image, list | tuple) else [image]
        if not all(isinstance(part, LightCurve) for part in parts):
            raise InputError(f"image {image_name(index)} must be a light curve, since another image is one")
        name = parts[0].name or image_name(index)
        try:
            curves.append(_curve(LightCurve.joined(parts).named(name), window))
        except InputError as error:
            raise InputError(f"image {name}: {error}") from error
    if len({curve.name for curve in curves}) < len(curves):
        return [curve.named(image_name(index)) for index, curve in enumerate(curves)]
    return curves


def _curve(curve: LightCurve, window: tuple[float, float] | None) -> LightCurve:
    if window is not None:
        curve = curve.during(tuple(intervals.merged(window, "window")[0]))
    if (nights := len(np.unique(curve.days))) < _FEWEST_TIMES:
        raise InputError(f"a delay needs measurements at {_FEWEST_TIMES} times at least, got {nights}")
    if len(curve) > _MOST_MEASUREMENTS:
        raise InputError(f"at most {_MOST_MEASUREMENTS:,} measurements can be fitted, got {len(curve):,}")
    if (telescopes := len(np.unique(curve.telescope))) > _MOST_TELESCOPES:
        raise InputError(f"at most {_MOST_TELESCOPES} telescopes can be told apart, got {telescopes}")
    return curve


def _check_count(images: Sequence[object]) -> None:
    if len(images) > MOST_IMAGES:
        raise InputError(f"at most {MOST_IMAGES} images can be fitted together, got {len(images)}")


def _bands(image: Image) -> Sequence[ArrayLike | Counted]:
    if isinstance(image, list | tuple) and image and (isinstance(image[0], Counted) or np.ndim(image[0])):
        return image
    return [image]  # type: ignore[list-item]


def _stream(band: ArrayLike | Counted, window: tuple[float, float] | None, earlier: list[Counted]) -> Counted:
    if not isinstance(band, Counted):
        stream: Counted = PhotonStream(band, None if window is None else intervals.merged(window, "window"))
    else:
        for other in earlier:
            band.clock.seconds_after(other.clock)  # refuses clocks that cannot be compared
        dated = [other.clock for other in earlier if other.clock.epoch]
        stream = band.on_clock(dated[0]) if dated else band
        stream = stream if window is None else stream.during(window)
    if not len(stream):
        raise InputError(f"the stream is empty: no photons between {stream.start} and {stream.stop}")
    if isinstance(stream, BinnedCounts) and len(stream.counts) < _FEWEST_TIMES:
        raise InputError(f"a delay needs {_FEWEST_TIMES} bins at least, got {len(stream.counts)}")
    if isinstance(stream, PhotonStream) and stream.times[0] == stream.times[-1]:
        raise InputError(f"a delay needs photons at two times at least, got only {stream.times[0]}")
    return stream


def refuse_unrelated_origins(images: ImageBands) -> None:
    """Plain numbers far from a dated file's times are far more likely another origin than a delay."""
    a = images[0][0]
    for index, (later, *_) in enumerate(images[1:], 1):
        apart = later.start > a.stop or later.stop < a.start
        if apart and (a.clock.epoch is None) != (later.clock.epoch is None):
            raise InputError(
                f"only one of A ({a.start} to {a.stop}) and {image_name(index)} ({later.start} to "
                f"{later.stop}) states its epoch, and their windows do not overlap; if their times do "
                "share an origin, give a delay range"
            )


def refuse_separate_nights(curves: Sequence[LightCurve]) -> None:
    """The images of one lens are watched together, so curves that never meet count from different days."""
    a, *others = curves
    for later in others:
        if later.days[0] > a.days[-1] or later.days[-1] < a.days[0]:
            raise InputError(
                f"the days of {a.name} ({a.days[0]:.1f} to {a.days[-1]:.1f}) and {later.name} "
                f"({later.days[0]:.1f} to {later.days[-1]:.1f}) do not overlap; name each time column for "
                "its kind of date, such as MJD or HJD-2450000, or if they share a zero, give a delay range"
            )
