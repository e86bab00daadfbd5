"""A burst: pulses with fine structure, their delayed copies, and a background that may drift."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lenslab.arrays import Bools, Floats
from lenslab.delay.echo.burst.banded import Rows
from lenslab.delay.echo.burst.pulses import CENTRE, LOG_DECAY, LOG_PHOTONS, LOG_WIDTH, add_image
from lenslab.delay.echo.burst.texture import Texture

DELAY, LOG_RATIO = range(2)
DRIFT_TERMS = 6  # cosines over the window; anything quicker is left to the pulses


@dataclass(frozen=True)
class BurstBins:
    times: Floats
    widths: Floats
    counts: Floats
    exposures: Floats  # to the background
    throughput: Floats  # the share of the source's photons that is counted
    dims_source: bool  # whatever modulates the background modulates the source too
    knots: Floats  # for a texture

    @cached_property
    def edges(self) -> Floats:
        """Each gap is shared between its neighbours."""
        starts, stops = self.times - self.widths / 2, self.times + self.widths / 2
        steps = np.diff(self.times)
        between = np.clip(
            (starts[1:] + stops[:-1]) / 2, self.times[:-1] + 1e-3 * steps, self.times[1:] - 1e-3 * steps
        )
        return np.concatenate([starts[:1], between, stops[-1:]])

    def swollen(self, texture: Texture | None) -> "BurstBins":
        """With the instrument's layer of the `texture`, if it has one, as part of the exposure."""
        if not (texture and texture.swells):
            return self
        swell = np.exp(texture.at(1, self.times)[0])
        throughput = self.throughput * swell if self.dims_source else self.throughput
        return replace(self, exposures=self.exposures * swell, throughput=throughput)

    def observed(self, times: Floats) -> Bools:
        return np.any(np.abs(times[:, None] - self.times) <= 0.501 * self.widths, axis=1)

    @cached_property
    def cosines(self) -> Floats:
        phases = np.pi * (self.times - self.edges[0]) / np.ptp(self.edges)
        return np.cos(np.arange(1 + DRIFT_TERMS)[:, None] * phases)


class Expected(NamedTuple):
    """The counts expected in each bin."""

    background: Floats
    images: Floats  # [image, bin]
    total: Floats
    derivatives: Floats  # of the total, [parameter, bin]
    of_images: Floats  # the derivatives of each image, if there is a texture
    by_texture: Rows | None  # a row for each bin, with two entries for each image and two for the instrument


@dataclass(frozen=True)
class Burst:
    background: Floats  # the log rate, then any terms of its drift
    pulses: Floats = field(default_factory=lambda: np.empty((0, 4)))
    copies: Floats = field(default_factory=lambda: np.empty((0, 2)))  # rows of (delay, log flux ratio)
    texture: Texture | None = None
    blur: float = 0.0  # a Gaussian width that the copies gain, as no lens would give them

    @property
    def parameters(self) -> Floats:
        return np.concatenate([self.background, self.pulses.ravel(), self.copies.ravel()])

    def with_parameters(self, values: Floats) -> "Burst":
        first, last = len(self.background), len(self.background) + self.pulses.size
        background, pulses, copies = values[:first], values[first:last], values[last:]
        return Burst(background, pulses.reshape(-1, 4), copies.reshape(-1, 2), self.texture, self.blur)

    @property
    def durations(self) -> Floats:
        """The standard deviation of each pulse's arrival times."""
        return np.hypot(np.exp(self.pulses[:, LOG_WIDTH]), np.exp(self.pulses[:, LOG_DECAY]))

    @property
    def mean_times(self) -> Floats:
        return self.pulses[:, CENTRE] + np.exp(self.pulses[:, LOG_DECAY])

    @property
    def photons(self) -> Floats:
        return np.exp(self.pulses[:, LOG_PHOTONS])

    @property
    def typical_duration(self) -> float:
        """That of the pulse in which the typical photon arrives."""
        return float(np.exp(np.average(np.log(self.durations), weights=self.photons)))

    @property
    def pulses_of_images(self) -> list[Floats]:
        copied = self.pulses
        if self.blur:
            copied = copied.copy()
            copied[:, LOG_WIDTH] = np.log(np.hypot(np.exp(copied[:, LOG_WIDTH]), self.blur))
        return [self.pulses, *(copied + np.array([ratio, delay, 0, 0]) for delay, ratio in self.copies)]

    def unrelated(self) -> "Burst":
        """The same pulses, with each copy as a pulse in its own right."""
        return Burst(self.background, np.vstack(self.pulses_of_images), texture=self.texture)

    def dimmed(self, factor: float) -> "Burst":
        background, pulses = self.background.copy(), self.pulses.copy()
        background[0] += np.log(factor)
        pulses[:, LOG_PHOTONS] += np.log(factor)
        return replace(self, background=background, pulses=pulses)

    def expected(self, bins: BurstBins) -> Expected:
        terms, texture, times = len(self.background), self.texture, bins.times
        first_copy, count = terms + self.pulses.size, 1 + len(self.copies)
        apart = bool(texture or self.blur)
        parts = np.zeros((count if apart else 1, first_copy + self.copies.size, len(times)))
        background = np.exp(self.background @ bins.cosines[:terms]) * bins.exposures
        throughput, images, by_texture = bins.throughput, np.empty((count, len(times))), []
        if swells := texture and texture.swells and texture.at(1, times):
            background *= (swell := np.exp(swells[0]))
            throughput = throughput * swell if bins.dims_source else throughput
        delays = np.append(0, self.copies[:, DELAY]) * (not self.blur)  # a blur leaves no texture to repeat
        for index, pulses in enumerate(self.pulses_of_images):
            factors, part = throughput, parts[index * apart]
            if texture:
                levels, slopes, columns, shares = texture.at(0, times - delays[index])
                factors = factors * np.exp(levels)
            images[index], by_delay = add_image(pulses, times, bins.widths, factors, part[terms:first_copy])
            if self.blur:
                part[terms + LOG_WIDTH : first_copy : 4] *= np.exp(2 * (self.pulses - pulses)[:, [LOG_WIDTH]])
            if texture:
                by_delay -= images[index] * slopes * (not self.blur)
                by_texture.append((columns, shares * images[index]))
            if index:
                part[first_copy + 2 * index - 2 :][:2] = by_delay, images[index]
        derivatives, total = parts.sum(axis=0) if apart else parts[0], background + images.sum(axis=0)
        derivatives[:terms] = background * bins.cosines[:terms]
        if swells:
            by_texture.append((swells[2], swells[3] * (total if bins.dims_source else background)))
        rows = Rows(*map(np.vstack, zip(*by_texture, strict=True))) if texture else None
        return Expected(background, images, total, derivatives, parts, rows)
