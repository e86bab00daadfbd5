"""One round of refinement, under the present lens.

It finds the source on a wide grid, tells neighbours from lensed features, refits the unlensed light, and
places a finer mesh round the source.
"""

from dataclasses import replace

import numpy as np

from lenslab.arrays import Bools, Floats
from lenslab.inversion.fit.foreground import Foreground
from lenslab.inversion.fit.state import ARC_ERROR, FitState
from lenslab.inversion.imaging.grid import Grid
from lenslab.inversion.light.departures import psf_errors, registration_errors
from lenslab.inversion.light.source_frame import SourceFrame, SourceMesh
from lenslab.inversion.light.source_grid import mesh_around, prior_following
from lenslab.inversion.linear.evidence import SourcePrior
from lenslab.inversion.mass.lens_equation import trace
from lenslab.inversion.model.image_model import ImageFit, ImageModel
from lenslab.inversion.model.lens_model import ModelFit
from lenslab.inversion.search.galaxy import GALAXY_ERROR
from lenslab.inversion.threads import Mapper

WIDE_SIDE = 28  # pixels of the grid on which the source is first found
PIXELS_PER_FREEDOM = 8  # source pixels for each degree of freedom that the data have decided so far
FINEST_PIXEL = 0.15  # of the source, in image pixels
EARLY_PIXELS, FINAL_PIXELS = (400, 900), (600, 1600)  # the least and the most
# The share of the source's peak at which its wings are cut off, and the core of the mesh's focus, if any.
# In the end the evidence decides whether faint wings and a sharp peak are worth coarser pixels between.
EARLY_LAYOUTS, FINAL_LAYOUTS = ((0.01, 0.2),), ((0.0, 0.08), (0.0, 0.3), (0.05, 0.0))
MISSING_COUNTER_IMAGE = 16.0  # in chi-squared: what a feature must gain as a neighbour, over being lensed

# In Einstein radii.
WIDE_REACH = (0.75, 1.3)  # limits on the half-width of the wide grid
SOURCE_REACH = 0.6  # how far from the source's middle a feature may land and yet be part of it
OUTER = 1.2  # beyond this radius, a feature may be called a neighbour before the lens is well known


def one_round(
    state: FitState, mapper: Mapper, final: bool, shifted: bool = False
) -> tuple[ModelFit, FitState]:
    """The source under the present lens, and the state with the unlensed light refitted."""
    wide, foreground = _wide_fit(state.with_leftovers(), mapper)
    state = replace(state, foreground=_refitted(foreground, state, state.arcs if state.fit else wide.arcs))
    return _fine_fit(state, wide, final, shifted, mapper), state


def _wide_fit(state: FitState, mapper: Mapper) -> tuple[ImageFit, Foreground]:
    """A coarse source over every place where it could be, and the foreground that it cannot replace.

    A feature that lands near the source counts as part of it, unless its counter-image is missing.
    """
    lens, values, image_grid = state.space.lens(state.vector), state.values, state.region.grid
    radius = state.space.main.radius
    rays = np.reshape(trace(lens, *image_grid.points()), (2, -1))
    middle = np.average(rays, axis=1, weights=state.arcs.ravel() ** 2 + np.finfo(float).tiny)
    reach = max(radius * np.clip(1.1 * state.source_reach / radius, *WIDE_REACH), 3 * image_grid.pixel_scale)
    grid = Grid((WIDE_SIDE, WIDE_SIDE), 2 * reach / WIDE_SIDE, tuple(middle))
    frame = SourceFrame.of(image_grid, state.arcs, lens, SourceMesh(grid))
    prior = SourcePrior(np.ones(grid.shape))
    observation = state.tolerant(GALAXY_ERROR, ARC_ERROR)

    x, y = np.reshape([(component.x, component.y) for component in state.foreground.neighbours], (-1, 2)).T
    landing_x, landing_y = trace(lens, x, y)
    pixels = grid.nearest(landing_x, landing_y)

    def beside(kept: Bools) -> ImageFit:
        band = ImageModel(
            observation, state.foreground.keeping(kept.tolist()).templates(state.space.main), frame, prior
        )
        return band.solve(lens).adapted(clumps=pixels[~kept & (pixels >= 0)])

    distant = np.hypot(landing_x - middle[0], landing_y - middle[1]) > SOURCE_REACH * radius
    outer = np.hypot(x - values["centre_x"], y - values["centre_y"]) > OUTER * radius
    doubtful = np.flatnonzero(~distant & (outer | (state.fit is not None)))
    fit, *trials = mapper(beside, [distant, *(distant | np.eye(len(x), dtype=bool)[doubtful])])
    kept = distant.copy()
    kept[doubtful] = [trial.chi2 < fit.chi2 - MISSING_COUNTER_IMAGE for trial in trials]
    return (fit if (kept == distant).all() else beside(kept)), state.foreground.keeping(kept.tolist())


def _refitted(foreground: Foreground, state: FitState, arcs: Floats) -> Foreground:
    error = np.hypot(GALAXY_ERROR / 3 * foreground.galaxy_image, ARC_ERROR * arcs)
    return Foreground.fitted(
        state.region.tolerating(error).minus(arcs), foreground.galaxy, foreground.neighbours
    )


def _fine_fit(state: FitState, wide: ImageFit, final: bool, shifted: bool, mapper: Mapper) -> ModelFit:
    """The source on a grid of its own size. The `final` one no longer makes allowance for a wrong lens.

    A `shifted` band may be slightly out of register.
    """
    observation = (
        state.tolerant(state.galaxy_error(), 0) if final else state.tolerant(GALAXY_ERROR, ARC_ERROR)
    )
    templates = state.foreground.templates(state.space.main)
    if final:
        templates = templates.with_psf_errors(psf_errors(state.arcs, state.region.resolution))
    if shifted:
        errors = registration_errors(state.arcs, state.region.grid, state.space.main)
        templates = templates.with_psf_errors(errors)

    def on(mesh: SourceMesh) -> ModelFit:
        frame = SourceFrame.of(state.region.grid, wide.arcs, state.space.lens(state.vector), mesh)
        prior = prior_following(wide.source, wide.mesh, mesh, observation.weights)
        fit = ModelFit.of(state.space, state.vector, ImageModel(observation, templates, frame, prior))
        return fit.adapted() if final else fit

    limits, layouts = (FINAL_PIXELS, FINAL_LAYOUTS) if final else (EARLY_PIXELS, EARLY_LAYOUTS)
    pixels = int(np.clip(PIXELS_PER_FREEDOM * (state.fit or wide).solution.effective_pixels, *limits))
    finest = FINEST_PIXEL * state.region.grid.pixel_scale
    meshes = dict.fromkeys(
        mesh_around(wide.solution, wide.mesh, pixels, finest, *layout) for layout in layouts
    )
    return min(mapper(on, meshes), key=lambda fit: fit.marginal_cost)
