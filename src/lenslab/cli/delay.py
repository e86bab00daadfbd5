"""lenslab delay: the delays between the images of a lens, from photons or light curves."""

import json
from typing import Annotated

import typer

from lenslab.cli import photon_options as options
from lenslab.cli.console import progress_bar
from lenslab.cli.photon_text import delay_text
from lenslab.cli.results_folder import results_folder
from lenslab.delay.estimators import estimator_names
from lenslab.io.products import POSTERIOR_FILE


def delay(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE",
            help="Photons, counts or a light curve for each image, or tables of several images.",
        ),
    ],
    method: Annotated[str, typer.Option(metavar="|".join(estimator_names()), help="Estimator.")] = "bayes",
    images: Annotated[
        str, typer.Option(metavar="A,B,...", help="The images of a table to fit, with the reference first.")
    ] = "",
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
    """Measure the delays between the images of a lensed source.

    A positive delay means that the image arrives after the first. Times are in seconds for photons and
    counts, and in days for light curves.

    Give each option from --detector to --background once for all files, or once for each.
    'n3.fit,n4.fit' or 'week*.fits' is one image in several files, and 'obs.evt[energy=2:8]' has a selection
    of its own.
    """
    inputs = options.inputs(files, context.params)
    results = results_folder(out, "delay", [POSTERIOR_FILE], options.paths(inputs))

    from lenslab.io.timing import Observed

    with progress_bar() as progress:
        progress("Reading", 0)
        fit, summary = Observed.read(inputs).delays(window, delay_range, method, images, progress)
    if results:
        options.write_results(results, summary, fit.images, fit.plot())
    typer.echo(json.dumps(summary, allow_nan=False) if as_json else delay_text(summary))
