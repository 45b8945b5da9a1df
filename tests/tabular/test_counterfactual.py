import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurorules as nr
from neurorules.errors import SettingError
from neurorules.tabular import prover
from tests.tabular import oracle


def explain(text, data, row=0, fixed=()):
    return nr.explain(nr.parse(text), data, row=row + 1, fixed=fixed)


@pytest.mark.slow
@given(
    oracle.programs(),
    st.integers(0, len(oracle.ROWS) - 1),
    st.sets(st.sampled_from(list(oracle.CELLS)), max_size=2),
)
@settings(max_examples=60)
def test_the_change_alters_the_answer_and_no_smaller_one_does(rules, index, fixed):
    row = oracle.ROWS[index]
    changes = [
        {name: cell for name, cell in other.items() if cell != row[name]}
        for other in oracle.ROWS
        if rules.decision(other) != rules.decision(row)
    ]
    sizes = [len(change) for change in changes if None not in change.values() and fixed.isdisjoint(change)]
    change = explain(rules.text(), oracle.ROWS, index, fixed).change
    assert (change and len(change.cells)) == min(sizes, default=None)
    if change:
        assert fixed.isdisjoint(change.cells)
        assert change.prediction == rules.decision(row | change.cells) != rules.decision(row)


@pytest.mark.parametrize(("age", "changed"), [(50, 37), (20, 38), (20.5, 37.1), (90, 80)])
def test_a_number_moves_only_as_far_as_it_must(age, changed):
    text = ":- column(age, numeric, [name('Age')]). :- target(y, boolean). y :- age(A), A > 37, A =< 80."
    assert explain(text, {"Age": [age]}).change.cells == {"Age": changed}


def test_a_change_works_through_arithmetic_across_columns():
    text = ":- column(w, numeric). :- column(h, numeric). :- target(y, boolean).\n"
    text += "y :- w(W), h(H), W / (H * H) > 30."
    cells = explain(text, {"w": [100], "h": [1.7]}, fixed=["h"]).change.cells
    assert list(cells) == ["w"]
    assert 84 <= cells["w"] <= 30 * 1.7**2


def test_the_rules_that_fired_are_listed():
    text = "0.9::y :- a. y :- b. 0.1::y."
    assert explain(text, {"a": [1, 0], "b": [0, 1]}).rules == ("0.9::y :- a.", "0.1::y.")


def test_holding_an_unknown_column_is_refused():
    with pytest.raises(SettingError, match="Did you mean smoker"):
        explain("y :- smoker.", {"smoker": [1, 0]}, fixed=["smokre"])


def test_a_proof_that_runs_out_of_steps_gives_way_to_the_beam(monkeypatch):
    monkeypatch.setattr(prover, "PROOF_STEPS", 0)
    result = explain(" ".join(f"0.2::y :- x{n}." for n in range(8)), {f"x{n}": [0, 1] for n in range(8)})
    assert (len(result.change.cells), result.change.prediction) == (4, 1)


@pytest.mark.parametrize(
    ("test", "own", "changed"),
    [
        ("X + Z > 3000", 70, 3000),
        ("X * Z > 2.5", 0.25, 2.51),
        ("abs(X - Z) > 1000", -20, -1000),
        ("X * X > Z", 0, 2),
    ],
)
def test_a_number_in_a_sum_does_not_overshoot(test, own, changed):
    text = f":- column(x, numeric). :- column(z, numeric). :- target(y, boolean). y :- x(X), z(Z), {test}."
    cells = explain(text, {"x": [own], "z": [1]}, fixed=["Z"]).change.cells
    assert cells in ({"x": changed}, {"x": changed if own else -changed})


@pytest.mark.parametrize(
    ("test", "own", "changed"),
    [
        ("D > 20240131", "2024-01-15", "2024-02-01"),
        ("D >= 2024-03-01", "2024-12-31", "2024-02-29"),
        ("D > 20231299", "2023-06-30", "2024-01-01"),
        ("D > '2024-01-31 23:59:59'", "2024-01-31 08:00", "2024-02-01"),
    ],
)
def test_a_date_changes_to_a_real_date(test, own, changed):
    text = f":- column(d, numeric, [date]). :- target(y, boolean). y :- d(D), {test}."
    assert explain(text, {"d": [own]}).change.cells == {"d": changed}


def test_a_date_on_a_fuzzy_slope_changes_to_the_first_day_that_suffices():
    text = """:- column(d, numeric, [date]). :- target(y, boolean).
    argument(late, rising(d, 20240101, 20240301)). argument(y, 0.2). supports(late, y, 3)."""
    assert explain(text, {"d": ["2023-12-01"]}).change.cells == {"d": "2024-02-01"}
