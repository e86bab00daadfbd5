"""The API and peer cells of features.py: python feature_calls.py API|Peer FEATURE SMALL_FOLDER FOLDER

Each function prepares a call and returns it. Each imports its own libraries, which count towards its memory.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from features import BANDS, PAPER_PHOTONS, REDSHIFTS, SIZES
from timing import peak_megabytes, timed

import lenslab

DELAY = 25.0
BIN_WIDTH = 1.0  # of stingray's light curves; the flares last 3 to 30
DEAP_GENERATIONS = 100  # that are timed
CHAIN, CHAIN_TIMED = 16 * 600, 50  # evaluations of a modest MCMC, and those that are timed
QUICK, REPEATS = 0.5, 5  # a call of under so many seconds is at the mercy of the machine, and is repeated
LENS_FILES = [Path(f"{name}.fits") for name in ("image", "noise", "psf")]


class Scaled(NamedTuple):
    """A call that does a small part of the work, all of whose parts cost the same."""

    call: Callable
    factor: float


def bright_rate(size):
    from lenslab.delay.simulation import random_rate

    rng = np.random.default_rng(0)
    return random_rate(rng).brightened(size.photons / PAPER_PHOTONS), rng


def simulation(size):
    from lenslab.delay.simulation import lensed_pair

    rate, rng = bright_rate(size)
    return partial(lensed_pair, rate, DELAY, rng)


def delay(method, size):
    return partial(lenslab.estimate_delay, np.load("a.npy"), np.load("b.npy"), method=method)


def counts(size):
    return partial(lenslab.estimate_delay, *(lenslab.read_counts(f"{name}.counts.csv") for name in "ab"))


def exposure(size):
    images = (lenslab.read_events(f"{name}.exposed.npy", exposure="exposure.csv") for name in "ab")
    return partial(lenslab.estimate_delay, *images)


def banded_images():
    return [
        [lenslab.read_events(f"{name}.bands.parquet", energy=band.split(":")) for band in BANDS]
        for name in "ab"
    ]


def light_curves(size):
    return partial(lenslab.estimate_delay, *lenslab.read_light_curves("curves.csv").values())


def samples(size):
    """The last step of every fit."""
    from lenslab.inversion.fit.posterior import explore_posterior

    model = read_image(size)().fit().lens_model
    return lambda: explore_posterior(model.solve(model.start), map)


def quasar(size):
    return partial(lenslab.read_lens_images("quasar.fits").fit, mass="power-law")


def h0(size):
    fit, curves = quasar(size), lenslab.read_light_curves("monitoring.csv")
    return lambda: lenslab.measure_h0(fit(), curves, redshifts=tuple(map(float, REDSHIFTS))).summary()


def read_image(size):
    from lenslab.io.images import read_lens_images

    return partial(read_lens_images, *LENS_FILES)


def genetic(size):
    from paper_image import LENS, paper_image

    return partial(lenslab.evolve_source, paper_image(size.paper_side)[1], LENS, size.generations)


def blurred_equations(size):
    from paper_image import LENS, SETTINGS, paper_image

    from lenslab.inversion.linear.normal_equations import normal_equations

    model, image = paper_image(size.paper_side, blurred=True)
    return model, partial(normal_equations, model, LENS, image, np.full(image.shape, SETTINGS["noise"] ** -2))


def genetic_with_psf(size):
    from lenslab.inversion.genetic.breeding import Breeding
    from lenslab.inversion.genetic.evolution import evolve
    from lenslab.inversion.genetic.fitness import QuadraticError

    _, equations = blurred_equations(size)
    return lambda: evolve(
        QuadraticError(*equations()), Breeding(), size.generations, np.random.default_rng(0)
    )


def linear(size):
    from lenslab.inversion.linear.evidence import solve_source

    model, equations = blurred_equations(size)
    return lambda: solve_source(equations(), model.source_grid.shape)


def figure(size):
    from lenslab.plots.style import save_figure

    a, b = map(lenslab.read_events, ("a.npy", "b.npy"))
    fit = lenslab.estimate_delay(a, b)
    return lambda: save_figure(fit.plot(), Path("fit.png"))


def stingray_simulation(size):
    from stingray import EventList, Lightcurve

    rate, _ = bright_rate(size)
    times = np.arange(0, rate.duration, BIN_WIDTH)
    return lambda: [EventList().simulate_times(Lightcurve(times, rate(times) * BIN_WIDTH)) for _ in "ab"]


def stingray_shift(streams):
    """One correlation of light curves, with no interval."""
    from delay_sources import DURATION
    from stingray import Lightcurve
    from stingray.crosscorrelation import CrossCorrelation

    curve = partial(Lightcurve.make_lightcurve, dt=BIN_WIDTH, tseg=DURATION, tstart=0.0)
    return CrossCorrelation(*map(curve, streams)).time_shift


def stingray_correlation(names, size):
    return partial(stingray_shift, [np.load(f"{name}.npy") for name in names])


def stingray_events(size):
    from stingray import EventList

    return partial(EventList.read, "a.evt", "hea")


def pandas_reader(name, path, size):
    import pandas as pd

    return partial(getattr(pd, name), path)


def astropy_images(size):
    from astropy.io import fits

    return lambda: [fits.getdata(path).astype(float) for path in LENS_FILES]


def deap(blurred, size):
    from deap_genetic import evolve_with_deap
    from paper_image import LENS, paper_image

    model, image = paper_image(size.paper_side, blurred)
    call = partial(evolve_with_deap, model, LENS, image, DEAP_GENERATIONS, 0)
    return Scaled(call, size.generations / DEAP_GENERATIONS)


def stingray_counts(size):
    from stingray import Lightcurve
    from stingray.crosscorrelation import CrossCorrelation

    tables = [np.loadtxt(f"{name}.counts.csv", delimiter=",", skiprows=1).T for name in "ba"]
    return lambda: CrossCorrelation(*(Lightcurve(start, counts) for start, _, counts in tables)).time_shift


def stingray_bands(size):
    pairs = [[band.times for band in pair] for pair in zip(*banded_images(), strict=True)]
    return lambda: [stingray_shift(pair) for pair in pairs]


def pycs(size):
    from feature_inputs import CURVE_DELAY
    from light_curve_speed import pycs_delays

    return partial(pycs_delays, list(lenslab.read_light_curves("curves.csv").values()), [CURVE_DELAY])


def chain(size):
    """What any MCMC pays for lenslab's own log-posterior."""
    model = read_image(size)().fit().lens_model
    points = np.random.default_rng(0).normal(model.start, 3e-4, (CHAIN_TIMED, len(model.start)))
    return Scaled(lambda: list(map(model.log_posterior, points)), CHAIN / CHAIN_TIMED)


def lenstronomy_swarm(size):
    from h0_speed import SHORT_LIKELIHOODS, SHORT_SWARM, SWARM, sequence

    peer = sequence(lenslab.read_lens_images("quasar.fits"), quasar(size)())
    return Scaled(partial(peer.fit_sequence, SHORT_SWARM), SWARM / SHORT_LIKELIHOODS)


EVENT_FILES = {"read-fits": "a.evt", "read-text": "a.csv", "read-parquet": "a.parquet", "read-numpy": "a.npy"}
CALLS = {
    "API": {
        "simulation": simulation,
        **{method: partial(delay, method) for method in ("kre", "ipe", "bayes")},
        "counts": counts,
        "exposure": exposure,
        "bands": lambda size: partial(lenslab.estimate_delay, *banded_images()),
        "light-curves": light_curves,
        "echo": lambda size: partial(lenslab.find_echo, lenslab.read_events("echo.npy")),
        **{
            name: lambda size, path=path: partial(lenslab.read_events, path)
            for name, path in EVENT_FILES.items()
        },
        "read-image": read_image,
        "ga": genetic,
        "ga-psf": genetic_with_psf,
        "linear": linear,
        "lens-search": lambda size: read_image(size)().fit,
        "samples": samples,
        "quasar": quasar,
        "h0": h0,
        "figures": figure,
    },
    "Peer": {
        "simulation": stingray_simulation,
        **dict.fromkeys(("kre", "ipe", "bayes"), partial(stingray_correlation, "ba")),
        "counts": stingray_counts,
        "bands": stingray_bands,
        "light-curves": pycs,
        "echo": partial(stingray_correlation, ["echo", "echo"]),
        "read-fits": stingray_events,
        "read-text": partial(pandas_reader, "read_csv", "a.csv"),
        "read-parquet": partial(pandas_reader, "read_parquet", "a.parquet"),
        "read-numpy": lambda size: partial(np.load, "a.npy"),
        "read-image": astropy_images,
        "ga": partial(deap, False),
        "ga-psf": partial(deap, True),
        "samples": chain,
        "quasar": lenstronomy_swarm,
    },
}


def prepared(prepare, folder):
    os.chdir(folder)
    call = prepare(SIZES[folder.name])
    return call if isinstance(call, Scaled) else Scaled(call, 1)


def cost(prepare, small, folder):
    work = prepared(prepare, small)
    work.call()  # imports, and loads the compiled code
    work = work if folder == small else prepared(prepare, folder)
    seconds, megabytes = timed(work.call)[1], peak_megabytes()
    if seconds < QUICK:
        seconds = min(seconds, *(timed(work.call)[1] for _ in range(REPEATS - 1)))
    return work.factor * seconds, megabytes


if __name__ == "__main__":
    interface, feature, *folders = sys.argv[1:]
    prepare = CALLS[interface].get(feature)
    print(json.dumps(prepare and cost(prepare, *map(Path, folders))))
