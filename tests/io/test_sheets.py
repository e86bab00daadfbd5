import random
import subprocess
import sys

import pytest

from lenslab import InputError
from lenslab.io.delimited import parse_number
from lenslab.io.sheets import read_sheet

ROWS = [{"name": 'Q "1" <a>', "file_a": "my data/a,1.evt", "low": "2.5"}, {"name": "#2", "file_a": "b.evt"}]


@pytest.fixture
def read(tmp_path):
    def rows(text, encoding="utf-8"):
        (tmp_path / "sheet.csv").write_bytes(text.encode(encoding))
        return read_sheet(tmp_path / "sheet.csv", ["name", "file_a"], ["low"])

    return rows


@pytest.mark.parametrize(
    "text",
    [
        'name,file_a,low\n"Q ""1"" <a>","my data/a,1.evt",2.5\n#2,b.evt,\n',
        '\ufeffName;File A;LOW;;\r\nQ "1" <a>;my data/a,1.evt;2.5;;\r\n;;;;\r\n#2;b.evt\r\n',
        'Lenses, by name\n\nlow\tfile-a\tname\tNotes\n2.5\t my data/a,1.evt \tQ "1" <a>\tok\n\tb.evt\t#2\n',
        '# name, file_a, low\n,name,file_a,low\n0,Q "1" <a>, "my data/a,1.evt",2.5\n# 1,off\n2,#2,b.evt,\n',
    ],
)
def test_sheets_as_people_save_them(read, text):
    assert read(text) == ROWS


def test_a_total_is_no_row_unless_it_names_a_file(read):
    assert read("name,file_a,low\ntotal,a.evt,1\nTOTAL,,1\n") == [
        {"name": "total", "file_a": "a.evt", "low": "1"}
    ]


@pytest.mark.parametrize("mark", ["NA", "n/a", "-", "NaN"])
def test_a_cell_that_is_marked_as_empty_is_empty(read, mark):
    assert read(f"name,file_a,low\nNA,a.evt,{mark}\n") == [{"name": "NA", "file_a": "a.evt"}]


def test_other_cells_settle_what_a_comma_marks(read):
    rows = read("name;file_a;low\nx;a.evt;0,28\ny;b.evt;1,575\n")
    assert [parse_number(row["low"], "low") for row in rows] == [0.28, 1.575]


def test_a_header_alone_gives_no_rows(read):
    assert read("name,file_a\n") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("x,a.evt\n", "no header row"),
        ("name,low\n", "lacks the column file_a"),
        ("name,file_a,lwo,loww\n", "unknown column 'lwo'.*did you mean low"),
        ("name,file_a,Name\n", "more than once"),
        ("name,file_a,low\nx,a.evt,2,5\n", "line 2 has 4 cells under 3 columns"),
        ('name,file_a\n"x,a.evt\ny,b.evt\n', "quote left open"),
    ],
)
def test_faulty_sheets_are_refused_by_name(read, text, message):
    with pytest.raises(InputError, match=f"sheet.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_encoding_of_excel_keeps_its_letters(read, encoding):
    letters = "ab 12éüµ°±€Ø" + ("" if encoding == "cp1252" else "λΔ中")
    for seed in range(40):
        name = f"Qé {''.join(random.Random(seed).choices(letters, k=5))}x"
        assert read(f"name,file_a\r\n{name},a.evt\r\n", encoding) == [{"name": name, "file_a": "a.evt"}]


@pytest.mark.parametrize(
    ("cell", "value"),
    [("0,050", 0.05), ("1.234", 1.234), ("1.234,5", 1234.5), ("1,234.5", 1234.5), ("\u22121e3", -1000)],
)
def test_numbers_with_either_decimal_mark(cell, value):
    assert parse_number(cell, "low") == value


@pytest.mark.parametrize("cell", ["1,234", "nan", "inf", "1e999", "1_000", "2 s", ""])
def test_what_is_ambiguous_or_no_number_is_refused(cell):
    with pytest.raises(InputError, match=f"low .*{cell!r}"):
        parse_number(cell, "low")


def test_sheets_and_selections_import_no_numerical_library():
    check = "import sys, lenslab.io.sheets, lenslab.io.selection; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
