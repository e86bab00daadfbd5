"""The summaries of delay and echo fits, for people to read."""

from itertools import groupby
from math import floor, log10
from typing import Any

Summary = dict[str, Any]

_BANDS = {
    True: "agree, as lensing requires",
    None: "differ somewhat, though not enough to rule lensing out",
    False: "disagree, unlike lensing",
}


def delay_text(summary: Summary) -> str:
    rows, unit = [], summary["time_unit"]
    for index, image in enumerate(summary["images"]):
        rows += [
            (f"{image['image']} after {summary['reference']}", _delay(image, unit)),
            ("  flux ratio", f"{image['flux_ratio']:.3g}"),
            ("  detected", _verdict(image)),
            *_peaks(image, unit),
        ]
        for band in summary["bands"]:
            alone = band["images"][index]
            remark = "" if alone["detected"] else ", not detected"
            rows.append(
                (f"  {band['band']}", f"{_delay(alone, unit)}, ratio {alone['flux_ratio']:.3g}{remark}")
            )
    rows.append(("Searched", f"{_searched(summary, unit)} with {summary['method']}"))
    rows += [("Note", remark) for remark in summary["remarks"]]
    if summary["at_bound"]:
        rows.append(("Warning", "the delay is at an end of the range; widen it with --range"))
    if not summary["converged"]:
        rows.append(("Warning", "the fit did not converge"))
    return _table(rows)


def echo_text(summary: Summary) -> str:
    rows = [
        ("Echo", "detected" if summary["detected"] else "not detected; the best candidate follows"),
        ("  delay", _delay(summary)),
        ("  flux ratio", _ratio(summary)),
        ("  evidence", f"ln Bayes factor {summary['log_bayes_factor']:.1f} against no echo"),
        *_peaks(summary),
    ]
    if summary["doubt"]:
        rows.append(("  doubt", summary["doubt"]))
    rows += [("  point lens", _point_mass(summary))] if summary["detected"] else _upper_limits(summary)
    if summary["periods"]:
        rows.append(
            ("Periods", ", ".join(f"{period:.5g}" for period in summary["periods"]) + " s, taken out")
        )
    if summary["achromatic_p_value"] is not None:
        verdict = _BANDS[summary["achromatic"]]
        rows.append(("Bands", f"{verdict} (p = {summary['achromatic_p_value']:.2g})"))
    rows += [(f"  {band['band']}", f"{_delay(band)}, ratio {_ratio(band)}") for band in summary["bands"]]
    rows.append(("Searched", _searched(summary)))
    return _table(rows if summary["converged"] else [*rows, ("Warning", "the fit did not converge")])


def _point_mass(summary: Summary) -> str:
    mass, (low, high) = summary["redshifted_mass"], summary["redshifted_mass_interval"]
    if low is None:
        return "none, since its later image would be the fainter"
    if high is None:
        return f"(1 + z) M over {low:.2g} solar masses"
    return f"(1 + z) M = {mass:.2g} solar masses (95%: {low:.2g} to {high:.2g})"


def _upper_limits(summary: Summary) -> list[tuple[str, str]]:
    """The weakest limit in each decade of delay."""
    rows = []
    for _, decade in groupby(summary["upper_limits"], lambda limit: floor(log10(limit["delay"]))):
        delays, ratios = zip(*((limit["delay"], limit["flux_ratio"]) for limit in decade), strict=True)
        if min(ratios) < 1:
            weakest = f"{max(ratios):.2g}" if max(ratios) < 1 else "no limit"
            span = f"{_rounded(delays[0])} to {_rounded(delays[-1])} s"
            rows.append(f"{span}: {min(ratios):.2g} at best, {weakest} at worst")
    return [
        ("Ratio under (95%)" * (index == 0), row)
        for index, row in enumerate(rows or ["no limit at any delay"])
    ]


def _rounded(value: float) -> str:
    return f"{value:.{max(2 - floor(log10(value)), 0)}f}"


def _verdict(image: Summary) -> str:
    if image["detected"]:
        return "yes"
    if image["simultaneous"]:
        return "no: simultaneous; images that only vary together need no lens"
    if image["competing_peaks"]:
        return "no: other delays fit too, so do not trust this one"
    return "no: these are not clearly copies of one source; if they are, this is the delay"


def _delay(found: Summary, unit: str = "s") -> str:
    size, unit = _readable(found, unit)
    return _measured(found["delay"] / size, [end / size for end in found["interval"]], f" {unit}")


def _readable(found: Summary, unit: str) -> tuple[float, str]:
    """The unit in which to print a delay, and its size in the unit of the data."""
    longest = max(map(abs, [found["delay"], *found["interval"]]))
    if unit != "s" or 0.1 <= longest < 2e5 or not longest:
        return 1.0, unit
    return (86400.0, "d") if longest > 1 else (1e-3, "ms") if longest >= 1e-4 else (1e-6, "us")


def _ratio(found: Summary) -> str:
    return _measured(found["flux_ratio"], found["flux_ratio_interval"])


def _peaks(found: Summary, unit: str = "s") -> list[tuple[str, str]]:
    size, unit = _readable(found, unit)
    decimals = _decimals([end / size for end in found["interval"]])
    return [
        (
            "  other peak",
            f"{peak['delay'] / size:z.{decimals}f} {unit}, probability {peak['probability']:.0%}",
        )
        for peak in found["competing_peaks"]
    ]


def _searched(summary: Summary, unit: str = "s") -> str:
    size, unit = _readable({"delay": 0, "interval": summary["delay_range"]}, unit)
    low, high = (end / size for end in summary["delay_range"])
    decimals = _decimals([low, high]) + 1
    return f"{low:z.{decimals}f} to {high:z.{decimals}f} {unit}"


def _measured(value: float, interval: list[float], unit: str = "") -> str:
    style = f"z.{_decimals(interval)}f"
    return f"{value:{style}}{unit} (95%: {interval[0]:{style}} to {interval[1]:{style}})"


def _decimals(interval: list[float]) -> int:
    """As many as give the interval's half-length two figures."""
    half = (interval[1] - interval[0]) / 2
    return max(1 - floor(log10(half)), 0) if half > 0 else 6


def _table(rows: list[tuple[str, str]]) -> str:
    width = max(len(name) for name, _ in rows) + 2
    return "\n".join(f"{name:<{width}}{text}" for name, text in rows)
