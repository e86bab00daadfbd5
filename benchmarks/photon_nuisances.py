"""False and true detections of a delay beside variation that needs no lens.

uv run python -m benchmarks.photon_nuisances [--trials N]
"""

import argparse

import numpy as np

from benchmarks.delay_sources import (
    DURATION,
    MARGIN,
    TIMES,
    Pair,
    draw,
    flares,
    gaussian_noise,
    red_noise,
    smooth,
    steady,
)
from lenslab import PhotonStream, estimate_delay

PHOTONS = 3000
SEEN = (TIMES >= 0) & (TIMES <= DURATION)


def cycles(rng, fewest, most):
    return TIMES / DURATION * fewest * (most / fewest) ** rng.random() + rng.random()


def orbit_gaps(rng):
    """Each image is hidden for a third of every orbit, at a phase of its own, and no file says so."""
    phases = cycles(rng, 8, 25)
    return [((phases + rng.random()) % 1 > 0.35, 0) for _ in "ab"]


def pulsar(rng):
    """A pulsar in the field, half as bright as the source."""
    pulses = np.exp(rng.uniform(0.5, 3) * np.cos(2 * np.pi * cycles(rng, 15, 200)))
    return [(1, 0.5 * pulses / pulses.mean())] * 2


def modulated_exposure(rng):
    phases = 2 * np.pi * cycles(rng, 8, 40)
    return [(1 + rng.uniform(0.2, 0.6) * np.sin(phases) + 0.15 * np.sin(2 * phases + 1), 0)] * 2


def shared_flares(rng):
    """One to three flares of the background, up to twenty times the source's mean rate."""
    heights, times, widths = rng.uniform((3, 0, 3), (20, DURATION, 15), (rng.integers(1, 4), 3)).T
    return [(1, np.exp(-0.5 * ((TIMES[:, None] - times) / widths) ** 2) @ heights)] * 2


def red_background(rng):
    """A background that flickers as a source does, and is as bright."""
    flicker = red_noise(rng)
    return [(1, flicker / flicker.mean())] * 2


def red_exposure(rng):
    """Thin cloud, or a pointing that wanders."""
    flicker = np.sqrt(red_noise(rng))
    return [(flicker / flicker.mean(), 0)] * 2


def quasi_period(rng):
    """A background whose oscillation keeps its phase for about five cycles."""
    frequency = np.ptp(cycles(rng, 10, 40)) / np.ptp(TIMES)
    wave = gaussian_noise(rng, lambda f: 1 / (1 + (10 * (f / frequency - 1)) ** 2) ** 2)
    return [(1, 0.6 * np.exp(0.5 * wave))] * 2


def nothing(rng):
    return [(1, 0)] * 2


NUISANCES = (orbit_gaps, pulsar, modulated_exposure, shared_flares)
FLICKERS = (red_background, red_exposure, quasi_period)  # these look like a source


def pair_with(nuisance, source, rng, related=True):
    """`nuisance` gives each image's exposure and background, on the observer's clock."""
    delay, rate, streams = rng.choice([-1, 1]) * rng.uniform(0.2, 0.8) * MARGIN, source(rng), []
    rates = rate, np.interp(TIMES - delay, TIMES, rate if related else source(rng))
    for own, (exposure, background) in zip(rates, nuisance(rng), strict=True):
        total = SEEN * exposure * (own / own.mean() + 0.2 + background)
        streams.append(PhotonStream(draw(total, PHOTONS * total[SEEN].mean(), rng), [(0, DURATION)]))
    return Pair(*streams, delay, 1.0)


def main(trials, seed, only):
    print(
        "| Nuisance | False detections | True delays found | Their coverage | Largest pull |\n"
        + "|---" * 5
        + "|"
    )
    for nuisance in (nothing, *NUISANCES, *FLICKERS):
        if only and nuisance.__name__ not in only:
            continue
        alarms, found, covered, pulls = [], [], [], []
        for trial in range(trials):
            source = (flares, red_noise, smooth, steady)[trial % 4]
            pair = pair_with(nuisance, source, np.random.default_rng([seed, trial, 0]), related=False)
            alarms.append(estimate_delay(pair.a, pair.b).detected)
            if source is not steady:
                pair = pair_with(nuisance, source, np.random.default_rng([seed, trial, 1]))
                fit = estimate_delay(pair.a, pair.b)
                found.append(fit.detected and abs(fit.delay - pair.delay) < 5 * fit.delay_error)
                covered += [fit.interval[0] < pair.delay < fit.interval[1]] * fit.detected
                pulls += [abs(fit.delay - pair.delay) / fit.delay_error] * fit.detected
        print(
            f"| {nuisance.__name__.replace('_', ' ')} | {sum(alarms)} of {trials} "
            f"| {sum(found)} of {len(found)} | {np.mean(covered):.0%} | {max(pulls, default=np.nan):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", help="the nuisances to run")
    main(**vars(parser.parse_args()))
