"""What the user should be told about a fit, beyond its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lenslab.inversion.model.lens_model import ModelFit
from lenslab.inversion.search.candidates import LIKELY, CandidateLens, same_size

# What makes a fit poor.
POOR_CHI2 = 1.5  # reduced, against the calibrated noise
POOR_ARCS = 2.0  # root-mean-square significance of the residuals on the arcs; noise alone gives 1
ON_ARCS = 0.1  # of their peak

# What a secure fit needs.
# The least gain in chi-squared, and the least share of the arcs' whole gain, from lopsided light.
LOPSIDED, LOPSIDED_SHARE = 30.0, 0.25
CLOSE_RIVAL = 0.1  # the odds, against the best lens's, at which one of another size is a real alternative
LOOSE_RADIUS = 0.05  # its fractional error: a third of what would make a catalogue's entry wrong
UNLIKELY_MASS = 25.0  # -2 log-prior, which fewer than one real lens in 100 exceeds


@dataclass(frozen=True, eq=False)
class Verdict:
    """`candidates` are the search's."""

    fit: ModelFit
    candidates: Sequence[CandidateLens]
    reduced_chi2: float  # against the calibrated noise
    radius_error: float
    converged: bool

    @property
    def misfit(self) -> str | None:
        """Why the fit is poor, if it is."""
        band, found = self.fit.first, self.candidates[0].values
        on_arcs = band.arcs >= ON_ARCS * band.arcs.max()
        leftover = float(np.sqrt(np.mean(band.residual.significance()[on_arcs] ** 2)))
        if not same_size(self.fit.values, found):
            return f"the image suggests an Einstein radius near {found['einstein_radius']:.2g}"
        if self.reduced_chi2 > POOR_CHI2:
            return f"the residuals are {np.sqrt(self.reduced_chi2):.1f} times the noise"
        if leftover > POOR_ARCS:
            return f"the residuals on the arcs are {leftover:.1f} times the noise"
        return None

    @property
    def doubts(self) -> list[str]:
        """One line for each reason not to take the fit unseen."""
        fit, (best, *rivals) = self.fit, self.candidates
        arcs = best.galaxy.field.grid.holding(fit.first.arcs, fit.first.band.observation.grid)
        total, lopsided = best.structure.lopsided(arcs)
        lines = [f"poor fit: {misfit}"] if (misfit := self.misfit) else []
        lines += [f"{name} ended at its bound" for name in fit.space.at_bounds(fit.vector)]
        if best.log_odds < LIKELY:
            lines.append("weak detection: unrelated galaxies would explain the image about as well as a lens")
        elif lopsided < max(LOPSIDED, LOPSIDED_SHARE * total):
            lines.append("symmetric: the arcs could be the galaxy's own ring or spiral arms")
        if best.galaxy.is_negative:
            lines.append("negative: the image's strongest features are darker than its sky")
        close = (rival.values for rival in rivals if np.exp(rival.log_odds - best.log_odds) > CLOSE_RIVAL)
        if rival := next((rival for rival in close if not same_size(rival, fit.values)), None):
            radius = rival["einstein_radius"]
            lines.append(f"ambiguous: a lens of Einstein radius {radius:.2g} fits the image about as well")
        if self.radius_error > LOOSE_RADIUS * fit.values["einstein_radius"]:
            lines.append("loose: the images leave the Einstein radius uncertain")
        if fit.space.surprise(fit.vector) > UNLIKELY_MASS:
            lines.append("unusual mass: its centre, shape or shear is far from what the light suggests")
        if not self.converged:
            lines.append("not converged: a solver ran out of steps")
        return lines
