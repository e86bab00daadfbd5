"""Finding the pulses: add them one at a time while the evidence grows, then drop those it can spare."""

from dataclasses import replace
from math import exp, log

import numpy as np

from lenslab.arrays import Floats
from lenslab.delay.echo.burst.evidence import BurstFit, best, fit_burst
from lenslab.delay.echo.burst.model import Burst, BurstBins
from lenslab.delay.echo.burst.prior import BurstPrior
from lenslab.delay.echo.burst.pulses import CENTRE, LOG_PHOTONS
from lenslab.delay.echo.candidate import Estimate

_MOST_PULSES = 14  # bounds the time; the texture follows whatever they leave
_PATIENCE = 2  # pulses that may fail to raise the evidence before the search ends
_HELD = 0.01  # in the log ratio
_FAINT_ECHO = 0.3  # the first guess where no pulse looks like an echo
_WORTH_A_TRY = 0.12  # a pulse whose log photons is known better than this is surely needed
_LOST = 0.4  # and one known worse than this hardly shows
_TRIES = 3  # pulses that may prove to be needed before the pruning ends


def grow(bins: BurstBins, burst: Burst, prior: BurstPrior) -> BurstFit:
    """The best burst that can be reached from this one."""
    kept = latest = fit_burst(bins, burst, prior)
    while len(latest.burst.pulses) < min(_MOST_PULSES, len(kept.burst.pulses) + _PATIENCE):
        latest = fit_burst(bins, _with_another_pulse(bins, latest.burst, latest.expected.total), prior)
        kept = best(kept, latest)
    return prune(bins, kept, prior)


def is_crowded(burst: Burst) -> bool:
    """Whether the growth ended for want of pulses, and not because it had enough."""
    return len(burst.pulses) >= _MOST_PULSES - _PATIENCE


def prune(bins: BurstBins, fit: BurstFit, prior: BurstPrior) -> BurstFit:
    """Drop the least certain pulses for as long as that raises the evidence."""
    while len(fit.burst.pulses) > (1 if len(fit.burst.copies) or fit.burst.texture else 0):
        doubts = fit.errors.pulses[:, LOG_PHOTONS]
        drops = list(np.argsort(-doubts)[: min(_TRIES, np.count_nonzero(doubts > _WORTH_A_TRY)), None])
        if 1 < len(lost := np.flatnonzero(doubts > _LOST)) < len(doubts) and fit.burst.texture:
            drops.insert(0, lost)  # texture often makes many needless at once
        for drop in drops:
            fewer = fit_burst(bins, replace(fit.burst, pulses=np.delete(fit.burst.pulses, drop, 0)), prior)
            if fewer.log_evidence > fit.log_evidence:
                fit = fewer
                break
        else:
            break
    return fit


def regrown(bins: BurstBins, like: Burst, prior: BurstPrior, delay: Estimate, ratio: float) -> Burst:
    """Start again from the background, with an echo that is held at this `ratio`."""
    bare = Burst(like.background, copies=np.array([[delay.value, log(ratio)]]))
    held = replace(prior, copies=(delay, Estimate(log(ratio), _HELD)))
    return grow(bins, _with_another_pulse(bins, bare, bare.expected(bins).total), held).burst


def as_echoed(bins: BurstBins, burst: Burst, delay: float) -> Burst:
    """Unrelated pulses read as a burst with an echo: a pulse that comes `delay` after another is its echo."""
    times, durations = burst.mean_times, burst.durations
    # An echo that overlaps its source shares its tail, and only its rise is where it should be.
    misses = np.min([np.abs(at[:, None] - at - delay) for at in (times, burst.pulses[:, CENTRE])], axis=0)
    follows = misses < np.minimum(durations[:, None] + durations, delay / 2)
    is_source = np.zeros(len(times), bool)
    for index in np.argsort(burst.pulses[:, CENTRE]):
        is_source[index] = not follows[index, is_source].any()
    has_echo = is_source & follows[~is_source].any(axis=0)
    photons = burst.photons
    ratio = photons[~is_source].sum() / photons[has_echo].sum() if has_echo.any() else _FAINT_ECHO
    # A pulse whose echo is plainly missing may itself be the echo of one that a gap hid.
    orphans = (
        ~has_echo
        & bins.observed(times + delay)
        & ~bins.observed(times - delay)
        & (times - delay > bins.edges[0])
    )
    pulses = burst.pulses - np.outer(orphans, [log(ratio), delay, 0, 0])
    return Burst(burst.background, pulses[is_source], np.array([[delay, log(ratio)]]))


def _with_another_pulse(bins: BurstBins, burst: Burst, expected: Floats) -> Burst:
    """Put a pulse where a box, with any copies of it, best matches the photons left over."""
    ends = bins.edges
    images = [(0.0, 1.0), *((delay, exp(log_ratio)) for delay, log_ratio in burst.copies)]
    exposures = bins.widths * bins.throughput
    running = [np.append(0, np.cumsum(values)) for values in (bins.counts, expected, exposures)]
    # Boxes span 1, 2, 4, ... bins, at the place of each image.
    spans = [
        (ends[: -size : max(1, size // 4)], ends[size :: max(1, size // 4)])
        for size in 2 ** np.arange(len(expected).bit_length())
    ]
    starts, stops = np.hstack([np.array(span) - delay for span in spans for delay, _ in images])
    starts, stops = starts[starts >= ends[0]], stops[starts >= ends[0]]

    def inside(total: Floats) -> Floats:
        return np.array(
            [np.interp(stops + d, ends, total) - np.interp(starts + d, ends, total) for d, _ in images]
        )

    counts, model, exposure = map(inside, running)
    shape = np.array([ratio for _, ratio in images])[:, None] * exposure
    variance = (counts + model + 1) / 2
    information = np.sum(shape**2 / variance, axis=0) + np.finfo(float).tiny
    rates = np.sum(shape * (counts - model) / variance, axis=0) / information
    box = np.argmax(rates * np.sqrt(information))
    length = stops[box] - starts[box]
    pulse = np.log(max(rates[box] * length, 1.0)), starts[box] + 0.3 * length, *np.log([length / 4] * 2)
    return replace(burst, pulses=np.vstack([burst.pulses, pulse]))
