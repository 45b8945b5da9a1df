import itertools

import numpy as np
import pytest
from hypothesis import given, settings

import neurorules as nr
from neurorules.errors import ProgramError, UnsupportedError
from tests.tabular import oracle


@pytest.mark.slow
@given(oracle.programs())
@settings(max_examples=40)
def test_probabilities_equal_enumeration_of_worlds(rules):
    result = nr.predict(nr.parse(rules.text()), oracle.ROWS)
    np.testing.assert_allclose(
        result.probabilities, [rules.probabilities(row) for row in oracle.ROWS], atol=1e-12
    )
    assert result.predictions == [rules.decision(row) for row in oracle.ROWS]


@pytest.mark.parametrize(
    "rules",
    [
        "0.2::y(a); 0.5::y(b) :- p. 0.7::y(b) :- q.",
        "0.3::h(1); 0.6::h(2). y(b) :- h(1), p. y(b) :- h(2), q. y(c) :- h(X), size(X).",
        "0.5::u. 0.4::v. 0.3::w. y(b) :- u, v, p. y(b) :- v, w. y(b) :- \\+ u, w, q.",
        "0.5::r :- p. r :- s. 0.7::s :- r. s :- q. y(b) :- r, s.",
        "y(b) :- size(S), T is S * S - 1, T > 1, T < 4. y(c) :- size(S), S mod 2 =:= 1.",
        "y(b) :- colour(C), member(C, [red, blue]). y(c) :- colour(C), C \\= red, \\+ size(_).",
        "0.9::y(b) :- p. 0.5::\\+ y(b) :- q.",
    ],
)
def test_tangled_programs_give_problogs_probabilities(rules):
    program = nr.parse(f"{oracle.DIRECTIVES} :- target(y, [a, b, c]). {rules}")
    check = nr.check_export(program, oracle.ROWS)
    assert (check.checked, check.passed) == (len(oracle.ROWS), True), check


def test_many_weighted_rules_with_priorities_need_no_enumeration():
    columns = [f"x{n}" for n in range(60)]
    text = "".join(f":- column({name}, boolean). " for name in columns) + ":- target(y, [a, b, c]). "
    text += "".join(f"0.1::y(b) :- {name}. 0.2::y(c) :- {name}, \\+ y(b). " for name in columns)
    (probabilities,) = nr.predict(nr.parse(text), [dict.fromkeys(columns, 1)]).probabilities
    np.testing.assert_allclose(probabilities, [0.72**60, 1 - 0.9**60, 0.9**60 * (1 - 0.8**60)], atol=1e-12)


def test_an_unseen_number_in_a_column_of_few_numbers_still_compares():
    program = nr.parse(":- column(grade, [1, 2]). :- target(y, boolean). y :- grade(G), G > 5.")
    with pytest.warns(nr.NeurorulesWarning, match="7"):
        assert nr.predict(program, {"grade": [1, 7]}).predictions == [0, 1]


@pytest.mark.parametrize(
    ("target", "rules", "expected"),
    [
        ("[edible, poisonous]", "poisonous :- p.", ["edible", "poisonous"]),
        ("[no, yes]", "y :- p.", ["no", "yes"]),
        ("boolean", "y(1) :- p.", [0, 1]),
        ("boolean", "y(false) :- \\+ p.", [0, 1]),
        ("boolean", "wins :- p.", [0, 1]),
        ("[a, b]", "", ["a", "a"]),
    ],
)
def test_rules_may_name_the_classes_as_people_do(target, rules, expected):
    program = nr.parse(f":- column(p, boolean). :- target(y, {target}). {rules}")
    assert nr.predict(program, {"p": [0, 1]}).predictions == expected
    assert nr.check_export(program, {"p": [0, 1]}).passed


@pytest.mark.parametrize(
    ("rules", "error", "message"),
    [
        ("t(_)::y(a) :- p.", UnsupportedError, "has no value yet"),
        ("y(a) :- p. evidence(p).", UnsupportedError, "no evidence"),
        ("z(k) :- p.", ProgramError, "no rule concludes the target"),
        ("y(d) :- p.", ProgramError, "d is not a value of y"),
    ],
)
def test_a_program_that_cannot_classify_is_refused(rules, error, message):
    with pytest.raises(error, match=message):
        nr.predict(nr.parse(f":- column(p, boolean). :- target(y, [a, b]). {rules}"), {"p": [0, 1]})


@pytest.mark.slow
def test_hundreds_of_classes_may_each_yield_to_all_before():
    names = [f"c{n}" for n in range(200)]
    text = f":- column(a, boolean). :- column(b, boolean). :- target(y, [{', '.join(reversed(names))}]). "
    text += "0.01::y(c0) :- a. earlier(c1) :- y(c0). "
    for before, name in itertools.pairwise(names):
        text += f"0.01::y({name}) :- a, \\+ earlier({name}). 0.5::y({name}) :- b, \\+ earlier({name}). "
        text += f"0.001::y({name}). earlier({name}) :- (earlier({before}) ; y({before})). "
    text = text.replace("(earlier(c0) ; y(c0))", "y(c0)")
    (probabilities,) = nr.predict(nr.parse(text), {"a": [1], "b": [0]}).probabilities
    reached = 0.99 * (0.99 * 0.999) ** np.arange(199)
    np.testing.assert_allclose(probabilities[::-1], [0.01, *(1 - 0.999 * (1 - 0.01 * reached))], atol=1e-12)


@pytest.mark.parametrize(
    "rules",
    [
        "y :- town(york).",
        "y :- town(T), member(T, [york]).",
        "y :- town(T), T = york.",
        "y :- town(T), T \\= hull.",
        "north(york). y :- town(T), north(T).",
    ],
)
def test_a_value_is_found_in_any_letter_case_however_it_is_tested(rules):
    assert nr.predict(nr.parse(rules), {"town": ["York", "Hull"]}).predictions == [1, 0]
