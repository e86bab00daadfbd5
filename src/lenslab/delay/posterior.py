"""The posterior of one delay under a flat prior: traced with few evaluations, then summarised."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from lenslab.arrays import Floats, Ints
from lenslab.delay.result import Peak

LogEvidence = Callable[[float, float], float]
"""Takes a delay, and a value below which the answer need not be accurate."""

_DEPTH = 9.0  # log evidence under the best at which a delay no longer matters
_BULGE = 0.12  # the largest departure of the log evidence from a straight line between points near the top
_MOST_POINTS = 200  # beyond the seeds
_RESOLUTION = 1e-10  # of the range
_SUBDIVISIONS = 12
_DISTINCT, _SEPARATE = 1.4, 5.0  # how far the log density must fall between two peaks, to list or temper them
_LEAST_PEAK = 0.01


@dataclass(frozen=True)
class Posterior:
    grid: Floats
    density: Floats
    log_evidence: float  # averaged over the range

    @classmethod
    def through(cls, delays: Floats, log_evidences: Floats) -> "Posterior":
        """Join the points by parabolas, each as curved as its two neighbourhoods agree on."""
        left, right = _bulges(delays, log_evidences)
        agree = left * right > 0
        bulge = np.minimum(np.where(agree, 2 * left * right, 0) / np.where(agree, left + right, 1), 0.5)
        part = np.arange(_SUBDIVISIONS)[:, None] / _SUBDIVISIONS
        grid = np.append((delays[:-1] + part * np.diff(delays)).T, delays[-1])
        logs = log_evidences[:-1] + part * np.diff(log_evidences) + 4 * bulge * part * (1 - part)
        logs = np.append(logs.T, log_evidences[-1])
        density = np.exp(logs - logs.max())
        total = np.trapezoid(density, grid)
        return cls(grid, density / total, float(logs.max() + np.log(total / np.ptp(grid))))

    def mixed(self, other: Floats, odds: float) -> "Posterior":
        """With another density on the same grid, at these odds against this one."""
        density = self.density + odds * other / np.trapezoid(other, self.grid)
        return Posterior(self.grid, density / (1 + odds), self.log_evidence)

    def averaged(self, other: "Posterior", odds: float) -> "Posterior":
        """With that of another model, at these odds against this one."""
        grid = np.union1d(self.grid, other.grid)
        own, theirs = (np.interp(grid, each.grid, each.density) for each in (self, other))
        return Posterior(grid, own, self.log_evidence).mixed(theirs, odds)

    def blurred(self, deviation: float) -> "Posterior":
        """With Gaussian scatter added to the delay."""
        if not deviation:
            return self
        edges = np.linspace(-4.5, 4.5, 61)
        heights = np.exp(-((edges[1:] + edges[:-1]) ** 2) / 8)
        grid = np.union1d(self.grid, np.clip(self.mode + 1.5 * deviation * edges, *self.grid[[0, -1]]))
        masses = np.diff(np.interp(grid[:, None] + deviation * edges, self.grid, self._cumulative))
        density = masses @ heights
        return Posterior(grid, density / np.trapezoid(density, grid), self.log_evidence)

    @cached_property
    def _cumulative(self) -> Floats:
        return np.append(0, np.cumsum(np.diff(self.grid) * (self.density[1:] + self.density[:-1]) / 2))

    def quantile(self, probability: float) -> float:
        return float(np.interp(probability, self._cumulative, self.grid))

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    @property
    def mode(self) -> float:
        return float(self.grid[self.density.argmax()])

    @property
    def interval(self) -> tuple[float, float]:
        return self.quantile(0.025), self.quantile(0.975)

    def log_drop(self, delay: float) -> float:
        """How far the log density at `delay` lies under that at the mode."""
        return float(-np.log(max(np.interp(delay, self.grid, self.density) / self.density.max(), 1e-300)))

    def competing_peaks(self, least: float = _LEAST_PEAK) -> tuple[Peak, ...]:
        """The modes, most probable first, but for the one that holds the median."""
        bounds, peaks = _valleys(np.log(self.density + 1e-300), _DISTINCT), []
        for first, last in pairwise(bounds):
            below, above = self._cumulative[[first, last]]
            if above - below >= least and not below <= 0.5 < above:
                top = first + self.density[first : last + 1].argmax()
                peaks.append(Peak(float(self.grid[top]), float(above - below)))
        return tuple(sorted(peaks, key=lambda peak: -peak.probability))


def trace_posterior(
    log_evidence: LogEvidence,
    seeds: Sequence[float],
    delay_range: tuple[float, float],
    temperature: float = 1.0,
    resolution: float = np.inf,
    unrelated: Callable[[], float] = lambda: -np.inf,
) -> Posterior:
    """Start from `seeds`, likeliest first, and halve every step that may hide probability.

    Differences in height between separate peaks are divided by `temperature`; their shapes are kept.
    None is lifted by more than its height above the evidence that the images are `unrelated`.
    Steps can be as short as `resolution`, however long the range.
    """
    low, high = delay_range
    finest = min(_RESOLUTION * (high - low), resolution)
    known: dict[float, float] = {}

    def evaluate(delays: Iterable[float]) -> None:
        for delay in delays:
            if not known or np.abs(np.fromiter(known, float) - delay).min() > finest:
                known[delay] = log_evidence(
                    delay, max(known.values(), default=-np.inf) - (1 + temperature) * _DEPTH
                )

    def refine() -> None:
        budget = len(known) + _MOST_POINTS
        while len(known) > 2:
            delays, values = np.array(sorted(known.items())).T
            steps = _unresolved_steps(delays, values, _tempered(values, temperature), 4 * finest)
            if not len(steps) or len(known) == budget:
                break
            evaluate(((delays[steps] + delays[steps + 1]) / 2)[: budget - len(known)])

    # The likeliest peak is climbed first: a narrow one can look hopeless from its foot.
    for batch in (seeds[:3], [*seeds[3:], *np.linspace(low, high, 9)]):
        evaluate(np.clip(batch, low, high))
        refine()
    delays, values = np.array(sorted(known.items())).T
    tempered = _tempered(values, temperature)
    if np.any((tempered > values) & (tempered > values.max() - 2 * _DEPTH)):  # the floor is dear to find
        tempered = _tempered(values, temperature, unrelated())
    return Posterior.through(delays, tempered)


def _valleys(values: Floats, depth: float) -> list[int]:
    """The two ends, and each lowest point that lies `depth` under the peaks on both sides of it."""
    heights, bounds, top, bottom = values.tolist(), [0], 0, 0
    for index, height in enumerate(heights):
        if heights[bottom] < min(heights[top], height) - depth:
            bounds.append(bottom)
            top = bottom = index
        elif height > heights[top]:
            top = bottom = index
        elif height < heights[bottom]:
            bottom = index
    return [*bounds, len(heights) - 1]


def _tempered(values: Floats, temperature: float, floor: float = -np.inf) -> Floats:
    lifts = np.full(len(values), np.inf)
    for first, last in pairwise(_valleys(values, _SEPARATE)):
        peak = slice(first, last + 1)
        top = values[peak].max()
        lift = min((values.max() - top) * (1 - 1 / temperature), max(top - floor, 0))
        lifts[peak] = np.minimum(lifts[peak], lift)
    return values + lifts


def _unresolved_steps(delays: Floats, values: Floats, tempered: Floats, finest: float) -> Ints:
    """The steps to halve next, highest first."""
    left, right = _bulges(delays, values)
    widths, tops = np.diff(delays), np.maximum(values[1:], values[:-1])
    drops = values.max() - np.maximum(tempered[1:], tempered[:-1])
    masses = tops + np.log(widths)
    hoped = masses + 2 * np.maximum(np.maximum(left, right), 0)
    matters = (drops < _DEPTH) | (hoped > masses[drops < _DEPTH].max() - _DEPTH)
    curved = np.maximum(np.abs(left), np.abs(right)) > _BULGE * np.exp(np.clip(drops - 1, 0, _DEPTH) / 3)
    steps = np.flatnonzero(matters & curved & (widths > finest))
    steps = steps[np.argsort(drops[steps], kind="stable")]
    # Deep steps wait: once the top has been climbed, most of them no longer matter.
    return steps[drops[steps] < drops[steps[:1]].sum() + _DEPTH]


def _bulges(delays: Floats, values: Floats) -> tuple[Floats, Floats]:
    """How far each step's middle rises above its chord, on the parabola through the point before or after."""
    widths = np.diff(delays)
    curvatures = -np.diff(np.diff(values) / widths) / (delays[2:] - delays[:-2]) / 4
    return np.append(curvatures[0], curvatures) * widths**2, np.append(curvatures, curvatures[-1]) * widths**2
