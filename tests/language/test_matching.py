import pytest

from neurorules.language.matching import find_column, find_name, find_value
from neurorules.language.vocabulary import Column, Kind


@pytest.mark.parametrize(
    ("name", "position"),
    [("AGE", 1), ("Age", None), (" capital  GAIN ", 2), ("Cápital.Gain", 2), ("capital", None), ("", None)],
)
def test_the_exact_name_wins_and_a_loose_one_must_leave_no_choice(name, position):
    assert find_name(name, ["age", "AGE", "Capital Gain", "-"]) == position


@pytest.mark.parametrize(
    ("value", "position"), [("new  york", 0), ("+1", 1), (1.0, 1), ("aa", 3), ("AA", None), ("NewYork", None)]
)
def test_a_value_is_found_whatever_its_case_and_spacing(value, position):
    assert find_value(value, ["New York", 1, "Aa", "aa"]) == position


def test_a_column_is_found_by_its_header_or_its_name_in_rules():
    size, other = Column("Größe (cm)", "size", Kind.NUMERIC), Column("SIZE", "size_2", Kind.NUMERIC)
    found = [find_column(name, [size, other]) for name in ("GRÖSSE (CM)", "size", "Size", "Size 2", "x")]
    assert found == [size, size, other, other, None]
