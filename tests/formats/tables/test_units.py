"""Cells whose meaning rests on a unit or a century."""

import pytest

from neurorules.errors import DataError, SettingError
from neurorules.formats.tables import Layout, encode, infer_vocabulary
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from tests.formats.tables.samples import as_csv, cells, saved

pytestmark = pytest.mark.filterwarnings("error::neurorules.errors.NeurorulesWarning")


def read(folder, texts, *, declared=False, **layout):
    table = saved(folder, as_csv(["x", "y"], [[text, "a"] for text in texts]), Layout(**layout))
    numeric = Vocabulary((Column("x", "x", Kind.NUMERIC),))
    return cells(encode(table, numeric if declared else infer_vocabulary(table, ignore=["y"])), "x")


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize(
    "texts",
    [
        ["5510.55 EUR", "-20 EUR"],
        ["USD 5,510.55", "USD -20"],
        ["CHF 5'510.55", "(CHF 20)"],
        ["5.510,55 €", "-20 EUR"],
        ["R$ 5.510,55", "-R$ 20"],
        ["5 510,55 zł", "-20 zł"],
        ["$5,510.55", "-20"],
        ["5510.55kg", "-20 KG"],
        ["5510,55 m²", "-20 m2"],
        ["5510.55 °C", "-20°C"],
        ["5510.55 km/h", "-20 km/h"],
        ["5510.55 widgets", "-20 widget"],
    ],
)
def test_an_amount_with_a_unit_is_its_number(texts, declared, tmp_path):
    assert read(tmp_path, [*texts, "?"], declared=declared) == [5510.55, -20, None]


@pytest.mark.parametrize(
    "texts",
    [
        ["36 months", "60 months"],
        ["3G", "4G", "5G"],
        [f"{row}{'ABC'[row % 3]}" for row in range(1, 16)],
        [f"SKU {number}" for number in range(15)],
    ],
)
def test_codes_and_a_few_amounts_stay_categories(texts, tmp_path):
    assert read(tmp_path, texts) == texts


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize(
    ("texts", "message", "units", "expected"),
    [
        (["55%", "30"], "'30' is not in the unit of '55%'.*--unit none=0.01", {"none": 0.01}, [0.55, 0.3]),
        (["55%", "30"], "--unit none=1", {"none": 1}, [0.55, 30]),
        (["$55", "¥300"], "'¥300' is not in the unit of '.55'.*--unit jpy=", {"JPY": 0.01}, [55, 3]),
        (["1.5 kg", "300 g"], "how many kg make one g", {"g": 0.001}, [1.5, 0.3]),
        (["1.2m", "300.5"], "--unit m=FACTOR", {"m": 1e6}, [1_200_000, 300.5]),
    ],
)
def test_units_that_differ_need_a_factor(texts, message, units, expected, declared, tmp_path):
    with pytest.raises(DataError, match=f"line 3, column 'x': .*{message}"):
        read(tmp_path, texts, declared=declared)
    assert read(tmp_path, texts, declared=declared, units=units) == expected


def test_zero_needs_no_unit_and_a_factor_for_plain_numbers_spares_other_columns(tmp_path):
    assert read(tmp_path, ["55%", "0"]) == [0.55, 0]
    assert read(tmp_path, ["1,000.5", "2"], units={"none": 0.01}) == [1000.5, 2]


def test_a_word_that_multiplies_is_not_dropped(tmp_path):
    with pytest.raises(DataError, match=r"'5k' is not a number.*--unit k=FACTOR"):
        read(tmp_path, ["5k", "12.5K"], declared=True)
    assert read(tmp_path, ["5k", "1.5M", "30"], declared=True, units={"k": 1e3, "M": 1e6}) == [5e3, 1.5e6, 30]


def test_a_slip_among_numbers_is_no_unit(tmp_path):
    with pytest.raises(DataError, match="'12o' is not a number"):
        read(tmp_path, ["1.5", "12o"], declared=True)


def test_a_two_digit_year_that_programs_read_differently_is_not_guessed(tmp_path):
    assert read(tmp_path, ["31/01/29", "31/01/69", "31/01/2055"]) == [20290131, 19690131, 20550131]
    born = ["31/01/70", "31/01/55", "31/01/05"]
    with pytest.raises(DataError, match=r"line 3, .*'31/01/55' could be in 1955 or in 2055.*--years-from"):
        read(tmp_path, born)
    assert read(tmp_path, born, years_from=1930) == [19700131, 19550131, 20050131]
    assert read(tmp_path, born, years_from=2000) == [20700131, 20550131, 20050131]


def test_a_date_may_have_a_weekday_or_a_short_year_first(tmp_path):
    assert read(tmp_path, ["Wednesday, January 31, 2024", "Thu 1 Feb 2024"]) == [20240131, 20240201]
    assert read(tmp_path, ["24/01/31", "24/02/01"], dates="ymd") == [20240131, 20240201]


@pytest.mark.parametrize("setting", [{"years_from": 30}, {"units": {"g": 0}}, {"units": {"g": "x"}}])
def test_an_impossible_setting_is_refused(setting):
    with pytest.raises(SettingError):
        Layout(**setting)
