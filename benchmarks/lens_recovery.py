"""How well `fit_lens`, with its defaults, recovers the Einstein radii of lenses simulated by lenstronomy.

uv run python benchmarks/lens_recovery.py [--first SEED] [--count N] [--sheared-doubles SHEAR]
"""

import argparse
import time

import numpy as np
import pandas as pd
from mock_lenses import KINDS, mock_lens

import lenslab

TOLERANCE = 0.02


def trial(seed, shear):
    """The fractional error of the Einstein radius and its stated uncertainty; NaN where no lens was found."""
    mock, start = mock_lens(seed, shear), time.process_time()
    radius, row = mock.truth["einstein_radius"], {"seed": seed, "kind": mock.kind}
    try:
        fit = lenslab.fit_lens(mock.image, mock.noise, mock.psf, pixel_scale=mock.pixel_scale)
    except lenslab.NoLensError:
        row |= {"error": np.nan, "sigma": np.nan, "secure": False, "warnings": "no lens found"}
    else:
        sigma = fit.uncertainties["einstein_radius"] / radius
        row |= {
            "error": fit.einstein_radius / radius - 1,
            "sigma": sigma,
            "shear pull": (fit.parameters["shear"] - mock.truth["shear"]) / fit.uncertainties["shear"],
            "secure": fit.secure,
            "warnings": "; ".join(fit.warnings),
        }
    row["seconds"] = time.process_time() - start
    print(
        "{seed} {kind:<7}{error:+8.2%} +/- {sigma:.2%} {seconds:5.1f} s  {warnings}".format(**row), flush=True
    )
    return row


def score(rows):
    error = rows["error"].abs()
    return {
        "lenses": len(rows),
        "within 2%": (error < TOLERANCE).sum(),
        "within 5%": (error < 0.05).sum(),
        "in the 68% interval": (error < rows["sigma"]).sum(),
        "in the 95%": (error < 1.96 * rows["sigma"]).sum(),
        "shear in the 95%": (rows["shear pull"].abs() < 1.96).sum(),
        "secure": rows["secure"].sum(),
        "median error, %": 100 * error.fillna(np.inf).median(),
        "median CPU, s": rows["seconds"].median(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000, help="seeds below 1000 were used in development")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--sheared-doubles", type=float, help="only the doubles, and with this shear")
    arguments = parser.parse_args()
    seeds, shear = range(arguments.first, arguments.first + arguments.count), arguments.sheared_doubles
    rows = pd.DataFrame(
        trial(seed, shear) for seed in seeds if shear is None or KINDS[seed % len(KINDS)] == "double"
    )
    scores = {kind: score(group) for kind, group in [*rows.groupby("kind"), ("all", rows)]}
    print(pd.DataFrame.from_dict(scores, orient="index").round(2).to_string())


if __name__ == "__main__":
    main()
