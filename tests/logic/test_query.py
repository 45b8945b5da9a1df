import itertools
import math
import random

import pytest

from neurorules.errors import InferenceError, LimitError, NeurorulesWarning, ProgramError
from neurorules.language.parser import parse_program, parse_term
from neurorules.logic.answers import decimal
from neurorules.logic.query import query

ALARM = """0.1::burglary.
0.2::earthquake.
0.95::alarm :- burglary, earthquake.
0.9::alarm :- burglary, \\+ earthquake.
0.3::alarm :- \\+ burglary, earthquake.
query(burglary).
evidence(alarm).
"""


def answered(text, **settings):
    return query(parse_program(text, "test.pl"), **settings)


def test_answers_are_a_mapping_that_takes_any_spelling():
    answers = answered("0.3::edge(a, [1, 2]). query(edge(_, _)).")
    assert answers == {"edge(a,[1, 2])": 0.3}
    assert answers["edge( 'a', [1,2] )"] == answers[parse_term("edge(a, [1, 2])")] == 0.3
    assert "edge(a, b)" not in answers
    assert "edge(" not in answers
    assert answers.log_probabilities == {"edge(a,[1, 2])": pytest.approx(math.log(0.3))}


def test_tiny_probabilities_survive():
    answers = answered(
        "1.0e-300::a. P::b :- P is 1.0e-150 * 1.0e-150. c :- a, b. query(a). query(b). query(c)."
    )
    assert [answers["a"], answers["b"]] == pytest.approx([1e-300, 1e-300], rel=1e-9, abs=0)
    assert answers.log_probabilities["c"] == pytest.approx(-600 * math.log(10))
    assert str(answers).splitlines() == ["a: 1e-300", "b: 1e-300", "c: 1e-600"]
    assert decimal(math.log(2.5) - 400 * math.log(10)) == "2.5e-400"


def test_evidence_below_the_smallest_float_still_conditions():
    text = """0.5::fair. 0.001::seen(N) :- fair, between(1, 150, N). 0.002::seen(N) :- \\+ fair, N = 1.
              0.001::seen(N) :- \\+ fair, between(2, 150, N).
              evidence(seen(N)) :- between(1, 150, N). query(fair)."""
    answers = answered(text)
    assert answers["fair"] == pytest.approx(1 / 3)
    assert answers.log_evidence == pytest.approx(math.log(1.5) + 150 * math.log(0.001))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "0.5::a. b :- a.\nevidence(a).\nevidence(b, false).",
            r"test.pl:3:1: .*\\\+b has probability 0 given a",
        ),
        ("0.0::a.\nevidence(a).", "test.pl:2:1: contradictory evidence: a has probability 0\n"),
        ("0.5::a; 0.5::b. evidence(a, false).\nevidence(\\+ b).", r"\\\+b has probability 0 given \\\+a"),
        ("p(1) :- fail.\nevidence(p(_)).", r"p\(X2\) has probability 0"),
    ],
)
def test_contradictory_evidence_is_named(text, message):
    with pytest.raises(InferenceError, match=message):
        answered(text + " 0.5::z. query(z).")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5::a.\nevidence(a, 1). query(a).", "test.pl:2:1: .*`true` or `false`, not `1`"),
        ("a.\nquery(_).", "test.pl:2:1: .*has to be an atom"),
        ("wet.\nquery(wett).", "test.pl:2:1: .*wett/0 has no clause"),
        ("a.\nnn(net, [X])::on(X). query(on(a)).", "test.pl:2:1: .*network net(.|\n)*ProgramLayer"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused_where_it_stands(text, message):
    with pytest.raises(ProgramError, match=message):
        answered(text)


def test_learnable_probabilities_count_at_their_start():
    assert answered("t(0.3)::a; t(0.2)::b. query(b).") == {"b": 0.2}
    with pytest.warns(NeurorulesWarning, match="not been trained"):
        assert answered("t(_)::a. query(a).") == {"a": 0.5}


def test_a_declared_column_without_facts_is_false():
    text = ":- column(smoker, boolean). :- column(age, numeric). 0.8::y :- age(A), A > 30, \\+ smoker."
    assert answered(text + " age(41). query(y).") == {"y": 0.8}


def test_the_compile_budget_names_the_predicate_and_the_flag():
    with pytest.raises(LimitError, match=r"burglary/0.*--compile-budget|alarm/0.*--compile-budget"):
        answered(ALARM, compile_budget=1)


def test_an_explanation_names_only_the_picks_that_matter():
    explanation = answered(ALARM, explain=True).explanations["burglary"]
    assert [(pick.literal, pick.line, pick.by_rule) for pick in explanation.picks if pick.decisive] == [
        ("burglary", 1, False),
        ("\\+earthquake", 2, False),
        ("alarm", 4, True),
    ]
    of_alarm = 0.1 * 0.2 * 0.95 + 0.1 * 0.8 * 0.9 + 0.9 * 0.2 * 0.3
    assert explanation.probability == pytest.approx(0.1 * 0.8 * 0.95 * 0.9 * 0.7 / of_alarm)


def test_certain_and_impossible_answers_need_no_picks():
    answers = answered(
        "a. b :- fail. 0.2::c; 0.1::d. e :- \\+ c. query(a). query(b). query(e).", explain=True
    )
    assert {atom: [pick.literal for pick in each.picks] for atom, each in answers.explanations.items()} == {
        "a": [],
        "e": ["\\+(c; d)"],
    }


@pytest.mark.parametrize("seed", range(20))
def test_the_explanation_is_the_likeliest_world_by_brute_force(seed):
    rng = random.Random(seed)
    chances = {name: round(rng.uniform(0.05, 0.95), 3) for name in "abcdef"}
    bodies = [{name: rng.random() < 0.6 for name in rng.sample(sorted(chances), 3)} for _ in range(3)]
    text = "".join(f"{chance}::{name}. " for name, chance in chances.items()) + "query(y). "
    for body in bodies:
        text += "y :- " + ", ".join(("" if truth else "\\+ ") + name for name, truth in body.items()) + ". "
    explanation = answered(text, explain=True).explanations["y"]

    worlds = [
        dict(zip(chances, truths, strict=True)) for truths in itertools.product([True, False], repeat=6)
    ]
    proving = [world for world in worlds if any(body.items() <= world.items() for body in bodies)]
    relevant = [name for name in chances if any({**w, name: not w[name]} not in proving for w in proving)]
    best = max(math.prod(chances[n] if world[n] else 1 - chances[n] for n in relevant) for world in proving)
    assert explanation.probability == pytest.approx(best)
    decisive = {pick.literal[-1]: len(pick.literal) == 1 for pick in explanation.picks if pick.decisive}
    assert all(world in proving for world in worlds if decisive.items() <= world.items())


def test_an_explanation_names_the_draw_of_a_built_in():
    text = ":- use_module(library(lists)). query(red). red :- select_weighted(id, [1, 3], [a, b], b, _)."
    (pick,) = query(parse_program(text), explain=True).explanations["red"].picks
    assert (pick.literal, pick.probability, pick.line) == ("select_weighted(id,[1, 3],[a, b],b,[a])", 0.75, 0)
