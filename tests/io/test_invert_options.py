import inspect
from pathlib import Path

import pytest

from lenslab.cli.invert import invert
from lenslab.errors import InputError
from lenslab.io.invert_options import InvertOptions
from lenslab.pipeline.samples import LAYOUTS, data_files


def test_the_sheet_takes_every_option_of_the_command_with_the_same_default():
    options = dict(inspect.signature(invert).parameters)
    del options["as_json"], options["out"]
    assert set(options) - {"redshifts"} | {"z_lens", "z_source"} == {
        *LAYOUTS["survey"].files,
        *LAYOUTS["survey"].options,
    }
    defaults = {name: option.default for name, option in options.items()} | {"image": Path("A.fits")}
    assert InvertOptions.from_row({"name": "a", "image": "A.fits"}) == InvertOptions(**defaults)


@pytest.mark.parametrize(
    "cell", ["shear=0 centre_x=-0.5", "Shear = 0; centre-x = -0,5", "shear=0,centre_x=-.5"]
)
def test_a_cell_holds_several_assignments(cell):
    row = {"image": "a.fits", "fix": cell, "bound": "slope=1.8:2.2", "mass": "Power-Law", "seed": "3.0"}
    fitting = InvertOptions.from_row(row).for_fitting()
    assert fitting["fixed"] == {"shear": 0, "centre_x": -0.5}
    assert (fitting["bounds"], fitting["mass"], fitting["seed"]) == ({"slope": (1.8, 2.2)}, "power-law", 3)


def test_redshifts_need_both_columns_and_exports_are_listed():
    row = {"image": "a.fits", "z_lens": "0,2", "export": "COOLEST, lenstronomy"}
    assert InvertOptions.from_row(row).redshifts is None
    options = InvertOptions.from_row(row | {"z_source": "1"})
    assert (options.redshifts, options.formats) == ((0.2, 1.0), {"coolest", "lenstronomy"})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"seed": "1.5"}, "whole number"),
        ({"size": "big"}, "size must be a number"),
        ({"prior": "slope=2"}, "MEAN:SD"),
    ],
)
def test_bad_cells_are_named(row, message):
    with pytest.raises(InputError, match=message):
        InvertOptions.from_row({"image": "a.fits"} | row).for_fitting()


@pytest.mark.parametrize("cell", ["b v.fits[SCI,2], u.fits", "b v.fits[SCI,2];u.fits;"])
def test_a_row_lists_more_bands_and_depends_on_their_files(cell):
    row = {"image": "i.fits", "more_bands": cell}
    assert InvertOptions.from_row(row).more_bands == [Path("b v.fits[SCI,2]"), Path("u.fits")]
    assert {"i.fits", "b v.fits", "u.fits"} <= set(data_files("survey", row))
