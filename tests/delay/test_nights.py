import numpy as np
import pytest

from lenslab import LightCurve
from lenslab.delay.data.nights import by_night

NIGHTS = np.arange(12.0)


def test_each_night_and_telescope_gives_its_weighted_mean():
    days = (NIGHTS[:, None] + [0.0, 0.02, 0.01]).ravel()
    values, errors, telescope = (np.tile(row, 12) for row in ([1.0, 2, 7], [1.0, 2, 3], ["a", "a", "b"]))
    curve = by_night(LightCurve.from_flux(days, values, errors, telescope))
    twice, once = curve.where(curve.telescope == "a"), curve.where(curve.telescope == "b")
    assert curve.is_flux
    assert twice.days == pytest.approx(NIGHTS + 0.01)
    assert twice.values == pytest.approx(np.full(12, 1.2))
    assert twice.errors == pytest.approx(np.full(12, 1.25**-0.5))
    assert once.values == pytest.approx(np.full(12, 7))


def test_exposures_that_disagree_give_the_standard_error_of_their_mean():
    curve = by_night(LightCurve(NIGHTS.repeat(2), np.tile([18.0, 19.0], 12), 0.01))
    assert curve.errors == pytest.approx(np.full(12, 0.5))


@pytest.mark.parametrize(
    "days",
    [np.arange(0, 27, 0.02), (3 * NIGHTS[:, None] + np.arange(0, 2, 0.1)).ravel(), NIGHTS[:3].repeat(9)],
)
def test_long_watches_and_a_few_nights_keep_their_rows(days):
    assert len(by_night(LightCurve(days, np.sin(days), 0.1))) == len(days)
