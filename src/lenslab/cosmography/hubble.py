"""The time-delay distance and H0 of one lens."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logsumexp

from lenslab.arrays import Floats
from lenslab.cosmography.assumptions import Assumptions
from lenslab.cosmography.delays import Delays
from lenslab.cosmography.distances import H0, OMEGA_M
from lenslab.cosmography.matching import CONFLICT, Match, matches
from lenslab.cosmography.physical import days_per_square_arcsecond
from lenslab.cosmography.posterior import H0_GRID, H0Posterior
from lenslab.delay.data.light_curve import LightCurve
from lenslab.delay.result import DelayFit
from lenslab.errors import InputError
from lenslab.inversion.fit.result import LensFit
from lenslab.inversion.point_images.quasar import Quasar
from lenslab.progress import Progress, silent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RIVAL = 0.05  # the probability at which another match is worth naming
AT_EDGE = 0.01  # of the posterior's peak


@dataclass(frozen=True, eq=False, repr=False)
class H0Fit:
    """H0 is in km/s/Mpc and the distance in Mpc. If the delays conflict with the lens, each is None."""

    quasar: Quasar
    delays: Delays
    assumptions: Assumptions
    mass: str  # the profile on which it all depends
    lens: LensFit | None = None
    curves: DelayFit | None = None

    @cached_property
    def matches(self) -> list[Match]:
        """Of curves to images, the most probable first."""
        scales = days_per_square_arcsecond(self.assumptions.distances) * H0 / H0_GRID
        return matches(self.quasar, self.delays, scales)

    @property
    def match(self) -> dict[str, str]:
        """For each curve, its image."""
        return self.matches[0].images

    @cached_property
    def match_probabilities(self) -> Floats:
        evidence = np.array([match.log_evidence for match in self.matches])
        return np.exp(evidence - logsumexp(evidence))

    @cached_property
    def conflict(self) -> str | None:
        """How the delays disagree with the lens, if they do."""
        best = self.matches[0]
        if best.p_value < CONFLICT:
            (days, covariance), (predicted, errors) = self.delays.after_first, best.predicted
            worst = int(
                np.argmax(np.abs(days - predicted[1:]) / np.sqrt(covariance.diagonal() + errors[1:] ** 2))
            )
            return (
                f"the lens cannot make these delays (chi-squared {best.chi2:.0f}): "
                f"{self.delays.names[worst + 1]} is {days[worst]:.1f} days after {self.delays.names[0]}, "
                f"and it predicts {predicted[worst + 1]:.1f}"
            )
        if self._without_kappa.density[[0, -1]].max() > AT_EDGE * self._without_kappa.density.max():
            return f"the lens and the delays do not hold H0 between {H0_GRID[0]:.0f} and {H0_GRID[-1]:.0f}"
        return None

    @cached_property
    def posterior(self) -> H0Posterior | None:
        """Over all the matches and the external convergence."""
        return None if self.conflict else self._without_kappa.behind_sheet(*self.assumptions.kappa_ext)

    @property
    def h0(self) -> float | None:
        return self.posterior.h0[0] if self.posterior else None

    @property
    def h0_error(self) -> float | None:
        return self.posterior.h0[1] if self.posterior else None

    @property
    def time_delay_distance(self) -> float | None:
        return self._distance[0]

    @property
    def time_delay_distance_error(self) -> float | None:
        return self._distance[1]

    @property
    def secure(self) -> bool:
        """Whether the lens is, the delays agree with it, and every likely match gives much the same H0."""
        if not self.posterior or (self.lens and not self.lens.secure):
            return False
        h0, error = self.posterior.h0
        return all(abs(rival["h0"] - h0) < error / 2 for rival in self._rivals())

    @property
    def warnings(self) -> tuple[str, ...]:
        inherited = *self.delays.warnings, *(self.lens.warnings if self.lens else ())
        if self.conflict:
            return (f"conflict: {self.conflict}", *inherited)
        rivals = (
            f"another match would do ({rival['probability']:.0%}): "
            f"{spelt(rival['match'])}, for H0 {rival['h0']:.0f}"
            for rival in self._rivals()
        )
        return (*rivals, *inherited)

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        best, (days, covariance) = self.matches[0], self.delays.after_first
        columns = np.array(
            [np.r_[0, days], np.sqrt(np.r_[0, covariance.diagonal()]), *best.predicted]
        ).T.tolist()
        keys = ("delay", "delay_error", "predicted_delay", "predicted_delay_error")
        return {
            "h0": self.h0,
            "h0_error": self.h0_error,
            "h0_interval": list(self.posterior.interval) if self.posterior else [None, None],
            "time_delay_distance": self.time_delay_distance,
            "time_delay_distance_error": self.time_delay_distance_error,
            "secure": self.secure,
            "conflict": self.conflict,
            "delay_chi2": best.chi2,
            "delay_p_value": best.p_value,
            "curves": [
                {"curve": curve, "image": image, **dict(zip(keys, row, strict=True))}
                for (curve, image), row in zip(self.match.items(), columns, strict=True)
            ],
            "match_probability": float(self.match_probabilities[0]),
            "other_matches": [] if self.conflict else self._rivals(),
            **self.assumptions.summary(),
            "assumes": self.assumptions.in_words(self.mass),
            "warnings": list(self.warnings),
        }

    def plot(self) -> "Figure":
        """The curves, the model of the image, the arrival-time surface and the posterior."""
        from lenslab.plots.h0_fit import plot_h0_fit

        return plot_h0_fit(self)

    def __repr__(self) -> str:
        if self.conflict:
            return f"H0Fit(conflict: {self.conflict})"
        assumed = self.assumptions.in_words(self.mass)
        return f"H0Fit({self.h0:.1f} ± {self.h0_error:.1f} km/s/Mpc, assuming {assumed})"

    @cached_property
    def _without_kappa(self) -> H0Posterior:
        return H0Posterior.of(logsumexp([match.log_likelihood for match in self.matches], axis=0))

    @property
    def _distance(self) -> tuple[float, float] | tuple[None, None]:
        if not self.posterior:
            return None, None
        return self.posterior.of_quantity(
            self.assumptions.distances.time_delay.to_value("Mpc") * H0 / H0_GRID
        )

    def _rivals(self) -> list[dict[str, Any]]:
        return [
            {
                "match": match.images,
                "probability": float(probability),
                "h0": H0Posterior.of(match.log_likelihood).behind_sheet(*self.assumptions.kappa_ext).h0[0],
            }
            for match, probability in zip(self.matches[1:], self.match_probabilities[1:], strict=True)
            if probability > RIVAL
        ]


def spelt(match: Mapping[str, str]) -> str:
    return ", ".join(f"{curve} is image {image}" for curve, image in match.items())


def measure_h0(
    lens: LensFit,
    delays: Delays | DelayFit | Mapping[str, LightCurve],
    redshifts: tuple[float, float],
    *,
    omega_m: float = OMEGA_M,
    kappa_ext: tuple[float, float] = (0.0, 0.0),
    progress: Progress = silent,
) -> H0Fit:
    """H0 from a fitted quasar and its delays, in a flat universe.

    lens: from `fit_lens`, usually with `mass="power-law"`.
    delays: light curves by name, their fit from `estimate_delay`, or `Delays`. Any names will do.
    redshifts: of the lens and of the source.
    kappa_ext: the mean and the standard deviation of the external convergence, which no image can measure.
    """
    if lens.quasar is None:
        raise InputError("H0 needs a lensed quasar, and this fit has no point images")
    assumptions = Assumptions(*redshifts, omega_m, kappa_ext)
    if isinstance(delays, Mapping):
        from lenslab.delay.estimate import estimate_delay  # slow to import

        if len(delays) < 2:
            raise InputError(f"a delay needs the light curves of two images, got {len(delays)}")
        delays = estimate_delay(*(curve.named(name) for name, curve in delays.items()), progress=progress)
    curves, measured = (delays, Delays.of(delays)) if isinstance(delays, DelayFit) else (None, delays)
    fit = H0Fit(lens.quasar, measured, assumptions, lens.mass, lens, curves)
    _ = fit.matches  # so that delays which fit no images are refused here
    return fit
