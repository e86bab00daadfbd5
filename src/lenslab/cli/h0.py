"""lenslab h0: the Hubble constant from a lensed quasar's image and its delays."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lenslab.cli import image_options as options
from lenslab.cli.console import progress_bar
from lenslab.cli.lens_text import h0_text, lens_text
from lenslab.cli.results_folder import results_folder
from lenslab.cosmography.distances import OMEGA_M
from lenslab.io.invert_options import QUASAR_MASS
from lenslab.io.products import FIGURE_FILE, POSTERIOR_FILE, SUMMARY_FILE
from lenslab.progress import share_of


def h0(
    image: options.Image,
    redshifts: Annotated[
        tuple[float, float], typer.Option(metavar="ZL ZS", help="Of the lens and the quasar.")
    ],
    curves: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="The images' light curves. Repeatable.")
    ] = None,
    delays: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Or a table of image, delay and error, and perhaps x and y."),
    ] = None,
    images: Annotated[
        str, typer.Option(metavar="A,B,...", help="The curves or delays to use. By default all.")
    ] = "",
    omega_m: Annotated[float, typer.Option(help="The density of matter, in a flat universe.")] = OMEGA_M,
    kappa_ext: Annotated[
        tuple[float, float],
        typer.Option(metavar="MEAN SD", help="The external convergence. By default none."),
    ] = (0.0, 0.0),
    noise: options.Noise = None,
    psf: options.Psf = None,
    mask: options.Mask = None,
    pixel_scale: options.PixelScale = None,
    ra: options.Ra = None,
    dec: options.Dec = None,
    size: options.Size = None,
    zero_point: options.ZeroPoint = None,
    mass: options.Mass = QUASAR_MASS,
    fix: options.Fix = None,
    bound: options.Bound = None,
    prior: options.Prior = None,
    start: options.Start = None,
    positions: options.Positions = None,
    assume_lens: options.AssumeLens = False,
    export: options.Export = None,
    as_json: options.AsJson = False,
    out: options.Out = None,
) -> None:
    """Measure H0 from an image of a lensed quasar, and its light curves or delays."""
    arguments = locals()
    from lenslab.cosmography.assumptions import Assumptions
    from lenslab.cosmography.hubble import H0Fit
    from lenslab.io.h0_inputs import measured_delays
    from lenslab.io.images.extensions import file_of
    from lenslab.io.inverting import invert_files
    from lenslab.io.lens_products import product_names, write_lens_products
    from lenslab.io.timing_inputs import files_in

    assumptions, of_image = Assumptions(*redshifts, omega_m, kappa_ext), options.invert_options(arguments)
    timing = [Path(name) for cell in (*(curves or ()), *filter(None, [delays])) for name in files_in(cell)]
    inputs = [*map(file_of, of_image.files), *timing]
    results = results_folder(out, "h0", [*product_names(of_image), POSTERIOR_FILE], inputs)
    with progress_bar() as progress:
        measured, of_curves = measured_delays(curves or (), delays, images, share_of(progress, 0, 2))
        inversion = invert_files(of_image, share_of(progress, 1, 2), quasar=True)
    lens = inversion.fit
    assert lens.quasar
    fit = H0Fit(lens.quasar, measured, assumptions, lens.mass, lens, of_curves)
    summary = inversion.summary() | fit.summary()
    text = f"{lens_text(summary, lens.units)}\n\n{h0_text(summary)}"
    typer.echo(json.dumps(summary, allow_nan=False) if as_json else text)
    for warning in summary["warnings"]:
        typer.echo(f"warning: {warning}", err=True)
    if results:
        from lenslab.io.atomic import write_json
        from lenslab.io.h0_tables import write_h0_posterior
        from lenslab.plots.style import save_figure

        with results.publishing() as folder:
            write_lens_products(inversion, folder)
            write_json(folder / SUMMARY_FILE, summary)
            if fit.posterior:
                write_h0_posterior(
                    folder / POSTERIOR_FILE, fit.posterior, {"settings": assumptions.summary()}
                )
            save_figure(fit.plot(), folder / FIGURE_FILE)
