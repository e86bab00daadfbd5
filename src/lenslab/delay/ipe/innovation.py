"""The innovation process of section 3 of Al Otaibi, Tino and Raychaudhury (2016), at fixed delays.

Kernels are one width apart, so a time sees only the `NEAR` nearest. The cost is convex in their
weights and its Hessian is banded, so Newton's method finds them in a time linear in the data.
"""

from typing import NamedTuple

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.jit import jit

NEAR = 12  # a kernel further away has fallen below 2e-8 of its peak
_MOST_STEPS = 100  # sparse flares, the hardest case, take about 20
_MOST_STIFFENINGS = 6  # each costs a solve, and the line search catches what they miss
_LEAST_KEPT = 0.01  # of a weight in one step, since Newton's method is slow to leave a rate near zero
_LEAST_WEIGHT = 1e-12  # of the ridge's scale; as good as zero, and safe to divide by
_DAMPING = 1e-8  # outweighs the cutting off of kernels, which could leave the Hessian indefinite


class KernelRows(NamedTuple):
    """Eqs. 5 and 6 at each row: rate = kernels @ weights[first : first + NEAR] + background."""

    first: Ints
    kernels: Floats
    background: Floats


@jit()
def nearby_kernels(positions: Floats, flux: Floats) -> tuple[Ints, Floats]:
    """Eq. 1 times `flux`, for the kernels near each position. Kernel j is centred on position j."""
    first = np.empty(len(positions), np.int64)
    kernels = np.empty((len(positions), NEAR))
    for row, position in enumerate(positions):
        first[row] = int(position) - NEAR // 2 + 1
        offset = position - first[row]
        # Neighbouring Gaussians differ by a factor that itself falls by 1/e each time.
        value, factor = flux[row] * np.exp(-0.5 * offset**2), np.exp(offset - 0.5)
        for k in range(NEAR):
            kernels[row, k] = value
            value *= factor
            factor *= 1 / np.e
    return first, kernels


@jit()
def model_rate(design: KernelRows, weights: Floats) -> Floats:
    """Eqs. 5 and 6."""
    rate = np.empty(len(design.first))
    for row, first in enumerate(design.first):
        near = weights[first : first + NEAR]
        total = design.background[row]
        for k in range(NEAR):
            total += design.kernels[row, k] * near[k]
        rate[row] = total
    return rate


@jit()
def innovation_cost(rate: Floats, counts: Floats, gaps: Floats) -> float:
    """Eq. 8. A row stands for `counts` photons whose gaps add up to `gaps`."""
    cost = 0.0
    for row in range(len(rate)):
        cost += rate[row] * gaps[row]
        if counts[row]:
            cost -= counts[row] * np.log(rate[row])
    return cost


@jit()
def weight_derivatives(
    design: KernelRows, rate: Floats, counts: Floats, gaps: Floats, size: int
) -> tuple[Floats, Floats]:
    """Eq. 10, and its own derivative: hessian[j, k] belongs to weights j and j + k.

    The product of two Gaussians is a Gaussian midway between them, times exp(-k^2 / 4). So only the
    first two diagonals need a pass over the data, and the others are multiples of them.
    """
    gradient, hessian = np.zeros(size), np.zeros((size, NEAR))
    for row, first in enumerate(design.first):
        slope, curvature = gaps[row] - counts[row] / rate[row], counts[row] / rate[row] ** 2
        following = 0.0
        for k in range(NEAR - 1, -1, -1):
            at, kernel = np.uint64(first + k), design.kernels[row, k]  # unsigned, so never tested for < 0
            gradient[at] += slope * kernel
            hessian[at, 0] += curvature * kernel * kernel
            hessian[at, 1] += curvature * kernel * following
            following = kernel
    for k in range(2, NEAR):
        multiple = np.exp((k % 2 - k**2) / 4)
        for j in range(size - k):
            hessian[j, k] = multiple * hessian[j + k // 2, k % 2]
    return gradient, hessian


@jit()
def delay_slopes(
    design: KernelRows, weights: Floats, positions: Floats, counts: Floats, gaps: Floats
) -> Floats:
    """Each row's term of Eq. 11, per kernel width of delay. The sign is that of Eq. 17."""
    slopes = np.empty(len(positions))
    rate = model_rate(design, weights)
    for row, first in enumerate(design.first):
        rate_slope = 0.0
        for k in range(NEAR):
            rate_slope += weights[first + k] * design.kernels[row, k] * (positions[row] - first - k)
        slopes[row] = (gaps[row] - counts[row] / rate[row]) * rate_slope
    return slopes


@jit()
def best_weights(
    design: KernelRows, counts: Floats, gaps: Floats, start: Floats, ridge: float, tolerance: float
) -> tuple[Floats, float, bool]:
    """Minimise Eq. 9 + ridge * |weights|^2 / 2 over positive weights. Gives them, the cost, and success.

    A step that promises less gain than `tolerance` is the last.
    """
    weights, trial = start.copy(), start.copy()
    least = _LEAST_WEIGHT / np.sqrt(ridge)
    rate = model_rate(design, weights)
    cost = innovation_cost(rate, counts, gaps) + _penalty(weights, ridge)
    for _ in range(_MOST_STEPS):
        gradient, hessian = weight_derivatives(design, rate, counts, gaps, len(weights))
        for j in range(len(weights)):
            gradient[j] += ridge * weights[j]
            hessian[j, 0] += ridge + _DAMPING * hessian[j, 0]
        step, promise = _interior_step(weights, gradient, hessian)
        length = 1.0
        while length * promise > 1e-3 * tolerance:
            for j in range(len(weights)):
                trial[j] = max(weights[j] + length * step[j], _LEAST_KEPT * weights[j], least)
            rate = model_rate(design, trial)
            trial_cost = innovation_cost(rate, counts, gaps) + _penalty(trial, ridge)
            if trial_cost < cost:
                weights, trial, cost = trial, weights, trial_cost
                break
            length /= 2
        else:
            return weights, cost, promise < 1e2 * tolerance  # rounding error hides so small a gain
        if promise < tolerance:
            return weights, cost, True
    return weights, cost, False


@jit()
def _penalty(weights: Floats, ridge: float) -> float:
    total = 0.0
    for weight in weights:
        total += weight**2
    return 0.5 * ridge * total


@jit()
def _interior_step(weights: Floats, gradient: Floats, hessian: Floats) -> tuple[Floats, float]:
    """A Newton step that slows each weight as it nears zero, and the gain that the step promises.

    This is Coleman and Li's affine scaling. A weight that its neighbours would still drag well below
    zero is stiffened further, and the step is solved again.
    """
    stiffness = np.empty(len(weights))
    for j in range(len(weights)):
        stiffness[j] = max(gradient[j], 0.0) / weights[j]
    for _ in range(_MOST_STIFFENINGS):
        step = _solve_banded(hessian, stiffness, gradient)
        promise, overshot = 0.0, False
        for j in range(len(weights)):
            promise -= 0.5 * gradient[j] * step[j]
            if step[j] < -1.5 * weights[j]:
                stiffness[j] = (stiffness[j] + 0.01 * hessian[j, 0]) * -step[j] / weights[j]
                overshot = True
        if not overshot:
            break
    return step, promise


@jit()
def _solve_banded(hessian: Floats, diagonal: Floats, gradient: Floats) -> Floats:
    """Solve (hessian + diagonal) @ step = -gradient by elimination. Numba has no banded solver."""
    size = len(gradient)
    # Rows of zeros at the end give every loop a fixed length, so that it is unrolled.
    upper, step = np.zeros((size + NEAR, NEAR)), np.zeros(size + NEAR)
    for j in range(size):
        for k in range(min(NEAR, size - j)):
            upper[j, k] = hessian[j, k]
    for j in range(size):
        upper[j, 0] += diagonal[j]
        step[j] -= gradient[j]
        pivot = upper[j]
        for k in range(1, NEAR):
            if not pivot[k]:  # as for the many kernels that only other delays would bring to the data
                continue
            multiple, below = pivot[k] / pivot[0], upper[np.uint64(j + k)]
            step[np.uint64(j + k)] -= multiple * step[j]
            for m in range(NEAR):
                if m >= k:
                    below[m - k] -= multiple * pivot[m]
    for j in range(size - 1, -1, -1):
        total = step[j]
        for k in range(1, NEAR):
            if upper[j, k]:
                total -= upper[j, k] * step[np.uint64(j + k)]
        step[j] = total / upper[j, 0]
    return step[:size]
