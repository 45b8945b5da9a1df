import pickle

import pytest
from hypothesis import given, settings

from neurorules import ArgumentGraph, Program, parse
from neurorules.argumentation.model import GraphModel
from neurorules.errors import ProgramError
from tests.argumentation.graphs import DIAMOND, FUZZY_LOAN, LOAN, LOAN_COLUMNS, graphs


@settings(max_examples=50)
@given(graphs(cyclic=True))
def test_a_graph_parses_back_from_its_text(graph):
    assert parse(str(graph)) == graph


@pytest.mark.parametrize("text", [DIAMOND, LOAN, FUZZY_LOAN])
def test_written_graphs_survive_printing_and_pickling(text):
    graph = parse(text)
    assert parse(str(graph)) == graph == pickle.loads(pickle.dumps(graph))


def test_a_joint_edge_counts_once_for_each_source():
    assert parse(LOAN).edge_count == 5


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("argument(a, 0.5).", ArgumentGraph),
        ("argument(a, b). query(argument(a, b)).", Program),
        ("0.5::argument(a, b).", Program),
        ("attacks(a, b, 1).", Program),
    ],
)
def test_problog_programs_that_use_our_words_stay_programs(text, kind):
    assert isinstance(parse(text), kind)


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("supports(alpha, betta, 1).", 17, "unknown argument betta"),
        ("supports([alpha, gamma], beta, 1).", 18, "unknown argument gamma"),
        ("argument(beta, 0.1).", 10, "beta is declared twice, first on line 1"),
        ("argument(c, 1.5).", 13, "the base score of c is 1.5, outside [0, 1]"),
        ("argument(c, -0.1).", 13, "the base score of c is -0.1, outside [0, 1]"),
        ("argument(c, high).", 13, "high cannot be the base score of c"),
        ("argument(C, 0.5).", 1, "the name C has a variable"),
        ("argument([c], 0.5).", 1, "cannot name an argument"),
        ("argument(c, rising(x, 2, 1)).", 1, "must increase"),
        ("argument(c, triangle(x, 1, 2)).", 1, "triangle takes a column and 3 numbers"),
        ("attacks(alpha, beta, 0).", 22, "is 0, not a number above 0"),
        ("attacks(alpha, beta, -2).", 22, "is -2, not a number above 0"),
        ("attacks(alpha, beta).", 1, "write attacks(From, To, Weight)."),
        ("attacks([], beta, 1).", 1, "has no source"),
        ("attacks([alpha, alpha], beta, 1).", 1, "lists a source twice"),
        ("attacks(alpha, beta, 1). attacks(alpha, beta, 2).", 26, "from alpha to beta is given twice"),
        ("suports(alpha, beta, 1).", 1, "did you mean supports?"),
        (":- semantics(eular).", 14, "unknown semantics eular"),
        (":- semantics(mlp). :- semantics(euler).", 20, "the semantics is given twice"),
        (":- consult(other).", 1, "has no directive consult(other)"),
    ],
)
def test_a_fault_is_named_with_its_place(line, column, message):
    with pytest.raises(ProgramError) as caught:
        parse(f"argument(alpha, 0.5). argument(beta, 0.5).\n{line}", name="debate.nr")
    assert str(caught.value).startswith(f"debate.nr:2:{column}: error: ")
    assert message in str(caught.value)


def test_every_unknown_argument_is_reported_at_once():
    with pytest.raises(ProgramError) as caught:
        parse("argument(a, 0.5).\nattacks(b, a, 1).\nattacks(a, c, 1).")
    assert [each.message for each in caught.value.diagnostics] == ["unknown argument b", "unknown argument c"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("argument(loan(maybe), 0.5).", "loan(maybe) is not a class of the target"),
        ("argument(a, 0.5).", "the graph has no output argument"),
        ("argument(loan(grant), rising(agee, 1, 2)).", "did you mean age?"),
        ("argument(loan(grant), rising(job, 1, 2)).", "needs numbers, but job is categorical"),
        ("argument(loan(grant), 1) :- job(cheff).", "cheff"),
        ("argument(loan(grant), 1) :- onwer.", "onwer"),
    ],
)
def test_inputs_and_outputs_must_fit_the_columns(lines, message):
    with pytest.raises(ProgramError) as caught:
        GraphModel(parse(LOAN_COLUMNS + lines))
    assert message in str(caught.value)
