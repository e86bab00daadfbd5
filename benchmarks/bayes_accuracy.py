"""Error and coverage of the Bayesian delay, against stingray at the bin width that is best in hindsight.

uv run --project benchmarks python benchmarks/bayes_accuracy.py paper|sources|bursts [--folder PHOTON_LISTS]
"""

import argparse
from pathlib import Path

import numpy as np
from delay_sources import MARGIN, Pair, flares, observed_pair, red_noise, smooth, split_pair
from stingray_delay import bin_widths, stingray_errors

from lenslab import estimate_delay, read_events
from lenslab.delay.data.search_range import default_range
from lenslab.delay.simulation import lensed_pair, random_rate

TRIALS = {300: 150, 3000: 100, 10**5: 60, 10**6: 30}  # by photons a stream
GBM, BATSE, AFTER_TRIGGER = (
    "glg_tte_n3_bn080916009_v01.fit.gz",
    "tte_list_3770.fits",
    {"window": (-100, 300), "from_trigger": True},
)
BURSTS = {  # the file, its selection, the share of photons kept, and the longest shift in seconds
    "GRB 080916C (GBM)": (GBM, {}, 1.0, 15.0),
    "GRB 080916C (GBM), 3%": (GBM, {}, 0.03, 15.0),
    "GRB 080916C (LLE)": ("gll_lle_bn080916009_v10.fit", AFTER_TRIGGER, 1.0, 15.0),
    "GRB 110721A (GBM), 10%": ("glg_tte_n6_bn110721200_v00.fit", {}, 0.1, 15.0),
    "GRB 950830 (BATSE)": (BATSE, {}, 1.0, 0.05),
    "GRB 950830 (BATSE), 10%": (BATSE, {}, 0.1, 0.05),
}
SPLITS = 50


def compare(name, pairs, delay_range=None):
    """Print one row of the table, and return whether each interval covers the truth."""
    errors, covered, detected, theirs, widths = [], [], [], [], None
    for pair in pairs:
        fit = estimate_delay(pair.a, pair.b, delay_range=delay_range)
        errors.append(abs(fit.delay - pair.delay))
        covered.append(fit.interval[0] <= pair.delay <= fit.interval[1])
        detected.append(fit.detected or fit.images[0].simultaneous)
        searched = delay_range or default_range([[pair.a], [pair.b]])
        widths = bin_widths(pair, searched) if widths is None else widths
        theirs.append(stingray_errors(pair, searched, widths))
    in_range, unbounded = np.mean(theirs, axis=0).min(axis=1)
    mae, uncertainty = np.mean(errors), np.std(errors) / np.sqrt(len(errors))
    print(
        f"| {name} | {len(errors)} | {mae:.3g} ± {uncertainty:.1g} | {in_range:.3g} | {unbounded:.3g} "
        f"| {np.mean(covered):.1%} | {np.mean(detected):.1%} |",
        flush=True,
    )
    return covered


def paper(rng, _, share):
    def pairs(delays):
        return (Pair(*lensed_pair(random_rate(rng), delay, rng), delay, 1.0) for delay in delays)

    compare("The paper's protocol", pairs(np.tile([20, 22, 25, 28], round(share * 500))), (10, 40))
    compare("The blind protocol", pairs(rng.uniform(5, 55, round(share * 1000))), (0, 60))


def sources(rng, _, share):
    for source in (flares, red_noise, smooth):
        covered = []
        for photons, trials in TRIALS.items():
            for hard in (False, True):
                name = f"{source.__name__.replace('_', ' ')}, {photons:,}{', hard' * hard}"
                pairs = (observed_pair(source, photons, rng, hard) for _ in range(round(share * trials)))
                covered += compare(name, pairs, (-MARGIN, MARGIN))
        print(f"| All of these | {len(covered)} | | | | {np.mean(covered):.1%} | |")


def bursts(rng, folder, share):
    def thinned(stream, kept):
        return stream.changed(times=stream.times[rng.random(len(stream)) < kept])

    for name, (file, selection, kept, longest) in BURSTS.items():
        stream, shifts = (
            read_events(folder / file, **selection),
            rng.uniform(-longest, longest, round(share * SPLITS)),
        )
        compare(name, (split_pair(thinned(stream, kept), shift, rng) for shift in shifts))


def main():
    parts = {part.__name__: part for part in (paper, sources, bursts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of pairs")
    arguments = parser.parse_args()
    print("| Test | Pairs | MAE | stingray, in range | stingray's `time_shift` | Coverage | Matched |")
    print("|---" * 7 + "|")
    parts[arguments.part](np.random.default_rng(arguments.seed), arguments.folder, arguments.share)


if __name__ == "__main__":
    main()
