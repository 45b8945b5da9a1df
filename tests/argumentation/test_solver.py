import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neurorules import parse
from neurorules.argumentation.solver import Solver, query_graph
from neurorules.errors import InferenceError, ProgramError, SettingError
from tests.argumentation.graphs import DIAMOND, LOAN, graphs, reference_round, reference_strengths, sigmoid

UNIT_DIAMOND = """
argument(a, 0.8). argument(b, 0.3). argument(h, 0.4). argument(y, 0.6).
supports(a, h, 1). attacks(b, h, 1). attacks(h, y, 1). supports(a, y, 1).
"""


def test_weighted_edges_give_the_strengths_worked_out_by_hand():
    expected = {"a": 0.8, "b": 0.3, "h": 0.677986715217, "y": 0.226444937899}
    assert query_graph(parse(DIAMOND)).strengths == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("semantics", "strength"),
    [
        ("mlp", 0.664151243410),
        ("dfquad", 0.64),
        ("euler", 0.647370507495),
        ("quadratic_energy", 0.629080118694),
    ],
)
def test_each_semantics_gives_its_known_strength(semantics, strength):
    graph = parse(f":- semantics({semantics}). {UNIT_DIAMOND}")
    assert query_graph(graph).strengths["y"] == pytest.approx(strength, abs=1e-12)


@settings(max_examples=50)
@given(graphs() | graphs(cyclic=True))
def test_strengths_match_the_plain_definition(graph):
    assert query_graph(graph).strengths == pytest.approx(reference_strengths(graph, 60), abs=1e-10)


@settings(max_examples=50)
@given(graphs() | graphs(cyclic=True), st.integers(0, 99))
@pytest.mark.slow
def test_bounds_enclose_the_strengths_of_all_base_scores_between_them(graph, seed):
    low, inside, high = np.sort(np.random.default_rng(seed).random((3, len(graph.arguments), 20)), axis=0)
    solver = Solver(graph)
    (least, most), strengths = solver.bounds(low, high), solver.strengths(inside)
    assert (least - 1e-12 <= strengths).all()
    assert (strengths <= most + 1e-12).all()


def test_a_mutual_attack_settles_on_its_fixed_point():
    strengths = query_graph(
        parse("argument(a, 0.5). argument(b, 0.5). attacks(a, b, 2). attacks(b, a, 1).")
    ).strengths
    assert strengths == pytest.approx(
        {"a": sigmoid(-strengths["b"]), "b": sigmoid(-2 * strengths["a"])}, abs=1e-12
    )


def test_strengths_that_swing_settle_in_smaller_steps():
    attacks = [f"attacks(c{a}, c{b}, 1)." for a in range(6) for b in range(6) if a != b]
    graph = parse(" ".join([*(f"argument(c{n}, 0.9)." for n in range(6)), *attacks]))
    assert list(query_graph(graph).strengths.values()) == pytest.approx([0.466381] * 6, abs=1e-6)


@pytest.mark.parametrize("semantics", ["mlp", "dfquad", "euler", "quadratic_energy"])
def test_a_heavy_attack_on_itself_settles_on_a_fixed_point(semantics):
    graph = parse(f":- semantics({semantics}). argument(a, 0.99). attacks(a, a, 40).")
    strengths = query_graph(graph).strengths
    assert reference_round(graph, strengths) == pytest.approx(strengths, abs=1e-10)


@pytest.mark.slow
def test_strengths_that_chase_each_other_for_ever_are_an_error_that_names_an_argument():
    ring = "attacks(a, b, 30). attacks(b, c, 30). attacks(c, a, 30)."
    graph = parse(f"argument(a, 0.999999). argument(b, 0.99999). argument(c, 0.9999). {ring}", name="ring.nr")
    with pytest.raises(InferenceError, match=r"ring\.nr: the strengths do not converge.* [abc] still moves"):
        query_graph(graph)


@pytest.mark.parametrize(
    ("semantics", "attacked"), [("mlp", 0), ("dfquad", 0), ("euler", 0.25), ("quadratic_energy", 0)]
)
@pytest.mark.filterwarnings("error")
def test_huge_weights_saturate_without_overflow(semantics, attacked):
    text = "argument(a, 1). argument(b, 0.5). argument(c, 0.5). supports(a, b, 1e200). attacks(a, c, 1e200)."
    assert query_graph(parse(f":- semantics({semantics}). {text}")).strengths == {
        "a": 1,
        "b": 1,
        "c": attacked,
    }


def test_base_scores_can_be_replaced_by_name():
    assert query_graph(parse(DIAMOND), base_scores={"a": 0, "b": 0}).strengths["h"] == pytest.approx(0.4)
    with pytest.raises(SettingError, match="unknown argument z"):
        query_graph(parse(DIAMOND), base_scores={"z": 0})
    with pytest.raises(SettingError, match="base score of a is 2"):
        query_graph(parse(DIAMOND), base_scores={"a": 2})


def test_a_graph_that_reads_a_table_has_no_strengths_without_a_row():
    with pytest.raises(ProgramError, match="older reads a table"):
        query_graph(parse(LOAN))
