"""What a user gives as one image: a file or several, with a selection of its own. Imports no NumPy."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from glob import glob
from os.path import lexists, realpath
from pathlib import Path

from lenslab.errors import InputError
from lenslab.io.selection import Selection, parse_selection

FILE_SELECTIONS = ("gti", "exposure", "background")
SELECTIONS = (
    "energy",
    "channel",
    "detector",
    "region",
    "time_column",
    "columns",
    "weights",
    *FILE_SELECTIONS,
)

_OWN_SELECTION = re.compile(r"\[\s*([\w-]+)\s*=([^\]]*)\]")


@dataclass(frozen=True)
class Input:
    paths: tuple[Path, ...]
    selection: Selection

    def __post_init__(self) -> None:
        if len(set(map(realpath, self.paths))) < len(self.paths):
            raise InputError(f"{self} names a file twice, so its photons would count twice")

    def __str__(self) -> str:
        return ",".join(map(str, self.paths))


def parse_input(text: str, common: Mapping[str, str], from_trigger: bool = False) -> Input:
    """From "a.evt", "n3.fit,n4.fit", "week*.fits" or "obs.evt[energy=2:8]", which overrides `common`."""
    names, own = _split(text)
    if unknown := [key for key in own if key not in SELECTIONS]:
        raise InputError(f"{text}: cannot select by {unknown[0]!r}; use {', '.join(SELECTIONS)}")
    return Input(tuple(map(Path, names)), parse_selection(**{**common, **own}, from_trigger=from_trigger))


def files_in(text: str) -> list[str]:
    """Every file that `parse_input` would have read."""
    names, own = _split(text)
    return [*names, *(own[key] for key in FILE_SELECTIONS if own.get(key))]


def listed_images(text: str) -> list[str]:
    """From "A,B,D"."""
    return re.findall(r"[^\s,;]+", text)


def _split(text: str) -> tuple[list[str], dict[str, str]]:
    if lexists(text):
        return [text], {}
    own = {key.lower().replace("-", "_"): value.strip() for key, value in _OWN_SELECTION.findall(text)}
    listed = _OWN_SELECTION.sub("", text).strip()
    if lexists(listed):
        return [listed], own
    patterns = [pattern.strip() for pattern in listed.split(",") if pattern.strip()] or [text]
    return [name for pattern in patterns for name in sorted(glob(pattern)) or [pattern]], own  # noqa: PTH207
