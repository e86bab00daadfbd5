import numpy as np
import pytest

import lenslab
from lenslab.io.h0_inputs import measured_delays
from lenslab.io.h0_tables import read_stored_delays, write_delays


def read(tmp_path, text):
    (tmp_path / "delays.csv").write_text(text)
    return lenslab.read_delays(tmp_path / "delays.csv")


@pytest.mark.parametrize(
    "text",
    [
        "image,delay,error\nA,0,0\nB,-12.5,0.5\n",
        "Image;Delay (days);Error\nA;;\nB;-12,5;0,5\n",
        "My lens\n\nimage\tdelay [d]\terror [d]\nA\t-\t-\nB\t-12.5\t0.5\n",
        "image,delay,error\nA,0,0\nB,-12.5,0.5\nTotal,-12.5,0.5\n\nMean:,-6.25,0.25\n",
    ],
)
def test_delays_as_people_write_them(tmp_path, text):
    delays = read(tmp_path, text)
    assert delays.names == ("A", "B")
    assert [value.item() for value in delays.after_first] == pytest.approx([-12.5, 0.25])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,delay\nA,0\nB,3\n", "row 2 of the delays has no error"),
        ("image,delay (h),error\nA,0,0\nB,3,1\n", "unknown column"),
        ("image,delay,error\nB,3,1\nC,5,1\n", "must have 0"),
        ("image,delay,error\nA,0,0\nB,3,0\n", "must be positive"),
        ("image,delay,error\nA,0,0\nB,3,-1\n", "must not be negative"),
        ("image,delay,error\nA,0,0\nB,,1\nC,3,1\n", "has no delay"),
        ("image,delay,error\nA,0,0\nA,3,1\n", "name of its own"),
        ("image,delay,error\nA,0,0\n", "2 to 4 images"),
        ("image,delay,error,x\nA,0,0,1\nB,3,1,2\n", "has no y"),
    ],
)
def test_bad_delays_are_refused(tmp_path, text, cause):
    with pytest.raises(lenslab.InputError, match=cause):
        read(tmp_path, text)


def test_images_are_chosen_from_a_table_too(tmp_path):
    read(tmp_path, "image,delay,error,x,y\nA,0,0,0,0\nB,3,0.3,1,0\nC,10,0.4,0,1\n")
    chosen, _ = measured_delays([], str(tmp_path / "delays.csv"), "c,B")
    assert (chosen.names, chosen.positions.tolist()) == (("C", "B"), [1j, 1])
    assert [value.item() for value in chosen.after_first] == pytest.approx([-7, 0.25])


def test_delays_are_stored_whole(tmp_path):
    delays = read(tmp_path, "image,delay,error,x,y\nA,0,0.3,1,2\nB,3,1,-1,0.5\n")
    write_delays(tmp_path / "delays.parquet", delays, {})
    stored = read_stored_delays(tmp_path / "delays.parquet")
    assert stored.names == delays.names
    assert stored.positions.tolist() == [1 + 2j, -1 + 0.5j]
    assert stored.covariance == pytest.approx(np.diag([0.09, 1]))
