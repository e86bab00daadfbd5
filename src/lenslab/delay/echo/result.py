"""What the echo search returns."""

from dataclasses import dataclass, field
from math import floor, log10
from typing import TYPE_CHECKING, Any

from lenslab.arrays import Floats
from lenslab.delay.echo.candidate import Z95
from lenslab.delay.echo.point_lens import redshifted_mass
from lenslab.delay.result import Peak

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class EchoMeasurement:
    """Intervals are 95%. All but the Bayes factor assume that there is an echo."""

    delay: float
    interval: tuple[float, float]
    flux_ratio: float  # the echo over the first image
    flux_ratio_interval: tuple[float, float]
    log_bayes_factor: float  # natural log, for an echo against the explanations without a lens

    @property
    def delay_error(self) -> float:
        """One standard deviation of the Gaussian that has the same 95% interval."""
        return (self.interval[1] - self.interval[0]) / (2 * Z95)

    def _row(self) -> dict[str, Any]:
        return {
            "delay": self.delay,
            "delay_error": self.delay_error,
            **dict(zip(("interval_low", "interval_high"), self.interval, strict=True)),
            "flux_ratio": self.flux_ratio,
            **dict(zip(("flux_ratio_low", "flux_ratio_high"), self.flux_ratio_interval, strict=True)),
            "log_bayes_factor": self.log_bayes_factor,
        }


@dataclass(frozen=True, repr=False)
class EchoFit(EchoMeasurement):
    """The fit of background + rate(t) + flux_ratio * rate(t - delay)."""

    detected: bool  # an echo beats every explanation without a lens
    doubt: str | None  # why a repeat that is there is no detection, and what would decide it
    grid: Floats  # increasing trial delays
    density: Floats  # the posterior on `grid`, given that there is an echo
    competing_peaks: tuple[Peak, ...]
    delay_range: tuple[float, float]
    limit_delays: Floats
    upper_limits: Floats  # at each of `limit_delays`, the flux ratio that is ruled out at 95%; 1 if none is
    rate_times: Floats  # the middles of the bins that were fitted
    counts: Floats
    exposures: Floats
    rate: Floats  # the whole fitted rate, in photons per unit time
    echo_rate: Floats  # the echo's part of `rate`
    periods: tuple[float, ...]  # of pulsation or modulated exposure, which were taken out
    converged: bool
    bands: tuple[EchoMeasurement, ...] = ()  # each energy band on its own, near `delay`
    achromatic: bool | None = None  # None unless the bands disagree, or two show the echo and agree
    achromatic_p_value: float | None = None  # the chance of delays and ratios this unlike, were they equal
    time_unit: str = field(default="s", init=False)

    @property
    def redshifted_mass(self) -> float | None:
        """(1 + z) M of a point lens, in solar masses, if the echo is detected."""
        return redshifted_mass(self.delay, self.flux_ratio) if self.detected else None

    @property
    def redshifted_mass_interval(self) -> tuple[float, float] | None:
        """The mass rises with both the delay and the ratio, and one of their errors is far the larger."""
        low, high = map(redshifted_mass, self.interval, self.flux_ratio_interval)
        return (low, high) if self.detected else None

    def __repr__(self) -> str:
        decimals = max(1 - floor(log10(self.delay_error)), 0)
        return (
            f"EchoFit({'detected' if self.detected else 'not detected'}: delay {self.delay:.{decimals}f} ± "
            f"{self.delay_error:.{decimals}f} {self.time_unit}, flux ratio {self.flux_ratio:.2g}, "
            f"ln Bayes factor {self.log_bayes_factor:z.1f})"
        )

    def to_table(self) -> "pd.DataFrame":
        """One row for all photons, and one for each band."""
        import pandas as pd

        verdict = {
            "time_unit": self.time_unit,
            "detected": self.detected,
            "redshifted_mass": self.redshifted_mass,
        }
        bands = [
            {"band": str(number), **band._row(), "time_unit": self.time_unit}
            for number, band in enumerate(self.bands, 1)
        ]
        return pd.DataFrame([{"band": "all", **self._row(), **verdict}, *bands])

    def plot(self) -> "Figure":
        """The data under the fit, the residuals, the delay's posterior and the upper limits."""
        from lenslab.plots.echo_fit import plot_echo_fit

        return plot_echo_fit(self)
