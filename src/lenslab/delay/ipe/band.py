"""IPE's model of one energy band: its data, its start from KRE, and its cross-validation."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from lenslab.arrays import Floats, Ints
from lenslab.delay.data.intervals import live_time
from lenslab.delay.data.streams import PhotonStream
from lenslab.delay.ipe.innovation import (
    NEAR,
    KernelRows,
    best_weights,
    delay_slopes,
    innovation_cost,
    model_rate,
    nearby_kernels,
)
from lenslab.delay.kre.alignment import AlignedRates, mean_rate
from lenslab.delay.kre.descent import DelayMinimum, descend
from lenslab.delay.kre.kernel_rate import gaussian_kernel

BLOCKS = 10  # section 4
_FOLD_BUDGET = 2_500_000  # photons times folds
_FEWEST_FOLDS = 5  # leaving out a fifth widens the best kernel by 5%, and trial widths are 41% apart
RATE_FLOOR = 1e-6  # of the peak rate; keeps Eq. 8 finite at a held-out photon far from all others
WEIGHT_SCALE = 10.0  # times the peak rate; a ridge this weak binds only kernels that hardly meet the data
_MOST_SINGLE_PHOTONS = 4000  # beyond this, close photons share a row
_ROWS_PER_WIDTH = 8  # as fine as KRE's bins
_FIT_TOLERANCE = 1e-4  # in log likelihood; Eq. 11 needs the weights more exactly than a fold's score does
_FOLD_TOLERANCE = 1e-2
# Newton's method is slow to leave a rate near zero, so the start is kept away from it.
_LEAST_START_RATE = 1e-3  # of the peak rate
_LEAST_START_WEIGHT = 0.1  # of the rate at the kernel's centre; Eq. 14 knows no bound


@dataclass(frozen=True)
class PhotonGaps:
    """Every photon that another follows, image after image, with the gap to that next photon."""

    image: Ints
    times: Floats
    gaps: Floats
    folds: list[Ints]  # the photons of each validation set


def photon_gaps(streams: Sequence[PhotonStream], most_folds: int) -> PhotonGaps:
    """The gaps of section 3, counted in good time so that a break in observing does not lengthen one."""
    gaps = [np.diff(live_time(stream.gti, stream.times)) for stream in streams]
    affordable = max(_FOLD_BUDGET // max(sum(map(len, gaps)), 1), _FEWEST_FOLDS)
    fold = np.concatenate([validation_fold(len(own), min(most_folds, affordable)) for own in gaps])
    return PhotonGaps(
        image=np.repeat(np.arange(len(streams), dtype=np.int8), [len(own) for own in gaps]),
        times=np.concatenate([stream.times[:-1] for stream in streams]),
        gaps=np.concatenate(gaps),
        folds=np.split(np.argsort(fold, kind="stable").astype(np.int32), np.cumsum(np.bincount(fold))[:-1]),
    )


def validation_fold(size: int, most_folds: int) -> Ints:
    """Section 4: cut the gaps into 10 blocks; fold i holds the i-th of each."""
    block_length = -(-size // BLOCKS)
    return (np.arange(size) % block_length % most_folds).astype(np.int16)


def rate_scale(rate: Floats, counts: Floats, gaps: Floats) -> float:
    """Eq. 13."""
    return float(counts.sum() / (rate @ gaps))


def matching_weights(rate_at_centres: Floats) -> Floats:
    """Eqs. 14 and 15. The kernel matrix is banded and invertible, so its pseudo-inverse is a solve."""
    diagonals = np.outer(gaussian_kernel(np.arange(NEAR, dtype=float), 1.0), np.ones(len(rate_at_centres)))
    return solveh_banded(diagonals, rate_at_centres, lower=True, check_finite=False)


class InnovationModel:
    """The rate under one band of all images, for one kernel width. It keeps the weights of its last fit."""

    def __init__(self, photons: PhotonGaps, guess: AlignedRates, band: int, width: float) -> None:
        self.photons, self.width, self.delays = photons, width, guess.minimum.delays
        self._gather_rows()
        self.flux = np.array([scales[band].flux_ratio for scales in guess.brightness])
        # Kernels keep still on the images' mean clock. On A's, B alone could slide to wherever the
        # kernels happen to suit it, and a stream would not have zero delay against itself.
        self.lateness = np.eye(len(self.flux))[:, 1:] - self.flux[1:] / self.flux.sum()
        centres = _kernel_centres(guess, self.lateness, width)
        self.origin = centres[0]

        extra = np.array([scales[band].background for scales in guess.brightness])
        # The image with the least background for its flux is given none, so that none is negative.
        background_of_a = -np.min(extra / self.flux)
        kre_rate = mean_rate(guess, band, centres + self.lateness[0] @ self.delays)
        peak = max(kre_rate.max(), max(self.counts.sum(), 1) / np.ptp(centres) / self.flux.sum())
        self.background = extra + self.flux * (background_of_a + RATE_FLOOR * peak)
        self.ridge = (WEIGHT_SCALE * peak) ** -2

        source = np.maximum(kre_rate - background_of_a, _LEAST_START_RATE * peak)
        source_at_rows = np.interp(self._positions(self.times, self.image), np.arange(len(centres)), source)
        rate_at_rows = self.flux[self.image] * source_at_rows + self.background[self.image]
        if self.gaps.any():
            source *= rate_scale(rate_at_rows, self.counts, self.gaps)
        self.weights = np.maximum(matching_weights(source), _LEAST_START_WEIGHT * source)
        self.converged = False  # the last fit
        self.folds_converged = True

    def fit(self, delays: Floats) -> tuple[float, Floats]:
        """Eq. 9 at the best weights for `delays`, and Eq. 11, which at those weights is its whole slope."""
        self.delays = delays
        positions = self._positions(self.times, self.image)
        design = self._design(positions, self.image)
        self.weights, cost, self.converged = best_weights(
            design, self.counts, self.gaps, self.weights, self.ridge, _FIT_TOLERANCE
        )
        slopes = delay_slopes(design, self.weights, positions, self.counts, self.gaps)
        return cost, np.bincount(self.image, slopes, len(self.flux)) @ self.lateness / self.width

    def held_out_cost(self, delays: Floats) -> float:
        """Section 4: Eq. 8 on each validation set, with weights fitted to the other photons."""
        self.fit(delays)
        design = self._design(self._positions(self.times, self.image), self.image)
        total = 0.0
        for fold in self.photons.folds:
            counts, gaps = self._row_sums(fold)
            weights, _, converged = best_weights(
                design, self.counts - counts, self.gaps - gaps, self.weights, self.ridge, _FOLD_TOLERANCE
            )
            self.folds_converged &= converged
            total += innovation_cost(model_rate(design, weights), counts, gaps)
        return total

    def rate_of_a(self, times: Floats) -> Floats:
        """Eq. 5."""
        image = np.zeros(len(times), int)
        return model_rate(self._design(self._positions(times, image), image), self.weights)

    def rate_at_rows(self) -> Floats:
        """Eqs. 5 and 6."""
        return model_rate(self._design(self._positions(self.times, self.image), self.image), self.weights)

    def resampled(self, rng: np.random.Generator) -> "InnovationModel":
        """The model of a Poisson bootstrap draw of the photons."""
        draw = copy(self)
        draw.counts = rng.poisson(self.counts).astype(float)
        return draw

    def _gather_rows(self) -> None:
        """Put photons of one image within an eighth of a width in one row, at their mean time."""
        photons = self.photons
        opens_row = np.ones(len(photons.times), bool)
        if len(photons.times) > _MOST_SINGLE_PHOTONS:
            cell = np.floor((photons.times - photons.times[0]) * (_ROWS_PER_WIDTH / self.width))
            opens_row[1:] = (cell[1:] != cell[:-1]) | (photons.image[1:] != photons.image[:-1])
        firsts = np.flatnonzero(opens_row)
        sizes = np.diff(firsts, append=len(opens_row))
        self.row = np.repeat(np.arange(len(firsts), dtype=np.int32), sizes)
        self.image, self.counts = photons.image[firsts].astype(int), sizes.astype(float)
        self.gaps = np.add.reduceat(photons.gaps, firsts)
        self.times = photons.times[0] + np.add.reduceat(photons.times - photons.times[0], firsts) / sizes

    def _row_sums(self, chosen: Ints) -> tuple[Floats, Floats]:
        """The counts and gaps that the `chosen` photons give each row."""
        rows, size = self.row[chosen], len(self.image)
        counts, gaps = np.bincount(rows, minlength=size), np.bincount(rows, self.photons.gaps[chosen], size)
        return counts.astype(float), gaps.astype(float)

    def _positions(self, times: Floats, image: Ints) -> Floats:
        """Where each time falls on the mean clock, in widths after the first kernel."""
        return (times - self.origin - (self.lateness @ self.delays)[image]) / self.width

    def _design(self, positions: Floats, image: Ints) -> KernelRows:
        return KernelRows(*nearby_kernels(positions, self.flux[image]), self.background[image])


def best_delays(bands: Sequence[InnovationModel], starts: Sequence[Floats], bounds: Floats) -> DelayMinimum:
    """Minimise Eq. 9, summed over the bands."""

    def cost(delays: Floats) -> tuple[float, Floats]:
        costs, gradients = zip(*(band.fit(delays) for band in bands), strict=True)
        return sum(costs), np.sum(gradients, axis=0)

    return descend(cost, starts, bounds, bands[0].width)


def _kernel_centres(guess: AlignedRates, lateness: Floats, width: float) -> Floats:
    """Centres one width apart that cover every image at every allowed delay."""
    curves = [bands[0].curve for bands in guess.rates]
    least, most = np.sort(lateness[:, :, None] * guess.bounds, axis=2).sum(axis=1).T
    margin = (NEAR // 2 + 1) * width
    first = np.min([curve.start for curve in curves] - most) - margin
    last = np.max([curve.stop for curve in curves] - least) + margin
    return first + width * np.arange((last - first) // width + 2)
