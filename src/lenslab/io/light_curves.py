"""Light curves from tables in any format."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from lenslab.delay.data.light_curve import LightCurve, is_sum
from lenslab.delay.data.streams import image_name
from lenslab.errors import InputError
from lenslab.io.atomic import atomic_path
from lenslab.io.columns.files import open_tables
from lenslab.io.curves.images import image_order, table_curves
from lenslab.io.kinds import data_tables, only_table
from lenslab.io.selection import Names, Selection

Curves = dict[str, LightCurve]


def read_light_curves(
    path: str | PathLike[str], *more: str | PathLike[str], time_column: str | None = None, columns: Names = ()
) -> Curves:
    """The light curve of each image, by its name, with the reference first. Dates become MJDs.

    Give one table of several images, one file an image, or several tables of one lens.

    time_column: the column of times, if the names leave it in doubt.
    columns: new names for the columns: in order, as ["time", "mag", "magerr"], or singly, as
        {"flux": "SAP", "fluxerr": "SAP_RMS", "image": "object"}.
    """
    selection, paths = Selection(time_column=time_column, columns=columns), list(map(Path, (path, *more)))
    read = []
    for own in paths:
        with open_tables(own) as tables:
            read.append(table_curves(only_table(data_tables(tables, selection)), time_column))
    return one_lens(paths, read)


def write_light_curves(path: Path, images: Sequence[LightCurve]) -> None:
    """As CSV, for images in magnitudes that share their nights."""
    names = ["mjd", *(f"{column}_{image.name}" for image in images for column in ("mag", "magerr"))]
    columns = [images[0].days, *(column for image in images for column in (image.values, image.errors))]
    with atomic_path(path) as scratch:
        np.savetxt(scratch, np.transpose(columns), "%.4f", ",", header=",".join(names), comments="")


def one_lens(paths: Sequence[Path], read: Sequence[Curves]) -> Curves:
    """The curves of several files. Each file that adds to an image counts as a telescope of its own."""
    names = [name for curves in read for name in curves]
    if len(names) == len(read) and ("" in names or (len(set(names)) == 1 and len(names) > 1)):
        names = list(map(image_name, range(len(read))))
        read = [dict.fromkeys(name, *curves.values()) for name, curves in zip(names, read, strict=True)]
    if "" in names:
        path = next(path for path, curves in zip(paths, read, strict=True) if "" in curves)
        raise InputError(
            f"{path} names no image, unlike the other files; "
            "name it with --columns, as in time,mag_A,magerr_A"
        )
    stems = [path.stem for path in paths]
    sources = stems if len(set(stems)) == len(stems) else list(map(str, paths))
    if len(set(names)) == len(names):
        sources = [""] * len(paths)
    elif len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a file is given twice, so its nights would count twice")
    order = list(dict.fromkeys(names))
    if len(order) > len(read[0]) > 1:
        order[1:] = sorted(order[1:], key=image_order)
    files = list(zip(sources, read, strict=True))
    return {
        name: LightCurve.joined(
            [_from_source(own[name], source) for source, own in files if name in own]
        ).named(name)
        for name in order
    }


def images_to_fit(curves: Curves, wanted: Sequence[str] = ()) -> list[LightCurve]:
    """The `wanted` images in that order. By default all but a sum such as AB, which repeats A and B."""
    names = chosen_images(list(curves), wanted) or [name for name in curves if not is_sum(name, curves)]
    if len(names) < 2:
        raise InputError(
            f"a delay needs the light curves of two images, got only {names[0]}; give a file for each, "
            "or name a table's column of images with --columns image=NAME"
        )
    return [curves[name] for name in names]


def chosen_images(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Those of `names` that are `wanted`, in whatever letter case."""
    spellings = {name.casefold(): name for name in names} | {name: name for name in names}
    if unknown := [name for name in wanted if not {name, name.casefold()} & spellings.keys()]:
        raise InputError(f"no image is named {unknown[0]!r}; there are {', '.join(names)}")
    return list(dict.fromkeys(spellings.get(name) or spellings[name.casefold()] for name in wanted))


def _from_source(curve: LightCurve, source: str) -> LightCurve:
    telescope = np.strings.strip(np.strings.add(f"{source} ", curve.telescope))
    make = LightCurve.from_flux if curve.is_flux else LightCurve
    return make(curve.days, curve.values, curve.errors, telescope, curve.band)
