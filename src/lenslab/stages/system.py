"""Measure the delays of the systems sheet. A row with one list of photons is a search for an echo."""

from typing import Any

from lenslab.errors import InputError
from lenslab.io.atomic import write_json
from lenslab.io.delay_products import write_posterior
from lenslab.io.products import POSTERIOR_FILE
from lenslab.io.timing import Measured, Observed
from lenslab.io.timing_inputs import SELECTIONS, parse_input
from lenslab.pipeline.samples import IMAGE_COLUMNS, estimator_of
from lenslab.stages.job import Job
from lenslab.stages.rows import Fitted, Sample, fit_rows

LIMITS_FILE = "upper_limits.json"
_NOT_COLUMNS = ("images", "bands", "file", "files", "photons", "upper_limits", "periods")


def run(job: Job) -> None:
    fit_rows(job, _fit)


def _fit(sample: Sample) -> Fitted:
    row = sample.row
    count = max(1, sum(column in row for column in IMAGE_COLUMNS))
    common = {key: row[key] for key in SELECTIONS if key in row}
    inputs = [
        parse_input(sample.required(column), common, _from_trigger(sample))
        for column in IMAGE_COLUMNS[:count]
    ]
    window, delay_range = sample.pair("window_start", "window_stop"), sample.pair("range_low", "range_high")
    observed = Observed.read(inputs)
    if count > 1 or observed.are_curves:
        return _delays(sample, observed.delays(window, delay_range, estimator_of(row), row.get("images", "")))
    if row.get("method", "echo").lower() != "echo":
        sample.required("b")
    return _echo(sample, observed.echo(window, delay_range))


def _from_trigger(sample: Sample) -> bool:
    origin = sample.row.get("window_from", "epoch").lower()
    if origin not in ("epoch", "trigger"):
        raise InputError(f"window_from must be epoch or trigger, got {origin!r}")
    return origin == "trigger"


def _delays(sample: Sample, measured: Measured) -> Fitted:
    fit, summary = measured
    write_posterior(sample.folder / POSTERIOR_FILE, fit.images, sample.provenance)
    records = [
        _record({**summary, **part, **image, "at_bound": bool(part_fit.at_bound)})
        for part, part_fit in zip([summary, *summary["bands"]], [fit, *fit.bands], strict=True)
        for image in part["images"]
    ]
    return Fitted(records, fit)


def _echo(sample: Sample, measured: Measured) -> Fitted:
    fit, summary = measured
    write_posterior(sample.folder / POSTERIOR_FILE, [fit], sample.provenance)
    records = [_record({"image": "B", "method": "echo", **part}) for part in [summary, *summary["bands"]]]
    write_json(sample.folder / LIMITS_FILE, {"upper_limits": summary["upper_limits"]})
    return Fitted(records, fit)


def _record(found: dict[str, Any]) -> dict[str, Any]:
    """One image in one band, or in all."""
    peaks = {"competing_peaks": len(found["competing_peaks"])} if "competing_peaks" in found else {}
    return {"band": "all", **{key: found[key] for key in found if key not in _NOT_COLUMNS}, **peaks}
