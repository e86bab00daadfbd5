"""Warped time, which runs fast where the source changes fast. The latent rate is stationary in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.features import Features

_RELAXATION = 0.5  # the local time scale grows by this much for each unit of time away from a feature
_KNOT_SPACING = 0.2  # in local time scales


@dataclass(frozen=True)
class Warp:
    """A rising, piecewise linear function of time."""

    times: Floats
    values: Floats

    @classmethod
    def even(cls, span: tuple[float, float], scale: float) -> "Warp":
        return cls(np.array(span), np.array(span) / scale)

    def __call__(self, times: Floats) -> Floats:
        return np.interp(times, self.times, self.values)

    def inverse(self, values: Floats) -> Floats:
        return np.interp(values, self.values, self.times)

    def pace_at(self, times: Floats) -> Floats:
        paces = np.diff(self.values) / np.diff(self.times)
        return paces.take(np.searchsorted(self.times, times) - 1, mode="clip")

    def delayed(self, delay: float) -> "Warp":
        return Warp(self.times + delay, self.values)

    def damped(self, power: float, scale: float) -> "Warp":
        """The warp whose pace, in units of 1 / `scale`, is this one's to a power."""
        steps = np.diff(self.times) / scale
        return Warp(self.times, np.append(0.0, np.cumsum(steps * (np.diff(self.values) / steps) ** power)))


def weighted_sum(warps: Sequence[Warp], weights: Floats) -> Warp:
    times = np.unique(np.concatenate([warp.times for warp in warps]))
    return Warp(times, weights @ [warp(times) for warp in warps])


def follow_features(features: Features, span: tuple[float, float], longest: float) -> Warp:
    """The warp of pace 1 / h(t), with h(t) the least of `longest` and each scale + relaxation |t - time|."""
    if not len(features.times):
        return Warp.even(span, longest)
    order = np.argsort(features.times)
    times, scales = features.times[order], features.scales[order]
    # h is the lower envelope of cones, so running minima give the side of each that counts.
    rising = np.minimum.accumulate(scales - _RELAXATION * times)
    falling = np.minimum.accumulate((scales + _RELAXATION * times)[::-1])[::-1]
    tips = (rising == scales - _RELAXATION * times) & (falling == scales + _RELAXATION * times)
    rising, falling = np.append(np.inf, rising), np.append(falling, np.inf)

    def local_scale(at: Floats) -> Floats:
        index = np.searchsorted(times, at)
        cones = np.minimum(rising[index] + _RELAXATION * at, falling[index] - _RELAXATION * at)
        return np.clip(cones, 1e-13 * longest, longest)

    knots = np.unique(np.concatenate([span, times[tips]]))
    while True:
        middles, ends = (knots[1:] + knots[:-1]) / 2, local_scale(knots)
        ticks = np.diff(knots) / local_scale(middles)
        coarse = (ticks > _KNOT_SPACING) & (np.minimum(ends[1:], ends[:-1]) < longest)
        if not coarse.any():
            return Warp(knots, np.append(0.0, np.cumsum(ticks)))
        knots = np.union1d(knots, middles[coarse])
