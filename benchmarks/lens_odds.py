"""The weights of the search's odds, and how often it finds lenses that are injected behind real galaxies.

uv run python benchmarks/lens_odds.py DATA_FOLDER WORK_FOLDER [--count N]

The images are the development lenses and galaxies of lens_survey.py, those lenses with their arcs removed,
and the last with new arcs or an unlensed neighbour added. WORK_FOLDER keeps the fits and the candidates, so
that a run can be continued.
"""

import argparse
import pickle
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from injected_lenses import Deflector, injected_arcs, injected_neighbour, source_light
from lens_survey import cases
from scipy import optimize

import lenslab
from lenslab.inversion.fit.second_look import reconsidered
from lenslab.inversion.imaging.inputs import calibrated, search_window
from lenslab.inversion.mass.constraints import Constraints
from lenslab.inversion.mass.model import MassModel
from lenslab.inversion.search.candidates import LIKELY, search
from lenslab.inversion.search.odds import WEIGHTS, Signs

ANY_LENS = Constraints(MassModel.named("sie"))
RIGHT = 0.1  # the error of the Einstein radius
FOUND_AGAIN = 0.02  # likewise
BY_ACCIDENT = 0.02  # the chance that a hopeless candidate has the right radius
WEIGHT_ERROR = 1.0  # the width of a prior round the present weights, which holds those that few images test


def kept(path, compute):
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


def field_of(path):
    whole = lenslab.read_lens_images(path).observation()
    return calibrated(whole.cropped(search_window(whole, ANY_LENS)))[0]


def without_arcs(path):
    fit = lenslab.read_lens_images(path).fit(assume_lens=True)
    field = fit.observation
    arcs, noise = fit.lensed_source[fit.grid.window_of(field.grid)], field.weights.clip(1e-30) ** -0.5
    bare = field.minus(arcs).image, noise, field.camera.psf, field.grid.pixel_scale
    return Deflector(*bare, dict(fit.parameters), np.linalg.norm(arcs / noise))


def images(folder, work, count):
    """Each field, with its kind and name, its true Einstein radius, and that of any arcs removed."""
    deflectors, sources = [], []
    for path, labels in cases(folder):
        if labels["part"] != "development" or labels["kind"] == "impostors":
            continue
        field, radius = field_of(path), labels["published"]
        yield field, labels["kind"], path.stem, radius or np.nan, np.nan
        if radius is None:
            sources.append(source_light(field.image))
            continue
        deflector = kept(work / f"{path.stem}.deflector", partial(without_arcs, path))
        if abs(deflector.lens["einstein_radius"] / radius - 1) < RIGHT:
            deflectors.append((replace(field, image=deflector.image), deflector))
            yield (
                deflectors[-1][0],
                "arcs removed",
                f"{path.stem} bare",
                np.nan,
                deflector.lens["einstein_radius"],
            )
    for seed in range(count):
        rng, (bare, deflector) = np.random.default_rng(seed), deflectors[seed % len(deflectors)]
        source = sources[rng.integers(len(sources))]
        if seed % 5 == 4:
            kind, light, radius = "neighbour added", injected_neighbour(rng, deflector, source), np.nan
        else:
            kind, (light, radius) = "arcs added", injected_arcs(rng, deflector, source)
        yield bare.minus(-light), kind, f"seed {seed}", radius, deflector.lens["einstein_radius"]


def candidates(field):
    found = reconsidered(search(field, ANY_LENS, map), map)
    return pd.DataFrame(lens.signs._asdict() | {"radius": lens.values["einstein_radius"]} for lens in found)


def likeliest_weights(rows):
    """Each image chooses its right candidate, or no lens if it has none. Lenses that all miss say nothing."""
    rows = rows[rows["truth"].isna() | rows.groupby("name")["right"].transform("any")]
    # Several fits of one lens would multiply its odds.
    size = np.where(rows["right"], np.inf, np.round(np.log(rows["radius"]) / (2 * RIGHT)))
    rows = rows.assign(size=size).sort_values("log_odds").groupby(["name", "size"]).tail(1)
    image, signs, right = pd.factorize(rows["name"])[0], rows[list(Signs._fields)].to_numpy(), rows["right"]

    def cost(weights):
        odds = np.exp(signs @ weights)
        chosen = np.where(np.bincount(image, right) > 0, np.bincount(image, odds * right), 1)
        prior = np.sum((weights - WEIGHTS) ** 2) / (2 * WEIGHT_ERROR**2)
        return prior - np.sum(np.log(chosen / (1 + np.bincount(image, odds)) + BY_ACCIDENT))

    return Signs(*optimize.minimize(cost, np.array(WEIGHTS)).x.round(1).tolist())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--count", type=int, default=150, help="of injections")
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    rows = pd.concat(
        kept(arguments.work / f"{name}.candidates", partial(candidates, field)).assign(
            kind=kind, name=name, truth=radius, removed=removed
        )
        for field, kind, name, radius, removed in images(arguments.folder, arguments.work, arguments.count)
    )
    rows["right"] = (rows["radius"] / rows["truth"] - 1).abs() < RIGHT
    # Faint arcs outlive the removal, and to find their lens again is no error.
    rows = rows[rows["right"] | ~((rows["radius"] / rows["removed"] - 1).abs() < FOUND_AGAIN)].copy()
    rows["log_odds"] = rows[list(Signs._fields)].to_numpy() @ WEIGHTS
    print(f"present {WEIGHTS}\nfitted  {likeliest_weights(rows)}")
    best = rows.sort_values("log_odds").groupby("name").tail(1).assign(images=1)
    best["likely"] = best["log_odds"] > LIKELY
    best["likely and wrong"] = best["likely"] & ~best["right"]
    print(best.groupby("kind")[["images", "right", "likely", "likely and wrong"]].sum().to_string())


if __name__ == "__main__":
    main()
