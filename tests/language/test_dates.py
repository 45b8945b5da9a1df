import datetime
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurorules as nr
from neurorules.errors import ProgramError
from neurorules.language import dates

DECLARED = ":- column(joined, numeric, [date]).\n:- target(y, boolean).\n"
ROWS = {"joined": ["2024-01-15", "2024-01-31", "2024-01-31 18:00", "2024-03-01"]}
MOMENTS = st.datetimes(datetime.datetime(1001, 1, 1), datetime.datetime(9998, 1, 1))


@pytest.mark.parametrize("directives", [DECLARED, ""])
@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("y :- joined(D), D > 2024-01-31.", [0, 0, 1, 1]),
        ("y :- joined(D), D > 20240131.", [0, 0, 1, 1]),
        ("y :- joined(D), 2024-1-31 =< D.", [0, 1, 1, 1]),
        ("y :- joined(D), D > '2024-01-31 18:00'.", [0, 0, 0, 1]),
        ("y :- joined(D), D >= '2024-01-31T17:59:59'.", [0, 0, 1, 1]),
        ("y :- joined(2024-01-31).", [0, 1, 0, 0]),
        ("end(2024-01-31). y :- joined(D), end(E), D < E.", [1, 0, 0, 0]),
        ("after(A, B) :- A > B. y :- joined(D), after(D, '2024-02-29').", [0, 0, 0, 1]),
    ],
)
def test_a_date_in_a_rule_is_that_date_and_survives_printing(directives, rules, expected):
    program = nr.parse(directives + rules)
    assert nr.predict(program, ROWS).predictions == expected
    assert nr.parse(str(program)) == program


@pytest.mark.parametrize("test", ["joined('2024-01-31 18:00')", "joined(D), member(D, ['2024-01-31 18:00'])"])
def test_quoted_text_that_meets_a_column_of_dates_is_a_date(test):
    assert nr.predict(nr.parse(f"{DECLARED}y :- {test}."), ROWS).predictions == [0, 0, 1, 0]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("learner", "settings"), [("RuleClassifier", {}), ("ArgumentClassifier", {"generations": 2})]
)
def test_a_learner_cuts_at_a_real_day_and_writes_it_as_one(learner, settings):
    days = [str(datetime.date(2024, 1, 2) + datetime.timedelta(number)) for number in range(60)]
    labels = [int(day > "2024-01-31") for day in days]
    fitted = getattr(nr, learner)(**settings).fit(table := {"joined": days}, labels)
    model = getattr(fitted, "graph_", None) or fitted.program_
    assert re.search(r"Joined (>|=<) 2024-\d\d-\d\d\b", str(model))
    assert nr.predict(nr.parse(str(model)), table).predictions == list(fitted.predict(table))
    assert nr.check_export(model, {"joined": days[28:32]}).passed


def test_a_date_is_printed_as_a_date_and_a_number_as_a_number():
    text = "y :- joined(D), D > 2024-01-31, D < '2024-03-01 14:30:00', D =\\= 20240202.\n"
    assert str(nr.parse(text)) == text


def test_outside_rules_over_a_table_it_is_problogs_subtraction():
    program = nr.parse("born(1990-05-01). v(Y, X) :- born(Y - _ - _), born(D), X is D. query(v(_, _)).")
    assert dict(nr.query(program)) == {"v(1990,1984)": 1}


def test_a_category_that_looks_like_a_date_stays_a_category():
    program = nr.parse(":- column(day, ['2024-01-31', x]). :- target(y, boolean). y :- day('2024-01-31').")
    assert nr.predict(program, {"day": ["2024-01-31", "x"]}).predictions == [1, 0]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("D > 2024-02-30", "there is no date 2024-02-30"),
        ("D > '2024-01-31 25:00'", "there is no date"),
        ("D > 31/01/2024", r"(?s)31/01/2024 is not a date here.*write a date as 2024-01-31"),
        ("D > 01-31-2024", "is not a date here"),
        ("D - 2024-01-31 > 30", "not computed with"),
        ("D > 2024-01-31 + 30", "not computed with"),
    ],
)
def test_a_date_that_would_be_misread_is_refused(test, message):
    with pytest.raises(ProgramError, match=message):
        nr.parse(f"{DECLARED}y :- joined(D), {test}.")


@pytest.mark.parametrize(
    ("test", "message"), [("D - 20240101 > 30", "does not count days"), ("D > 0", "0 is not one")]
)
def test_check_warns_where_a_date_is_taken_for_a_quantity(test, message):
    found = nr.check(nr.parse(f"{DECLARED}y :- joined(D), {test}."))
    assert any(message in each.message and each.line == 3 for each in found)


@pytest.mark.parametrize("directives", [DECLARED, ""])
@pytest.mark.parametrize(
    "text", ["2024", "2024-01", "2024 - 01 - 31", "31/01/24", "'31/01/2024'", '"2024-01-31"']
)
def test_what_was_meant_as_a_date_is_not_run_as_arithmetic(directives, text):
    with pytest.raises(ProgramError, match=r"(?s)joined holds dates, and .* is not one.*as 2024-01-31"):
        nr.predict(nr.parse(f"{directives}y :- joined(D), D > {text}."), ROWS)


@given(MOMENTS, st.booleans())
def test_the_neighbours_of_a_date_are_the_calendars(moment, time):
    moment = moment.replace(microsecond=0) if time else datetime.datetime(*moment.timetuple()[:3])
    step, number = datetime.timedelta(seconds=1 if time else 86_400), dates.date_number(moment)
    assert datetime.datetime.fromisoformat(dates.date_text(number)) == moment
    assert dates.date_at_most(number, time) == dates.date_at_least(number, time) == number
    assert dates.date_before(number, time) == dates.date_number(moment - step)
    assert dates.date_after(number, time) == dates.date_number(moment + step)
    assert dates.from_days(dates.days(number), time) == number


@pytest.mark.parametrize("number", [20240132, 20240200, 20240131.5])
def test_a_number_between_two_dates_is_none(number):
    assert dates.date_text(number) is None
    assert (dates.date_at_most(number), dates.date_at_least(number)) == (20240131, 20240201)
