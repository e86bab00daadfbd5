"""The echo search, from photons to result. docs/methods-echo.md has the equations."""

from collections.abc import Sequence
from math import exp

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.data.checks import Image, checked_images
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.dropouts import recorded_time
from lenslab.delay.data.preparation import pooled, shared_time, untied
from lenslab.delay.data.search_range import usable_range
from lenslab.delay.detection import DECISIVE, beats_all
from lenslab.delay.echo.bands import compare_bands
from lenslab.delay.echo.candidate import (
    LOG_RATIO_PRIOR,
    Z95,
    EchoCandidate,
    Estimate,
    delay_posterior,
    ratio_interval,
)
from lenslab.delay.echo.finding import Finding, find
from lenslab.delay.echo.result import EchoFit, EchoMeasurement
from lenslab.errors import InputError
from lenslab.progress import Progress, share_of, silent

_LIMITS_PER_DECADE = 16
_RIVALS = {
    "period": "a period of {period:.4g} s, in the source or the instrument, explains it nearly as well or "
    "better; the exposure against time, or a longer window, would decide it",
    "orbit": "the gaps repeat after the same time, so the exposure or the background may too; "
    "a background region, or more orbits, would decide it",
    "pointing": "it lasts many orbits, and a change of pointing could raise the rate as much; "
    "the exposure against time, or a background region, would decide it",
}
_SCANNED = (
    "the exposure seems to vary as a scanning telescope's does, which could hide an echo; "
    "the exposure against time would decide it"
)
_BACKGROUND_BINS, _LEAST_BACKGROUND = 32, 0.1  # of the mean rate, which the tails of pulses fall far below


def find_echo(
    photons: Image,
    delay_range: tuple[float, float] | None = None,
    window: tuple[float, float] | None = None,
    progress: Progress = silent,
) -> EchoFit:
    """Look in one stream for a delayed copy of itself, as when a lens's images are not resolved.

    photons: an array of arrival times, a `PhotonStream`, `BinnedCounts`, or a list with one for each band.
        Bands are fitted together and then one by one, to test whether they share one delay and ratio.
    delay_range: the lowest and highest delay to try. By default, from the shortest time scale that the
        photons resolve to three quarters of the window.
    window: when arrays were observed; by default, from the first photon to the last. Streams are cut to it.
    """
    given = checked_images([photons], window)[0]
    origin = min(band.start for band in given)
    bands = [untied(band, origin) for band in given]
    stream = _pooled(bands)
    if _has_background(recorded := stream.during(recorded_time(stream))):
        stream, bands = recorded, [band.during(recorded.gti) for band in bands]
    if delay_range is not None:
        delay_range = _checked_range(stream, delay_range)

    finding = find(stream, delay_range, share_of(progress, 0, 2 if len(bands) > 1 else 1))
    alone = []
    for index, band in enumerate(bands if len(bands) > 1 and finding.candidates else []):
        progress("Comparing the bands", 0.5 + 0.5 * index / len(bands))
        alone.append(finding.in_band(band))
    fit = _summary(finding, alone, origin)
    progress("Done", 1.0)
    return fit


def _summary(finding: Finding, bands: Sequence[EchoCandidate], origin: float) -> EchoFit:
    posterior = delay_posterior(finding.candidates, finding.delay_range)
    unseen = EchoCandidate.gaussian(Estimate(np.nan, np.nan), LOG_RATIO_PRIOR, -np.inf)
    found = finding.candidates[0] if finding.candidates else unseen
    achromatic, p_value = compare_bands(bands)
    repeats = found.shows and beats_all(finding.log_bayes_factor)
    doubt = _doubt(finding, achromatic) if repeats else None
    detected = repeats and not doubt
    low, high = finding.delay_range
    delays = np.geomspace(low, high, 2 + int(_LIMITS_PER_DECADE * np.log10(high / low)))
    bins = finding.bins
    return EchoFit(
        delay=posterior.median,
        interval=posterior.interval,
        flux_ratio=exp(found.log_ratio.value),
        flux_ratio_interval=ratio_interval(finding.candidates or [found]),
        log_bayes_factor=finding.log_odds,
        detected=detected,
        doubt=doubt or (_SCANNED if finding.scanned and not detected else None),
        grid=posterior.grid,
        density=posterior.density,
        competing_peaks=posterior.competing_peaks(),
        delay_range=(float(low), float(high)),
        limit_delays=delays,
        upper_limits=np.ones(len(delays)) if finding.scanned else _weakest_limits(finding, delays),
        rate_times=bins.times + origin,
        counts=bins.counts,
        exposures=bins.exposures,
        rate=finding.counts / bins.exposures,
        echo_rate=finding.echo_counts / bins.exposures,
        periods=finding.periods,
        converged=finding.converged,
        bands=tuple(map(_measurement, bands)),
        achromatic=achromatic,
        achromatic_p_value=p_value,
    )


def _weakest_limits(finding: Finding, delays: Floats) -> Floats:
    """Each holds from the delay before it to the one after."""
    suspects = finding.suspects[(finding.suspects > delays[0]) & (finding.suspects < delays[-1])]
    limits, after = finding.upper_limits(delays), np.searchsorted(delays, suspects)
    if len(suspects):
        np.maximum.at(limits, np.array([after - 1, after]), finding.upper_limits(suspects)[None])
    # The limit takes drifts and fine structure as exact, and must not rule out an echo that fits.
    for each in finding.candidates:
        if each is finding.candidates[0] or each.log_evidence > -DECISIVE:
            near = np.searchsorted(delays, each.delay.value) + np.array([-1, 0])
            np.maximum.at(limits, near.clip(0, len(delays) - 1), min(each.ratio_interval[1], 1))
    return limits


def _doubt(finding: Finding, achromatic: bool | None) -> str | None:
    """What else explains a repeat that is really there."""
    if achromatic is False:
        return "the repeat differs between the bands, and a lens treats all energies alike"
    if beats_all(finding.log_odds):
        return None
    return _RIVALS[finding.recurrence.cause].format(period=finding.recurrence.period)


def _measurement(band: EchoCandidate) -> EchoMeasurement:
    delay, error = band.delay
    interval = delay - Z95 * error, delay + Z95 * error
    return EchoMeasurement(delay, interval, exp(band.log_ratio.value), band.ratio_interval, band.log_evidence)


def _has_background(stream: Counted) -> bool:
    """Without one, a silence is the dark between pulses and no break in the record."""
    live = stream.exposure_before(stream.arrivals(1 + len(stream) // _BACKGROUND_BINS**3))
    counts = np.histogram(live, _BACKGROUND_BINS, (0, stream.exposure))[0]
    return bool(np.quantile(counts, 0.25) > _LEAST_BACKGROUND * counts.mean())


def _pooled(bands: Sequence[Counted]) -> Counted:
    if not len(shared_time(bands)) or not len(stream := pooled(bands)):
        spans = ", ".join(f"{band.stop - band.start:g}" for band in bands)
        raise InputError(
            f"the bands must be observed together, but their windows ({spans} long) share no photon"
        )
    return stream


def _checked_range(stream: Counted, delay_range: tuple[float, float]) -> tuple[float, float]:
    low, high = usable_range([[stream], [stream]], delay_range)
    if low < 0:
        raise InputError(
            f"an echo comes after its source, so its delay range must start at 0 or later, got {low}"
        )
    return low, high
