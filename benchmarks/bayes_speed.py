"""CPU time for a delay with its interval, against stingray with 1,000 bootstrap resamples; and peak memory.

uv run --project benchmarks python benchmarks/bayes_speed.py
"""

import numpy as np
from delay_sources import MARGIN, flares, observed_pair, red_noise, smooth
from stingray_delay import bin_widths, bootstrap_bins, bootstrap_photons, stingray_errors
from threadpoolctl import threadpool_limits
from timing import peak_megabytes, timed

from lenslab import estimate_delay

RANGE = (-MARGIN, MARGIN)
RESAMPLES = 1000
TIMED_RESAMPLES = 10  # each costs the same, so these are timed and scaled up
PAIRS = {300: 20, 10**4: 6, 10**6: 3}  # by photons a stream; the times of faint pairs scatter most


def seconds(function, *arguments, **options):
    return timed(function, *arguments, **options)[1]


def compare(source, photons, rng):
    pairs = [observed_pair(source, photons, rng) for _ in range(PAIRS[photons])]
    widths = bin_widths(pairs[0], RANGE)
    width = widths[np.mean([stingray_errors(pair, RANGE, widths)[0] for pair in pairs], axis=0).argmin()]
    ours = np.mean([seconds(estimate_delay, pair.a, pair.b, delay_range=RANGE) for pair in pairs])
    theirs = [
        np.mean([seconds(bootstrap, pair, RANGE, width, TIMED_RESAMPLES, rng) for pair in pairs])
        * (RESAMPLES / TIMED_RESAMPLES)
        for bootstrap in (bootstrap_photons, bootstrap_bins)
    ]
    columns = " | ".join(f"{each:.2f} s ({ours / each:.2g})" for each in theirs)
    print(f"| {source.__name__.replace('_', ' ')} | {photons:,} | {ours:.3f} s | {columns} |", flush=True)


def main():
    rng = np.random.default_rng(0)
    warm_up = observed_pair(flares, 300, rng)
    estimate_delay(warm_up.a, warm_up.b)
    print("| Source | Photons | lenslab | stingray, resampling photons (ratio) | resampling bins (ratio) |")
    print("|---" * 5 + "|")
    for source in (flares, red_noise, smooth):
        for photons in PAIRS:
            compare(source, photons, rng)
    for photons in (10**6, 10**7):
        for source in (flares, red_noise, smooth):
            pair = observed_pair(source, photons, np.random.default_rng(1))
            print(
                f"{source.__name__}, {photons:,}: {seconds(estimate_delay, pair.a, pair.b):.2f} s; ", end=""
            )
        print(f"{peak_megabytes():.0f} MB at most so far")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
