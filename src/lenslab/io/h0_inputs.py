"""From a user's files to the two halves of an H0: the one path of the command and of the workflow."""

from collections.abc import Sequence

from lenslab.cosmography.delays import Delays
from lenslab.delay.result import DelayFit
from lenslab.errors import InputError
from lenslab.io.delays_file import read_delays
from lenslab.io.light_curves import chosen_images
from lenslab.io.timing import Observed
from lenslab.io.timing_inputs import listed_images, parse_input
from lenslab.progress import Progress, silent


def measured_delays(
    curves: Sequence[str], delays: str | None, images: str = "", progress: Progress = silent
) -> tuple[Delays, DelayFit | None]:
    """From light curves, with their fit, or from a table of delays. `images` chooses among either."""
    if bool(curves) == bool(delays):
        raise InputError(
            f"H0 needs either light curves or a table of delays, got {'both' if delays else 'neither'}"
        )
    if delays:
        table = read_delays(delays)
        return table.only(chosen_images(table.names, listed_images(images)) or table.names), None
    observed = Observed.read([parse_input(name, {}, False) for name in curves])
    if not observed.are_curves:
        raise InputError(f"{curves[0]} must hold light curves, got {observed.files[0][0].kind}")
    fit = observed.delays(images=images, progress=progress).fit
    return Delays.of(fit), fit
