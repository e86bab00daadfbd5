"""What the search needs of each kind of data, and of a model that has been fitted to it."""

from collections.abc import Sequence
from typing import Protocol, Self, TypeVar

import numpy as np

from lenslab.arrays import Floats


class Joint(Protocol):
    """A model of some images with one source, learnt at `delays`. The first image's delay is zero."""

    @property
    def delays(self) -> Floats: ...

    @property
    def couplings(self) -> Floats:
        """For each pair of images, the weight of the square of their delay's error in -2 ln evidence."""

    @property
    def time_scale(self) -> float:
        """The time in which the features that carry the delay change."""

    @property
    def shortest_period(self) -> float:
        """Peaks that lie closer than this are ripples on one match."""

    @property
    def temperature(self) -> float:
        """What the difference in log evidence between separate peaks is to be divided by."""

    @property
    def doubt(self) -> float:
        """The prior odds that an image's data are so far from the model as to say nothing of its delay."""

    @property
    def lag_scatter(self) -> float:
        """The standard deviation of each image's lag behind the arrival time that the lens gives it."""

    @property
    def tolerated_drop(self) -> float:
        """How far under the peak, in log evidence, the model can be learnt without being misled."""

    @property
    def flux_ratios(self) -> Floats:
        """Over the first image."""

    @property
    def converged(self) -> bool: ...

    def first_image_rate(self) -> tuple[Floats, Floats]:
        """Times, and the fitted brightness at them."""

    def log_evidence(self, delays: Floats, hopeless: float) -> float:
        """It need not be accurate below `hopeless`."""

    def log_prior(self, image: int, delays: Floats, delay_range: tuple[float, float]) -> Floats:
        """Over that of a flat prior."""

    def log_evidence_apart(self, image: int) -> float:
        """That one image has a source of its own."""

    def credit(self, image: int, delay: float) -> float:
        """The share of the log Bayes factor that counts towards a detection."""

    def sweep(self, delay_range: tuple[float, float]) -> Floats:
        """Delays to try whether or not anything points to them."""

    def relearnt(self, delays: Floats) -> Self: ...

    def with_rivals(self, rivals: Sequence[Floats]) -> Self:
        """Made fair to these other peaks too; itself if it is so already."""


J = TypeVar("J", bound=Joint, covariant=True)


class TimingData(Protocol[J]):
    """The images that a `Joint` can be fitted to."""

    def first_look(self, image: int, delay_range: tuple[float, float]) -> tuple[J, list[float]]:
        """A model of this image with the first, and delays worth trying, the likeliest first."""

    def fit(self, members: Sequence[int], delays: Floats) -> J: ...


def covariance(joint: Joint) -> Floats:
    """Of the delays near their peak, with a row and a column of zeros for the first image."""
    couplings = np.maximum(joint.couplings, 1e-9 * joint.couplings.max() + np.finfo(float).tiny ** 0.25)
    precision = np.diag(couplings.sum(axis=1)) - couplings
    return np.pad(np.linalg.inv(precision[1:, 1:]), (1, 0))
