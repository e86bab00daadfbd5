"""The noise as the blank sky shows it: its level, and the correlation that drizzling leaves."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lenslab.arrays import Bools, Floats
from lenslab.scatter import robust_scatter

LAGS = range(1, 7)  # pixels between the terms of a difference: the fewer, the less of the galaxies survives
LEAST_SHARE = 1 / 3  # of a pixel's variance that differences must keep, or its correction would be a guess
FADED = 0.1  # a correlation below which noise is no longer told from the faint structure of galaxies
LONGEST_CORRELATION = 12  # pixels: twice that of ground-based images resampled to Euclid's pixels
SKY_SMOOTHING = 6.0  # pixels: so wide that choosing the fainter half of the image does not select on noise
WIDEST = 600  # pixels: more than is ever searched, and enough for the level to 1%
MIN_SAMPLE = 200  # differences, which give the level to 5%
LEAST_PRECISION = 0.1  # with fewer independent patches than gives this, a galaxy's structure passes for noise
OUTLIER = 4.0  # standard deviations
MOST_OUTLIERS = 0.05  # of the differences: more means that they are structure, and not noise
DYNAMIC_RANGE = 1e6  # of a detector: scatter further below the peak is a computer's rounding
SIGNIFICANT = 3.0  # standard errors
_QUARTILE_OF_ABS_NORMAL = 0.31864


class SkyNoise(NamedTuple):
    """In units of the noise map."""

    scatter: float  # the standard deviation of one pixel
    inflation: float  # how much more a sum over many pixels scatters than if they were independent
    precision: float  # the relative standard error of `extended`

    @property
    def extended(self) -> float:
        """The independent noise that would leave extended structure as uncertain."""
        return self.scatter * self.inflation


def measure_sky(image: Floats, noise: Floats | float, usable: Bools) -> SkyNoise | None:
    """None if the image shows too little sky, or no noise, as a simulation may not.

    Second differences down the columns remove smooth light. Resampling acts on each axis alone, so they keep
    the noise's correlation along the rows; and likewise with the axes exchanged.
    """
    middle = tuple(slice(max(side - WIDEST, 0) // 2, (side + WIDEST) // 2) for side in image.shape)
    image, noise, usable = image[middle], np.broadcast_to(noise, image.shape)[middle], usable[middle]
    image, noise = np.where(usable, image, 0.0), np.where(usable, noise, 1.0)
    blank = ndimage.maximum_filter(image, 3) == ndimage.minimum_filter(image, 3)
    sky = _fainter_half(image, usable & ~blank)
    for lag in LAGS:
        measured = _at_lag(image, noise, sky, lag)
        if (
            measured
            and measured.precision < LEAST_PRECISION
            and DYNAMIC_RANGE * measured.scatter > np.abs(image / noise).max()
        ):
            return measured
    return None


def pixel_scatter(image: Floats, noise: Floats | float, usable: Bools) -> float | None:
    """`SkyNoise.scatter` or, where galaxies fill the image, a rough value from its smoothest quarter."""
    if sky := measure_sky(image, noise, usable):
        return sky.scatter
    pixels = np.where(usable, image / noise, np.nan)
    sizes = np.abs(np.concatenate([np.diff(pixels, 2, axis).ravel() for axis in (0, 1)]))
    sizes = sizes[sizes > 0]  # blank borders and saturated cores hold no noise
    return (
        float(np.quantile(sizes, 0.25) / _QUARTILE_OF_ABS_NORMAL / np.sqrt(6))
        if len(sizes) >= MIN_SAMPLE
        else None
    )


def _at_lag(image: Floats, noise: Floats, sky: Bools, lag: int) -> SkyNoise | None:
    """None if the correlation reaches beyond `lag`, so that the differences miss much of the noise."""
    down, across = _differences(image, noise, sky, lag), _differences(image.T, noise.T, sky.T, lag)
    if down is None or across is None:
        return None
    along_rows, along_columns = _correlations(down), _correlations(across)
    if along_rows is None or along_columns is None:
        return None
    shares = [1 - 4 / 3 * rho[lag] + rho[2 * lag] / 3 for rho in (along_columns, along_rows)]
    if min(shares) < LEAST_SHARE or max(along_rows[lag + 1], along_columns[lag + 1]) > FADED:
        return None
    scatter = np.sqrt(np.mean(np.divide([np.nanmean(down**2), np.nanmean(across**2)], shares)))
    inflation = float(np.sqrt((2 * along_rows.sum() - 1) * (2 * along_columns.sum() - 1)))
    return SkyNoise(float(scatter), inflation, inflation / float(np.sqrt(np.isfinite(down).sum())))


def _fainter_half(image: Floats, usable: Bools) -> Bools:
    """Or all of an image so small that half would be too few."""
    if usable.sum() < 3 * MIN_SAMPLE:
        return usable
    share = ndimage.gaussian_filter(usable.astype(float), SKY_SMOOTHING)
    smooth = ndimage.gaussian_filter(image * usable, SKY_SMOOTHING) / share.clip(1e-3)
    return usable & (smooth <= np.median(smooth[usable]))


def _differences(image: Floats, noise: Floats, sky: Bools, lag: int) -> Floats | None:
    """Second differences down the columns, with unit variance if the map is right. NaN off the sky."""
    pixels = np.where(sky, image, np.nan)
    below, middle, above = slice(None, -2 * lag), slice(lag, -lag), slice(2 * lag, None)
    expected = np.sqrt(noise[below] ** 2 + 4 * noise[middle] ** 2 + noise[above] ** 2)
    differences = (pixels[below] - 2 * pixels[middle] + pixels[above]) / expected
    sizes = np.abs(differences[np.isfinite(differences)])
    if len(sizes) < MIN_SAMPLE:
        return None
    outliers = np.abs(differences) >= OUTLIER * robust_scatter(sizes)
    if outliers.sum() > MOST_OUTLIERS * len(sizes):
        return None
    return np.where(outliers, np.nan, differences)


def _correlations(differences: Floats) -> Floats | None:
    """Along the rows, by lag, and 0 once they fade or are lost in their errors. None if they never do."""
    correlations = np.r_[1.0, np.zeros(LONGEST_CORRELATION)]
    for lag in range(1, LONGEST_CORRELATION + 1):
        left, right = differences[:, :-lag], differences[:, lag:]
        both = np.isfinite(left + right)
        if both.sum() < MIN_SAMPLE / 2:
            return correlations
        left, right = left[both], right[both]
        correlation = 2 * (left @ right) / (left @ left + right @ right)
        # Bartlett's error, doubled in variance because neighbouring differences share pixels.
        error = np.sqrt(2 * (2 * correlations @ correlations - 1) / len(left))
        if correlation < (SIGNIFICANT if lag == 1 else 1) * error:
            return correlations
        correlations[lag] = correlation
        if correlation < FADED:
            return correlations
    return None
