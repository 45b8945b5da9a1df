import itertools
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neurorules.formats.problog.engines import run_problog
from neurorules.language.parser import parse_program
from neurorules.logic.align import align
from neurorules.logic.compare import compare
from neurorules.logic.lift import lift
from tests.logic.align.tables import table_program, total

LAWS = {
    "A + B": total,
    "A * B": operator.mul,
    "A - B": operator.sub,
    "max(A, B)": max,
    "min(A, B)": min,
    "(A + B) mod 10": lambda a, b: (a + b) % 10,
    "(A - B) mod 10": lambda a, b: (a - b) % 10,
    "abs(A - B)": lambda a, b: abs(a - b),
    "10 * A + B": lambda a, b: 10 * a + b,
    "A * A + B * B": lambda a, b: a * a + b * b,
    "(A + B) // 2": lambda a, b: (a + b) // 2,
    "1 if A < B; 0 if A >= B": lambda a, b: int(a < b),
    "less if A < B; same if A =:= B; more if A > B": lambda a, b: ("same", "more", "less")[np.sign(a - b)],
    "even if (A + B) mod 2 =:= 0; odd if (A + B) mod 2 =\\= 0": lambda a, b: ("even", "odd")[(a + b) % 2],
}


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.slow
def test_a_shuffled_table_is_lifted_to_a_law_that_equals_it(law):
    table, _ = table_program(LAWS[law])

    found = lift(table)

    assert len(found.law) == len(law)  # a mirror image, such as B - A, is the same law under other numbers
    assert align(table, found.program)
    assert not found.filled
    assert not found.contradicted


@pytest.mark.parametrize(
    ("function", "laws"),
    [
        (lambda a, b: int(a > b), {"1 if A < B; 0 if A >= B", "1 if A > B; 0 if A =< B"}),
        (operator.sub, {"A - B", "B - A"}),
        (
            lambda a, b: ("low", "high")[a + b > 6],
            {"high if A + B > 6; low if A + B =< 6", "low if A + B > 11; high if A + B =< 11"},
        ),
    ],
)
def test_a_law_that_also_fits_the_mirrored_numbering_says_so(function, laws):
    found = lift(table_program(function)[0])

    assert {found.law, found.mirrored} == laws
    assert not found.unique
    assert f"with 9 for 0 and 0 for 9, fits as well, under the law {found.mirrored}." in str(found)


def test_addition_is_printed_as_people_write_it():
    table, meaning = table_program(total)

    found = lift(table)

    assert found.renaming == meaning
    assert found.unique
    assert str(found.program) == (
        "nn(net, [X], S, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])::symbol(X, S).\n\n"
        "label(X, Y, Z) :- symbol(X, A), symbol(Y, B), Z is A + B.\n"
    )


def test_the_comparison_of_programs_confirms_a_lift_once_the_table_is_renamed():
    table, _ = table_program(operator.mul, range(5))
    found = lift(table)
    text = str(table).split("\n", 1)[1]
    for symbol, number in found.renaming.items():
        text = text.replace(f", {symbol})", f", {number})")

    assert compare(parse_program(f"{found.program.clauses[0]}\n{text}"), found.program).equivalent


def test_problog_computes_a_law_with_negative_steps_as_the_table_has_it():
    def law(a, b):
        return (a - b) % 7

    table, meaning = table_program(law, range(7))
    found = lift(table)
    facts = " ".join(f"symbol({symbol}, {number})." for symbol, number in found.renaming.items())

    answers = run_problog(f"{facts} {found.program.clauses[1]} query(label(_, _, _)).")

    cells = itertools.product(meaning.items(), repeat=2)
    assert answers == {f"label({s},{t},{law(a, b)})": 1.0 for (s, a), (t, b) in cells}


@pytest.mark.parametrize(
    ("values", "slots", "law"),
    [
        (range(1, 7), 2, "A + B"),
        ((3, 5, 7), 2, "A + B"),
        (range(4), 3, "A + B + C"),
        (range(2), 5, "A + B + C + D + E"),
    ],
)
def test_symbols_get_the_numbers_that_make_the_law_simplest(values, slots, law):
    table, meaning = table_program(total, values, slots=slots)

    found = lift(table)

    assert (found.law, found.renaming) == (law, meaning)


def test_a_law_lists_the_cells_that_it_fills_in():
    found = lift(table_program(total, without=[(0, 7), (9, 9)])[0])

    assert found.program is not None
    assert found.filled == (((0, 7), 7, None), ((9, 9), 18, None))
    assert "fills in 2 cells: (0, 7) → 7, (9, 9) → 18" in str(found)


@pytest.mark.slow
def test_a_law_that_contradicts_a_rule_is_named_but_not_lifted():
    found = lift(table_program(total, changed={(3, 6): 8})[0])

    assert found.program is None
    assert found.contradicted == (((3, 6), 9, 8),)
    assert "stays a table" in str(found)


@pytest.mark.slow
def test_a_law_may_overrule_a_doubtful_rule():
    table, meaning = table_program(total, changed={(3, 6): 8})
    symbols = {value: symbol for symbol, value in meaning.items()}

    found = lift(table, doubtful=[(symbols[3], symbols[6])])

    assert found.program is not None
    assert found.contradicted == (((3, 6), 9, 8),)


@pytest.mark.slow
@pytest.mark.parametrize(("symbols", "labels"), [(10, 10), (4, 4)])
def test_a_random_table_stays_a_table(symbols, labels):
    cells = np.random.default_rng(0).integers(labels, size=(symbols, symbols))

    assert lift(table_program(lambda a, b: cells[a, b], range(symbols))[0]) is None


def test_naming_one_symbol_is_no_law():
    assert lift(table_program(lambda a: "abc"[a], range(3), slots=1)[0]) is None


@pytest.mark.slow
def test_a_few_cells_are_no_evidence_for_a_law():
    kept = [(0, 1), (2, 2), (4, 7)]
    without = [cell for cell in itertools.product(range(10), repeat=2) if cell not in kept]

    assert lift(table_program(total, without=without)[0]) is None


@pytest.mark.slow
@settings(max_examples=8)
@given(
    st.sampled_from([operator.add, operator.sub, operator.mul, max]), st.integers(1, 9), st.integers(0, 99)
)
def test_any_small_law_with_a_constant_is_found_again(combine, constant, seed):
    table, _ = table_program(lambda a, b: combine(a, b) + constant, range(6), seed=seed)

    assert align(table, lift(table).program)
