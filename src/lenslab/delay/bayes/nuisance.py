"""What rows have in common besides the source: microlensing, zero points, a night's error, a background.

Each term gives every row one *track*, a Gaussian process of unit variance that the rows with that label
share. From one of its rows to the next, a track keeps a share of its value and may be fed by the track of
the next term. The Kalman filter carries a track only between its first row and its last.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.jit import jit


class Nuisance(NamedTuple):
    """Arrays of [term, row]."""

    tracks: Ints  # labels from 0, within each term
    loadings: Floats
    kept: Floats
    fed: Floats

    @classmethod
    def none(cls, rows: int) -> "Nuisance":
        return cls(np.empty((0, rows), np.int64), *np.empty((3, 0, rows)))

    @classmethod
    def constant(cls, tracks: Ints, loadings: Floats) -> "Nuisance":
        """One unknown number for each label."""
        return cls(tracks[None], loadings[None], np.ones((1, len(tracks))), np.zeros((1, len(tracks))))

    @classmethod
    def rough(cls, tracks: Ints, loadings: Floats, steps: Floats) -> "Nuisance":
        """A damped random walk. `steps` are from each track's previous row, in damping times."""
        return cls(tracks[None], loadings[None], np.exp(-steps)[None], np.zeros((1, len(tracks))))

    @classmethod
    def smooth(cls, tracks: Ints, loadings: Floats, steps: Floats) -> "Nuisance":
        """A process with the covariance (1 + t) exp(-t), as two terms whose states are uncorrelated."""
        kept, half = np.exp(-steps), loadings / np.sqrt(2)
        fed = np.array([2 * steps * kept, np.zeros(len(kept))])
        return cls(np.array([tracks, tracks]), np.array([half, half]), np.array([kept, kept]), fed)

    @classmethod
    def red(cls, tracks: Ints, loadings: Floats, steps: Floats, slow: float) -> "Nuisance":
        """A damped random walk of memory 1 / `slow`, smoothed over a time of 1. `smooth` has `slow` = 1."""
        kept, shares = np.exp(np.outer([-1, -slow], steps)), np.sqrt(np.array([slow, 1]) / (1 + slow))
        fed = np.outer([2 * np.sqrt(slow) / (1 - slow), 0], kept[1] - kept[0])
        return cls(np.array([tracks, tracks]), np.outer(shares, loadings), kept, fed)

    @classmethod
    def sum(cls, terms: Sequence["Nuisance"]) -> "Nuisance":
        return cls(*map(np.concatenate, zip(*terms, strict=True)))


class Slots(NamedTuple):
    """Where the filter keeps each term's track, as [position in the order, term]."""

    places: Ints
    is_first: Ints  # 1 where a track starts, and must forget whichever had its slot before
    in_use: Ints  # at each position, one more than the highest slot that holds a track


@jit()
def assign_slots(tracks: Ints, order: Ints) -> Slots:
    """Give each track the lowest slot that is free from its first row in `order` to its last."""
    terms, rows = tracks.shape
    labels = tracks.max() + 1 if terms else 0
    rows_left, slot_of = np.zeros((terms, labels), np.int64), np.full((terms, labels), -1)
    for term in range(terms):
        for row in range(rows):
            rows_left[term, tracks[term, row]] += 1
    slots = Slots(
        np.empty((rows, terms), np.int64), np.zeros((rows, terms), np.int64), np.zeros(rows, np.int64)
    )
    taken, in_use = np.zeros(terms * labels + 1, np.bool_), 0
    for k in range(rows if terms else 0):
        for term in range(terms):
            track = tracks[term, order[k]]
            if slot_of[term, track] < 0:
                slot = 0
                while taken[slot]:
                    slot += 1
                slot_of[term, track], taken[slot], slots.is_first[k, term] = slot, True, 1
                in_use = max(in_use, slot + 1)
            slots.places[k, term] = slot_of[term, track]
        slots.in_use[k] = in_use
        for term in range(terms):
            track = tracks[term, order[k]]
            rows_left[term, track] -= 1
            taken[slots.places[k, term]] = rows_left[term, track] > 0
        while in_use and not taken[in_use - 1]:
            in_use -= 1
    return slots
