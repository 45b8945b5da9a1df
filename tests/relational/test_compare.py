import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurorules as nr
from tests.relational.programs import derived, fact_sets, rule_sets, rules_text

BASE = "t(X, Y) :- q(X, Y).\n"
AT_THE_START = BASE + "t(X, Y) :- q(X, Z), t(Z, Y)."
AT_THE_END = BASE + "t(X, Y) :- t(X, Z), q(Z, Y)."


def compared(first, second):
    return nr.compare(nr.parse(f":- target(t/2).\n{first}"), nr.parse(second))


@pytest.mark.slow
@given(rule_sets(), rule_sets(), st.booleans(), st.lists(fact_sets, min_size=3, max_size=3))
@settings(max_examples=25)
def test_a_verdict_holds_by_brute_force(first, second, overlapping, fact_lists):
    first, second = (first + second, second + first[:1]) if overlapping else (first, second)
    result = compared(rules_text(first), rules_text(second))
    assert result.equivalent is not None
    for facts in fact_lists if result.equivalent else ():
        assert derived(first, facts) == derived(second, facts)
    for found in result.counterexamples:
        facts = {tuple(re.findall(r"\w+", fact)) for fact in found.input}
        _, *pair = re.findall(r"\w+", next(iter(found.first)))
        things = sorted({"a", *pair, *(thing for _, *args in facts for thing in args)})
        assert (tuple(pair) in derived(first, facts, things)) != (
            tuple(pair) in derived(second, facts, things)
        )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("0.9::t(X, Y) :- q(Z, Y), q(X, Z).", "t(A, C) :- q(A, B), q(B, C)."),
        ("t(X, Y) :- q(X, Y), q(X, _).", BASE),
        ("t(X, Y) :- s(X, Y).\ns(X, Y) :- q(X, Y), \\+ p(X).", "t(X, Y) :- \\+ p(X), q(X, Y)."),
        ("t(X, Y) :- q(X, Y), Y > 3, Y > 1.", "t(X, Y) :- q(X, Y), 3 < Y."),
        (AT_THE_START, AT_THE_END),
        ("0.9::t(X, Y) :- c(X, Y).\n" + AT_THE_START.replace("t(", "c("), AT_THE_START),
    ],
)
def test_programs_that_decide_alike_are_proved_to(first, second):
    assert compared(first, second).equivalent is True


def test_a_counterexample_has_only_the_facts_that_it_needs():
    (found,) = compared(AT_THE_START, BASE + "t(X, Y) :- q(X, Z), q(Z, Y).").counterexamples
    assert len(found.input) == 3
    assert (list(found.first.values()), list(found.second.values())) == ([1.0], [0.0])


def test_chains_over_different_relations_differ():
    assert (
        compared(BASE + "t(X, Y) :- r(X, Z), t(Z, Y).", BASE + "t(X, Y) :- t(X, Z), r(Z, Y).").equivalent
        is False
    )


def test_a_threshold_is_refuted_with_a_number_between_the_two():
    (found,) = compared("t(X, Y) :- q(X, Y), Y > 3.", "t(X, Y) :- q(X, Y), Y > 4.").counterexamples
    assert 3 < float(re.search(r", ([\d.]+)\)", next(iter(found.first)))[1]) <= 4


def test_weak_rules_that_add_up_are_never_called_equal():
    result = compared(BASE + "0.4::t(X, _) :- r(X, _).", BASE)
    assert result.equivalent is None
    assert "add up" in str(result)
