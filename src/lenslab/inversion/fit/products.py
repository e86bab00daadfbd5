"""From a posterior to the result that the user sees, on the user's own pixels."""

from collections.abc import Sequence

import numpy as np

from lenslab.arrays import Bools, Floats
from lenslab.inversion.fit.posterior import LensPosterior
from lenslab.inversion.fit.result import LensFit
from lenslab.inversion.fit.source_summary import magnification, on_plain_grid
from lenslab.inversion.fit.state import FitState
from lenslab.inversion.fit.verdicts import Verdict
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.model.image_model import ImageFit
from lenslab.inversion.search.candidates import CandidateLens


def lens_fit(
    whole: Observation,
    noise_factor: float,
    candidates: Sequence[CandidateLens],
    state: FitState,
    posterior: LensPosterior,
    method: str,
    band: ImageFit,
    scatter: Floats,
    notes: Sequence[str],
) -> LensFit:
    """`band` holds the source to report, and `scatter` is that of its pixels.

    The fit multiplied the noise of `whole` by `noise_factor`. `notes` are warnings that are no doubts.
    """
    fit, samples, converged = posterior
    field = candidates[0].galaxy.field
    fitted, lens_light, arcs = _on_whole_image(whole, band, state)
    residuals = whole.minus(lens_light + arcs).image * np.sqrt(whole.weights)
    freedom = fitted.sum() - band.parameter_count - len(fit.vector)
    reduced_chi2 = float(np.sum(residuals[fitted] ** 2) / max(freedom, 1))
    uncertainties = {name: float(np.std(drawn - drawn[0])) for name, drawn in samples.items()}

    against_sky = reduced_chi2 / noise_factor**2
    verdict = Verdict(fit, candidates, against_sky, uncertainties["einstein_radius"], converged)
    doubts, (source_grid, source, source_uncertainty) = verdict.doubts, on_plain_grid(band, scatter)
    return LensFit(
        mass=fit.space.model.name,
        method=method,
        parameters={**fit.values, "magnification": magnification(band)},
        uncertainties=uncertainties,
        units={**fit.space.model.units, "magnification": ""},
        reduced_chi2=reduced_chi2,
        log_evidence=sum(band.log_evidence for band in fit.bands),
        secure=not doubts,
        poor_fit=verdict.misfit is not None,
        at_bounds=fit.space.at_bounds(fit.vector),
        warnings=(*doubts, *notes),
        lens=fit.space.lens(fit.vector),
        lens_model=fit.model,
        samples=samples,
        source_grid=source_grid,
        source=source,
        source_uncertainty=source_uncertainty,
        observation=field,
        grid=whole.grid,
        image=whole.image,
        fitted=fitted,
        lensed_source=arcs,
        lens_light=lens_light,
        residuals=residuals,
    )


def _on_whole_image(whole: Observation, band: ImageFit, state: FitState) -> tuple[Bools, Floats, Floats]:
    """Which pixels were fitted, the unlensed light and the arcs, in the shape of the user's image."""
    region = state.region
    arcs = band.arcs + state.wings + band.psf_correction
    lens_light = state.foreground.light.extrapolated(whole.camera)
    lens_light[whole.grid.window_of(region.grid)] = band.unlensed - band.psf_correction
    fitted = whole.grid.holding(region.weights > 0, region.grid)
    return fitted, lens_light, whole.grid.holding(arcs, region.grid)
