import math
import random

import numpy as np
import pytest
from hypothesis import given

from neurorules.errors import InferenceError, LimitError, SettingError
from neurorules.language.syntax import Struct
from neurorules.logic import orders
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.circuit.arrays import flatten
from neurorules.logic.diagram import DiagramBuilder
from neurorules.logic.formula import FALSE, TRUE
from neurorules.logic.graph import Graph
from tests.logic.circuit.formulas import Sketch, formulas, truth, worlds


def probabilities(formula, roots, **settings):
    circuit = compile_circuit(formula, roots, **settings)
    return np.exp(log_probabilities(circuit, log_weights(circuit, formula))[0])


def enumerated(formula, roots, evidence):
    totals = np.zeros(len(roots) + 1)
    for picks, weight in worlds(formula):
        if weight and all(map(holds := truth(formula, picks), evidence)):
            totals += weight * np.array([*map(holds, roots), True])
    return totals


@given(formulas())
@pytest.mark.slow
def test_every_order_agrees_with_enumeration_even_when_interrupted_at_each_step(case):
    formula, roots, evidence = case
    expected = enumerated(formula, roots, evidence)
    graph = Graph(formula, [*roots, *evidence])
    for order in orders.candidate_orders(graph):
        builder = DiagramBuilder(graph, order, roots, evidence)
        while not builder.advance(builder.diagram.steps + 2):
            pass
        circuit = flatten(builder.diagram, order, builder.results)
        joint, of_evidence = log_probabilities(circuit, log_weights(circuit, formula))
        assert np.exp([*joint, of_evidence]) == pytest.approx(expected, abs=1e-12)


def test_constant_roots_need_no_variables():
    assert probabilities(Sketch().formula, [TRUE, FALSE]).tolist() == [1, 0]
    assert probabilities(Sketch().formula, []).tolist() == []


def test_a_cycle_does_not_support_itself():
    sketch = Sketch()
    p, q = sketch.reserve(), sketch.reserve()
    sketch.define(p, q, sketch.fact(0.25))
    sketch.define(q, sketch.all(p, sketch.fact(0.5)), q)
    assert probabilities(sketch.formula, [p, q, -q]) == pytest.approx([0.25, 0.125, 0.875])


def test_a_cycle_through_negation_is_refused():
    sketch = Sketch()
    p = sketch.reserve()
    sketch.define(p, -p)
    with pytest.raises(InferenceError, match="cycle through a negation"):
        compile_circuit(sketch.formula, [p])


def test_equivalent_roots_are_one_value():
    sketch = Sketch()
    heads, tails = sketch.disjunction(0.3, 0.7)
    rain = sketch.fact(0.2)
    roots = [sketch.all(heads, rain), -sketch.any(tails, -rain), sketch.any(heads, tails)]
    first, second, certain = compile_circuit(sketch.formula, roots).roots
    assert (first, certain) == (second, 1)


@pytest.mark.parametrize("step", [1, -1])
def test_a_long_chain_takes_a_few_steps_for_each_rule(step):
    sketch, length = Sketch(), 3000
    last = TRUE
    for _ in range(length):
        last = sketch.all(*[last, sketch.fact(0.5)][::step])
    circuit = compile_circuit(sketch.formula, [last], budget=5 * length)
    joint, _ = log_probabilities(circuit, log_weights(circuit, sketch.formula))
    assert joint == pytest.approx([length * math.log(0.5)])


def test_many_facts_in_one_disjunction_take_a_few_steps_each():
    sketch, count = Sketch(), 5000
    root = sketch.any(*(sketch.fact(1e-4) for _ in range(count)))
    assert probabilities(sketch.formula, [root], budget=5 * count) == pytest.approx([1 - 0.9999**count])


def test_an_annotated_disjunction_may_have_thousands_of_heads():
    sketch, count = Sketch(), 8192
    root = sketch.any(*sketch.disjunction(*[1 / count] * count)[::2])
    assert probabilities(sketch.formula, [root, -root], budget=20 * count) == pytest.approx([0.5, 0.5])


def test_a_long_two_way_road_takes_a_few_steps_for_each_edge():
    sketch, length = Sketch(), 2000
    edges = [sketch.fact(0.999) for _ in range(length)]
    reaches = [*(sketch.reserve() for _ in range(length)), TRUE]
    for town in range(length):
        back = [sketch.all(edges[town - 1], reaches[town - 1])] if town else []
        sketch.define(reaches[town], *back, sketch.all(edges[town], reaches[town + 1]))
    assert probabilities(sketch.formula, reaches[:1], budget=40 * length) == pytest.approx([0.999**length])


def test_another_order_takes_over_where_the_first_one_explodes():
    sketch, count = Sketch(), 40
    left, right = ([sketch.fact(0.1) for _ in range(count)] for _ in range(2))
    some_left = sketch.any(sketch.any(sketch.any(*left)))
    root = sketch.all(some_left, sketch.any(*map(sketch.all, left, right)))
    assert probabilities(sketch.formula, [root], budget=100_000) == pytest.approx([1 - 0.99**count])


def test_a_hidden_markov_model_agrees_with_the_forward_algorithm():
    sketch, steps = Sketch(), 40
    moves, emits = np.array([[0.75, 0.25], [0.125, 0.875]]), np.array([0.25, 0.625])
    states, belief, evidence = sketch.disjunction(0.5, 0.5), np.array([0.5, 0.5]), []
    for _ in range(steps):
        rows = [sketch.disjunction(*row) for row in moves]
        states = [sketch.any(*map(sketch.all, states, column)) for column in zip(*rows, strict=True)]
        evidence.append(sketch.any(*map(sketch.all, states, map(sketch.fact, emits))))
        belief = belief @ moves * emits
    joint = probabilities(sketch.formula, states, evidence=evidence, budget=300_000)
    assert joint == pytest.approx(belief, rel=1e-9, abs=0)


def test_passing_the_budget_names_the_predicate_and_the_flag():
    sketch, generator = Sketch(), random.Random(0)
    facts = [sketch.fact(0.5) for _ in range(100)]
    tangle = sketch.any(*(sketch.all(*generator.sample(facts, 4)) for _ in range(200)))
    root = sketch.all(tangle, facts[0])
    names = {root: Struct("outer"), tangle: Struct("tangle", (Struct("x"),))}
    with pytest.raises(LimitError, match=r"tangle/1 takes more than 20,000 steps.*pick/2.*--compile-budget"):
        compile_circuit(sketch.formula, [root], budget=20_000, names=names)


def test_a_budget_below_one_is_a_setting_error():
    with pytest.raises(SettingError, match="at least 1"):
        compile_circuit(Sketch().formula, [TRUE], budget=0)
