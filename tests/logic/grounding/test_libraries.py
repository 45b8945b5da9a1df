"""What tests/programs cannot state: messages, refusals, and what only DeepProbLog's programs use."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from neurorules.errors import ProgramError, UnsupportedError
from neurorules.language.builtins import LIBRARIES
from neurorules.language.parser import parse_program, parse_term
from neurorules.logic.formula import Predicted
from neurorules.logic.grounding import ground
from neurorules.logic.grounding.library import library_program
from neurorules.logic.query import query


def answers(text):
    return dict(query(parse_program(text)))


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_library_defines_what_it_lists(name):
    public = {signature for signature in library_program(name).defined if not signature.name.startswith("$")}
    assert public == LIBRARIES[name] - {("member", 2), ("select_weighted", 5)}


def test_messages_go_to_standard_error_with_control_characters_escaped(capsys):
    assert answers("q :- write('A b'), nl, debugprint('A b', [1]), writeln('\\u001b'). query(q).") == {"q": 1}
    assert capsys.readouterr() == ("", "A b\n'A b' [1]\n\\x1b\n")


def test_a_subquery_may_have_an_answer_that_keeps_a_variable():
    text = "0.5::a. p(_, b) :- a. q(X, Y, P) :- subquery(p(X, Y), P). query(q(_, _, _))."
    assert answers(text) == {"q(X2,b,0.5)": 1}


def test_a_cut_never_runs_the_rules_after_one_that_holds():
    text = """:- use_module(library(cut)).
        case(1, 0, 1). case(2, N, F) :- M is N - 1, factorial(M, G), F is N * G.
        factorial(N, F) :- cut(case(N, F)). query(factorial(4, _))."""
    assert answers(text) == {"factorial(4,24)": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (":- consult('facts.pl'). q.", "give that file too"),
        ("q :- cut(a).", r"add `:- use_module\(library\(cut\)\)"),
        ("q :- select_uniform(_, [a], _, _).", "needs an identifier, weights and values with no variables"),
        ("q :- select_weighted(1, [1, -1], [a, b], _, _).", "is not one weight of at least 0 for each"),
        ("q :- select_weighted(1, [1], [a, b], _, _).", "is not one weight of at least 0 for each"),
        ("q :- subquery(q, _).", "subqueries nest more than 40 deep"),
        ("0.5::a. q :- subquery(a, _, [a, \\+ a]).", "the evidence of this subquery is contradictory"),
        ("t(0.5)::a. q :- subquery(a, _).", r"cannot depend on a column, a network or t\(...\)"),
        ("q :- error(bad, 1).", "the program stops with an error: bad 1"),
    ],
)
def test_a_misused_library_says_what_it_needs(text, message):
    with pytest.raises(ProgramError, match=message):
        answers(f"{text} query(q).")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("?::umbrella. utility(umbrella, -2).", "decision theory"),
        ("normal(0, 1)::height(X).", "continuous distributions"),
        ("height ~ normal(0, 1).", "continuous distributions"),
    ],
)
def test_extensions_of_problog_are_refused_by_name(text, name):
    with pytest.raises(UnsupportedError, match=name):
        answers(f"{text} q. query(q).")


def test_a_network_with_no_values_passes_its_output_on():
    text = "nn(body, [X], Y)::embed(X, Y). nn(head, [E])::on(E). q :- embed(image, E), on(E)."
    (group,) = ground(parse_program(text), [parse_term("q")]).formula.groups
    assert group.weights == Predicted("head", (parse_term("nn(body, [image])"),), False)


def test_every_program_that_deepproblog_ships_parses_and_prints_back():
    if (package := find_spec("deepproblog")) is None:
        pytest.skip("DeepProbLog is not installed")
    paths = [
        path for path in Path(package.origin).parent.glob("examples/**/*.pl") if path.parent.name != "data"
    ]
    assert len(paths) >= 14
    for path in paths:
        program = parse_program(path.read_text("utf-8"), path.name)
        assert parse_program(str(program)) == program, path
