import random
from unittest.mock import patch

import pytest
from hypothesis import given, settings

import neurorules as nr
from neurorules.errors import DataError
from neurorules.tabular import arithmetic, difference, prover
from tests.tabular import oracle


def compare(first, second, **settings):
    return nr.compare(nr.parse(first), nr.parse(second), **settings)


def by_proof_alone():
    """No enumeration and next to no sample, so that the SAT solver has to decide."""
    return patch.multiple(difference, ENUMERATION_LIMIT=0, SAMPLE_SIZE=1)


@pytest.mark.slow
@given(oracle.pairs())
@settings(max_examples=60)
def test_the_verdict_and_the_counterexamples_match_brute_force(pair):
    first, second = pair
    equivalent = all(first.decision(row) == second.decision(row) for row in oracle.ROWS)
    enumerated = compare(first.text(), second.text())
    with by_proof_alone():
        proved = compare(first.text(), second.text())
    for result in (enumerated, proved):
        assert result.equivalent is equivalent
        assert (result.agreement == 1) is equivalent
        assert bool(result.counterexamples) is not equivalent
        for example in result.counterexamples:
            assert (
                example.first
                == first.decision(example.input)
                != second.decision(example.input)
                == example.second
            )
            alike = [
                row
                for row in oracle.ROWS
                if all(row[name] == example.input[name] for name in example.decisive)
            ]
            assert all(first.decision(row) != second.decision(row) for row in alike)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("y :- a, b. y :- c.", "y :- c. y :- h. h :- b, a. y :- c, d."),
        ("y :- a, b. y :- a, \\+ b.", "0.9::y :- a. 0.1::y."),
        ("y :- c(red), \\+ c(blue). y :- c(red), c(blue), d.", "y :- c(red)."),
        ("y :- age(A), A > 40, A > 30.", "y :- age(X), \\+ small(X). small(X) :- 40 >= X."),
        ("y :- c(X), member(X, [red, blue]).", "y :- c(red). y :- c(blue)."),
        ("k(p) :- a.", "k(p) :- a. k(e) :- \\+ k(p)."),
        ("k(p) :- a.", "k(e) :- \\+ a."),
        ("y :- a(A), b(B), A > B.", "y :- a(A), b(B), A - B > 0."),
        ("y :- a(A), b(B), A > 2, B > 3, A + B > 4.", "y :- a(A), b(B), A > 2, B > 3."),
        ("y :- a(A), 2 * A > 5.", "y :- a(A), A > 2.5."),
        ("y :- a(A), b(B), exp(A) > B.", "y :- b(B), a(A), B < exp(A)."),
    ],
)
def test_programs_that_decide_alike_are_equivalent(first, second):
    assert compare(first, second).equivalent is True


@pytest.mark.parametrize(
    ("first", "second", "cells"),
    [
        ("y :- age(A), A > 37.", "y :- age(A), A >= 37.", {"age": 37}),
        ("y :- age(A), A > 37.", "y :- age(A), A >= 38.", {"age": 37.9}),
        ("y :- c(red).", "y :- \\+ c(blue).", {"c": "other"}),
        ("y :- a(A), 2 * A > 5.", "y :- a(A), A >= 2.5.", {"a": 2.5}),
        ("0.4::y :- a. 0.4::y :- b.", "y :- a, \\+ a, b.", {"a": 1, "b": 1}),
    ],
)
def test_the_counterexample_is_the_row_that_tells_them_apart(first, second, cells):
    assert [example.input for example in compare(first, second).counterexamples] == [cells]


def test_a_declared_column_has_no_other_values():
    declared = ":- column(c, [red, blue]). :- target(y, boolean). y :- c(red)."
    assert compare(declared, "y :- \\+ c(blue).")
    assert compare("y :- \\+ c(blue).", declared)
    assert not compare(declared.replace("blue]", "blue], [optional]"), "y :- \\+ c(blue).")


def test_two_columns_can_be_compared_with_each_other():
    declared = ":- column(a1, [1, 2, 3]). :- column(a2, [1, 2, 3]). :- target(y, boolean). "
    assert compare(declared + " ".join(f"y :- a1({n}), a2({n})." for n in (1, 2, 3)), "y :- a1(X), a2(X).")


def test_the_order_of_declared_classes_makes_no_difference():
    text = ":- column(a, boolean). :- target(k, [{}]). k(p) :- a."
    assert compare(text.format("e, p"), text.format("p, e"))
    with pytest.raises(DataError, match="predict different things"):
        compare(text.format("e, p"), ":- column(a, boolean). :- target(k, [u, v]). k(u) :- a.")


def test_agreement_is_the_share_of_rows():
    result = compare("y :- a, b. y :- c.", "y :- a.")
    assert (result.agreement, result.as_dict()["agreement_is_exact"]) == (5 / 8, True)


def test_rules_are_matched_by_what_they_cover():
    first = "y :- b, a. y :- c. y :- d, e. y :- f. y :- g, h."
    second = "y :- a, b. y :- c, x. y :- d. y :- z. y :- g, h, i. y :- g, h, \\+ i."
    rules = compare(first, second).rules
    assert rules.shared == (("y :- b, a.", "y :- a, b."),)
    assert [pair[0] for pair in rules.more_general] == ["y :- c.", "y :- g, h.", "y :- g, h."]
    assert rules.more_specific == (("y :- d, e.", "y :- d."),)
    assert (rules.extra, rules.missing) == (("y :- f.",), ("y :- z.",))


def test_a_difference_in_probabilities_is_told_apart_from_one_in_decisions():
    assert compare("0.9::y :- a. 0.8::y :- b.", "0.8::y :- b. 0.9::y :- a.").same_probabilities is True
    result = compare("0.9::y :- a.", "y :- a.")
    assert (result.equivalent, result.same_probabilities) == (True, False)


def wide_rules(seed, count=60):
    generator = random.Random(seed)
    bodies = [generator.sample(range(200), 4) for _ in range(count)]
    return [", ".join(generator.choice(["", "\\+ "]) + f"x{n}" for n in body) for body in bodies]


@pytest.mark.slow
def test_a_difference_on_one_row_in_a_trillion_is_found():
    bodies = [", ".join(f"x{n}" for n in range(start, start + 4)) for start in range(40, 200, 2)]
    needle = ", ".join(f"x{n}" for n in range(40))
    first = " ".join(f"0.9::y :- {body}." for body in bodies)
    result = compare(first, " ".join(f"y :- {body}." for body in [*bodies, needle]))
    assert result.equivalent is False
    assert result.agreement < 1
    assert all(result.counterexamples[0].input[f"x{n}"] == 1 for n in range(40))


@pytest.mark.slow
def test_wide_programs_are_proved_equivalent():
    bodies = wide_rules(0)
    second = [f"y :- {body}, {extra}." for body in reversed(bodies) for extra in ("z", "\\+ z")]
    assert compare(" ".join(f"0.9::y :- {body}." for body in bodies), " ".join(second)).equivalent is True


def test_a_proof_that_runs_out_of_steps_is_undecided_not_equivalent():
    weak = " ".join(f"0.2::y :- x{n}." for n in range(8))
    with by_proof_alone(), patch.object(prover, "PROOF_STEPS", 3):
        result = compare(weak, weak.replace("0.2", "0.201"))
    assert (result.equivalent, bool(result)) == (None, False)
    assert str(result).startswith("Undecided")


def test_data_adds_agreement_accuracy_and_real_counterexamples():
    data = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 0, 0, 1]}
    result = compare("y :- a, b.", "y :- a.", data=data).as_dict()
    assert (result["data_agreement"], result["accuracy"]) == (0.75, (1.0, 0.75))
    assert result["counterexamples"][0]["row"] == 3


def test_agreeing_on_all_the_data_is_not_equivalence():
    result = compare("y :- a, b.", "y :- a.", data={"a": [0, 1], "b": [0, 1], "y": [0, 1]})
    assert (result.data.agreement, result.equivalent) == (1, False)


def test_a_misspelt_value_in_the_known_program_draws_a_warning():
    with pytest.warns(nr.NeurorulesWarning, match="did you mean foul"):
        result = compare(
            ":- column(odor, [foul, none]). :- target(y, boolean). y :- odor(foul).", "y :- odor(fowl)."
        )
    assert not result


def test_few_numbers_in_the_data_do_not_close_a_numeric_column():
    result = compare("y :- age(A), A > 37.", "y :- age(A), A > 45.", data={"age": [20, 50], "y": [0, 1]})
    assert 37 < result.counterexamples[0].input["age"] <= 45


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("y :- a. z :- b.", "y :- a. z :- c. w :- z."),
        ("y :- a, b. z :- y. query(y).", "y :- a. z :- y, b. query(y)."),
        ("y :- a(A), sqrt(A) >= 0.", "y :- a(A), \\+ sqrt(A) < 0."),
        ("y :- a(A), asin(A) >= 0.", "y :- a(A), \\+ asin(A) < 0."),
        ("y :- a(A), A mod 2 =:= 0.", "y :- a(A), A mod 4 =:= 0."),
        ("y :- a(A), B = A, B > 3.", "y :- a(A), A > 4."),
    ],
)
def test_no_difference_is_overlooked(first, second, monkeypatch):
    monkeypatch.setattr(arithmetic, "_RESOURCE_LIMIT", 100_000)  # z3 never settles the one with `mod`
    assert compare(first, second).equivalent is False


@pytest.mark.parametrize(
    ("known", "warning"),
    [
        ("class(p) :- a. clas(p) :- b.", "did you mean class"),
        ("class(p) :- a. class(e).", "for a default, write class.e. :- .\\+ class.p."),
        ("risk(p) :- a.", "taking risk.p. to mean that class is p"),
    ],
)
def test_what_the_rules_probably_do_not_mean_draws_a_warning(known, warning):
    declared = ":- column(a, boolean). :- column(b, boolean). :- target(class, [e, p]). class(p) :- a."
    with pytest.warns(nr.NeurorulesWarning, match=warning):
        compare(declared, known)


def test_one_predicate_for_two_headers_is_refused():
    text = ":- column(gain, boolean, [name('{}')]). :- target(y, boolean). y :- gain."
    with pytest.raises(DataError, match="one predicate in both"):
        compare(text.format("Gain %"), text.format("Gain $"))
    assert compare(text.format("Gain"), text.format("GAIN"))


@pytest.mark.parametrize(
    "known", ["y :- a(1), b(y), n(2.0).", "y :- a(yes), \\+ b(n), n(2).", "y :- \\+ a(0), b('Y'), n(2)."]
)
def test_every_command_reads_a_known_programs_spellings_alike(known):
    data = {"a": [1, 1, 0, 1], "b": ["Y", "N", "Y", "Y"], "n": [2, 2, 2, 3], "y": [1, 0, 0, 0]}
    declared = (
        ":- column(a, boolean). :- column(b, ['N', 'Y']). :- column(n, [2, 3]). :- target(y, boolean). "
    )
    assert compare(declared + "y :- a, b('Y'), n(2).", known)
    assert nr.predict(nr.parse(known), data).predictions == data["y"]
    assert nr.check_export(nr.parse(known), data).passed
    assert nr.check(nr.parse(known), data) == []


def test_rules_for_the_false_class_are_matched_too():
    rules = compare("not_y :- a. not_y :- b. y :- \\+ not_y.", "not_y :- a. y :- \\+ not_y.").rules
    assert (rules.shared, rules.extra) == ((("not_y :- a.", "not_y :- a."),), ("not_y :- b.",))


@pytest.mark.parametrize(
    ("first", "second", "differing"),
    [
        ("D > 20240131", "D >= 20240201", None),
        ("D > 2023-02-28", "D >= 2023-03-01", None),
        ("D > 2024-02-28", "D >= 2024-03-01", "2024-02-29"),
        ("D > '2024-01-31 12:00'", "D > '2024-01-31 12:00:01'", "2024-01-31 12:00:01"),
    ],
)
def test_only_real_dates_are_possible(first, second, differing):
    text = ":- column(d, numeric, [date]). :- target(y, boolean). y :- d(D), {}."
    result = nr.compare(nr.parse(text.format(first)), nr.parse(text.format(second)))
    assert result.equivalent is (differing is None)
    assert [each.input["d"] for each in result.counterexamples] == [differing] * bool(differing)
