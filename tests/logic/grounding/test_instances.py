import random
import runpy
from pathlib import Path

import pytest

from neurorules.errors import InferenceError, NeurorulesError, NeurorulesWarning
from neurorules.language.parser import parse_program, parse_term
from neurorules.logic.query import query

FACTS = "0.5::big(a). 0.4::big(b). 0.3::old(a).\n"


def answers(rules, *goals):
    return dict(query(parse_program(FACTS + rules), [parse_term(goal) for goal in goals]))


@pytest.mark.parametrize(
    ("rules", "goal", "expected"),
    [
        ("p(X, _) :- big(X).", "p(_, _)", {"p(a,X2)": 0.5, "p(b,X2)": 0.4}),
        ("p(_). p(X) :- big(X).", "p(_)", {"p(X2)": 1, "p(a)": 1, "p(b)": 1}),
        ("p(X) :- big(X), \\+ old(X).", "p(_)", {"p(a)": 0.35, "p(b)": 0.4}),
        ("p(X) :- \\+ old(_), big(X).", "p(_)", {"p(a)": 0.35, "p(b)": 0.28}),
        ("p(X) :- X \\== c, big(X).", "p(_)", {"p(a)": 0.5, "p(b)": 0.4}),
        ("p(X) :- memberchk(X, [a, b]), big(X).", "p(_)", {"p(a)": 0.5}),
        ("p(X) :- X \\== a, big(X). p(X) :- old(X).", "p(_)", {"p(a)": 0.3, "p(b)": 0.4}),
        ("p(X) :- X \\== a, big(X), fail.", "p(_)", {"p(X2)": 0}),
        ("p(X) :- exclude(old, [X], [_]), big(X).", "p(_)", {"p(a)": 0.35, "p(b)": 0.4}),
        ("0.2::p(a, b). p(X, _) :- big(X).", "p(a, b)", {"p(a,b)": 0.6}),
        ("p(X) :- \\+ big(X).", "p(b)", {"p(b)": 0.6}),
    ],
)
def test_an_answer_has_the_probability_of_its_atom(rules, goal, expected):
    assert answers(rules, goal) == pytest.approx(expected)


@pytest.mark.parametrize(
    "rules",
    [
        "p(X) :- \\+ big(X).",
        "p(X) :- \\+ old(X), big(X).",
        "p(X) :- small(X), big(X). small(X) :- \\+ old(X).",
        "p(f(X)) :- X \\= a, big(X).",
        "p(X) :- X \\== a, big(X).",
        "p(X) :- X @< b, big(X).",
        "p(X) :- compare(<, X, b), big(X).",
        "p(X) :- sort([X, a], [_, _]), big(X).",
        "p(X) :- delete([a, b], X, [_]).",
        "p(X) :- findall(x, big(X), [_]).",
        "p(X) :- p(Y), Y = a, \\+ old(X). p(a).",
    ],
)
def test_a_goal_that_meets_an_asked_variable_too_early_is_refused_where_it_stands(rules):
    with pytest.raises(InferenceError, match=r":2:\d+: a variable of p\(X1\) has no value yet here"):
        answers(rules, "p(_)")


def test_the_textbook_path_rule_answers_an_open_query_on_a_cycle():
    rules = """0.6::edge(1, 2). 0.5::edge(2, 3). 0.5::edge(3, 1). path(X, Y) :- edge(X, Y).
        path(X, Y) :- edge(X, Z), Y \\== Z, path(Z, Y)."""
    assert answers(rules, "path(1, _)") == pytest.approx(
        {"path(1,1)": 0.15, "path(1,2)": 0.6, "path(1,3)": 0.3}
    )


def test_a_general_answer_whose_instances_differ_is_refused():
    with pytest.raises(InferenceError, match=r"p\(a, X1\) still has a variable.*see p\(a, b\)"):
        answers("0.2::p(a, b). p(X, _) :- big(X).", "p(_, _)")


def test_evidence_is_held_to_the_same_rule():
    with pytest.raises(InferenceError, match="has no value yet here"):
        answers("p(X) :- \\+ big(X). evidence(p(_)).", "old(a)")


@pytest.mark.parametrize("test", ["X == a", "atom(X)"])
def test_a_test_that_tells_a_variable_from_a_value_draws_a_warning(test):
    with pytest.warns(NeurorulesWarning, match="may get another probability if it is asked by itself"):
        assert answers(f"p(X) :- {test}, big(X). p(b).", "p(_)") == {"p(b)": 1}


@pytest.mark.slow
def test_random_open_queries_say_of_each_instance_what_it_gets_alone():
    benchmark = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "nonground.py"))
    answered = 0
    for seed in range(5000, 5150):
        clauses, goal = benchmark["random_program"](random.Random(seed))
        program = parse_program(clauses)
        try:
            claims = benchmark["claims_of"](query(program, [parse_term(goal)]), goal)
            alone = query(program, [parse_term(atom) for atom, _ in claims])
        except NeurorulesError:
            continue
        answered += 1
        assert [alone[atom] for atom, _ in claims] == pytest.approx([p for _, p in claims]), (clauses, goal)
    assert answered > 90
