import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurorules.formats.tables.notation import number_as_date, parse_date, parse_number


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,234.5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("(1,200)", -1200),
        ("12-", -12),
        ("−0.5", -0.5),
        ("-$5", -5),
        ("5 €", 5),
        ("1.1%", 0.011),
        ("+.5e1", 5),
        ("１２", 12),
        *(
            (text, None)
            for text in ["1,23", "1.2.3", "10-19", "-1-", "(1", "1 2", "1_000", "10²", "e5", ".", "5%%"]
        ),
    ],
)
def test_a_number_is_read_as_its_writer_meant_it(text, number):
    assert parse_number(text, ".") == number


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_float_that_python_prints_comes_back_with_either_mark(number):
    assert parse_number(repr(number), ".") == number
    assert parse_number(repr(number).replace(".", ","), ",") == number


@given(
    st.datetimes(datetime.datetime(1970, 1, 1), datetime.datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%d/%m/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y"]),
    st.sampled_from(["T%H:%M:%S", " %H:%M:%S.%f", " %I:%M:%S %p"]),
)
def test_a_date_becomes_the_number_that_reads_like_it(moment, date, time):
    assert parse_date(moment.strftime(date), "dmy") == int(f"{moment:%Y%m%d}")
    assert parse_date(moment.strftime(date + time), "dmy") == float(f"{moment:%Y%m%d.%H%M%S}")


def test_a_time_with_a_zone_is_in_utc():
    assert parse_date("2024-01-01T01:00:00+05:30", "dmy") == 20231231.193
    assert parse_date("2024-01-01T01:00:00-05:30", "dmy") == 20240101.063


@pytest.mark.parametrize("text", ["2024-02-30", "1.2.10", "10-11-12", "5 apples 2024", "1/2"])
def test_what_only_resembles_a_date_is_none(text):
    assert parse_date(text, "dmy") is None


def test_a_spreadsheets_serial_number_is_its_date():
    assert [number_as_date(n) for n in (45322, 45322.75, 20240131, 7)] == [
        20240131,
        20240131.18,
        20240131,
        None,
    ]
