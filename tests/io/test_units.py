"""Whatever a file states about its times is applied, or the file is refused."""

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import QTable, Table
from astropy.time import Time, TimeDelta

from lenslab import InputError, read_events, read_light_curves
from tests.io.tables import table

SECONDS = np.array([0.25, 1.5, 12.125, 1234.5])
START = Time("2020-05-31T12:00:00")
DATES = START + SECONDS * units.s
FORMATS = ["ascii.ecsv", "ascii.ipac", "ascii.mrt", "votable", "parquet", "fits"]


def column(heading, values):
    return "\n".join([heading, *map(str, values)])


def as_mjd(stream):
    return sum(stream.clock.epoch) + stream.times / 86400


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        ("time (msec)", 1e-3),
        ("Time [Milliseconds]", 1e-3),
        ("time_usec", 1e-6),
        ("timeMs", 1e-3),
        ("ms_since_trigger", 1e-3),
        ("t/ks", 1e3),
        ("time_min", 60),
        ("days", 86400),
        ("time (yr)", 31_557_600),
        ("time (10 ms)", 0.01),
        ("time (ps)", 1e-12),
        ("time (s since T0)", 1),
        ("time (MET)", 1),
        ("time_a", 1),
        ("# arrival times in ms", 1e-3),
        ("# dead time in us is not corrected\ntime", 1),
        ("# TIMEUNIT = 'd'\ntime", 86400),
        ("time\n(ms)", 1e-3),
        ("# time\n# ms", 1e-3),
    ],
)
def test_units_in_text(saved, heading, unit):
    assert read_events(saved(column(heading, SECONDS / unit))).times == pytest.approx(SECONDS)


@pytest.mark.parametrize("heading", ["time (ticks)", "time_ticks", "time [m]", "time\nframes", "time (Ms)"])
def test_a_unit_that_is_not_understood_is_never_seconds(saved, heading):
    with pytest.raises(InputError, match="the unit '"):
        read_events(saved(column(heading, SECONDS)))


@pytest.mark.parametrize(("own", "cards"), [({"TIME": "tick"}, {}), ({}, {"TIMEUNIT": "tick"})])
def test_nor_is_it_in_fits(write, own, cards):
    with pytest.raises(InputError, match="the unit 'tick'"):
        read_events(write(table("EVENTS", {"TIME": SECONDS}, own, **cards)))


def test_nor_is_an_unknown_energy_kev(saved):
    with pytest.raises(InputError, match="the unit 'adu'"):
        read_events(saved("time,energy (adu)\n1.5,2\n2.5,3\n"), energy=(1, 5))


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("unit", ["ms", "yr"])
def test_units_in_every_format(tmp_path, kind, unit):
    events = QTable({"time": (SECONDS * units.s).to(unit), "energy": [500, 1500, 2500, 3500] * units.eV})
    events.write(tmp_path / "events", format=kind)
    assert read_events(tmp_path / "events", energy=(1, 3)).times == pytest.approx(SECONDS[1:3], rel=1e-4)


def test_rdb_has_a_row_of_types(tmp_path):
    Table({"time_ms": SECONDS * 1000, "pi": range(4)}).write(tmp_path / "events", format="ascii.rdb")
    assert read_events(tmp_path / "events").times == pytest.approx(SECONDS)


@pytest.mark.parametrize("kind", ["ascii.ecsv", "parquet", "fits"])
@pytest.mark.parametrize(("shown", "scale"), [("mjd", "utc"), ("isot", "tt"), ("jd", "tdb")])
def test_astropy_times_keep_their_scale(tmp_path, kind, shown, scale):
    dates = getattr(DATES, scale).copy(shown)
    Table({"when": dates}).write(tmp_path / "events", format=kind)
    stream = read_events(tmp_path / "events")
    assert as_mjd(stream) == pytest.approx(dates.mjd, abs=1e-8, rel=0)
    assert stream.clock.system == scale.upper()


def test_durations_become_seconds(tmp_path):
    Table({"time": TimeDelta(SECONDS / 86400, format="jd")}).write(tmp_path / "a.ecsv")
    pd.DataFrame({"time": pd.to_timedelta(SECONDS, "s")}).to_parquet(tmp_path / "b.parquet")
    for path in tmp_path.iterdir():
        assert read_events(path).times == pytest.approx(SECONDS)


@pytest.mark.parametrize(
    ("heading", "zero", "system"),
    [
        ("MJD (TDB)", 0, "TDB"),
        ("mjd_obs", 0, None),
        ("time (MJD)", 0, None),
        ("midpointMjdTai", 0, "TAI"),
        ("JD", -2400000.5, None),
        ("BJD_TDB", -2400000.5, "TDB"),
        ("HJD-2450000", 49999.5, None),
        ("Time (BJD - 2457000)", 56999.5, None),
        ("MJD-50000", 50000, None),
        ("mhjd", 0, None),
        ("rjd", -0.5, None),
        ("TJD", 40000, None),
        ("btjd", 56999.5, None),
    ],
)
def test_julian_dates_of_every_kind(saved, heading, zero, system):
    stream = read_events(saved(column(heading, DATES.mjd - zero)))
    assert as_mjd(stream) == pytest.approx(DATES.mjd, abs=1e-9, rel=0)
    assert stream.clock.system == system


def test_a_julian_date_with_its_leading_digits_cut_has_no_epoch(saved):
    stream = read_events(saved(column("JD", DATES.jd - 2450000)))
    assert stream.clock.epoch is None
    assert np.diff(stream.times) == pytest.approx(np.diff(SECONDS), abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        column("time", DATES.isot),
        column("DATE-OBS", DATES.iso),
        "\n".join(f"{date} 7" for date in DATES.iso),
        column("utc,pi", [f"{date}+02:00,7" for date in (DATES + 2 * units.h).isot]),
        column("time (s since 2020-05-31T12:00:00)", SECONDS),
    ],
)
def test_iso_dates(saved, text):
    assert as_mjd(read_events(saved(text))) == pytest.approx(DATES.mjd, abs=1e-10, rel=0)


def test_the_timestamps_of_parquet_keep_their_nanoseconds(tmp_path):
    stamps = pd.Timestamp("2020-05-31", tz="UTC") + pd.to_timedelta([1, 7, 20], "ns")
    pd.DataFrame({"time": stamps.tz_convert("Asia/Tokyo")}).to_parquet(tmp_path / "events")
    assert read_events(tmp_path / "events").times == pytest.approx([1e-9, 7e-9, 2e-8])


@pytest.mark.parametrize("heading", ["time", "mjd_utc"])
def test_a_leap_second_counts(saved, heading):
    dates = Time(["2016-12-31T23:59:58", "2017-01-01T00:00:01"])
    stream = read_events(saved(column(heading, dates.isot if heading == "time" else dates.mjd)))
    assert np.diff(stream.times) == pytest.approx(4, abs=1e-5)


def test_a_votable_states_its_clock(saved):
    stream = read_events(
        saved("""<?xml version="1.0"?><VOTABLE version="1.4"><RESOURCE>
        <TIMESYS ID="clock" timeorigin="2455197.5" timescale="TCB" refposition="BARYCENTER"/>
        <TABLE><FIELD name="obs_time" datatype="double" unit="d" ref="clock"/><DATA><TABLEDATA>
        <TR><TD>1.5</TD></TR><TR><TD>2.5</TD></TR></TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>""")
    )
    assert as_mjd(stream).tolist() == [55198.5, 55199.5]
    assert (stream.clock.system, stream.clock.place) == ("TCB", "SOLARSYSTEM")


def test_the_keywords_of_a_fits_column_outrank_the_header(write):
    own = {
        "coord_type": "TDB",
        "coord_unit": "ms",
        "coord_ref_value": 250,
        "coord_inc": 2,
        "coord_ref_point": 1,
    }
    ticks = fits.Column("TIME", "D", time_ref_pos="BARYCENTER", array=(SECONDS * 1000 - 250) / 2 + 1, **own)
    stream = read_events(
        write(fits.BinTableHDU.from_columns([ticks]), TIMESYS="TT", TIMEUNIT="d", MJDREF=5e4)
    )
    assert stream.times == pytest.approx(SECONDS)
    assert (stream.clock.system, stream.clock.place) == ("TDB", "SOLARSYSTEM")


def test_keywords_survive_a_conversion_from_fits(tmp_path):
    Table({"TIME": SECONDS}, meta={"TIMEZERO": -1.0, "MJDREF": 56658.0}).write(tmp_path / "events.ecsv")
    stream = read_events(tmp_path / "events.ecsv")
    assert (stream.times.tolist(), stream.clock.epoch) == ((SECONDS - 1).tolist(), (56658, 0))


@pytest.mark.parametrize(
    ("heading", "first", "mjd"),
    [
        ("Date", 43831.5, 58849.5),  # noon on 1 January 2020
        ("datetime", 58849.5, 58849.5),
        ("DATE-OBS", 2458850.0, 58849.5),
        ("date (Excel)", 51136.0, 66154.0),
        ("MJD", 43831.5, 43831.5),
    ],
)
def test_numbers_named_as_dates_are_days_from_their_own_zero(saved, heading, first, mjd):
    days = np.array([0, 0.25, 3, 7.5, 20])
    assert as_mjd(read_events(saved(column(heading, first + days)))) == pytest.approx(mjd + days, abs=1e-6)
    rows = [f"{day},18.{k},0.01" for k, day in enumerate(first + days)]
    (curve,) = read_light_curves(saved(column(f"{heading},mag,magerr", rows))).values()
    assert curve.days == pytest.approx(mjd + days, abs=1e-6)


@pytest.mark.parametrize(
    ("first", "cause"), [(2004.1, "years or days"), (20200101, "hyphens"), (1.6e9, "too large for days")]
)
def test_a_light_curve_whose_bare_times_may_not_be_days_is_refused(saved, first, cause):
    rows = [f"{first + day},18.{day},0.01" for day in (0, 1, 3, 4, 8)]
    with pytest.raises(InputError, match=cause):
        read_light_curves(saved(column("time,mag,magerr", rows)))
    assert read_light_curves(saved(column("time (d),mag,magerr", rows)))["A"].days[0] == first
