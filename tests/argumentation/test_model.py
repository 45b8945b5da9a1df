import math
from itertools import product

import numpy as np
import pytest

from neurorules import parse, predict
from neurorules.tabular.model import UNKNOWN, decide, most_probable
from tests.argumentation.graphs import APPLICANTS, FUZZY_LOAN, LOAN, bound, sigmoid


def chance_of_loan(older, row):
    settled = sigmoid(math.log(0.2 / 0.8) + 4 * older * row["owner"])
    return sigmoid(math.log(0.3 / 0.7) + 2 * settled + older - 3 * (row["job"] == "no job"))


def test_crisp_inputs_are_one_where_their_condition_holds():
    expected = [chance_of_loan((row["age"] or 0) > 30, row) for row in APPLICANTS]
    assert predict(parse(LOAN), APPLICANTS).probabilities[:, 1] == pytest.approx(expected, abs=1e-12)


def test_fuzzy_inputs_follow_their_column_and_are_zero_where_it_is_missing():
    expected = [chance_of_loan(min(max(((row["age"] or 0) - 20) / 20, 0), 1), row) for row in APPLICANTS]
    assert predict(parse(FUZZY_LOAN), APPLICANTS).probabilities[:, 1] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("shape", "degrees"),
    [
        ("rising(x, 1, 3)", [0, 0.5, 1, 1, 1]),
        ("falling(x, 1, 3)", [1, 0.5, 0, 0, 0]),
        ("triangle(x, 1, 3, 7)", [0, 0.5, 1, 0.25, 0]),
        ("trapezoid(x, 1, 3, 5, 7)", [0, 0.5, 1, 0.5, 0]),
    ],
)
@pytest.mark.parametrize("kind", ["numeric", "[9, 0, 3]"])
def test_each_shape_is_linear_between_its_corners(shape, degrees, kind, recwarn):
    graph = parse(f":- column(x, {kind}). :- target(y, boolean). argument(y, {shape}).")
    assert predict(graph, {"x": [0, 2, 3, 6, 9]}).probabilities[:, 1] == pytest.approx(degrees)


def test_classes_share_the_probability_by_their_odds():
    graph = parse(
        ":- column(x, boolean). :- target(c, [a, b, d]). argument(c(a), 0.75). argument(c(d), 0.2)."
    )
    assert predict(graph, {"x": [1]}).probabilities[0] == pytest.approx(np.array([3, 1, 0.25]) / 4.25)


def test_the_stronger_class_wins_where_both_strengths_round_to_one():
    graph = parse(
        ":- column(x, boolean). :- target(c, [a, b]). argument(x, 1) :- x. argument(c(a), 0.5). "
        "argument(c(b), 0.5). supports(x, c(a), 50). supports(x, c(b), 51)."
    )
    assert predict(graph, {"x": [1, 0]}).predictions == ["b", "a"]


def test_a_graph_with_no_directives_borrows_the_columns_of_the_table():
    graph = parse(
        "argument(big, rising(size, 0, 10)). argument(red, 1) :- colour(red). argument(ripe, 0.2). "
        "supports([big, red], ripe, 3)."
    )
    table = {"size": [9.5, 1.5, 9.5], "colour": ["red", "red", "green"], "ripe": [1, 0, 0]}
    assert predict(graph, table).predictions == [1, 0, 0]


@pytest.mark.parametrize("semantics", ["mlp", "dfquad", "euler", "quadratic_energy"])
@pytest.mark.parametrize("cycle", ["", "attacks(loan(grant), settled, 0.3)."])
def test_a_partial_decision_holds_for_every_completion(semantics, cycle):
    model, _ = bound(f":- semantics({semantics}). {LOAN} {cycle}")
    complete = np.array(list(product([0, 1], repeat=3)))
    classes = most_probable(model.probabilities_at(model.bases_at(complete == 1)))
    assert (decide(model, complete, complete) == classes).all()
    partial = np.array(list(product([0, 1, UNKNOWN], repeat=3)))
    decisions = decide(model, partial == 1, partial != 0)
    for truths, decision in zip(partial, decisions, strict=True):
        completions = ((complete == truths) | (truths == UNKNOWN)).all(axis=1)
        assert decision == UNKNOWN or (classes[completions] == decision).all()
    assert (decisions != UNKNOWN).sum() > len(complete)
