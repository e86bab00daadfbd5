"""The options of one inversion, from the command or from a row of the sheet. Imports no numerical library."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from lenslab.cosmography.distances import H0, OMEGA_M
from lenslab.errors import InputError
from lenslab.io.delimited import parse_number

FILES = ("image", "noise", "psf", "mask")
_NUMBERS = ("pixel_scale", "size", "zero_point", "h0", "omega_m")
_REDSHIFTS = ("z_lens", "z_source")  # the sheet's columns for `redshifts`
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
QUASAR_MASS = "power-law"  # the default for H0, which goes with the slope
FORMATS = ("coolest", "lenstronomy")
_ASSIGNMENTS = {"fix": "NAME=VALUE", "bound": "NAME=LO:HI", "prior": "NAME=MEAN:SD", "start": "NAME=VALUE"}


@dataclass(frozen=True)
class InvertOptions:
    """Each field is an option of `lenslab invert` and a column of the sheet."""

    image: Path
    more_bands: Sequence[Path] | None = None
    noise: Path | None = None
    psf: Path | None = None
    mask: Path | None = None
    pixel_scale: float | None = None
    ra: str | None = None
    dec: str | None = None
    size: float | None = None
    zero_point: float | None = None
    method: str = "linear"
    mass: str = "sie"
    fix: Sequence[str] | None = None
    bound: Sequence[str] | None = None
    prior: Sequence[str] | None = None
    start: Sequence[str] | None = None
    positions: str | None = None
    assume_lens: bool = False
    seed: int = 0
    redshifts: tuple[float, float] | None = None
    h0: float = H0
    omega_m: float = OMEGA_M
    export: Sequence[str] | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, str]) -> "InvertOptions":
        if "image" not in row:
            raise InputError("the cell in column image is empty")
        values = {column: _parsed(column, row[column]) for column in COLUMNS if column in row}
        redshifts = [values.pop(column) for column in _REDSHIFTS if column in values]
        if len(redshifts) == 1:  # surveys often know only one, and the fit needs neither
            redshifts = []
        return cls(**values, redshifts=(redshifts[0], redshifts[1]) if redshifts else None)

    @property
    def formats(self) -> set[str]:
        """Those to export to."""
        formats = {name for text in self.export or () for name in re.findall(r"[^\s,;]+", text.lower())}
        for name in formats.difference(FORMATS):
            raise InputError(f"--export must be {' or '.join(FORMATS)}, got {name!r}")
        return formats

    @property
    def files(self) -> list[Path]:
        return [path for column in FILES if (path := getattr(self, column))] + list(self.more_bands or ())

    def for_reading(self) -> dict[str, Any]:
        """The arguments of `read_lens_images`."""
        return {
            name: getattr(self, name) for name in (*FILES, "pixel_scale", "ra", "dec", "size", "zero_point")
        }

    def for_fitting(self) -> dict[str, Any]:
        """The options of `fit_lens`."""
        return {
            "mass": self.mass,
            "method": self.method,
            "fixed": {name: value for name, (value,) in self._assigned("fix").items()},
            "bounds": self._assigned("bound"),
            "priors": self._assigned("prior"),
            "start": {name: value for name, (value,) in self._assigned("start").items()},
            "positions": self._points(),
            "assume_lens": self.assume_lens,
            "seed": self.seed,
        }

    def _points(self) -> list[list[float]] | None:
        if self.positions is None:
            return None
        pairs = [
            pair.split(",") for pair in re.findall(r"[^\s;()]+", re.sub(r"\s*,\s*", ",", self.positions))
        ]
        if len(pairs) < 2 or any(len(pair) != 2 for pair in pairs):
            raise InputError(f"--positions must look like X,Y X,Y, got {self.positions!r}")
        return [[parse_number(number, "--positions") for number in pair] for pair in pairs]

    def _assigned(self, option: str) -> dict[str, tuple[float, ...]]:
        form, assigned = _ASSIGNMENTS[option], {}
        for text in getattr(self, option) or ():
            name, _, numbers = text.partition("=")
            name, values = name.strip().lower().replace("-", "_"), numbers.split(":")
            if len(values) != len(form.split(":")) or not numbers:
                raise InputError(f"--{option} must look like {form}, got {text!r}")
            assigned[name] = tuple(parse_number(value.strip(), f"--{option} {name}") for value in values)
        return assigned


OPTIONS = tuple(field.name for field in fields(InvertOptions))
COLUMNS = (*(name for name in OPTIONS if name != "redshifts"), *_REDSHIFTS)


def band_files(cell: str) -> list[str]:
    """Those that a cell of `more_bands` lists. A comma inside a FITS [extension] separates nothing."""
    return [name.strip() for name in re.split(r"[,;](?![^\[]*\])", cell) if name.strip()]


def _parsed(column: str, cell: str) -> Any:
    if column == "more_bands":
        return list(map(Path, band_files(cell)))
    if column in FILES:
        return Path(cell)
    if column in _NUMBERS + _REDSHIFTS:
        return parse_number(cell, column)
    if column in _ASSIGNMENTS:
        return re.split(r"[\s;,]+(?=[A-Za-z][\w-]*\s*=)", cell)
    if column == "assume_lens":
        if cell.lower() not in _ANSWERS:
            raise InputError(f"assume_lens must be yes or no, got {cell!r}")
        return _ANSWERS[cell.lower()]
    if column == "export":
        return [cell]
    if column == "seed":
        seed = parse_number(cell, column)
        if not seed.is_integer():
            raise InputError(f"seed must be a whole number, got {cell!r}")
        return int(seed)
    return cell.lower()
