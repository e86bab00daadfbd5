"""The results of users' sample sheets, as the report shows them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from lenslab.papers.names import METHOD_NAMES
from lenslab.papers.stages.table_formats import decimals


def systems_table(table: pd.DataFrame) -> pd.DataFrame:
    def cells(row: Any) -> dict[str, str]:
        delay, low, high = _to_precision(
            row.interval_high - row.interval_low, row.delay, row.interval_low, row.interval_high
        )
        simultaneous = _holds(row, "simultaneous")
        remarks = {
            "simultaneous": simultaneous,
            "not detected": pd.notna(row.detected) and not row.detected and not simultaneous,
            "at the edge of the range": _holds(row, "at_bound"),
            "competing peaks": _holds(row, "competing_peaks"),
        }
        return {
            "Image": f"{row.image} after {row.reference if _holds(row, 'reference') else 'A'}",
            "Band": row.band,
            "Method": METHOD_NAMES.get(row.method, row.method.capitalize()),
            "Delay": f"{delay} {row.time_unit}",
            "95% interval": f"[{low}, {high}]",
            "Flux ratio": decimals(row.flux_ratio),
            "Remarks": "; ".join(remark for remark, applies in remarks.items() if applies),
        }

    return _sample_table(table, cells)


def survey_table(table: pd.DataFrame) -> pd.DataFrame:
    def cells(row: Any) -> dict[str, str]:
        return {
            "Einstein radius (arcsec)": radius(row),
            "Axis ratio": decimals(row.axis_ratio),
            "Angle (°)": f"{row.position_angle:.0f}",
            "Shear": decimals(row.shear),
            "Magnification": f"{row.magnification:.1f}",
            "Reduced χ²": decimals(row.reduced_chi2),
            "Remarks": row.warnings,
        }

    return _sample_table(table, cells)


def quasars_table(table: pd.DataFrame) -> pd.DataFrame:
    def cells(row: Any) -> dict[str, str]:
        return {
            "Redshifts": f"{row.z_lens:g}, {row.z_source:g}",
            "External κ": f"{row.kappa_ext:g} ± {row.kappa_ext_error:g}",
            "Distance (Mpc)": with_error(row.time_delay_distance, row.time_delay_distance_error),
            "H0 (km/s/Mpc)": with_error(row.h0, row.h0_error),
            "Remarks": row.warnings,
        }

    return _sample_table(table, cells)


def radius(row: Any) -> str:
    return with_error(row.einstein_radius, row.einstein_radius_error)


def with_error(value: float, error: float) -> str:
    return "" if pd.isna(value) else " ± ".join(_to_precision(error, value, error))


def _holds(row: Any, column: str) -> bool:
    """A sheet's table has only the columns that some row fills."""
    value = getattr(row, column, None)
    return bool(pd.notna(value) and value)


def _sample_table(table: pd.DataFrame, cells: Callable[[Any], dict[str, str]]) -> pd.DataFrame:
    rows = [
        {"Name": row.name, **(cells(row) if pd.isna(row.failure) else {"Remarks": f"Failed: {row.failure}"})}
        for row in table.itertuples()
    ]
    shown = pd.DataFrame(rows).fillna("")
    return shown[sorted(shown.columns, key=lambda heading: heading == "Remarks")]


def _to_precision(uncertainty: float, *values: float) -> list[str]:
    """With as many decimals as give `uncertainty` two figures."""
    places = max(0, 1 - int(np.floor(np.log10(uncertainty)))) if uncertainty > 0 else 4
    return [f"{value:.{places}f}" for value in values]
