"""Find the lens and the source in an image, with no starting guess."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from lenslab.errors import InputError
from lenslab.inversion.fit.evolved_source import evolved_source
from lenslab.inversion.fit.posterior import explore_posterior
from lenslab.inversion.fit.products import lens_fit
from lenslab.inversion.fit.refine import refine, with_bands
from lenslab.inversion.fit.registration import registered
from lenslab.inversion.fit.result import LensFit
from lenslab.inversion.fit.second_look import reconsidered
from lenslab.inversion.fit.smooth_body import with_bodies
from lenslab.inversion.imaging.distortion import Distortion
from lenslab.inversion.imaging.inputs import calibrated, observe, search_reach, search_window, with_whole_psf
from lenslab.inversion.imaging.noise import NoiseCalibration
from lenslab.inversion.imaging.observation import Observation
from lenslab.inversion.mass.constraints import Constraints, StatedPriors
from lenslab.inversion.mass.model import MassModel
from lenslab.inversion.mass.parameter import Range, Values
from lenslab.inversion.mass.profile import Mass
from lenslab.inversion.mass.space import Deflector
from lenslab.inversion.model.image_model import ImageFit
from lenslab.inversion.quasar.configuration import find_quasar
from lenslab.inversion.quasar.result import fit_quasar
from lenslab.inversion.search.bands import search_bands
from lenslab.inversion.threads import thread_map
from lenslab.progress import Progress, silent

METHODS = ("linear", "ga")


class NoLensError(InputError):
    """The image shows nothing that a lens explains better than unrelated galaxies do."""


def fit_lens(
    image: ArrayLike,
    noise: ArrayLike | None = None,
    psf: ArrayLike | None = None,
    *,
    pixel_scale: float,
    mask: ArrayLike | None = None,
    distortion: Distortion | None = None,
    other_bands: Sequence[Observation] = (),
    mass: str | Mass = "sie",
    method: str = "linear",
    fixed: Values | None = None,
    bounds: Mapping[str, Range] | None = None,
    priors: StatedPriors | None = None,
    start: Values | None = None,
    positions: ArrayLike | None = None,
    assume_lens: bool = False,
    quasar: bool | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> LensFit:
    """Fit the mass of the lens near the middle of `image` [y, x], its light and a pixel source.

    `noise` is the standard deviation of each pixel, or of all; without it the sky's scatter is used.
    `pixel_scale` is in arcseconds. Where `mask` is not 0, pixels are left out.
    `distortion` places pixels that are not square; `read_lens_images` takes it from a WCS.
    `other_bands`, each made by `observe`, share the mass. The result shows the light of `image` alone.
    `mass` names a profile, such as "sie", "power-law" or "piep", or a sum of them, such as "sie+sie".
    `fixed` and `bounds` constrain its parameters by name, such as `fixed={"shear": 0}`.
    `priors` replace theirs, each by a mean and a width or by a distribution of `scipy.stats`.
    `start` gives rough values of any of them. A lens given as `mass` is both the model and its start.
    `positions` are the (x, y) of two or more images of the source, in arcseconds from the image's middle.
    `assume_lens` returns the best model however weak it is, as do a start, positions or limits on a length.
    `quasar` true insists on point images, and false ignores them. By default any that are seen are fitted.
    `method` "ga" evolves the final source, from this `seed`, in place of the "linear" solution.

    Raises NoLensError for an image without a lens, and InputError for input that cannot be used.
    """
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, got {method!r}")
    if seed < 0:
        raise InputError(f"seed must be at least 0, got {seed}")
    model, values = MassModel.of(mass) if isinstance(mass, Mass) else (MassModel.named(mass), {})
    constraints = Constraints.checked(model, fixed, bounds, priors, {**values, **(start or {})}, positions)
    whole = observe(image, noise, psf, mask, pixel_scale, distortion)

    with thread_map() as mapper:
        progress("Searching for a lens", 0.0)
        field, calibration = calibrated(whole.cropped(search_window(whole, constraints)))
        if quasar is not False and (found := find_quasar(field, constraints)):
            lens = fit_quasar(with_whole_psf(whole, psf), field, found, constraints, progress)
            notes = _notes_on_input(calibration, noise is None, psf is None)
            if other_bands or method != "linear":
                notes.append("a quasar is fitted in the first band alone, and by the linear method")
            return replace(lens, warnings=(*lens.warnings, *notes))
        if quasar:
            cause = "none is seen" if psf is not None else "without a PSF none can be told from a galaxy"
            raise NoLensError(f"no lensed quasar found: it needs two or four point images, and {cause}")
        fields = [
            calibrated(other.cropped(search_window(other, Constraints(model))))[0] for other in other_bands
        ]
        candidates = search_bands(field, fields, constraints, mapper)
        if not (candidates[0].is_lens or assume_lens or constraints.place_the_lens):
            raise NoLensError(
                "no lens found: nothing in the image looks like several images of one source"
                " (--assume-lens gives the best model anyway)"
            )
        candidates = reconsidered(candidates, mapper)
        fit, state = refine(field, candidates, constraints, mapper, progress)
        others = [_in_register(other, fit.first, fit.space.main) for other in other_bands]
        if any(others):
            progress("Adding the other bands", 0.68)
            fit = with_bands(fit, state, list(filter(None, others)), mapper)
        unseen = [
            f"band {number} shows no arcs, and was left out"
            for number, other in enumerate(others, 2)
            if not other
        ]
        if method == "linear":
            fit = with_bodies(fit)
        progress("Measuring uncertainties", 0.75)
        posterior = explore_posterior(fit, mapper)
        band = posterior.best.first
        scatter = band.solution.source_uncertainty
        if method == "ga":
            progress("Evolving the source", 0.9)
            source, scatter = evolved_source(band, seed, mapper)
            band = band.with_source(source)
        notes = [*unseen, *_notes_on_input(calibration, noise is None, psf is None)]
        return lens_fit(whole, calibration.factor, candidates, state, posterior, method, band, scatter, notes)


def _in_register(other: Observation, first: ImageFit, lens: Deflector) -> Observation | None:
    field, _ = calibrated(other.around(lens.x, lens.y, search_reach(other.grid.pixel_scale, lens.radius)))
    return registered(field, first.arcs, first.band.observation.grid, lens)


def _notes_on_input(calibration: NoiseCalibration, without_noise: bool, without_psf: bool) -> list[str]:
    notes = []
    if without_noise:
        notes.append(
            "no noise map: the noise was estimated from the sky, and leaves out the galaxies' photon noise"
        )
    elif calibration.warning:
        notes.append(calibration.warning)
    if without_psf:
        notes.append("no PSF: the telescope was taken to be perfect")
    return notes
