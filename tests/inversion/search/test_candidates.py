"""The search alone."""

import numpy as np
import pytest

from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.mass.model import MassModel
from lenslab.inversion.search.bands import search_bands
from lenslab.inversion.search.candidates import LIKELY, search
from lenslab.inversion.search.galaxy import fit_galaxy
from tests.inversion.skies import MASS, SOURCE, blob, field_of, galaxy, lensed_blob, observed, sky_points

SIE = MassModel.named("sie")
# Two sources behind one galaxy. The nearer, with the smaller ring, is fainter.
TWO_RINGS = (
    lensed_blob(MASS | {"theta_E": 16.0}, SOURCE)[0]
    + 0.5 * lensed_blob(MASS | {"theta_E": 7.0}, (4.5, -1, 1))[0]
)


def best_of(sky, **hints):
    return search(field_of(sky + galaxy(1.5, -1)), Constraints.checked(SIE, **hints), map)[0]


def test_an_edge_on_disc_is_subtracted_and_the_arcs_are_left():
    x, y = sky_points(4)
    disc = galaxy(1.5, -1) + 1.5 * np.exp(-np.hypot(x - 1.5, 5 * (y + 1)) / 6)
    arcs = lensed_blob(MASS, (6.0, 3.0, 1.0))[0]
    left = fit_galaxy(field_of(disc + arcs), 1.5, -0.5, lit=True).features
    assert left.minus(observed(arcs, seed=1)).significance()[3:-3, 3:-3].std() < 2  # sqrt(2) from the noise


def test_a_quad_scores_far_above_four_unrelated_galaxies():
    arcs = lensed_blob(MASS, SOURCE)[0]
    quad = best_of(arcs)
    assert quad.values["einstein_radius"] == pytest.approx(11, rel=0.02)
    assert quad.log_odds > LIKELY
    others = sum(blob(*sky_points(4), x, y, 1.5) for x, y in [(14, 3), (9, -12), (-4, -17), (12, 16)])
    assert best_of(others).log_odds < 0


def test_a_small_ring_that_the_galaxy_half_absorbs_is_found():
    ring = 0.8 * lensed_blob(MASS | {"theta_E": 6.0, "e1": 0.03, "e2": 0.02}, (2.3, -0.8, 1.0))[0]
    assert best_of(ring + galaxy(1.5, -1, 4.0)).values["einstein_radius"] == pytest.approx(6, rel=0.04)


def test_ripples_in_a_bright_galaxy_are_no_ring():
    x, y = sky_points(4)
    radius = np.hypot(x - 1.5, y + 1)
    assert not best_of(6 * np.exp(-radius / 6) * (1 + 0.04 * np.sin(7 * np.log(radius + 3)))).is_lens


def test_a_bright_galaxy_is_not_taken_for_an_arc_of_its_faint_neighbour():
    best = best_of(galaxy(1.5, -1, 5.0) + galaxy(12, 3, 0.7))
    assert best.log_odds < LIKELY
    assert best.galaxy.deflector[:2] == pytest.approx((1.5, -1), abs=0.5)


def test_a_blue_band_finds_the_lens_that_the_galaxy_hides_in_the_red():
    arcs = lensed_blob(MASS, (7.5, -2.0, 1.0))[0]
    red = field_of(0.06 * arcs + galaxy(1.5, -1, 6.0))
    blue = field_of(np.rot90(arcs + galaxy(1.5, -1, 0.8)), seed=1)
    assert not search(red, Constraints(SIE), map)[0].is_lens
    best = search_bands(red, [blue], Constraints(SIE), map)[0]
    assert best.is_lens
    assert best.values["einstein_radius"] == pytest.approx(11, rel=0.12)


@pytest.mark.parametrize(
    ("hints", "radius"),
    [
        ({}, 16),
        ({"bounds": {"einstein_radius": (5, 8.5)}}, 7),
        ({"start": {"einstein_radius": 7.8}}, 7),
        ({"positions": [(11.2, -1.6), (-2.3, -1.6)]}, 7),
    ],
    ids=["no hint", "bounds", "start", "positions"],
)
def test_a_hint_chooses_between_two_lenses(hints, radius):
    assert best_of(TWO_RINGS, **hints).values["einstein_radius"] == pytest.approx(radius, rel=0.08)
