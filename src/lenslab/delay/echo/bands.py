"""Whether the energy bands show one echo, as they must if a lens made it."""

from collections.abc import Sequence

import numpy as np

from lenslab.delay.echo.candidate import EchoCandidate, Estimate

_CHROMATIC = 0.003  # a p-value under this, three standard deviations, rules lensing out
_ALIKE = 0.05  # under this, the bands cannot be said to agree either


def compare_bands(bands: Sequence[EchoCandidate]) -> tuple[bool | None, float | None]:
    """Whether they agree, and the chi-squared test that they share one delay and one flux ratio.

    A band that hardly shows the echo has no delay to compare, though it may still rule out the ratio.
    Agreement takes two that show it. Between agreeing and disagreeing, there is a p-value and no verdict.
    """
    from scipy.special import chdtrc  # slow to import, and needed only with bands

    if len(bands) < 2:
        return None, None
    delays = [band.delay for band in bands if band.shows]
    freedom = len(bands) - 1 + max(len(delays) - 1, 0)
    p_value = float(chdtrc(freedom, _scatter([band.log_ratio for band in bands]) + _scatter(delays)))
    if p_value < _CHROMATIC:
        return False, p_value
    if p_value < _ALIKE:
        return None, p_value
    return (True, p_value) if len(delays) > 1 else (None, None)


def _scatter(measured: Sequence[Estimate]) -> float:
    """Chi-squared about the weighted mean."""
    if not measured:
        return 0.0
    values, errors = np.array(measured).T
    return float(np.sum(((values - np.average(values, weights=errors**-2)) / errors) ** 2))
