"""What the better model of the source, a burst or flicker, says about an echo."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.bayes.poisson.band import Band
from lenslab.delay.data.binning import Bins, EvenBins, even_bins
from lenslab.delay.data.counted import Counted
from lenslab.delay.data.modulation import Modulation, find_modulation
from lenslab.delay.data.streams import PhotonStream
from lenslab.delay.detection import DECISIVE
from lenslab.delay.echo.background import as_modulation, subtracted
from lenslab.delay.echo.burst.counting import burst_grid
from lenslab.delay.echo.burst.first_look import first_looks
from lenslab.delay.echo.burst.limits import steps_from_brightest, upper_limit
from lenslab.delay.echo.burst.recurrence import find_recurrence
from lenslab.delay.echo.burst.search import BurstSearch, search_burst, smooth_log_evidence
from lenslab.delay.echo.candidate import EchoCandidate, Estimate, Recurrence
from lenslab.delay.echo.flicker.search import FlickerSearch
from lenslab.delay.echo.orbits import could_be_pointing, gaps_recur, is_survey
from lenslab.delay.echo.scanning import scanning_exposure
from lenslab.progress import Progress

_LONGEST_DELAY = 0.75  # of the window
_FLICKER_BINS = (256, 2**17)  # the most bounds the time
_FEWEST_CYCLES = 3  # that the window must hold, for a repeat to be called periodic
_ALWAYS_ACTIVE = 0.4  # the share of the exposure; bursts vary in about a tenth, and flicker in over half


@dataclass(frozen=True)
class Finding:
    """Evidences are over that of the source alone."""

    candidates: list[EchoCandidate]  # best first; none if the data say nothing of an echo
    log_bayes_factor: float
    recurrence: Recurrence
    delay_range: tuple[float, float]
    bins: Bins
    counts: Floats  # the fitted counts in `bins`
    echo_counts: Floats
    background_counts: Floats | None  # None for flicker
    converged: bool
    upper_limits: Callable[[Floats], Floats]
    suspects: Floats  # the delays at which the limit may be far weaker than at their neighbours
    in_band: Callable[[Counted], EchoCandidate]  # the best candidate, refitted to some of the photons
    periods: tuple[float, ...] = ()
    scanned: bool = False  # the exposure seems to be a survey's, and is known only roughly

    @property
    def log_odds(self) -> float:
        """For an echo, against the source alone or a recurrence."""
        return self.log_bayes_factor - float(np.logaddexp(0, self.recurrence.log_evidence))


def find(stream: Counted, delay_range: tuple[float, float] | None, progress: Progress) -> Finding:
    """A range from zero starts at the shortest time scale that the photons resolve."""
    progress("Looking for periods", 0.0)
    span, modulation = stream.stop - stream.start, find_modulation(stream)
    scanning = scanning_exposure(stream, modulation)
    modulation, scanned = scanning or modulation, bool(scanning) or is_survey(stream)
    edges = modulation.edges
    band = Band.of([stream.modulated(edges, modulation.gains(edges)) if modulation.periods else stream], span)
    finest = max(band.features[0].finest, 2 * (edges[1] - edges[0]) if scanning else 0)
    curve = even_bins(stream, _flicker_step(stream, finest))
    flicker = FlickerSearch.of(subtracted(stream.background, modulation.applied(curve)))
    progress("Finding pulses", 0.05)
    looks = first_looks(
        stream, band, modulation, as_modulation(stream.background, curve) if stream.background else None
    )
    low, high = delay_range or (0.0, _LONGEST_DELAY * span)
    low = low or min(flicker.shortest_delay, 2 * finest, high / 15)
    found = _flicker_finding(flicker, curve, modulation, (low, high))
    if scanned:  # what is left of the exposure passes for flicker that no echo repeats
        diluted = [replace(each, ratio_interval=(each.ratio_interval[0], 1.0)) for each in found.candidates]
        found = replace(found, candidates=diluted)
    if len(looks[0].fit.burst.pulses) and not (
        flicker.linear.activity > _ALWAYS_ACTIVE
        and smooth_log_evidence(band, burst_grid(band, [])) + flicker.linear.log_peak_evidence
        > looks[0].fit.log_evidence
    ):
        hints = [Estimate(each.delay.value, flicker.ripple.resolution) for each in found.candidates[:1]]
        looks = [look for look in looks if len(look.fit.burst.pulses)]
        likeliest = max(look.log_evidence for look in looks)
        findings = [
            _burst_finding(search_burst(look, (low, high), hints, progress), look.log_evidence - likeliest)
            for look in looks
        ]
        burst = _best_of(findings)
        found = burst if burst.log_odds > found.log_odds or found.log_odds < DECISIVE else found
    if found.candidates and not stream.background:
        found = _with_orbits(found, stream)
    return replace(found, periods=modulation.periods, scanned=scanned)


def _with_orbits(found: Finding, stream: Counted) -> Finding:
    """If the spacecraft could have made the repeat, that has as much evidence as an echo."""
    delay, background = found.candidates[0].delay, found.background_counts
    rival = Recurrence(delay.value, max(found.log_bayes_factor, found.recurrence.log_evidence), "orbit")
    # Many orbits show whether flicker recurs with each. A flare, or two visits, need a background region.
    few = delay.value > (stream.stop - stream.start) / _FEWEST_CYCLES
    if (background is not None or few) and gaps_recur(stream.gti, delay):
        return replace(found, recurrence=rival)
    if background is None or (isinstance(stream, PhotonStream) and stream.sensitivity):
        return found
    if could_be_pointing(stream.gti, found.bins.times, found.echo_counts, background):
        return replace(found, recurrence=rival._replace(cause="pointing"))
    return found


def _best_of(findings: list[Finding]) -> Finding:
    """With the others' candidates after its own."""
    best, *others = sorted(findings, key=lambda each: -each.log_bayes_factor)
    rivals = [candidate for each in others for candidate in each.candidates]
    return replace(best, candidates=best.candidates + rivals) if best.candidates else best


def _flicker_step(stream: Counted, finest: float) -> float:
    """Half the finest scale, in a whole number of the instrument's bins, with which it would beat."""
    span = stream.stop - stream.start
    step = float(span / np.clip(2 * span / finest, *_FLICKER_BINS))
    native = float(np.median(stream.resolution(np.linspace(stream.start, stream.stop, _FLICKER_BINS[0]))))
    return native * max(round(step / native), 1) if native else step


def _burst_finding(search: BurstSearch, log_weight: float) -> Finding:
    """`log_weight` is that of the search's modulation against the likeliest, without an echo."""
    if log_weight:
        search = replace(search, other_log_evidence=search.log_evidence_without - log_weight)
    seen, recurrence = search.seen, Recurrence()
    if seen and search.log_bayes_factor > 0:
        period, log_evidence, _ = find_recurrence(
            search.bins, search.pulses_alone.burst, search.prior, seen[0].delay.value
        )
        recurrence = Recurrence(period, log_evidence - search.log_evidence_without)
    shown, bins = (seen[0] if seen else search.plain), search.bins
    echo_counts = shown.expected.images[1:].sum(axis=0)
    closest = shown if shown.log_evidence > search.plain.log_evidence else search.plain

    def in_band(stream: Counted) -> EchoCandidate:
        alone = search.in_band(stream)
        return alone.candidate(alone.echoes[0])

    return Finding(
        list(map(search.candidate, seen)),
        search.log_bayes_factor,
        recurrence,
        search.delay_range,
        Bins(
            bins.times,
            search.modulated.between(bins.edges)[1] / search.modulated.modulation.gains(bins.edges),
            bins.counts,
            np.diff(bins.edges),
        ),
        shown.expected.total,
        echo_counts,
        shown.expected.background,
        shown.converged and search.plain.converged,
        np.vectorize(upper_limit(search.modulated, bins, closest)),
        np.append(steps_from_brightest(search.plain.burst), [fit.delay.value for fit in search.echoes]),
        in_band,
    )


def _flicker_finding(
    search: FlickerSearch, stated: EvenBins, modulation: Modulation, delay_range: tuple[float, float]
) -> Finding:
    curve, candidates, recurrence = search.curve, search.candidates(delay_range), Recurrence()
    log_bayes_factor = search.log_evidence(candidates, delay_range)
    echo_rate: Floats = np.zeros(len(curve.counts))
    if candidates := [each for each in candidates if each.shows]:
        candidates[0] = search.measured(candidates[0].delay.value, delay_range)
        recurrence = search.recurrence(candidates[0], (curve.stop - curve.start) / _FEWEST_CYCLES)
        echo_rate = search.echo_rate(candidates[0])

    def in_band(stream: Counted) -> EchoCandidate:
        own = modulation.applied(even_bins(stream, curve.step, (curve.start, curve.stop - curve.step / 2)))
        return FlickerSearch.of(subtracted(stream.background, own)).measured(
            candidates[0].delay.value, delay_range
        )

    seen = curve.exposure > 0
    return Finding(
        candidates,
        log_bayes_factor,
        recurrence,
        delay_range,
        Bins(curve.times[seen], stated.exposure[seen], stated.counts[seen], np.full(seen.sum(), curve.step)),
        (search.rate * curve.exposure + stated.counts - curve.counts)[seen],
        (echo_rate * curve.exposure)[seen],
        None,
        search.white.converged,
        search.upper_limits,
        search.ripple.lags,
        in_band,
    )
