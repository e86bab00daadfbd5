"""The measured delays of a lens's images, which have yet to be matched to those in a picture of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from lenslab.arrays import Complexes, Floats
from lenslab.delay.result import DelayFit
from lenslab.errors import InputError

MOST_IMAGES = 4


@dataclass(frozen=True, eq=False)
class Delays:
    """In days, on any one clock: only their differences are used."""

    names: tuple[str, ...]
    days: Floats
    covariance: Floats = field(repr=False)
    positions: Complexes | None = field(default=None, repr=False)  # x + iy in arcseconds, from any origin
    fluxes: Floats | None = field(default=None, repr=False)  # in any one unit
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        count = len(self.names)
        if not 2 <= count <= MOST_IMAGES:
            raise InputError(
                f"H0 needs the delays of 2 to {MOST_IMAGES} images, the first included, got {count}"
            )
        if len(set(self.names)) < count:
            raise InputError(f"each image needs a name of its own, got {', '.join(self.names)}")
        if self.days.shape != (count,) or self.covariance.shape != (count, count):
            raise InputError(f"each of the {count} images needs one delay and one error")
        if not (np.isfinite(self.days).all() and np.isfinite(self.covariance).all()):
            raise InputError("delays and their errors must be finite")
        if np.linalg.eigvalsh(self.after_first[1]).min() <= 0:
            raise InputError("the error of each delay after the first must be positive")

    @classmethod
    def stated(
        cls, names: Sequence[str], days: ArrayLike, errors: ArrayLike, positions: ArrayLike | None = None
    ) -> "Delays":
        """With independent `errors`, of which the first image's is usually 0, and any (x, y) `positions`."""
        spread = np.asarray(errors, float)
        if (spread < 0).any():
            raise InputError(f"errors must not be negative, got {spread.min():g}")
        places = None if positions is None else np.asarray(positions, float)
        if places is not None and not (places.shape == (len(names), 2) and np.isfinite(places).all()):
            raise InputError("positions must give a finite x and y for every image")
        days = np.asarray(days, float)
        return cls(tuple(names), days, np.diag(spread**2), None if places is None else places @ [1, 1j])

    @classmethod
    def of(cls, fit: DelayFit) -> "Delays":
        """From light curves, without any whose delay was not measured."""
        if fit.time_unit != "d":
            raise InputError("H0 needs the delays of light curves, in days, got those of photons")
        kept = [index for index, image in enumerate(fit.images) if image.detected or image.simultaneous]
        images = [fit.images[index] for index in kept]
        if not any(image.detected for image in images):
            raise InputError("the light curves show no delay; lenslab delay draws them")
        return cls(
            (fit.reference, *(image.name for image in images)),
            np.array([0.0, *(image.delay for image in images)]),
            np.pad(fit.covariance[np.ix_(kept, kept)], (1, 0)),
            fluxes=np.array([1.0, *(image.flux_ratio for image in images)]),
            warnings=tuple(
                f"curve {image.name} shows no delay, and was left out"
                for index, image in enumerate(fit.images)
                if index not in kept
            ),
        )

    def only(self, names: Sequence[str]) -> "Delays":
        """Of these among `self.names`, with the first as the reference."""
        kept = list(map(self.names.index, names))
        return Delays(
            tuple(names),
            self.days[kept],
            self.covariance[np.ix_(kept, kept)],
            None if self.positions is None else self.positions[kept],
            None if self.fluxes is None else self.fluxes[kept],
            self.warnings,
        )

    @property
    def differencing(self) -> Floats:
        """The matrix that takes the first image's value from each of the others'."""
        return np.eye(len(self.names))[1:] - np.eye(len(self.names))[0]

    @property
    def after_first(self) -> tuple[Floats, Floats]:
        """The later images' delays, and their covariance."""
        return self.differencing @ self.days, self.differencing @ self.covariance @ self.differencing.T
