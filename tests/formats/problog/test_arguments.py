import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neurorules import parse, predict
from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.parts import Semantics
from neurorules.errors import InferenceError, SettingError
from neurorules.formats.problog import checking
from neurorules.formats.problog.arguments import graph_to_problog
from neurorules.formats.problog.checking import check_graph, query_with_problog
from neurorules.language.syntax import Struct
from tests.argumentation.graphs import (
    APPLICANTS,
    DIAMOND,
    FUZZY_LOAN,
    LOAN,
    graphs,
    reference_strengths,
    rows_of,
)

# Every age, every job, and both kinds of owner.
SOME = APPLICANTS[::5]


def union(parts, semantics):
    """Several graphs as one, so that one run of ProbLog checks them all."""
    arguments, edges = [], []
    for number, graph in enumerate(parts):
        named = {name: Struct(f"g{number}", (name,)) for name in graph.index}
        arguments += [replace(each, name=named[each.name]) for each in graph.arguments]
        edges += [
            replace(e, sources=tuple(map(named.get, e.sources)), target=named[e.target]) for e in graph.edges
        ]
    return ArgumentGraph(tuple(arguments), tuple(edges), semantics)


@pytest.mark.slow
@pytest.mark.parametrize("semantics", Semantics)
@pytest.mark.parametrize("cyclic", [False, True])
@settings(max_examples=2)
@given(data=st.data())
def test_problog_computes_the_strengths_of_random_graphs(semantics, cyclic, data):
    graph = union(data.draw(st.lists(graphs(cyclic), min_size=4, max_size=4)), semantics)
    assert query_with_problog(graph).strengths == pytest.approx(reference_strengths(graph, 60), abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        LOAN,
        FUZZY_LOAN,
        f":- semantics(dfquad). {FUZZY_LOAN} attacks(idle, older, 0.5). argument(loan(refuse), 0.4).",
        f"{FUZZY_LOAN} attacks(loan(grant), settled, 0.1).",
        f"{LOAN} argument(x, trapezoid(age, -5, 25, 31, 90)) :- age(X), (X < 20 ; \\+ owner). "
        "attacks(x, settled, 1).",
    ],
    ids=["crisp", "fuzzy", "attacked input", "cyclic", "fuzzy under a condition"],
)
def test_problog_gives_every_strength_and_class_on_every_row(text):
    graph = parse(text)
    result = check_graph(graph, rows_of(graph, SOME))
    assert (result.checked, result.max_difference) == (len(SOME), pytest.approx(0, abs=1e-11))


@pytest.mark.slow
@pytest.mark.parametrize(("right", "wrong"), [("Age > 30", "Age > 29"), ("4.0 *", "4.001 *")])
def test_the_check_fails_on_a_wrong_export(monkeypatch, right, wrong):
    graph = parse(LOAN)
    monkeypatch.setattr(checking, "graph_to_problog", lambda *a: graph_to_problog(*a).replace(right, wrong))
    assert not check_graph(graph, rows_of(graph, APPLICANTS)).passed


@pytest.mark.slow
def test_stock_problog_answers_with_a_row_and_a_query_appended(tmp_path):
    graph = parse(FUZZY_LOAN.replace("owner", "accepted"))
    (tmp_path / "loan.pl").write_text(
        graph_to_problog(graph) + "age(33). job(chef). accepted. query(loan(grant))."
    )
    command = [sys.executable, "-m", "problog", str(tmp_path / "loan.pl")]
    atom, probability = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    expected = predict(graph, [{"age": 33, "job": "chef", "accepted": 1}]).probabilities[0, 1]
    assert (atom, float(probability)) == ("loan(grant):", pytest.approx(expected, abs=1e-7))


@pytest.mark.parametrize("semantics", ["mlp", "euler"])
def test_extreme_numbers_and_odd_names_keep_their_strengths(semantics):
    graph = parse(
        f":- semantics({semantics}). argument('it\\'s', 1). argument(7, 1.234e-20). "
        "argument(is, 0.9999999999999997). "
        "argument(true, 0.5). supports('it\\'s', 7, 46). attacks('it\\'s', is, 36). attacks(7, true, 5000)."
    )
    assert check_graph(graph, None).max_difference < 1e-12


@pytest.mark.slow
def test_an_argument_with_hundreds_of_edges_is_exported():
    weights = np.random.default_rng(0).uniform(0.001, 0.01, 200)
    graph = parse(
        "argument(y, 0.2). "
        + "".join(f"argument(x{n}, 0.5). supports(x{n}, y, {w}). " for n, w in enumerate(weights))
    )
    assert check_graph(graph, None).max_difference < 1e-12


def test_a_graph_with_no_table_carries_its_queries():
    assert graph_to_problog(parse(DIAMOND)).endswith("query(accepted(h)).\nquery(accepted(y)).\n")


@pytest.mark.slow
def test_a_graph_that_does_not_converge_is_not_exported():
    ring = "attacks(a, b, 30). attacks(b, c, 30). attacks(c, a, 30)."
    with pytest.raises(InferenceError, match="do not converge"):
        graph_to_problog(parse(f"argument(a, 0.999999). argument(b, 0.99999). argument(c, 0.9999). {ring}"))


@pytest.mark.slow
def test_problog_takes_the_same_smaller_steps_where_strengths_swing():
    assert check_graph(parse("argument(a, 0.99). attacks(a, a, 10)."), None).max_difference < 1e-12


def test_checking_a_graph_that_reads_a_table_asks_for_one():
    with pytest.raises(SettingError, match=r"--check data\.csv"):
        check_graph(parse(LOAN), None)
