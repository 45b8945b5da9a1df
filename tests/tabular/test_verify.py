import random

import pytest

import neurorules as nr
from neurorules.errors import NeurorulesWarning, ProgramError, SettingError
from neurorules.tabular import boxes, never
from neurorules.tabular.monotone import Monotone
from neurorules.tabular.rules import TableProgram
from neurorules.tabular.verify import verify
from tests.argumentation.graphs import FUZZY_LOAN
from tests.tabular import random_models

LOANS = nr.parse("""
:- column(town, ['Bath', 'York'], [name('Home Town')]). :- column(income, numeric, [optional]).
:- column(joined, numeric, [date]). :- column(smoker, boolean, [labels(no, yes)]).
:- target(decision, [approve, refuse]).
rich :- income(I), I > 5000.
0.9::decision(approve) :- rich, \\+ smoker.
0.8::decision(approve) :- town('York'), joined(J), J > 2024-04-30.
decision(refuse) :- \\+ decision(approve).
""")
APPLICANTS = {
    "Home Town": ["Bath", "York", "York", "Leeds"],
    "income": [9000, 100, 200, 300],
    "joined": ["2024-01-01", "2024-06-01", "2024-07-01", "2024-08-01"],
    "smoker": ["no", "yes", "yes", "no"],
    "age": [17, 30, 40, 16],
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", random_models.KINDS)
def test_verdicts_agree_with_brute_force(kind):
    found = [each for seed in range(8) for each in random_models.verdicts(random.Random(seed), kind)]
    assert [str(result) for result, agrees in found if not agrees] == []
    assert {result.holds for result, _ in found} >= {True, False}


@pytest.mark.parametrize(
    ("goal", "holds"),
    [
        ("decision(approve), smoker, \\+ town('York')", True),
        ("approve, smoker(yes), town(bath)", True),
        ("decision(refuse), rich, \\+ smoker", True),
        ("decision(approve), \\+ income(_)", False),
        ("decision(approve), smoker, joined(J), J < 2024-05-01", True),
        ("decision(approve), smoker, joined(J), J < 2024-05-02.", False),
        ("decision(D), D \\= refuse, \\+ rich, town(bath)", True),
    ],
)
def test_a_goal_is_written_like_a_rule_and_may_call_the_models_helpers(goal, holds):
    assert nr.verify(LOANS, never=goal).holds is holds


def test_a_counterexample_is_a_whole_row_as_people_write_it():
    result = nr.verify(LOANS, never="approve, smoker, \\+ income(_), joined(J), J < 2024-05-02")
    assert not result
    assert result.counterexample == {
        "Home Town": "York",
        "income": None,
        "joined": "2024-05-01",
        "smoker": "yes",
    }


@pytest.mark.filterwarnings("ignore:.*does not know")
def test_with_data_the_rows_that_break_it_are_counted_and_the_first_is_shown():
    result = nr.verify(LOANS, APPLICANTS, never="decision(approve), smoker")
    assert (result.rows, result.breaking_rows, result.row) == (4, 2, 2)
    assert result.counterexample["joined"] == "2024-06-01"
    result = nr.verify(LOANS, APPLICANTS, increasing="INCOME", class_="Refuse")
    assert (result.breaking_rows, result.row) == (1, 4)
    assert [row["income"] for row in result.counterexample] == [300, 5001]


@pytest.mark.filterwarnings("ignore:.*does not know")
def test_a_goal_may_read_a_column_that_only_the_data_has():
    result = nr.verify(LOANS, APPLICANTS, never="decision(approve), age(A), A < 18")
    assert (result.breaking_rows, result.counterexample["age"]) == (1, 17)


def test_a_property_that_the_data_keeps_can_still_be_broken():
    result = nr.verify(nr.parse("y :- a, b."), {"a": [1, 0], "b": [0, 1]}, never="y")
    assert (result.holds, result.breaking_rows, result.counterexample) == (False, 0, {"a": 1, "b": 1})


def test_a_dip_that_changes_no_class_still_breaks_monotonicity():
    program = nr.parse("0.9::y. 0.1::y :- x(X), X > 1, X =< 1.001.")
    assert [row["x"] for row in nr.verify(program, increasing="x").counterexample] == [1.001, 1.002]


@pytest.mark.parametrize(("column", "holds"), [("a", True), ("b", True), ("unread", False)])
def test_a_free_column_may_change_as_another_rises(column, holds):
    text = """:- column(a, boolean). :- column(b, boolean). :- column(unread, boolean).
    :- column(gate, [no, yes]). :- target(y, boolean). y :- a, b. y :- (a ; b), gate(yes)."""
    result = verify(TableProgram(nr.parse(text)), Monotone(column, free=("gate",)))
    assert result.holds is holds
    if not holds:
        assert [(row["unread"], row["gate"]) for row in result.counterexample] == [(0, "yes"), (1, "no")]


def test_a_steep_slope_does_not_hide_a_small_drop_where_a_sum_crosses_its_limit():
    graph = nr.parse(""":- column(x, numeric). :- column(z, numeric). :- target(y, boolean).
    argument(large, rising(x, 0, 8)). argument(over, 1) :- x(X), z(Z), X > 1, X < 7, X + Z > 4.
    argument(late, 1) :- x(X), X > 1. argument(y, 0.01).
    supports(large, y, 10). supports(late, y, 1). attacks(over, y, 0.1).""")
    before, after = nr.predict(graph, {"x": [3.5, 3.501], "z": [0.5, 0.5]}).probabilities[:, 1]
    assert after < before
    assert not nr.verify(graph, increasing="x")


def test_rules_with_no_directives_take_further_values_from_the_property():
    program = nr.parse("y :- grade(1), town(york).")
    assert nr.verify(program, never="y, grade(G), G > 1")
    assert nr.verify(program, never="y, town(leeds)")
    assert [row["grade"] for row in nr.verify(program, decreasing="grade").counterexample] == [0, 1]


@pytest.mark.slow
def test_where_the_solver_gives_up_a_sample_and_bounds_settle_a_goal(monkeypatch):
    monkeypatch.setattr(never, "_FIRST_WORK", 0)
    monkeypatch.setattr(never, "PROOF_STEPS", 0)
    program = nr.parse(" ".join(f"0.1::y :- x{n}." for n in range(8)))
    assert sum(nr.verify(program, never="y").counterexample.values()) >= 7
    assert nr.verify(program, never="y, \\+ x0, \\+ x1")


def test_a_class_that_wins_only_in_a_narrow_band_of_a_slope_is_found():
    graph = nr.parse(""":- column(x, numeric). :- target(y, [low, between, high]).
    argument(up, rising(x, 0, 1000)). argument(y(low), 0.9). argument(y(between), 0.8008).
    argument(y(high), 0.64).
    supports(up, y(between), 2). supports(up, y(high), 4).""")
    row = nr.verify(graph, never="y(between)").counterexample
    assert nr.predict(graph, [row]).predictions == ["between"]


def test_a_goal_that_no_row_could_satisfy_is_proved_with_a_caveat():
    assert "whatever a model predicts" in str(nr.verify(LOANS, never="approve, income(I), I > 2, I < 1"))


def test_out_of_budget_the_answer_is_undecided(monkeypatch):
    assert nr.verify(nr.parse(FUZZY_LOAN), increasing="age", class_="grant")
    monkeypatch.setattr(boxes, "MOST_BOXES", 0)
    result = nr.verify(nr.parse(FUZZY_LOAN), increasing="age", class_="grant")
    assert (result.holds, bool(result), str(result)[:9]) == (None, False, "Undecided")


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("decision(aprove)", "did you mean approve"),
        ("approve, incme(I), I > 3", "did you mean income/1"),
        ("approve, income > 3", r"write income\(Income\), Income > 3"),
    ],
)
def test_a_misspelt_goal_is_refused_and_not_proved(goal, message):
    with pytest.raises(ProgramError, match=message):
        nr.verify(LOANS, never=goal)


def test_a_value_that_reads_as_a_variable_draws_a_warning():
    with pytest.warns(NeurorulesWarning, match="'York'"):
        nr.verify(LOANS, never="approve, town(York)")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one property"),
        ({"never": "approve", "increasing": "income"}, "exactly one property"),
        ({"never": " "}, "the goal is empty"),
        ({"increasing": "income"}, "say which class"),
        ({"increasing": "income", "class_": "maybe"}, "maybe is not a class"),
        ({"increasing": "town", "class_": "approve"}, "no order"),
        ({"increasing": "incme", "class_": "approve"}, "Did you mean income"),
    ],
)
def test_a_property_that_cannot_be_meant_is_refused(settings, message):
    with pytest.raises(SettingError, match=message):
        nr.verify(LOANS, **settings)
