"""lenslab echo: a delayed copy of the source within one photon stream."""

import json
from typing import Annotated

import typer

from lenslab.cli import photon_options as options
from lenslab.cli.console import progress_bar
from lenslab.cli.photon_text import echo_text
from lenslab.cli.results_folder import results_folder
from lenslab.io.products import POSTERIOR_FILE


def echo(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="An event list, or binned counts.")],
    delay_range: options.DelayRange = None,
    window: options.Window = None,
    from_trigger: options.FromTrigger = False,
    energy: options.Energy = None,
    channel: options.Channel = None,
    detector: options.Detector = None,
    region: options.Region = None,
    time_column: options.TimeColumn = None,
    columns: options.Columns = None,
    gti: options.Gti = None,
    weights: options.Weights = None,
    exposure: options.Exposure = None,
    background: options.Background = None,
    as_json: options.AsJson = False,
    out: options.Out = None,
) -> None:
    """Look for a lensed echo in a list that holds both images.

    Lensing treats all energies alike, so bands are compared. Unless you give several, the photons are
    split into up to four by channel or energy.
    """
    inputs = options.inputs([file], context.params)
    results = results_folder(out, "delay", [POSTERIOR_FILE], options.paths(inputs))

    from lenslab.io.timing import Observed

    with progress_bar() as progress:
        progress("Reading", 0)
        fit, summary = Observed.read(inputs).echo(window, delay_range, progress)
    if results:
        options.write_results(results, summary, [fit], fit.plot())
    typer.echo(json.dumps(summary, allow_nan=False) if as_json else echo_text(summary))
