import gzip
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from lenslab import InputError, read_events
from lenslab.io.selection import Selection, parse_selection
from tests.io import tables

TIMES = np.array([0.25, 1.5, 12.125, 1234.5])
ENERGIES = np.array([5.0, 1.0, 7.0, 2.0])
FRAME = pd.DataFrame({"energy": ENERGIES, "time": TIMES})


@pytest.mark.parametrize(
    "text",
    [
        "0.25\n1.5\n12.125\n1234.5",
        "\ufeffTIME\r\n0.25\r\n\r\n1234.5\r\n1.5\r\n12.125\r\n",
        "time\r0.25\r1.5\r12.125\r1234.5\r",
        "Observation 12, image A\n\nArrival time (s),Camera\n0.25,n3\n1.5,n3\n,\n12.125,b0\n1234.5,\n",
        "sep=;\nPI;Time;;\n3;0,25;;\n4;1,5;;\n;;;\n5;12,125;;\n6;1.234,5;;\n",
        "time\n0,25\n1,5\n12,125\n1 234,5\n",
        'time,pi\n"0,25",1\n"1,5",2\n"12,125",3\n"1234,5",4\n',
        'time,pi\n0.25,1\n1.5,2\n12.125,3\n"1,234.5",4\n',
        "pi\ttime [ms]\n1\t250\n1\t1500\n1\t12125\n1\t1234500\n",
        "time_ms,pi\n250,1\n1500,2\n12125,3\n1234500,4\n",
        "time,energy\nms,keV\n250,1\n1500,2\n12125,3\n1234500,4\n",
        "# made on 2 May\n#  pi   time (s)\n  1   2.5D-1\n  1  1.5\n# a break\n  2 12.125\n 2  1234.5\n",
        "| pi | time |\n|----|------|\n| 1 | 0.25 |\n| 1 | 1.5 |\n| 1 | 12.125 |\n| 1 | 1234.5 |\n",
        "time,pi\n0.25,1\n1.5,1\ntime,pi\n12.125,1\n1234.5,1\n",
        "0 0.25 9\n1 1.5 3\n2 12.125 4\n3 1234.5 1\n",
        "time\tcamera\n0.25\tNOT 2\n1.5\tNOT 2\n12.125\tNOT 2\n1234.5\tNOT 2\n",
        "2020-01-01\ntime\n0.25\n1.5\n12.125\n1234.5\n",
        "time,f\n0.25,1.5\n1.5,0.5\n12.125,2.5\n1234.5,1\n",
        "time pi\n0,25 1\n1,5 1\n12,125 1\n1234,5 1\n",
        "time (µs);note\r\n250000;é\r\n1500000\r\n12125000\r\n1234500000\r\n".encode("cp1252"),
        "time\tnote\r\n0.25\té\r\n1.5\r\n12.125\r\n1234.5\r\n".encode("utf-16"),
        "# arrival times of image A\n0.25\n1.5\n12.125\n1234.5\n",
    ],
)
def test_text_as_people_type_it(saved, text):
    assert read_events(saved(text)).times == pytest.approx(TIMES)


@pytest.fixture(params=[0, 10**9], ids=["arrow", "numpy"])
def either_parser(request, monkeypatch):
    monkeypatch.setattr("lenslab.io.columns.text._WORTH_ARROW", request.param)


SAVERS = {
    "frame.csv": FRAME.to_csv,
    "frame.csv.gz": FRAME.to_csv,
    "series.csv": pd.Series(TIMES).to_csv,
    "nameless.csv": lambda path: pd.DataFrame(TIMES).to_csv(path, index=False),
    "frame.parquet": FRAME.to_parquet,
    "indexed.parquet": FRAME.set_index("time").to_parquet,
    "one.pq": pd.DataFrame({"arrivals": TIMES}, index=[7, 3, 4, 1]).to_parquet,
    "savetxt.txt": lambda path: np.savetxt(path, FRAME, header="energy time"),
    "savetxt.csv": lambda path: np.savetxt(path, FRAME, delimiter=",", header="energy time"),
    "table.ecsv": Table({"time": TIMES / 86400}, units={"time": "d"}).write,
    "flat.npy": lambda path: np.save(path, TIMES.astype(">f4")),
    "column.npy": lambda path: np.save(path, TIMES[:, None]),
    "columns.npy": lambda path: np.save(path, FRAME.to_numpy()),
    "rows.npy": lambda path: np.save(path, [TIMES, ENERGIES]),
    "fields.npy": lambda path: np.save(path, FRAME.to_records()),
    "arrays.npz": lambda path: np.savez(path, energy=ENERGIES, times=TIMES),
}


@pytest.mark.parametrize("name", SAVERS)
def test_files_as_libraries_save_them(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert read_events(tmp_path / name).times == pytest.approx(TIMES)


@pytest.mark.parametrize("separator", [",", ";", "\t", "   "])
@pytest.mark.parametrize("late", ["", "\n", "pi{0}time\n", "#1{0}5.5\n"])
@pytest.mark.usefixtures("either_parser")
def test_a_long_file_gives_the_numbers_that_were_written(saved, separator, late):
    times = np.sort(np.random.default_rng(0).uniform(0, 1e8, 12_000))
    rows = [f"1{separator}{time}\n" for time in times]
    text = "".join([f"A title\npi{separator}time\n", *rows[:-9], late.format(separator), *rows[-9:]])
    assert np.array_equal(read_events(saved(text)).times, times)


@pytest.mark.parametrize(("energy", "times"), [("0,5", [1.5, 2.25]), ("0.5", [1500, 2250])])
def test_the_other_columns_settle_a_comma_before_three_digits(saved, energy, times):
    assert read_events(saved(f"time;energy\n1,500;{energy}\n2,250;1\n")).times.tolist() == times


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("row", ["{};é\r\n", "{} é\r", "{}\n"])
@pytest.mark.usefixtures("either_parser")
def test_a_long_file_in_any_encoding(saved, encoding, row):
    times = np.sort(np.random.default_rng(0).uniform(0, 1e8, 12_000))
    text = "Données\n" + "".join(map(row.format, ["time", *times]))
    assert np.array_equal(read_events(saved(text.encode(encoding))).times, times)


@pytest.mark.parametrize(("ending", "name"), [("\n", "a.txt"), ("\r\n", "a.txt"), ("\n", "unpacked.gz")])
def test_a_long_file_of_aligned_columns_under_a_title(saved, ending, name):
    times = np.arange(20_000) ** 1.5 // 1
    lines = ["Seen from Tucumán", "", "time  energy", *(f"{time:12.1f}  2.5" for time in times)]
    assert read_events(saved(ending.join(lines), name)).times.tolist() == times.tolist()


@pytest.mark.usefixtures("either_parser")
def test_a_long_file_has_its_decimal_commas_read_and_its_faults_named(saved):
    times = np.arange(30_000) / 8
    text = "time;pi\n" + "".join(f"{time};1\n" for time in times)
    assert np.array_equal(read_events(saved(text.replace(".", ","))).times, times)
    with pytest.raises(InputError, match="line 30002: column 'time' must be a number, got ''"):
        read_events(saved(text + ";1\n"))


@pytest.mark.parametrize("fault", [MemoryError, ImportError])
@pytest.mark.parametrize(
    ("name", "parser"), [("flat.npy", "numpy.load"), ("table.ecsv", "astropy.table.Table.read")]
)
def test_a_fault_of_the_machine_is_not_blamed_on_the_file(tmp_path, monkeypatch, fault, name, parser):
    SAVERS[name](tmp_path / name)
    monkeypatch.setattr(parser, Mock(side_effect=fault))
    with pytest.raises(fault):
        read_events(tmp_path / name)


@pytest.mark.parametrize("name", ["frame.parquet", "arrays.npz", "fields.npy", "table.ecsv", "frame.csv.gz"])
def test_damage_anywhere_is_read_through_or_refused(tmp_path, name):
    path, rng = tmp_path / name, np.random.default_rng(0)
    SAVERS[name](path)
    whole, refused = path.read_bytes(), 0
    for place in rng.integers(len(whole), size=30):
        path.write_bytes(whole[:place] + rng.bytes(8) + whole[place + 8 :])
        try:
            read_events(path)
        except InputError as error:
            refused += name in str(error)
    assert refused


def test_a_short_text_file_needs_no_slow_library(saved):
    code = "import sys, lenslab; lenslab.read_events(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, saved("time (ms)\n1.5\n2.5\n")], capture_output=True)
    assert {b"numpy", b"astropy", b"pandas", b"pyarrow"} & set(done.stdout.split()) == {b"numpy"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("time\n", "empty"),
        ("time\n1.5\nnan\n3.5\n", "NaN"),
        ("time,pi\n,1\n2.5,1\n3.5,1\n", "line 2: column 'time' must be a number, got ''"),
        ("time\n1.5\n#DIV/0!\n3.5\n", "line 3"),
        ("time;pi\n1,5;1\n2.5;1\n3.5;1\n", "one decimal mark"),
        ("time;pi\n1,500;1\n2,250;1\n", "decimals or thousands"),
        ("time;energy\n1.500;1,5\n2.250;1\n", "point that could mark decimals or thousands"),
        ("time,pi\n09/01/2020,1\n10/01/2020,1\n", "line 2: time must be a date such as"),
        ("1,5\n2,25\n3,75\n", "add a header row"),
        ("time,energy\n1,5,2,5\n2,5,3,5\n", "names 2 columns, but the rows have 4"),
        ("time,pi\n1.5,1\n2,5,1\n3.5,1\n4.5,1\n", "line 3 has 3 cells"),
        ("x,y\n1.5,2\n2.5,3\n", "name the time column, one of 'x', 'y'"),
        ("time,Time\n1.5,2\n2.5,3\n", "could both be"),
        ("time,counts\n1.5,20\n2.5,31\n", "binned light curve"),
        ("time\n01/02/2020 00:00:01\n01/02/2020 00:00:02\n", "plain numbers or ISO dates"),
        ("time\n2020-01-01T00:00:01\n2020-13-01T00:00:02\n", "line 3: time must be a date"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("# %ECSV 1.0\n# ---\n# datatype: [\ntime\n1.5\n", "unreadable as ECSV"),
        ("<VOTABLE><RESOURCE><TABLE>", "unreadable as VOTable"),
        ('<VOTABLE><DATA><FITS><STREAM href="rows.fits"/>', "only links to its rows"),
        (gzip.compress(b"1.5\n" * 9000)[:-20], "cut short"),
        (b"PAR1 and no more", "Parquet"),
        (b"\x93NUMPY and no more", "NumPy"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_by_name(saved, text, message):
    with pytest.raises(InputError, match=f"events.csv: .*{message}"):
        read_events(saved(text))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_events(tmp_path / "absent.evt")
    with pytest.raises(InputError, match="not a regular file"):
        read_events(tmp_path)


def test_selections_keep_the_good_time_of_the_whole_file(saved, tmp_path):
    path = saved("time,Energy (eV)\n1,500\n2,3000\n3,1500\n4,2500\n9,100\n")
    bands = tables.bands(f"{path}[energy=1:2 2:8]")
    assert {label: band.times.tolist() for label, band in bands.items()} == {
        "1-2 keV": [3],
        "2-8 keV": [2, 4],
    }
    assert [band.gti.tolist() for band in bands.values()] == [[[1, 9]]] * 2
    assert read_events(path, window=(2.5, 20)).gti.tolist() == [[2.5, 9]]
    (tmp_path / "gti.txt").write_text("0 2.5\n8 10\n")
    assert read_events(path, gti=tmp_path / "gti.txt").times.tolist() == [1, 2, 9]
    with pytest.raises(InputError, match=r"no photons \(20-30 keV\)"):
        read_events(path, energy=(20, 30))


@pytest.mark.parametrize("energy", ["0.5:2 2:8", "0.5-2, 2-8", "0,5:2; 2:8", "0.5 to 2;2 to 8", "0.5:2,2:8"])
def test_bands_as_people_write_them(energy):
    assert parse_selection(energy=energy) == Selection(energies=((0.5, 2), (2, 8)))


@pytest.mark.parametrize("channel", ["1,3:5", "1 3-5", "1; 3..5", "1:1, 3 to 5"])
def test_channels_may_stand_alone(channel):
    assert parse_selection(channel=channel).channels == ((1, 1), (3, 5))


def test_high_energies_are_labelled_in_their_own_unit(saved):
    bands = tables.bands(str(saved("time,E (GeV)\n1,0.2\n2,30\n")) + "[energy=1e5:1e6 1e7:5e8]")
    assert list(bands) == ["100-1000 MeV", "10-500 GeV"]


@pytest.mark.parametrize("region", ["150.5,-2.25,3", "150.5, -2.25, 3", "150,5 -2,25 3", "150,5; -2,25; 3"])
def test_regions_as_people_write_them(region):
    assert parse_selection(region=region).region == (150.5, -2.25, 3)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"energy": "2"}, "ranges such as"),
        ({"channel": "0:1,500"}, "decimals or thousands"),
        ({"columns": "time,mag=x"}, "names in order, or pairs"),
        ({"energy": "8:2"}, "low to high"),
        ({"channel": "1:5 5:9"}, "must not overlap"),
        ({"detector": "n3"}, "whole numbers"),
        ({"region": "09:55:50 +69:40:47 2"}, "must be a number"),
        ({"region": "10,95,2"}, "-90 to 90"),
    ],
)
def test_bad_selections_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        parse_selection(**cells)
