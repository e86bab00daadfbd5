"""Least squares for a texture's values, which couple only to their neighbours in time and one delay away."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee

from lenslab.arrays import Floats, Ints
from lenslab.jit import jit

_STALE = 2  # times the width that the band had when the places were given
_NEGLIGIBLE = 1e-2  # standard deviations of a bin's counts, for each e-fold of texture


class Rows(NamedTuple):
    """A sparse matrix whose columns are the flattened values. Both arrays are [entry, row]."""

    columns: Ints
    weights: Floats

    def scaled(self, factors: Floats) -> "Rows":
        return Rows(self.columns, self.weights * factors)


class Factors:
    """Cholesky's factor L of the sum of each of `matrices` times itself.

    An echo winds time into a helix, so the values are given `places` that keep the band narrow. Those of
    `earlier` factors serve until the delay has moved too far.
    """

    def __init__(self, size: int, earlier: "Factors | None", *matrices: Rows) -> None:
        def width() -> int:
            return max(_width(self.places[rows.columns], rows.weights) for rows in matrices)

        self.places: Ints = earlier.places if earlier else np.arange(size)
        self.narrowest: int = earlier.narrowest if earlier else 2  # as for time's own order, with no echo
        if (needed := width()) > _STALE * self.narrowest:
            pairs = np.hstack([_linked(*rows) for rows in matrices])
            links = sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(size, size))
            self.places = np.argsort(reverse_cuthill_mckee(links, symmetric_mode=True))
            self.narrowest = needed = width()
        band = np.zeros((size, needed + 1))
        for rows in matrices:
            _add_square(self.places[rows.columns], rows.weights, band)
        self.band = lapack.dpbtrf(band.T, lower=True, overwrite_ab=True)[0]
        self.log_determinant = 2 * float(np.log(np.abs(self.band[0])).sum())

    def projected(self, rows: Rows, vectors: Floats) -> Floats:
        """Each of `vectors` times `rows`, and then divided by L. The result has a column for each."""
        sums = _times_rows(vectors, self.places[rows.columns], rows.weights, len(self.places))
        return lapack.dtbtrs(self.band, sums.T, "L", overwrite_b=True)[0]

    def leverages(self, rows: Rows) -> Floats:
        """Each entry of `rows` times the inverse times its row. Their sum counts the values that they fix."""
        return _leverages(_inverse_in_band(self.band.T), self.places[rows.columns], rows.weights)

    def solved(self, projected: Floats) -> Floats:
        """The other half of the division, which gives values in their own order."""
        return lapack.dtbtrs(self.band, projected, "L", "T")[0][self.places]


def _linked(columns: Ints, weights: Floats) -> Ints:
    felt = np.abs(weights) > _NEGLIGIBLE
    both = felt[:, None] & felt
    return np.array([np.broadcast_to(each, both.shape)[both] for each in (columns[:, None], columns)])


@jit()
def _width(columns: Ints, weights: Floats) -> int:
    """The greatest step between two columns that count in one row."""
    width = 0
    for i in range(columns.shape[1]):
        low, high = 1 << 62, 0
        for a in range(len(columns)):
            if abs(weights[a, i]) > _NEGLIGIBLE:
                low, high = min(low, columns[a, i]), max(high, columns[a, i])
        width = max(width, high - low)
    return width


@jit()
def _add_square(columns: Ints, weights: Floats, band: Floats) -> None:
    """Add the transpose times the matrix to a lower `band`, which is [column, steps below the diagonal]."""
    for i in range(columns.shape[1]):
        for a in range(len(columns)):
            for b in range(len(columns)):
                below = columns[a, i] - columns[b, i]
                if below >= 0 and min(abs(weights[a, i]), abs(weights[b, i])) > _NEGLIGIBLE:
                    band[columns[b, i], below] += weights[a, i] * weights[b, i]


@jit(fastmath=True)
def _inverse_in_band(factor: Floats) -> Floats:
    """The inverse of L times its transpose, wherever L has entries, by Takahashi's recursion."""
    size, reach = len(factor), 0
    inverse, reaches = np.zeros(factor.shape), np.empty(size, np.int64)
    for j in range(size):
        last = min(factor.shape[1], size - j) - 1
        while last > reach - 1 and factor[j, last] == 0:
            last -= 1
        reaches[j] = reach = last
    for j in range(size - 1, -1, -1):
        column, own, reach = factor[j] / factor[j, 0], inverse[j], reaches[j]
        for k in range(1, reach + 1):
            later, total = inverse[j + k], inverse[j + k, 0] * column[k]
            for step in range(1, reach + 1 - k):
                total += later[step] * column[k + step]
                own[k + step] -= later[step] * column[k]
            own[k] -= total
        own[0] = factor[j, 0] ** -2 - np.sum(column[1 : reach + 1] * own[1 : reach + 1])
    return inverse


@jit()
def _leverages(inverse: Floats, columns: Ints, weights: Floats) -> Floats:
    sums = np.zeros(weights.shape)
    for i in range(columns.shape[1]):
        for a in range(len(columns)):
            for b in range(len(columns)):
                if min(abs(weights[a, i]), abs(weights[b, i])) > _NEGLIGIBLE:
                    entry = inverse[min(columns[a, i], columns[b, i]), abs(columns[a, i] - columns[b, i])]
                    sums[a, i] += weights[a, i] * entry * weights[b, i]
    return sums


@jit()
def _times_rows(vectors: Floats, columns: Ints, weights: Floats, size: int) -> Floats:
    sums = np.zeros((len(vectors), size))
    for k in range(len(vectors)):
        for i in range(columns.shape[1]):
            if vectors[k, i] != 0:
                for a in range(len(columns)):
                    sums[k, columns[a, i]] += weights[a, i] * vectors[k, i]
    return sums
