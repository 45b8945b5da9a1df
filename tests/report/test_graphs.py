from dataclasses import replace

import numpy as np
import pytest

import neurorules as nr
from neurorules.words import percent
from tests.report.pages import GRAPH, HEAD, RULES, TABLE, page_of


def test_a_graph_is_drawn_and_its_edges_stand_in_words():
    page = page_of(GRAPH)
    assert {"smelly", "big", "class(poisonous)"} <= set(page.texts(".//section[@id='graph']//text"))
    assert page.sentences[:4] == [
        "If big is strong, then that attacks class being edible.",
        "If odor is foul, then that supports class being poisonous.",
        "If odor is foul, then smelly has the base score 1, and else 0.",
        "big follows size: it rises from 0 at 0 to 1 at 10.",
    ]


def test_an_attack_is_right_on_the_rows_of_other_classes():
    assert page_of(GRAPH).rules == [(3, "2 of 3"), (4, "4 of 4")]


def test_each_point_of_the_curve_is_the_accuracy_of_the_graph_with_those_edges():
    graph, kept = nr.parse(GRAPH), []
    curve = page_of(GRAPH).curve
    assert [added for _, _, added in curve] == ["", "2", "1"]
    for _, accuracy, added in curve:
        kept += [graph.edges[int(added) - 1]] if added else []
        predictions = nr.predict(replace(graph, edges=tuple(kept)), TABLE).predictions
        assert accuracy == percent(np.mean(np.array(predictions) == TABLE["class"]))


def test_a_counterfactual_really_alters_the_answer():
    assert page_of(GRAPH).changes == {
        "Row 6": "It would be edible with size: 9 → 7",
        "Row 10": "It would be poisonous with odor: none → foul",
    }
    changed = {"odor": ["none", "foul"], "size": [7, 3]}
    assert nr.predict(nr.parse(GRAPH), changed).predictions == ["edible", "poisonous"]


def test_a_change_of_several_cells_that_is_not_proved_smallest_says_so():
    graph = GRAPH.replace("attacks(big, class(edible), 3)", "supports(big, class(poisonous), 1.5)")
    page = page_of(graph.replace("poisonous), 5", "poisonous), 1.5"))
    assert page.changes["Row 10"] == (
        "It would be poisonous with odor: none → foul size: 3 → 5 A smaller change may exist."
    )


def test_an_edge_to_a_hidden_argument_has_no_precision_and_a_joint_edge_counts_twice():
    graph = """argument(smelly, 1) :- odor(foul).  argument(small, 1) :- size(S), S < 5.
        argument(h, 0.1).  argument(class(poisonous), 0.1).
        supports([smelly, small], h, 9).  supports(h, class(poisonous), 5)."""
    page = page_of(HEAD + graph)
    assert page.rules == [(3, None), (3, "3 of 3")]
    assert page.curve[-1][:2] == ("3", "70%")


def test_a_graph_with_no_edge_has_no_curve():
    page = page_of(HEAD + "argument(class(poisonous), 0.9).")
    assert page.sections == ["graph", "rules", "confusion", "probabilities", "mistakes", "program"]


def test_a_graph_is_compared_with_a_graph_edge_by_edge_and_with_rules_by_decisions():
    other = nr.parse(GRAPH.replace("poisonous), 5", "poisonous), 6"))
    edges = page_of(GRAPH, known=other).lines(".//section[@id='comparison']/table")
    assert ["smelly (odor(foul)) -> class(poisonous)", "+5", "+6"] in edges
    assert "Not equivalent" in page_of(GRAPH, known=nr.parse(RULES)).texts(".//dd")


@pytest.mark.slow
def test_a_graph_too_large_to_read_is_not_drawn():
    page = page_of(GRAPH + " ".join(f"argument(h{k}, 0.5)." for k in range(300)))
    assert page.root.find(".//section[@id='graph']//svg") is None
    assert "too large to draw" in page.texts(".//section[@id='graph']")[0]
