"""A table's measurements, shared out among the images: by column in a wide table, by row in a long one."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from lenslab.delay.data.light_curve import Labels, LightCurve
from lenslab.errors import InputError
from lenslab.io.columns.column import Column, Table
from lenslab.io.curves.brightness import brightness
from lenslab.io.curves.headings import MeasuredColumns, measurements
from lenslab.io.delimited import is_missing
from lenslab.io.times.axis import TimeAxis
from lenslab.io.times.names import find_time

_IMAGE_NAMES = ("image", "img", "im", "imageid", "imagename", "component", "comp", "lensedimage")
_TELESCOPE_NAMES = ("telescope", "tel", "instrument", "inst", "camera", "observatory", "site", "dataset")
_BAND_NAMES = ("band", "filter", "passband", "bandpass", "filt", "flt", "filtercode")
_OBJECT_NAMES = ("lens", "object", "target", "source", "name", "label", "system", "objectid", "oid")
_MOST_LABELS = 26  # a column with more names exposures, not images
_SHORT_LABEL = re.compile(r"([A-H]{1,4}|[A-Za-z]{1,2}|[A-Za-z]?\d)\d?(_[^\W_]+)?|[A-H]\d[A-Za-z]")
_IMAGE_LETTER = re.compile(r"[A-H]\d?")


def table_curves(table: Table, time_column: str | None) -> dict[str, LightCurve]:
    """By image. The only image of a table that gives it no name is called ""."""
    time = find_time(table, time_column)
    days = TimeAxis(time, table, gaps=True).days()
    found = _usable(measurements(table, time), table)
    images, telescopes = (_one_spelling(_labels(table, names)) for names in (_IMAGE_NAMES, _TELESCOPE_NAMES))
    bands = _labels(table, _BAND_NAMES)  # r and R differ
    images = images if len(np.unique(images)) <= _MOST_LABELS else np.array("")
    _refuse_several_objects(table, is_split=bool(images.ndim) or len(found) > 1)

    # Every column of measurements becomes so many more rows of one long table.
    is_flux, values, errors = brightness(found, table.titles)
    by_column = (
        [("", own.label if len(found) > 1 else "") for own in found]
        if images.ndim
        else _images_and_bands(found)
    )
    image = np.array([np.broadcast_to(own or images, days.shape) for own, _ in by_column])
    band = np.array([np.broadcast_to(own or bands, days.shape) for _, own in by_column])
    days, telescopes = np.broadcast_to(days, values.shape), np.broadcast_to(telescopes, values.shape)
    measured = np.isfinite([days, values, errors]).all(axis=0)
    if not measured.any():
        raise InputError("the light curve is empty: no row has a time, a value and a positive error")
    if images.ndim and (unnamed := measured & (image == "")).any():
        raise InputError(f"the row of day {days[unnamed][0]:.10g} names no image")

    names = list(dict.fromkeys(image[measured].tolist()))
    make = LightCurve.from_flux if is_flux else LightCurve
    curves = {}
    for name in sorted(names, key=image_order) if images.ndim else names:
        own = measured & (image == name)
        curves[name] = make(days[own], values[own], errors[own], telescopes[own], band[own], name or None)
    return curves


def image_order(name: str) -> tuple[bool, float, str]:
    return not name.isdecimal(), int(name) if name.isdecimal() else 0, name.casefold()


def _usable(found: list[MeasuredColumns], table: Table) -> list[MeasuredColumns]:
    """Those of the images, without such columns as mag_limit, and without fluxes that repeat magnitudes."""
    if not found:
        raise InputError(
            f"cannot tell which of the columns {table.listing} hold magnitudes or fluxes and their errors; "
            "name them with --columns, in order as in time,mag,magerr or singly as in flux=NAME,fluxerr=NAME"
        )
    for quantity in ("magnitude", "flux", "curve"):
        if any(own.quantity == quantity and own.errors for own in found):
            found = [own for own in found if own.quantity == quantity]
            break
    lettered = [own for own in found if _SHORT_LABEL.fullmatch(own.label)]
    paired = [own for own in found if own.errors]
    plain = [own for own in paired if not own.label]
    chosen = lettered if len(lettered) > 1 else plain or (paired if len(paired) == 1 else lettered or found)
    for own in chosen:
        if not own.errors:
            raise InputError(
                f"the column {own.values.name!r} has no errors, and a light curve needs them; "
                f"name their column with --columns {own.values.stem}_err=NAME"
            )
    labels = [own.label for own in chosen]
    if len(chosen) > 1 and (chosen is not lettered or len(set(labels)) < len(labels)):
        listing = ", ".join(repr(own.values.name) for own in chosen)
        raise InputError(
            f"cannot tell which images the columns {listing} belong to; "
            "name them with --columns, as in mag_A=NAME,magerr_A=NAME"
        )
    return chosen


def _images_and_bands(found: Sequence[MeasuredColumns]) -> list[tuple[str, str]]:
    """Labels such as AV, BV, AR and BR are images in bands, unlike A1, A2 and B, or AB, C and D."""
    labels = [own.label for own in found]
    if len(labels) == 1:
        return [(labels[0] if _IMAGE_LETTER.fullmatch(labels[0]) else "", "")]
    parts = [re.fullmatch(r"([^\W_]+)_(.+)|([A-Za-z]\d?)([A-Za-z]+)", label) for label in labels]
    pairs = [(part[1] or part[3], part[2] or part[4]) for part in parts if part]
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    if len(pairs) < len(labels) or max(firsts.values()) < 2 or max(seconds.values()) < 2:
        return [(label, "") for label in labels]
    swapped = "A" in map(str.upper, seconds) and "A" not in map(str.upper, firsts)
    return [(second, first) for first, second in pairs] if swapped else pairs


def _labels(table: Table, names: Sequence[str]) -> Labels:
    column = table.find(names)
    return _texts(column) if column else np.array("")


def _one_spelling(labels: Labels) -> Labels:
    """Labels that differ only in letter case or a final stop all take their commonest form."""
    spellings, where, uses = np.unique(labels, return_inverse=True, return_counts=True)
    keys = [normalize("NFKC", spelling).casefold().rstrip(".") for spelling in spellings]
    commonest = {keys[index]: spellings[index] for index in np.argsort(uses, kind="stable")}
    return np.asarray(np.array([commonest[key] for key in keys], str)[where])


def _texts(column: Column) -> Labels:
    return np.array(["" if is_missing(text) else text for text in column.texts()])


def _refuse_several_objects(table: Table, is_split: bool) -> None:
    for column in (column for column in table.columns if column.key in _OBJECT_NAMES):
        names = sorted(set(_texts(column).tolist()) - {""})
        if 1 < len(names) <= len(column.cells) / 2 and (
            not is_split or column.key in ("lens", "target", "system")
        ):
            remedy = (
                "give each lens its own file"
                if is_split
                else f"if they are images, give --columns image={column.name}"
            )
            raise InputError(
                f"the column {column.name!r} names several objects, such as {names[0]!r} and {names[1]!r}; "
                f"{remedy}"
            )
