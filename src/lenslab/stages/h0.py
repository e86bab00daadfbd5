"""Each quasar's H0 from its stored lens and delays, and the H0 of them all. Nothing is fitted here."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from lenslab.cosmography.assumptions import Assumptions
from lenslab.cosmography.example import REDSHIFTS
from lenslab.cosmography.hubble import H0Fit, spelt
from lenslab.cosmography.posterior import H0Posterior, combine
from lenslab.errors import InputError
from lenslab.io.atomic import write_json
from lenslab.io.delimited import parse_number
from lenslab.io.h0_tables import (
    DELAYS_FILE,
    POINT_IMAGES_FILE,
    read_quasar,
    read_stored_delays,
    write_h0_posterior,
)
from lenslab.io.products import COMBINED_FIGURE_FILE, FIGURE_FILE, POSTERIOR_FILE, SUMMARY_FILE
from lenslab.pipeline.quasars import DELAYS, EXAMPLE, LENSES
from lenslab.pipeline.samples import STORED_FIT, Row, fit_products
from lenslab.plots.h0_fit import plot_h0_lenses
from lenslab.plots.style import save_figure
from lenslab.stages.figures import stored_fit
from lenslab.stages.job import Job
from lenslab.stages.sheet_table import write_csv

_NUMBERS = ["h0", "h0_error", "time_delay_distance", "time_delay_distance_error", "delay_p_value"]
_NUMBERS += ["match_probability", "z_lens", "z_source", "kappa_ext", "kappa_ext_error", "omega_m"]
_TEXTS = ["match", "conflict", "assumes", "warnings", "failure", "folder"]
SCHEMA = pa.schema(
    {"name": pa.string(), **dict.fromkeys(_NUMBERS, pa.float64()), "secure": pa.bool_()}
    | dict.fromkeys(_TEXTS, pa.string())
)


def run(job: Job) -> None:
    tables, records, posteriors = {part: job.read(part) for part in (LENSES, DELAYS)}, [], {}
    for name, row in job.settings["rows"]:
        folder = f"results/h0/{name}"
        with fit_products(folder).publishing() as scratch:
            try:
                fit, record = _measured(name, row, tables, job.settings["omega_m"])
            except InputError as error:
                print(f"lenslab: {row['name']} failed: {error}")
                records.append({"name": row["name"], "failure": str(error), "folder": folder})
                continue
            write_json(scratch / SUMMARY_FILE, record)
            save_figure(_with_fits(fit, name).plot(), scratch / FIGURE_FILE)
            if fit.posterior:
                write_h0_posterior(scratch / POSTERIOR_FILE, fit.posterior, job.provenance)
        if fit.posterior and not record["poor_fit"]:
            posteriors[name] = fit.posterior
        words = {"match": spelt(fit.match), "warnings": "; ".join(record["warnings"])}
        records.append(record | words | {"name": row["name"], "folder": folder})
    table = pa.Table.from_pylist(records, SCHEMA)
    job.write(table.to_pandas(), SCHEMA, job.output("h0.parquet"))
    write_csv(job.output("h0.csv"), table)
    rows = dict(job.settings["rows"])
    # A simulated lens says nothing of the real H0.
    wanted = [name for name, row in rows.items() if EXAMPLE not in row] or list(rows)
    usable = {name: posteriors[name] for name in wanted if name in posteriors}
    _combine(job, usable, [name for name in wanted if name not in usable])


def _measured(
    name: str, row: Row, tables: dict[str, pd.DataFrame], omega_m: float
) -> tuple[H0Fit, dict[str, Any]]:
    lens, delays = (_fitted(tables[part], f"results/{part}/{name}") for part in (LENSES, DELAYS))
    stored = read_stored_delays(Path(delays.folder, DELAYS_FILE))
    fit = H0Fit(
        read_quasar(Path(lens.folder, POINT_IMAGES_FILE)), stored, _assumptions(row, omega_m), lens.mass
    )
    warnings = [*fit.warnings, *filter(None, (lens.warnings, delays.warnings))]
    verdicts = {"secure": bool(lens.secure) and fit.secure, "poor_fit": bool(lens.poor_fit)}
    return fit, fit.summary() | verdicts | {"warnings": warnings}


def _fitted(table: pd.DataFrame, folder: str) -> pd.Series:
    lines = table[table.folder == folder]
    if lines.empty:
        raise InputError(f"{folder} is not finished")
    if pd.notna(lines.failure.iloc[0]):
        raise InputError(lines.failure.iloc[0])
    return lines.iloc[0]


def _assumptions(row: Row, omega_m: float) -> Assumptions:
    if EXAMPLE in row:
        return Assumptions(*REDSHIFTS, omega_m)
    for column in {"z_lens", "z_source"}.difference(row):
        raise InputError(f"the cell in column {column} is empty")
    z_lens, z_source, mean, error = (
        parse_number(row.get(column, "0"), column)
        for column in ("z_lens", "z_source", "kappa_ext", "kappa_ext_error")
    )
    return Assumptions(z_lens, z_source, omega_m, (mean, error))


def _with_fits(fit: H0Fit, name: str) -> H0Fit:
    """Which only the figure needs."""
    folders = [f"results/{part}/{name}" for part in (LENSES, DELAYS)]
    lens, curves = (stored_fit(folder) if Path(folder, STORED_FIT).exists() else None for folder in folders)
    return replace(fit, lens=lens, curves=curves)


def _combine(job: Job, posteriors: dict[str, H0Posterior], left_out: list[str]) -> None:
    record: dict[str, Any] = dict.fromkeys(("h0", "h0_error", "chi2", "p_value", "agree"))
    with fit_products("results/h0").publishing() as scratch:
        if posteriors:
            combined = combine(list(posteriors.values()))
            record |= {"chi2": combined.chi2, "p_value": combined.p_value, "agree": bool(combined.posterior)}
            save_figure(plot_h0_lenses(_by_name(job, posteriors), combined), scratch / COMBINED_FIGURE_FILE)
            if combined.posterior:
                record["h0"], record["h0_error"] = combined.posterior.h0
                write_h0_posterior(scratch / "combined.parquet", combined.posterior, job.provenance)
                print("The combined H0 is {h0:.1f} +/- {h0_error:.1f} km/s/Mpc".format(**record))
            else:
                print(
                    f"lenslab: the lenses disagree on H0 (p = {combined.p_value:.2g}), and were not combined"
                )
    used = {"lenses": list(posteriors), "left_out": left_out, "omega_m": job.settings["omega_m"]}
    write_json(job.output("h0_combined.json"), record | used)


def _by_name(job: Job, posteriors: dict[str, H0Posterior]) -> dict[str, H0Posterior]:
    """Under the sheet's own names, unless only their folders tell two rows apart."""
    rows = dict(job.settings["rows"])
    named = {rows[folder]["name"]: posterior for folder, posterior in posteriors.items()}
    return named if len(named) == len(posteriors) else posteriors
