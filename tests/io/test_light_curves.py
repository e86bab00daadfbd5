import numpy as np
import pytest
from astropy import units
from astropy.table import MaskedColumn, Table
from astropy.time import Time

from lenslab import InputError, read_light_curves
from lenslab.io.light_curves import images_to_fit
from tests.io.tables import rows

DAYS = [55000.25, 55003.5, 55007.125, 55011.0]
A, B = [18.11, 18.13, 18.16, 18.14], [19.21, 19.25, 19.22, 19.27]
ERROR_A, ERROR_B = [0.011, 0.012, 0.013, 0.014], [0.021, 0.022, 0.023, 0.024]
WIDE = (DAYS, A, ERROR_A, B, ERROR_B)


def contents(curves):
    return {name: [c.days.tolist(), c.values.tolist(), c.errors.tolist()] for name, c in curves.items()}


PAIR = {"A": [DAYS, A, ERROR_A], "B": [DAYS, B, ERROR_B]}


@pytest.mark.parametrize(
    "text",
    [
        *(
            rows(heading, *WIDE)
            for heading in (
                "mhjd,mag_A,magerr_A,mag_B,magerr_B",
                "MJD,A_mag,A_err,B_mag,B_err",
                "Epoch,A,errA,B,errB",
                "days,A,err,B,err",
                "mjd,Amag,e_Amag,Bmag,e_Bmag",
                "t,mA,dmA,mB,dmB",
                "time,mag (A),error (A),mag (B),error (B)",
                "time,Image A,Image A error,Image B,Image B error",
                "A title\n\n# mjd mag_A mag_A_err mag_B mag_B_err",
                "",
            )
        ),
        rows("mhjd\tmag_A\tmagerr_A\tmag_B\tmagerr_B\n====\t=====\t====\t====\t====", *WIDE, separator="\t"),
        rows("mhjd\tmag_A\tmagerr_A\tmag_B\tmagerr_B\n\t\t\t\t", *WIDE, separator="\t"),
        rows("mjd;mag_A;err_A;mag_B;err_B", *WIDE, separator=";").replace(".", ","),
        rows("magA magB sigmaA sigmaB mag_limit MJD", A, B, ERROR_A, ERROR_B, B, DAYS, separator=" "),
        rows("JD,mag_A,err_A,mag_B,err_B,flux_A,fluxerr_A", np.add(DAYS, 2400000.5), *WIDE[1:], B, A),
        rows("date,mag_A,err_A,mag_B,err_B", Time(DAYS, format="mjd").iso, *WIDE[1:]),
        rows("mjd,image,mag,mag_error", DAYS * 2, "BBBBAAAA", B + A, ERROR_B + ERROR_A),
        rows("mjd,image,mag,mag_error", DAYS * 2, ["B", "b", "B.", *"BAAAA"], B + A, ERROR_B + ERROR_A),
        rows("image,mjd,mag,err", "BBBBAAAA", DAYS * 2, B + A, ERROR_B + ERROR_A) + "Mean,55005,18.7,0.02\n",
        rows("mjd,A,A_err,B,B_err", *WIDE) + "\nTotal,72.54,0.05,76.95,0.09\n",
    ],
    ids=lambda text: text[:30],
)
def test_tables_as_astronomers_write_them(saved, text):
    curves = read_light_curves(saved(text))
    assert (list(curves), contents(curves)) == (["A", "B"], PAIR)
    assert [(curve.name, curve.is_flux) for curve in curves.values()] == [("A", False), ("B", False)]


@pytest.mark.parametrize(
    "heading",
    [
        "time flux_A fluxerr_A flux_B fluxerr_B",
        "## [time]=days, [lc]=[err]=flux in nanomaggies\n##\n## time lc_A err_A lc_B err_B\n##------",
        "time rate_A rate_err_A rate_B rate_err_B",
        "time A(mJy) A_err B(mJy) B_err",
    ],
)
def test_fluxes_are_known_by_name_title_or_unit(saved, heading):
    curves = read_light_curves(saved(rows(heading, *WIDE, separator=" ")))
    assert contents(curves) == PAIR
    assert curves["A"].is_flux


@pytest.mark.parametrize("heading", ["mjd,mag_A,err_A,mag_B,err_B", ""])
@pytest.mark.parametrize(
    "gap", [",", "NaN,NaN", "--,--", "#N/A,#N/A", "99,99", "99.99,0.01", "-99,0", "19.2,9.99", "0,0"]
)
def test_a_missing_value_costs_only_its_own_image_a_night(saved, heading, gap):
    text = rows(heading, *WIDE).replace("18.11,0.011", gap)
    assert contents(read_light_curves(saved(text))) == {"A": [own[1:] for own in PAIR["A"]], "B": PAIR["B"]}


def test_a_flux_may_be_negative_or_99(saved):
    text = rows("mjd,flux,fluxerr", DAYS, [-0.5, 99, -999, 99], [1, 1, 1, 99])
    assert read_light_curves(saved(text))["A"].values.tolist() == [-0.5, 99]


@pytest.mark.parametrize("kind", ["ascii.ecsv", "ascii.ipac", "ascii.mrt", "votable", "parquet", "fits"])
def test_every_format_with_its_masks(tmp_path, kind):
    measured = MaskedColumn(A + B, mask=[True] + [False] * 7, unit=units.mag)
    table = Table({"MJD": DAYS * 2, "image": list("AAAABBBB"), "value": measured, "error": ERROR_A + ERROR_B})
    table.write(tmp_path / "curves", format=kind)
    assert contents(read_light_curves(tmp_path / "curves")) == {
        "A": [own[1:] for own in PAIR["A"]],
        "B": PAIR["B"],
    }


@pytest.mark.parametrize(
    ("labels", "images", "bands"),
    [
        ("AV BV AR BR", "A B", "V R"),
        ("g_A g_B r_A r_B", "A B", "g r"),
        ("A1 A2 B1 B2", "A1 A2 B1 B2", ""),
        ("AB AC D S", "AB AC D S", ""),
        ("C D A B", "C D A B", ""),
    ],
)
def test_labels_are_images_or_images_in_bands(saved, labels, images, bands):
    heading = ",".join(["mjd", *(f"mag_{label},err_{label}" for label in labels.split())])
    curves = read_light_curves(saved(rows(heading, *WIDE, *WIDE[1:])))
    assert list(curves) == images.split()
    assert {frozenset(curve.band.tolist()) for curve in curves.values()} == {frozenset(bands.split(" "))}


def test_telescopes_and_bands_label_the_rows(saved):
    curve = read_light_curves(saved(rows("mjd,mag,err,Telescope,filter", DAYS, A, ERROR_A, "xxyy", "rRrR")))[
        "A"
    ]
    assert ("".join(curve.telescope), "".join(curve.band)) == ("xxyy", "rRrR")


def test_one_file_an_image(saved):
    first, second = saved(rows("mjd,mag,err", *PAIR["A"]), "x.csv"), saved(rows("", *PAIR["B"]), "y.csv")
    assert contents(read_light_curves(first, second)) == PAIR


def test_tables_of_one_lens_are_so_many_telescopes(saved):
    first = saved(rows("mjd,mag_A,err_A,mag_D,err_D", *WIDE), "euler.csv")
    second = saved(rows("mjd,flux_B,err_B,flux_A,err_A", *WIDE), "wfi.csv")
    curves = read_light_curves(first, second)
    assert {name: set(curve.telescope) for name, curve in curves.items()} == {
        "A": {"euler", "wfi"},
        "B": {"wfi"},
        "D": {"euler"},
    }
    converted = curves["A"].where(curves["A"].telescope == "euler")
    assert np.diff(-2.5 * np.log10(converted.values)) == pytest.approx(np.diff(A))
    assert converted.errors / converted.values == pytest.approx(np.divide(ERROR_A, 1.0857), rel=1e-4)
    with pytest.raises(InputError, match="given twice"):
        read_light_curves(first, first)


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (
            rows("", DAYS, np.subtract(A, 17), ERROR_A),
            "magnitudes or fluxes; say which with --columns",
            {"columns": ["t", "mag", "err"]},
        ),
        (rows("mjd,u,v", *PAIR["A"]), "name them with --columns", {"columns": {"mag": "u", "magerr": "v"}}),
        (
            rows("mjd,mag,rms", *PAIR["A"]),
            "no errors.*--columns mag_err=NAME",
            {"columns": {"mag_err": "rms"}},
        ),
        (rows("night,mag,err", *PAIR["A"]), "--time-column", {"time_column": "night"}),
        (
            rows("mjd,mag_psf,err_psf,mag_auto,err_auto", *WIDE),
            "which images",
            {"columns": {"mag": "mag_psf", "err": "err_psf"}},
        ),
        (
            rows("mjd,mag,err,object", *PAIR["A"], "AABB"),
            "--columns image=object",
            {"columns": {"image": "object"}},
        ),
    ],
    ids=range(6),
)
def test_an_ambiguous_file_says_which_option_opens_it(saved, text, message, options):
    with pytest.raises(InputError, match=message):
        read_light_curves(saved(text))
    assert read_light_curves(saved(text), **options)["A"].errors[:2].tolist() == ERROR_A[:2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            rows("mjd,mag,err", DAYS, [18.1, 18.2, ">21", 18.3], ERROR_A),
            "line 4: column 'mag' must be a number",
        ),
        (rows("mjd,mag,err", DAYS, A, [0] * 4), "positive error"),
        (rows("mjd,image,mag,err", DAYS, ["A", "", "B", "B"], A, ERROR_A), "day 55003.5 names no image"),
        (rows("mjd,lens,image,mag,err", DAYS, "xxyy", "ABAB", A, ERROR_A), "each lens its own file"),
    ],
    ids=range(4),
)
def test_faulty_tables_are_refused_by_name(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_light_curves(saved(text))


def test_a_sum_of_images_is_fitted_only_if_asked_for(saved):
    curves = read_light_curves(
        saved(rows("mjd,mag_A,err_A,mag_B,err_B,mag_AB,err_AB,mag_CD,err_CD", *WIDE, *WIDE[1:]))
    )
    assert [curve.name for curve in images_to_fit(curves)] == ["A", "B", "CD"]
    assert [curve.name for curve in images_to_fit(curves, ["cd", "AB"])] == ["CD", "AB"]


def test_real_curves_open_with_no_options(real_data):
    folder = real_data / "curves"
    for path in [*folder.glob("real/*"), *folder.glob("survey/*"), *sorted(folder.glob("tdc1/rung0/*"))[:5]]:
        curves = read_light_curves(path)
        assert len(curves) > 1
        assert next(iter(curves)).startswith("A")
        assert {curve.is_flux for curve in curves.values()} == {"tdc1" in path.name}
