"""Write a set of the files that features.py works on into this folder: python feature_inputs.py SET SIZE"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.io import fits
from delay_command import write
from delay_sources import DURATION, burst, flares, observed_pair, unresolved
from features import SIZES

from lenslab.cosmography.example import monitored_lens
from lenslab.delay.curve_simulation import Campaign, monitored_quasar
from lenslab.io.light_curves import write_light_curves

CURVE_DELAY = 35.0  # days
ORBITS = 11  # of the exposure, in the window


def streams(size, rng):
    pair = observed_pair(flares, size.photons, rng)
    return {"a": pair.a, "b": pair.b}.items()


def photons(size, rng):
    for name, stream in streams(size, rng):
        for suffix in ("evt", "csv"):
            write(stream, Path(f"{name}.{suffix}"))
        pd.DataFrame({"time": stream.times}).to_parquet(f"{name}.parquet")
        np.save(f"{name}.npy", stream.times)
    # The burst is a quarter of the list; the rest is its echo and the background.
    np.save("echo.npy", unresolved(burst(rng, 3), size.photons / 4, rng, 300.0, 0.7).times)


def counts(size, rng):
    for name, stream in streams(size, rng):
        numbers, edges = np.histogram(stream.times, size.bins, (0, DURATION))
        table = pd.DataFrame({"tstart": edges[:-1], "tstop": edges[1:], "counts": numbers})
        table.to_csv(f"{name}.counts.csv", index=False)


def exposure(size, rng):
    edges = np.linspace(0, DURATION, size.bins + 1)
    area = 0.7 + 0.3 * np.sin(2 * np.pi * ORBITS * edges[:-1] / DURATION)
    pd.DataFrame({"start": edges[:-1], "stop": edges[1:], "area": area}).to_csv("exposure.csv", index=False)
    for name, stream in streams(size, rng):
        seen = rng.random(len(stream)) < area[np.searchsorted(edges, stream.times) - 1]
        np.save(f"{name}.exposed.npy", stream.times[seen])


def bands(size, rng):
    for name, stream in streams(size, rng):
        table = pd.DataFrame({"time": stream.times, "energy": rng.uniform(0.5, 10, len(stream))})
        table.to_parquet(f"{name}.bands.parquet")


def curves(size, rng):
    write_light_curves(Path("curves.csv"), monitored_quasar([CURVE_DELAY], rng, Campaign(size.seasons)))


def lens(size, rng):
    """No mock is large enough, so its outskirts are mirrored outwards."""
    from mock_lenses import mock_lens

    mock = mock_lens(size.lens_seed)
    margin = (size.lens_side - len(mock.image)) // 2
    image, noise = (np.pad(pixels, margin, "reflect") for pixels in (mock.image, mock.noise))
    for name, pixels in (("image", image), ("noise", noise), ("psf", mock.psf)):
        fits.writeto(f"{name}.fits", pixels, fits.Header({"PIXSCALE": mock.pixel_scale}))


def quasar(size, rng):
    """The example in a wider field of sky, and monitored for longer."""
    example, _, truth = monitored_lens()
    margin = (size.quasar_side - len(example.image)) // 2
    noise = np.pad(example.noise, margin, constant_values=example.noise.min())
    sky = np.pad(np.zeros_like(example.image), margin, constant_values=1) * rng.normal(0, noise)
    layers = {"SCI": np.pad(example.image, margin) + sky, "ERR": noise, "PSF": example.psf}
    header = fits.Header({"PIXSCALE": example.pixel_scale})
    extensions = [fits.ImageHDU(pixels, header, name) for name, pixels in layers.items()]
    fits.HDUList([fits.PrimaryHDU(), *extensions]).writeto("quasar.fits")
    _, *delays = truth["delays"].values()
    write_light_curves(Path("monitoring.csv"), monitored_quasar(delays, rng, Campaign(size.seasons)))


SETS = {write.__name__: write for write in (photons, counts, exposure, bands, curves, lens, quasar)}

if __name__ == "__main__":
    name, size = sys.argv[1:]
    SETS[name](SIZES[size], np.random.default_rng(0))
