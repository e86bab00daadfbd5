"""`fit_lens`, with its defaults, on published Hubble lenses and on galaxies that are no lenses.

uv run python benchmarks/lens_survey.py DATA_FOLDER ROWS.jsonl [--minutes M] [--hint]

Every third lens and every third galaxy, by name, took no part in development, and is reported apart.
Rows are kept in ROWS.jsonl, so that a run which stops after M minutes can be continued.
"""

import argparse
import json
import multiprocessing
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd

import lenslab

IMPOSTORS = ("spiral", "ring_galaxy", "negative")
HINT = 1.2  # with --hint, the Einstein radius is bounded within this factor of the published one


def cases(folder):
    published = pd.read_csv(folder / "lenses/survey/published.csv", index_col="name")["einstein_radius"]
    for kind, name in (("lenses", "survey"), ("galaxies", "not-lenses")):
        for index, path in enumerate(sorted((folder / "lenses" / name).glob("*.fits"))):
            part = "held out" if index % 3 == 2 else "development"
            yield path, {"kind": kind, "part": part, "published": published.get(path.stem)}
    for name in IMPOSTORS:
        yield folder / f"cases/images/{name}.fits", {"kind": "impostors", "part": "development"}


def measure(path, **options):
    """In a process of its own, so that the peak of memory is this fit's."""
    with multiprocessing.Pool(1) as pool:
        return pool.apply(_measure, (path,), options)


def spent():
    """CPU minutes, of all fits so far."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) / 60


def _measure(path, **options):
    images, start = lenslab.read_lens_images(path), time.process_time()
    try:
        row = images.fit(**options).summary()
    except lenslab.NoLensError:
        row = {"einstein_radius": None, "secure": False}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return row | {"name": path.stem, "seconds": time.process_time() - start, "gigabytes": peak}


def kept_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def score(rows):
    error = (rows["einstein_radius"] / rows["published"] - 1).abs()
    return {
        "images": len(rows),
        "fitted": rows["einstein_radius"].notna().sum(),
        "within 10%": (error < 0.1).sum(),
        "within 5%": (error < 0.05).sum(),
        "secure": rows["secure"].sum(),
        "secure, 15% off": (rows["secure"] & (error > 0.15)).sum(),
        "median CPU, s": round(rows["seconds"].median(), 1),
        "median GB": round(rows["gigabytes"].median(), 2),
        "peak GB": round(rows["gigabytes"].max(), 2),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--minutes", type=float, default=np.inf, help="of CPU time")
    parser.add_argument("--hint", action="store_true", help="refit the lenses that were missed, with bounds")
    arguments = parser.parse_args()
    done = {row["name"]: row for row in kept_rows(arguments.rows)}
    for path, labels in sorted(cases(arguments.folder), key=lambda case: case[1]["part"] != "held out"):
        if arguments.hint and (radius := labels.get("published")):
            if abs((done[path.stem]["einstein_radius"] or 0) / radius - 1) > 0.1:
                row = measure(path, bounds={"einstein_radius": (radius / HINT, radius * HINT)})
                print(
                    f"{path.stem}: {row['einstein_radius'] / radius - 1:+.1%}", row["at_bounds"], flush=True
                )
        elif path.stem not in done and spent() < arguments.minutes:
            with arguments.rows.open("a") as file:
                print(json.dumps(measure(path) | labels), file=file)
    rows = pd.DataFrame(kept_rows(arguments.rows)).astype({"published": float, "einstein_radius": float})
    groups = [
        *rows.groupby(["kind", "part"]),
        *(((kind, "all"), part) for kind, part in rows.groupby("kind")),
    ]
    print(
        pd.DataFrame.from_dict({key: score(part) for key, part in groups}, "index").sort_index().to_string()
    )


if __name__ == "__main__":
    main()
