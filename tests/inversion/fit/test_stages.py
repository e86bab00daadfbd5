"""The second look, the refinement and the posterior, each alone."""

from dataclasses import replace

import numpy as np
import pytest

from lenslab import Grid, Isothermal, LensModel, Shear
from lenslab.inversion.fit import posterior
from lenslab.inversion.fit.posterior import explore_posterior
from lenslab.inversion.fit.refine import refine
from lenslab.inversion.fit.second_look import reconsidered
from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.mass.model import MassModel
from lenslab.inversion.search.candidates import search
from lenslab.progress import silent
from tests.inversion.skies import MASS, SOURCE, field_of, galaxy, lensed_blob

TRUE = Isothermal(11, 0.7, 30, 1.5, -1)
ARCS = lensed_blob(MASS, SOURCE)[0]


def fit_from(lens, seed=0, **constraints):
    model = LensModel.from_parts(
        lens, [], Grid((14, 14), 0.8, SOURCE[:2]), field_of(ARCS, seed), **constraints
    )
    return model.solve(model.start)


def test_a_lens_that_pixels_move_falls_behind_one_that_they_leave():
    best = search(field_of(ARCS + galaxy(1.5, -1)), Constraints(MassModel.named("sie")), map)[0]
    lens = best.fit.space.encode({**best.values, "einstein_radius": 12.6})
    wrong = replace(best, fit=best.fit.moved(np.r_[lens, best.fit.vector[len(lens) :]]))
    first, second = reconsidered([wrong, best], map)
    assert first.values == best.values
    assert first.drift < 0.01
    assert second.drift > 0.05


def test_refinement_mends_a_wrong_lens_and_finds_a_neighbour_that_the_search_missed():
    constraints = Constraints.checked(MassModel.named("sie"), fixed={"shear": 0})
    best = search(field_of(ARCS + galaxy(1.5, -1)), constraints, map)[0]
    lens = best.fit.space.encode({**best.values, "einstein_radius": 11.4, "axis_ratio": 0.8})
    wrong = replace(best, fit=best.fit.moved(np.r_[lens, best.fit.vector[len(lens) :]]))
    field = field_of(ARCS + galaxy(1.5, -1) + galaxy(-17, 15, 1.0))
    fit, state = refine(field, [wrong], constraints, map, silent)
    assert (fit.values["einstein_radius"], fit.values["axis_ratio"]) == pytest.approx((11, 0.7), abs=0.04)
    assert any(np.hypot(other.x + 17, other.y - 15) < 1 for other in state.foreground.neighbours)


def test_samples_follow_the_posterior_as_integrated_on_a_grid():
    fixed = {"position_angle": 30, "centre_x": 1.5, "centre_y": -1}
    found = explore_posterior(fit_from(TRUE, fixed=fixed, bounds={"axis_ratio": (0.7, 1)}), map)
    drawn = np.array([found.samples[name] for name in ("einstein_radius", "axis_ratio")])
    radii = drawn[0].mean() + drawn[0].std() * np.linspace(-4, 4, 9)
    ratios = 0.7 + drawn[1].std() * (np.arange(12) + 0.5) * 0.6
    points = np.reshape(np.meshgrid(radii, ratios), (2, -1))
    logs = np.array([found.best.model.log_posterior(point) for point in points.T])
    weights = np.exp(logs - logs.max())
    widths = np.sqrt(np.cov(points, aweights=weights, ddof=0).diagonal())
    assert drawn[1].min() >= 0.7
    np.testing.assert_allclose(drawn.std(axis=1), widths, rtol=0.2)
    assert np.all(np.abs(drawn.mean(axis=1) - np.average(points, 1, weights)) < 0.3 * widths)


def test_errors_are_calibrated():
    """Halved errors would give 4, and doubled ones 0.25."""
    pulls = []
    for seed in range(10):
        best, samples, _ = explore_posterior(fit_from(TRUE, seed), map)
        pulls += [
            (best.values[name] - getattr(TRUE, name)) / samples[name].std() for name in TRUE.parameters()
        ]
    assert 0.55 < np.mean(np.square(pulls)) < 1.7


def test_running_out_of_steps_is_reported(monkeypatch):
    start = fit_from(replace(TRUE, einstein_radius=11.3) + Shear())
    assert explore_posterior(start, map).converged
    monkeypatch.setattr(posterior, "NEWTON_STEPS", 1)
    assert not explore_posterior(start, map).converged
