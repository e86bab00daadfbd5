"""How often the echo search is wrong, and how often it finds what is there.

uv run python -m benchmarks.echoes TABLE [ROW ...] [--trials N] [--seed N] [--data FOLDER]
"""

import argparse
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks import echo_sources as sky
from benchmarks.delay_sources import TIMES, burst, red_noise, unresolved
from lenslab import InputError, PhotonStream, find_echo, read_events
from lenslab.delay.data import intervals
from lenslab.delay.data.binning import even_bins
from lenslab.io.timing import Observed
from lenslab.io.timing_files import bands_of
from lenslab.io.timing_inputs import parse_input

YEAR = 365.25 * 86400


def wave(rng):
    """A swing of 20 to 60%, with 8 to 300 cycles in the window."""
    return 1 + rng.uniform(0.2, 0.6) * np.sin(
        2 * np.pi * (sky.log_uniform(rng, 8, 300) * TIMES / 1000 + rng.random())
    )


def unstated(stream):
    return PhotonStream(stream.times)


UNLENSED = {
    "red-noise-in-orbits": lambda n, rng: sky.record(red_noise(rng), n, rng, gti=sky.orbit_gaps(rng)),
    "unstated-orbits": lambda n, rng: unstated(sky.record(sky.flicker(rng), n, rng, gti=sky.orbit_gaps(rng))),
    "pulsars": lambda n, rng: sky.record(
        sky.pulsation(rng) * red_noise(rng) ** rng.uniform(0, 0.3), n, rng, gti=sky.orbit_gaps(rng)
    ),
    "quasi-periods": lambda n, rng: sky.record(
        sky.quasi_period(rng) * red_noise(rng) ** rng.uniform(0, 0.5), n, rng
    ),
    "eruptions": lambda n, rng: sky.record(sky.eruptions(rng), n, rng),
    "survey-exposure": lambda n, rng: sky.record(
        red_noise(rng) ** rng.uniform(0, 0.5),
        n,
        rng,
        exposure=sky.survey_exposure(rng),
        gti=sky.orbit_gaps(rng),
    ),
    "many-flares": lambda n, rng: sky.record(sky.shots(rng), n, rng),
}
# Each takes the background's photons, and gives keywords for `record`.
NUISANCES = {
    "none": lambda photons, rng: {},
    "orbit-gaps": lambda photons, rng: {"gti": sky.orbit_gaps(rng)},
    "pulsar": lambda photons, rng: {"background": photons * sky.pulsation(rng)},
    "periodic-exposure": lambda photons, rng: {"exposure": wave(rng)},
    "survey-exposure": lambda photons, rng: {"exposure": sky.survey_exposure(rng)},
    "survey-exposure-given": lambda photons, rng: {"exposure": sky.survey_exposure(rng)},
}


def scores(fit, delay, ratio):
    """Found, delay covered, ratio covered, not ruled out."""
    (early, late), (faint, bright) = fit.interval, fit.flux_ratio_interval
    found = fit.detected and abs(fit.delay - delay) < max(2 * (late - early), 0.01 * delay)
    limit = np.interp(delay, fit.limit_delays, fit.upper_limits)
    return found, early <= delay <= late, faint <= ratio <= bright, limit >= ratio


def shares(results):
    return [f"{share:.0%}" for share in np.mean(results, axis=0)]


def alarms(fits):
    return [
        f"{sum(fit.detected for fit in fits)} of {len(fits)}",
        f"{max(fit.log_bayes_factor for fit in fits):.1f}",
    ]


def an_echo(rng, shortest=30, longest=400):
    return rng.uniform(shortest, longest), rng.uniform(0.3, 0.9)


def bursts(row, generators, _):
    """Pulses x photons | False alarms | Found | Delay covered | Ratio covered | Within its limit | Seconds"""
    pulses, photons = map(int, row.split("x"))
    unlensed, results, times = [], [], []
    for rng in generators:
        rate, echo, start = burst(rng, pulses), an_echo(rng), time.process_time()
        unlensed.append(find_echo(unresolved(rate, photons, rng)))
        results.append(scores(find_echo(unresolved(rate, photons, rng, *echo)), *echo))
        times.append((time.process_time() - start) / 2)
    return [alarms(unlensed)[0], *shares(results), f"{np.median(times):.2f}"]


def false(row, generators, _):
    """Unlensed family | False alarms | Highest ln B"""
    return alarms([find_echo(UNLENSED[row](sky.log_uniform(rng, 3e3, 1e5), rng)) for rng in generators])


def beside(row, generators, _):
    """Source and nuisance | Found | Delay covered | Ratio covered | Within its limit"""
    kind, nuisance = row.split(":")
    results = []
    for rng in generators:  # the same sources and echoes in every row of a kind
        echo = an_echo(rng, longest=300)
        if kind == "burst":
            source, photons = burst(rng, rng.integers(2, 5)), sky.log_uniform(rng, 2e3, 1e4)
        else:
            source, photons = sky.flicker(rng), sky.log_uniform(rng, 1e5, 4e5)
        background = photons * (2 if kind == "burst" else 0.5)
        seen = {
            "background": background,
            **NUISANCES[nuisance.replace("as-short", "orbit-gaps")](background, rng),
        }
        if nuisance == "as-short":  # no gaps, but no more time in which both images are seen
            gti = intervals.merged(seen["gti"])
            seen["gti"] = [(0, echo[0] + intervals.length(intervals.intersection(gti, gti + echo[0])))]
        stream = sky.record(source, photons, rng, echo, **seen)
        if nuisance.endswith("given"):
            stream = stream.changed(
                sensitivity=np.column_stack([TIMES[:-1], TIMES[1:], seen["exposure"][1:]])
            )
        results.append(scores(find_echo(stream, (0, 750) if nuisance == "as-short" else None), *echo))
    return shares(results)


def real(row, generators, folder):
    """Real burst | Found | Delay covered | Ratio covered | Within its limit"""
    stream, delays, kept = sky.real_burst(folder, row.removesuffix("-3s"))
    results = []
    for rng in generators:
        echo = (3, 0.9) if row.endswith("-3s") else (sky.log_uniform(rng, *delays), rng.uniform(0.3, 0.9))
        results.append(scores(find_echo(sky.with_echo(stream, *echo, rng, kept)), *echo))
    return shares(results)


def files(row, _, folder):
    """Real files | Detections | Highest ln B"""
    if row == "survey-years":
        stream = read_events(folder / "photons/fermi-3fhl-gc-events.fits.gz")
        fits = [
            find_echo(stream, window=stream.start + YEAR * np.array([year, year + 1])) for year in range(7)
        ]
    else:
        fits = [each.echo(None, None).fit for each in observations(folder / row)]
    return alarms(fits)


def observations(folder):
    return [Observed.read([parse_input(str(path), {})]) for path in sorted(folder.iterdir())]


def a_selection(bands, rng):
    """All the bands or just one, in 3 to 100% of the window that holds the peak of the first."""
    start, stop, curve = (
        bands[0].start,
        bands[0].stop,
        even_bins(bands[0], (bands[0].stop - bands[0].start) / 200),
    )
    length = (stop - start) * sky.log_uniform(rng, 0.03, 1)
    opens = np.clip(curve.times[curve.counts.argmax()] - length * rng.random(), start, stop - length)
    return bands if rng.random() < 0.3 else [bands[rng.integers(len(bands))]], (opens, opens + length)


def selections(row, generators, folder):
    """Windows and bands of real files | Detections | Highest ln B"""
    fits = []
    for each in observations(folder / row):
        bands = list(bands_of(each.inputs[0], each.files[0], None, split=True).values())
        for rng in generators:
            chosen, window = a_selection(bands, rng)
            with suppress(InputError):  # the window may fall in a gap
                fits.append(find_echo(chosen, window=window))
    return alarms(fits)


BESIDE = [f"{kind}:{nuisance}" for kind in ("burst", "flicker") for nuisance in NUISANCES]
TABLES = {
    "bursts": (bursts, [f"{pulses}x{photons}" for pulses in (1, 2, 3, 5) for photons in (1000, 20000)], 25),
    "false": (false, list(UNLENSED), 100),
    "beside": (beside, [*BESIDE, "flicker:as-short"], 40),
    "real": (real, [*sky.REAL_BURSTS, "110721A-GBM-3s"], 40),
    "files": (files, ["photons", "counts", "survey-years"], 0),
    "selections": (selections, ["photons", "counts"], 16),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--trials", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    measure, rows, trials = TABLES[arguments.table]
    if measure in (real, files, selections) and not arguments.data.is_dir():
        parser.exit(message=f"skipped: there is no folder {arguments.data}\n")
    print(f"| {measure.__doc__} |\n" + "|---" * (measure.__doc__.count("|") + 1) + "|")
    for row in arguments.rows or rows:
        stream = 0 if measure is beside else rows.index(row)
        generators = [
            np.random.default_rng([arguments.seed, stream, trial])
            for trial in range(arguments.trials or trials)
        ]
        print(f"| {' | '.join([row, *measure(row, generators, arguments.data)])} |", flush=True)
