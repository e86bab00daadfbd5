"""The CPU time and peak memory of each feature through each interface, beside a peer's.

uv run --project benchmarks python benchmarks/features.py [FEATURE ...] [--keep cells.json]

Every cell is a process of its own, on one thread. An API or peer cell times one call, after a first on the
small input that loads compiled code. A command is timed whole. A workflow cell leaves out Snakemake.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from math import floor, log10
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from timing import LENSLAB, Cost, job_costs, print_header, print_row, run_process, run_workflow

from lenslab.io.atomic import write_json

HERE = Path(__file__).resolve().parent
QUICK = HERE.parent / "config/quick.yaml"
PAPER_PHOTONS = 400  # about, in a stream of brightness 1


class Size(NamedTuple):
    name: str
    photons: int  # in a stream; a bright burst or a long pointing usually gives 100,000
    paper_side: int  # of the paper's image, which has 64
    generations: int  # the paper has 5,000
    lens_seed: int  # of a mock lens, chosen by its size alone
    lens_side: int  # the median mock has 105
    bins: int  # of counts; ten minutes in bins of 64 ms are 10,000
    seasons: int  # of monitoring, usually five
    quasar_side: int  # the example has 75


SMALL = Size("small", 1000, 32, 500, 106, 55, 500, 3, 75)
LARGE = Size("large", 10**6, 202, 50_000, 126, 333, 100_000, 50, 237)
SIZES = {size.name: size for size in (SMALL, LARGE)}
INTERFACES = ("API", "Command", "Workflow", "Peer")
BANDS = ("0.5:2", "2:4", "4:6", "6:10")  # keV
REDSHIFTS = ("0.5", "2.0")  # those of the example
Measure = Callable[[Size, Path], Cost | None]


def command(*arguments) -> Measure:
    def measure(size, folder):
        run = run_process([LENSLAB, *arguments], cwd=folder)
        return Cost(run.cpu, run.megabytes)

    return measure


def job(rules, target, settings=lambda size: {}) -> Measure:
    """One job of each of the `rules`, in a quick run towards `target` with these changes to the config."""

    def measure(size, folder):
        changes = folder / "changes.json"
        changes.write_text(json.dumps(settings(size)))
        run_workflow(folder, target, "--configfile", QUICK, changes)
        cpu, megabytes = zip(*(max(job_costs(folder)[rule]) for rule in rules.split()), strict=True)
        return Cost(sum(cpu), max(megabytes))

    return measure


def sheet_job(sheet, rules, table=None, **row) -> Measure:
    """The jobs that lead to `table`, by default the sheet's own, when the sheet has this one row."""
    table = table or sheet

    def measure(size, folder):
        (folder / "sheet.csv").write_text(f"name,{','.join(row)}\nrow,{','.join(row.values())}\n")
        changes = {sheet: "sheet.csv", "h0": {"examples": 0}}
        cost = job(rules, f"results/{table}.parquet", lambda size: changes)(size, folder)
        if not (folder / f"results/{table}/row/fit.png").exists():
            sys.exit(f"the fit of {row} failed")
        return cost

    return measure


def small_only(measure: Measure) -> Measure:
    return lambda size, folder: measure(size, folder) if size == SMALL else None


def one_bright_pair(size):
    return {"delay": {"rate_functions": 1, "photon_scaling": {"brightness": [size.photons / PAPER_PHOTONS]}}}


def simulation_job(size, folder):
    target = f"results/delay/streams/brightness{size.photons / PAPER_PHOTONS}-0000.parquet"
    return job("streams", target, one_bright_pair)(size, folder)


def paper_inversion(size):
    run = {"generations": size.generations}
    reconstruction = run | {"replicates": 1, "snapshots": [10]}
    return {"inversion": {"image_size": size.paper_side, "reconstruction": reconstruction, "blurred": run}}


def delay(suffix, method="bayes"):
    files = {image: f"{image}.{suffix}" for image in "ab"}
    return command("delay", *files.values(), f"--method={method}"), system_job(**files, method=method)


system_job = partial(sheet_job, "systems", "system")
lens_job = sheet_job("survey", "lens", image="image.fits", noise="noise.fits", psf="psf.fits")
invert = partial(command, "invert", "image.fits", "--noise=noise.fits", "--psf=psf.fits")
solvers_job = job("solvers", "solvers", paper_inversion)
quasar_job = partial(
    sheet_job,
    "quasars",
    image="quasar.fits",
    curves="monitoring.csv",
    z_lens=REDSHIFTS[0],
    z_source=REDSHIFTS[1],
)


class Feature(NamedTuple):
    """Its API call and its peer are in feature_calls.py."""

    inputs: str | None  # the set of files, from feature_inputs.py
    command: Measure | None = None
    workflow: Measure | None = None


FEATURES = {
    "simulation": Feature(None, small_only(command("simulate", "photons", "example")), simulation_job),
    "kre": Feature("photons", *delay("npy", "kre")),
    "ipe": Feature("photons", *delay("npy", "ipe")),
    "bayes": Feature("photons", *delay("npy")),
    "counts": Feature("counts", *delay("counts.csv")),
    "exposure": Feature(
        "exposure",
        command("delay", "a.exposed.npy", "b.exposed.npy", "--exposure=exposure.csv"),
        system_job(a="a.exposed.npy", b="b.exposed.npy", exposure="exposure.csv"),
    ),
    "bands": Feature(
        "bands",
        command("delay", "a.bands.parquet", "b.bands.parquet", *(f"--energy={band}" for band in BANDS)),
        system_job(a="a.bands.parquet", b="b.bands.parquet", energy=" ".join(BANDS)),
    ),
    "light-curves": Feature("curves", command("delay", "curves.csv"), system_job(a="curves.csv")),
    "echo": Feature("photons", command("echo", "echo.npy"), system_job(a="echo.npy")),
    "read-fits": Feature("photons", *delay("evt")),
    "read-text": Feature("photons", *delay("csv")),
    "read-parquet": Feature("photons", *delay("parquet")),
    "read-numpy": Feature("photons", *delay("npy")),
    "read-image": Feature("lens"),
    "ga": Feature(None, None, job("reconstruction", "reconstruction", paper_inversion)),
    "ga-psf": Feature("lens", invert("--method=ga"), solvers_job),
    "linear": Feature(None, None, solvers_job),
    "lens-search": Feature("lens", invert(), lens_job),
    "samples": Feature("lens"),
    "quasar": Feature(
        "quasar",
        command("invert", "quasar.fits", "--mass=power-law"),
        quasar_job("quasar_lens", "quasar_lenses"),
    ),
    "h0": Feature(
        "quasar",
        command("h0", "quasar.fits", "--curves=monitoring.csv", "--redshifts", *REDSHIFTS),
        quasar_job("quasar_lens quasar_delays combine_h0", "h0"),
    ),
    "figures": Feature(
        "photons",
        command("delay", "a.npy", "b.npy", "--out=fit"),
        small_only(job("plot_delays", "plot_delays")),
    ),
    "report": Feature(None, None, small_only(job("report", "report"))),
}


@cache
def inputs(root, size, name):
    """The folder of this size, once it holds the set of files `name`."""
    folder = Path(root, size.name)
    folder.mkdir(exist_ok=True)
    if name:
        run_process([sys.executable, HERE / "feature_inputs.py", name, size.name], cwd=folder)
    return folder


def measured(name, size, interface, root):
    """None where the interface has no such feature."""
    feature = FEATURES[name]
    folder = inputs(root, size, feature.inputs)
    if interface in ("Command", "Workflow"):
        measure = feature.command if interface == "Command" else feature.workflow
        return measure and measure(size, folder)
    first = inputs(root, SMALL, feature.inputs)
    call = run_process([sys.executable, HERE / "feature_calls.py", interface, name, first, folder])
    return json.loads(call.output.splitlines()[-1])


def cell(cost):
    if cost is None:
        return ""
    cpu, megabytes = cost
    value, unit = (cpu, "s") if cpu >= 0.1 else (1000 * cpu, "ms")
    duration = f"{value:,.{max(1 - floor(log10(value)), 0)}f} {unit}"
    return f"{duration}, {megabytes:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--keep", type=Path, help="a file of finished cells, which are not measured again")
    given = parser.parse_args()
    if unknown := set(given.features) - FEATURES.keys():
        parser.error(f"no feature is named {min(unknown)}")
    costs = json.loads(given.keep.read_bytes()) if given.keep and given.keep.exists() else {}
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    print_header("Feature", "Input", *INTERFACES)
    with TemporaryDirectory() as root:
        for name, size in product(given.features or FEATURES, given.sizes):
            for interface in given.interfaces:
                if (key := f"{name} {size} {interface}") not in costs:
                    costs[key] = measured(name, SIZES[size], interface, root)
                    if given.keep:
                        write_json(given.keep, costs)
            if any(row := [costs.get(f"{name} {size} {interface}") for interface in INTERFACES]):
                print_row(name, size, *map(cell, row))


if __name__ == "__main__":
    main()
