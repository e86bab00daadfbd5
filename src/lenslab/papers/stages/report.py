"""Put every table and figure into one page that needs no network."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

import lenslab
from lenslab.io.atomic import write_text
from lenslab.io.products import COMBINED_FIGURE_FILE, FIGURE_FILE
from lenslab.papers.inversion.variants import variant_scores
from lenslab.papers.names import FLUX_METHOD_NAMES, METHOD_NAMES, noise_name, variant_name
from lenslab.papers.stages.gallery import MOST_CARDS, gallery
from lenslab.papers.stages.sheet_tables import quasars_table, radius, survey_table, systems_table, with_error
from lenslab.papers.stages.table_formats import decimals, for_reading, intervals
from lenslab.stages.job import Job

MOST_SAMPLE_FIGURES = 30  # of each sheet, which keeps the page small enough to open
SOLVER_NAMES = {"ga": "Genetic algorithm", "linear": "Linear solver"}


def run(job: Job) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    systems, survey = job.read("systems"), job.read("survey")
    page = environment.get_template("report.html.j2").render(
        version=lenslab.__version__,
        seed=job.settings["seed"],
        is_default=job.settings["is_default"],
        claims=job.read("claims"),
        table1=for_reading(job.read("table1")),
        table1_blind=for_reading(job.read("table1_blind")),
        paired=_paired(job.read("paired")),
        table1_fluxes=for_reading(job.read("table1_fluxes")),
        paired_fluxes=_paired_fluxes(job.read("paired_fluxes")),
        variants=_variants(variant_scores(job.read("variants"))),
        solvers=_solvers(job.read("solvers")),
        systems=systems_table(systems),
        survey=survey_table(survey),
        system_figures=_sample_figures(systems),
        cards=gallery(survey),
        most_cards=MOST_CARDS,
        radius=radius,
        h0=_h0(job) if job.inputs["h0"] else None,
        most_figures=MOST_SAMPLE_FIGURES,
        figures={Path(path).stem: _embedded(Path(path)) for path in job.inputs["figures"]},
    )
    write_text(job.outputs[0], page)


def _embedded(picture: Path) -> str:
    return f"data:image/png;base64,{b64encode(picture.read_bytes()).decode()}"


def _sample_figures(table: pd.DataFrame) -> list[tuple[str, str]]:
    fitted = table[table.failure.isna()].drop_duplicates("folder").head(MOST_SAMPLE_FIGURES)
    return [(row.name, _embedded(Path(row.folder, FIGURE_FILE))) for row in fitted.itertuples()]


def _h0(job: Job) -> dict[str, Any]:
    table, combined = job.read("h0"), json.loads(Path(job.inputs["h0_combined"][0]).read_bytes())
    names = {Path(row.folder).name: row.name for row in table.itertuples()}
    return combined | {
        "left_out": [names[folder] for folder in combined["left_out"]],
        "value": with_error(combined["h0"], combined["h0_error"]),
        "table": quasars_table(table),
        "figure": _embedded(Path("results/h0", COMBINED_FIGURE_FILE)) if combined["lenses"] else None,
        "figures": _sample_figures(table),
    }


def _paired(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Protocol": table.protocol,
            "Method": table.method.map(METHOD_NAMES),
            "KRE's MAE": table.kre_mae.map(decimals),
            "Gain over KRE": table.difference.map(decimals),
            "95% CI": intervals(table.ci_low, table.ci_high),
            "MAE of a constant": table.constant_mae.map(decimals),
        }
    )


def _paired_fluxes(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Method": table.method.map(FLUX_METHOD_NAMES),
            "Noise": table.noise.map(noise_name),
            "Its MAE": table.mae.map("{:.3f}".format),
            "Gain of the shared curve": table.difference.map("{:.3f}".format),
            "95% CI": intervals(table.ci_low, table.ci_high, places=3),
        }
    )


def _variants(scores: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Variant": map(variant_name, scores.option, scores.share),
            "Image": scores.image,
            "Early speed": scores.early_speed.map(decimals),
            "Speed": scores.speed.map(decimals),
            "Final error above the optimum": scores.excess.map("{:,.0f}".format),
        }
    )


def _solvers(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Solver": table.solver.map(SOLVER_NAMES),
            "χ² a pixel": table.chi2_per_pixel.map(decimals),
            "RMS error of the source": table.source_rms_error.map(decimals),
        }
    )
