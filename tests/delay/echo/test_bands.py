from types import SimpleNamespace

import pytest
from scipy.stats import chi2

from lenslab.delay.echo.bands import compare_bands


@pytest.mark.parametrize(("p_value", "verdict"), [(0.4, True), (0.0053, None), (0.001, False)])
def test_bands_agree_only_if_their_differences_are_ordinary(p_value, verdict):
    apart = (2 * chi2.isf(p_value, 2)) ** 0.5
    bands = [SimpleNamespace(shows=True, delay=(delay, 1.0), log_ratio=(0.0, 1.0)) for delay in (0, apart)]
    assert compare_bands(bands) == (verdict, pytest.approx(p_value))
