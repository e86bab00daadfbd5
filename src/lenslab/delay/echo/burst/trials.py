"""The delays at which an echo of a burst is worth fitting."""

from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from lenslab.delay.bayes.poisson.correlation import correlation_peaks, strongest
from lenslab.delay.echo.burst.counting import ModulatedStream
from lenslab.delay.echo.burst.evidence import BurstFit
from lenslab.delay.echo.burst.first_look import FirstLook
from lenslab.delay.echo.burst.growth import is_crowded
from lenslab.delay.echo.burst.limits import upper_limit
from lenslab.delay.echo.burst.model import Burst, BurstBins
from lenslab.delay.echo.burst.pulses import CENTRE
from lenslab.delay.echo.candidate import Estimate

_TRIALS, _SECOND_TRIES = 8, 2
_LEAST_ROOM, _BRIGHT_ECHO = 0.25, 0.7  # flux ratios: one that is worth a second try, and the highest guess
LIKELY_TRIALS = 4  # the true delay is nearly always among the first three


def trial_delays(
    look: FirstLook, burst: Burst, delay_range: tuple[float, float], hints: Sequence[Estimate]
) -> list[Estimate]:
    """The hints, and by turns the peaks of the autocorrelation and the steps between the pulses."""
    stream = look.band.streams[0] if look.modulated.dims_source else look.modulated.stream
    peaks = correlation_peaks([(stream, stream)], delay_range, look.band.features[0].finest / 2)
    # Every stream matches itself at lags of a bin or two.
    peaks = strongest([peak for peak in peaks if peak.delay > 2 * peak.width], _TRIALS, _TRIALS)
    by_turns = zip_longest(
        [Estimate(peak.delay, peak.width) for peak in peaks], _common_steps(burst), _second_onsets(burst)
    )
    trials = list(hints)
    for trial in filter(None, chain(*by_turns)):
        apart = all(abs(trial.value - other.value) > min(trial.error, other.error) for other in trials)
        if apart and delay_range[0] <= trial.value <= delay_range[1]:
            trials.append(trial)
    # Where the pulses run out, each trial is slow and the fine structure has already marked the delay.
    return trials[: LIKELY_TRIALS if is_crowded(burst) else _TRIALS]


def roomiest(
    trials: Sequence[Estimate], modulated: ModulatedStream, bins: BurstBins, plain: BurstFit
) -> list[tuple[Estimate, float]]:
    """The few trials at which the upper limit allows the brightest echo, each with a guess at its ratio."""
    limit, lead = upper_limit(modulated, bins, plain), plain.burst.mean_times[plain.burst.photons.argmax()]
    rooms = [
        (*max((limit(at), at) for at in delay + leeway * np.array([-0.5, 0, 0.5])), leeway)
        for delay, leeway in trials
        if lead + delay < bins.edges[-1]
    ]
    return [
        (Estimate(delay, leeway), min(room, _BRIGHT_ECHO))
        for room, delay, leeway in sorted(rooms, reverse=True)[:_SECOND_TRIES]
        if room > _LEAST_ROOM
    ]


def _common_steps(burst: Burst) -> list[Estimate]:
    """The steps between pulses that most light shares. Unlike the autocorrelation, they omit modulation."""
    ordered = np.argsort(burst.mean_times)
    first, second = ordered[np.array(np.triu_indices(len(ordered), 1))]
    peaks = (burst.pulses[:, CENTRE] + burst.mean_times) / 2
    steps, leeways = peaks[second] - peaks[first], np.hypot(*burst.durations[[first, second]]) / 2
    heights = np.sqrt(burst.photons / burst.durations)
    # An echo is as long as its source.
    weights = (
        heights[first]
        * heights[second]
        * np.exp(-2 * np.log(burst.durations[first] / burst.durations[second]) ** 2)
    )
    votes = np.exp(-0.5 * ((steps[:, None] - steps) / leeways) ** 2) @ weights + weights
    return [Estimate(steps[k], leeways[k] / 2) for k in np.argsort(-votes)[: _TRIALS // 2]]


def _second_onsets(burst: Burst) -> list[Estimate]:
    """From the rise of the brightest pulse to rises within it. Their autocorrelation is only a shoulder."""
    lead = np.argmax(burst.photons)
    steps = burst.pulses[:, CENTRE] - burst.pulses[lead, CENTRE]
    within = np.flatnonzero((steps != 0) & (np.abs(steps) < 2 * burst.durations[lead]))
    onsets = np.abs(steps[within[np.argsort(-burst.photons[within])][:2]])
    # Two images of one smooth pulse may have been fitted as one.
    return [Estimate(step, step / 4) for step in (onsets if len(onsets) else [burst.durations[lead] / 2])]
