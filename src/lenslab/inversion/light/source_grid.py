"""Pixels and a prior that suit a source, from an earlier estimate of it."""

import numpy as np
from scipy import ndimage

from lenslab.arrays import Floats
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.light.source_frame import Focus, SourceMesh
from lenslab.inversion.linear.evidence import LinearSolution, SourcePrior

FAINTEST = 2.0  # standard deviations of a pixel, at the outermost contour of the source
DETECTED = 3.5  # standard deviations that a separate piece of the source must reach
MARGIN = 2  # pixels of the mesh on which the source was found, for wings below that contour
MIN_SIDE = 12  # pixels: fewer could not follow a change in the lens
SMOOTHING = 0.7  # pixels, so that no outline follows a single noisy one
CORRELATION_LENGTH = 1.5  # pixels: the envelope carries the large scales
# How bright the prior lets the source be where none has been seen: the smaller of this share of its peak,
# and this many times the noise of an image pixel.
ENVELOPE_FLOOR, UNSEEN = 0.02, 2.0


def mesh_around(
    solution: LinearSolution, found_on: SourceMesh, pixels: int, finest: float, cut: float, core: float = 0.0
) -> SourceMesh:
    """About `pixels` pixels, none smaller than `finest`, over the significant part of a source.

    Wings fainter than `cut` times the peak are left out. With a `core`, as a share of the width that is
    covered, the pixels crowd round the peak.
    """
    source = ndimage.gaussian_filter(solution.source, SMOOTHING, mode="constant")
    significance = source / solution.source_uncertainty
    peak = significance.max()
    pieces, _ = ndimage.label((significance >= min(FAINTEST, peak / 3)) & (source >= cut * source.max()))
    lit = np.isin(pieces, pieces[(pieces > 0) & (significance >= min(DETECTED, peak / 2))])
    lit.flat[source.argmax()] = True

    positions, margin = np.array(found_on.grid.points())[:, lit], MARGIN * found_on.grid.pixel_scale
    corners = np.transpose([positions.min(axis=1) - margin, positions.max(axis=1) + margin])
    corners = np.array(found_on.focus.spread(*corners) if found_on.focus else corners)
    focus = None
    if core:
        focus = Focus(*found_on.peak(source), core * float(np.sqrt(np.diff(corners).prod())))
        corners = np.array(focus.squeeze(*corners))
    sides = np.diff(corners).ravel()
    scale = max(float(np.sqrt(sides.prod() / pixels)), finest)
    columns, rows = np.ceil(sides / scale).clip(MIN_SIDE).astype(int).tolist()
    return SourceMesh(Grid((rows, columns), scale, tuple(corners.mean(axis=1).tolist())), focus)


def prior_following(source: Floats, found_on: SourceMesh, mesh: SourceMesh, weights: Floats) -> SourcePrior:
    """A prior on `mesh` that allows structure where an earlier `source` was bright and little elsewhere.

    Outskirts far freer than the noise of the image's `weights` would reward any lens that hides them.
    """
    outline = found_on.read(ndimage.gaussian_filter(source, SMOOTHING, mode="constant"), *mesh.points())
    peak, noise = outline.max() or 1.0, np.median(weights[weights > 0]) ** -0.5
    return SourcePrior(outline / peak + min(ENVELOPE_FLOOR, UNSEEN * noise / peak), CORRELATION_LENGTH)
