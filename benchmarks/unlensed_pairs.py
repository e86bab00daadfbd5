"""Pairs cut from real files that hold no lens: halves at random, two energy bands, and two fields.

uv run python -m benchmarks.unlensed_pairs DATA
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.delay_sources import split_pair
from lenslab import estimate_delay, read_counts, read_events

YEAR = 3.156e7
SURVEY = "photons/fermi-3fhl-gc-events.fits.gz"
FIELDS = (263.5, -33, 10_800), (269.5, -24, 10_800)
BANDS = {  # the reader, and a soft and a hard selection of about equal size
    "photons/B1509_RXTE_short.fits": (read_events, "channel", (0, 18), (19, 255)),
    "photons/chandra_test.fits": (read_events, "energy", (0.1, 2), (2, 20)),
    SURVEY: (read_events, "energy", (1e7, 1.6e7), (1.6e7, 2e9)),
    "photons/glg_tte_n3_bn080916009_v01.fit.gz": (read_events, "channel", (0, 30), (31, 127)),
    "photons/glg_tte_n6_bn110721200_v00.fit": (read_events, "channel", (0, 34), (35, 127)),
    "photons/gll_lle_bn080916009_v10.fit": (read_events, "energy", (0, 26e3), (26e3, 2e7)),
    "photons/laxpc_file_read.fits": (read_events, "channel", (0, 53), (54, 1023)),
    "photons/ngc300nicer_bary.evt": (read_events, "channel", (0, 133), (134, 1500)),
    "photons/sgr1830kgfilt.evt": (read_events, "channel", (0, 206), (207, 1500)),
    "photons/tte_list_3770.fits": (read_events, "channel", (1, 2), (3, 4)),
    "counts/cat64ms.00143": (read_counts, "channel", (2, 2), (3, 3)),
    "counts/glg_cspec_n6_bn110721200_v00.pha": (read_counts, "channel", (0, 34), (35, 127)),
}


def pairs(folder, rng):
    for name, (read, key, *bands) in BANDS.items():
        if read is read_events:
            halves = split_pair(stream := read(folder / name), 0.0, rng)
            yield f"{name}, halves", halves.a.within(stream.gti), halves.b.within(stream.gti)
        yield f"{name}, bands", *(read(folder / name, **{key: band}) for band in bands)
    a, b = (read_events(folder / SURVEY, region=field) for field in FIELDS)
    yield f"{SURVEY}, fields", a, b
    for year in range(7):
        window = a.start + YEAR * np.array([year, year + 1])
        yield f"{SURVEY}, fields, year {year + 1}", a.during(window), b.during(window)


def main(folder, only, seed):
    print("| Pair | Delay (s) | Verdict | CPU (s) | Remarks |\n" + "|---" * 5 + "|")
    for name, a, b in pairs(folder, np.random.default_rng(seed)):
        if only in name:
            start, fit = time.process_time(), estimate_delay(a, b)
            verdict = (
                "DETECTED" if fit.detected else "simultaneous" if fit.images[0].simultaneous else "no match"
            )
            print(
                f"| {name} | {fit.delay:.3g} ± {fit.delay_error:.2g} | {verdict} "
                f"| {time.process_time() - start:.1f} | {'; '.join(fit.remarks)} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a part of the names to run")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
