"""Power-law fits to the simulated host galaxies of Ding et al. (2021), and whether their errors hold.

uv run python benchmarks/lens_errors.py DATA_FOLDER ROWS.jsonl [--minutes M]
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from lens_survey import kept_rows, measure, spent

NAMES = ("slope", "einstein_radius", "axis_ratio", "shear")
ROUNDING = 0.001 / np.sqrt(12)  # the truths have three decimals
DEVELOPMENT = 12  # the first half guided the design


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--minutes", type=float, default=np.inf, help="of CPU time")
    arguments = parser.parse_args()
    folder = arguments.folder / "quasars/simulated"
    truth = pd.read_csv(folder / "truth.csv", index_col="id").rename(index="host{:02}".format)
    for name in truth.index.difference([row["name"] for row in kept_rows(arguments.rows)]):
        if spent() < arguments.minutes:
            with arguments.rows.open("a") as file:
                print(json.dumps(measure(folder / f"{name}.fits", mass="power-law")), file=file)
    rows = pd.DataFrame(kept_rows(arguments.rows)).set_index("name")
    for label, part in (("all", rows), ("held out", rows.drop(truth.index[:DEVELOPMENT], errors="ignore"))):
        print(f"{label}: {part['einstein_radius'].count()} of {len(part)} fitted")
        for name in NAMES:
            miss, stated = (part[name] - truth[name]).dropna(), part[f"{name}_error"]
            chi2 = miss**2 / (stated**2 + ROUNDING**2)
            print(
                f"  {name:<16} RMS {np.sqrt(np.mean(miss**2)):.4f}, median miss {miss.abs().median():.4f}, "
                f"median error {stated.median():.4f}, chi2 mean {chi2.mean():.1f}, median {chi2.median():.1f}"
            )


if __name__ == "__main__":
    main()
