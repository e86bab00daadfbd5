import os
import sys
from pathlib import Path

from lenslab.codehash import modules_in
from lenslab.delay.estimators import estimator_module
from lenslab.errors import InputError
from lenslab.papers import plan
from lenslab.papers.settings import Settings
from lenslab.papers.settings_rules import rules_between_keys
from lenslab.pipeline import hooks
from lenslab.pipeline.batches import SheetPlan
from lenslab.pipeline.bundle import BUNDLE
from lenslab.pipeline.config import checked_config, read_config
from lenslab.pipeline.locks import clear_dead_locks
from lenslab.pipeline.quasars import ASSUMED, DELAYS, LENSES, part_of, quasar_rows
from lenslab.pipeline.recipes import recipe_file, recipe_in_force
from lenslab.pipeline.samples import LAYOUTS, samples

try:
    for path in workflow.configfiles:  # Snakemake has read these, and let any repeated key pass
        read_config(Path(path))
    files = [path for path in (BUNDLE / "config/config.yaml", Path("config/config.yaml")) if path.exists()]
    layers = [*map(read_config, files), config]
    DEFAULTS = checked_config(layers[:1], Settings, rules_between_keys)
    SETTINGS = checked_config(layers, Settings, rules_between_keys)
    QUASARS = quasar_rows(SETTINGS["quasars"], SETTINGS["h0"]["examples"])
    ROWS = {sheet: samples(sheet, SETTINGS[sheet]) for sheet in ("systems", "survey")}
    ROWS |= {part: part_of(QUASARS, LAYOUTS[part].columns) for part in (LENSES, DELAYS)}
    SHEETS = {sheet: SheetPlan(sheet, rows) for sheet, rows in ROWS.items()}
except InputError as error:
    sys.exit(f"lenslab: {error}")

if workflow.is_main_process:
    clear_dead_locks()

DELAY, INVERSION = SETTINGS["delay"], SETTINGS["inversion"]

# Jobs run in the Python that planned them, whose code the recipes describe.
os.environ.update(LENSLAB_PYTHON=sys.executable)
ENVIRONMENT = "../envs/shell.yaml"
RUN_STAGE = '"$LENSLAB_PYTHON" -m lenslab.stages {input.recipe:q} {output:q} 2>&1 | tee {log:q} >&2'


onstart:
    hooks.before_jobs(workflow)


onerror:
    hooks.after_failure(workflow)


def stage(name, settings=None, modules=(), **inputs):
    """The inputs of a rule that runs lenslab.stages.NAME, with its recipe.

    `modules` are those that the stage loads by name. Inputs may hold wildcards, and all but the name may be
    functions of them.
    """

    def resolve(wildcards):
        def value(item):
            return item(wildcards) if callable(item) else item

        paths = {key: expand(value(files), **dict(wildcards.items())) for key, files in inputs.items()}
        recipe = recipe_file(
            name,
            "-".join(wildcards),
            {"seed": SETTINGS["seed"], **(value(settings) or {})},
            paths,
            value(modules),
            planning=workflow.is_main_process,
        )
        return {**paths, "recipe": str(recipe)}

    return unpack(resolve)


def batch_of(sheet):
    """The input of a rule that fits rows. A cluster job takes it as planned, and reads no other row's data."""
    name = SHEETS[sheet].layout.stage
    if workflow.is_main_process:
        return stage(name, lambda w: SHEETS[sheet].batch_settings(w.rows))
    return unpack(lambda w: {"recipe": str(recipe_in_force(name, w.rows))})


def row_figures(*sheets):
    return [f"results/.receipts/{sheet}-figures.json" for sheet in sheets if SHEETS[sheet].rows]


def pick(section, *keys):
    return {key: section[key] for key in keys}


def figures(paper, *names):
    return [report(f"results/figures/{paper}_{name}.png", category=paper.capitalize()) for name in names]
