"""From a user's files and options to a delay or an echo: the one path of the commands and of the workflow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from lenslab.delay.data.checks import checked_images
from lenslab.delay.data.light_curve import LightCurve
from lenslab.delay.data.streams import ImageBands, image_name
from lenslab.errors import InputError
from lenslab.io.delay_products import delay_summary, echo_summary
from lenslab.io.kinds import Kind
from lenslab.io.light_curves import images_to_fit, one_lens
from lenslab.io.selection import Range
from lenslab.io.timing_files import TimingFile, bands_of, read_file
from lenslab.io.timing_inputs import Input, listed_images
from lenslab.progress import Progress, silent


class Measured(NamedTuple):
    fit: Any
    summary: dict[str, Any]


@dataclass(frozen=True)
class Observed:
    """The files of one lens, read."""

    inputs: Sequence[Input]
    files: Sequence[Sequence[TimingFile]]  # of each input

    @classmethod
    def read(cls, inputs: Sequence[Input]) -> "Observed":
        files = [[read_file(path, own.selection, len(inputs) == 1) for path in own.paths] for own in inputs]
        first = files[0][0]
        for file in chain(*files):
            if (file.kind == Kind.CURVES) != (first.kind == Kind.CURVES):
                raise InputError(
                    f"{first.path} holds {first.kind} and {file.path} {file.kind}; they cannot be compared"
                )
        return cls(inputs, files)

    @property
    def are_curves(self) -> bool:
        return self.files[0][0].kind == Kind.CURVES

    def delays(
        self,
        window: Range | None = None,
        delay_range: Range | None = None,
        method: str = "bayes",
        images: str = "",
        progress: Progress = silent,
    ) -> Measured:
        """`images` chooses among those of light curves, as in "A,B,D"."""
        from lenslab.delay.estimate import estimate_delay

        fit_to = partial(estimate_delay, delay_range=delay_range, method=method, progress=progress)
        labels: list[str] = []
        if self.are_curves:
            fit = fit_to(*self._curves(images), window=window)
        elif images:
            raise InputError(
                "--images chooses among light curves; for photons, give only the files that you want"
            )
        else:
            streams, labels = self._streams(window)
            fit = fit_to(*streams)
        sizes = {
            "measurements" if self.are_curves else "photons": [sum(map(len, bands)) for bands in fit.data]
        }
        return Measured(fit, delay_summary(fit, labels) | {"files": list(map(str, self.inputs))} | sizes)

    def _curves(self, images: str) -> list[LightCurve]:
        is_grouped = len(self.files) > 1 and any(len(own) > 1 for own in self.files)
        read = [
            {name or (image_name(index) if is_grouped else ""): curve for name, curve in file.data.items()}
            for index, own in enumerate(self.files)
            for file in own
        ]
        return images_to_fit(
            one_lens([file.path for file in chain(*self.files)], read), listed_images(images)
        )

    def _streams(self, window: Range | None) -> tuple[ImageBands, list[str]]:
        """And the labels of their bands."""
        if len(self.inputs) < 2:
            raise InputError("a delay needs two event lists; for images that share one, use lenslab echo")
        read = list(map(bands_of, self.inputs, self.files))
        if window is not None and self.inputs[0].selection.from_trigger:
            window = next(iter(read[0].values())).clock.after_trigger(window)
        streams = checked_images([list(bands.values()) for bands in read], window)
        return streams, [" and ".join(dict.fromkeys(own)) for own in zip(*read, strict=True)]

    def echo(self, window: Range | None, delay_range: Range | None, progress: Progress = silent) -> Measured:
        from lenslab.delay.echo.fit import find_echo

        if self.are_curves:
            raise InputError(
                f"{self.inputs[0]} holds {Kind.CURVES}, and echoes need counts; try lenslab delay"
            )
        read = bands_of(self.inputs[0], self.files[0], window, split=True)
        bands = list(read.values())
        fit = find_echo(bands, delay_range=delay_range, progress=progress)
        used = {"file": str(self.inputs[0]), "photons": sum(map(len, bands))}
        return Measured(fit, echo_summary(fit, list(read)) | used)
