import math

import numpy as np
import pytest
from hypothesis import given

from neurorules.errors import ProgramError
from neurorules.language.parser import parse_program
from neurorules.language.syntax import Struct
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.circuit.inference import most_probable_world
from neurorules.logic.formula import Input
from neurorules.logic.marginals import first_contradiction
from neurorules.logic.weights import starting_probabilities
from tests.logic.circuit.formulas import Sketch, formulas, truth, worlds


@given(formulas())
def test_the_most_probable_world_is_the_best_one_enumerated(case):
    formula, roots, evidence = case
    circuit = compile_circuit(formula, roots[:1], evidence=evidence)
    masses, failing = {}, []
    for picks, weight in worlds(formula):
        if weight and all(map(truth(formula, picks), [roots[0], *evidence])):
            key = tuple(picks[group] for group in circuit.variables)
            masses[key] = masses.get(key, 0) + weight
        elif weight:
            failing.append(picks)
    world = most_probable_world(circuit, log_weights(circuit, formula))
    if not masses:
        assert world is None
        return
    assert math.exp(world.log_probability) == pytest.approx(max(masses.values()))
    assert masses[tuple(world.picks.values())] == pytest.approx(max(masses.values()))
    assert not any(all(picks[group] == world.picks[group] for group in world.decisive) for picks in failing)


def test_tiny_probabilities_do_not_underflow():
    sketch = Sketch()
    rare = [sketch.fact(1e-300) for _ in range(3)]
    circuit = compile_circuit(sketch.formula, rare[:1], evidence=rare[1:])
    joint, of_evidence = log_probabilities(circuit, log_weights(circuit, sketch.formula))
    assert np.exp(joint - of_evidence) == pytest.approx([1e-300], rel=1e-9, abs=0)


def test_rounding_leaves_no_chance_that_a_full_disjunction_picks_nothing():
    sketch = Sketch()
    nothing = -sketch.any(*sketch.disjunction(0.1, 0.2, 0.7))
    assert compile_circuit(sketch.formula, [nothing]).roots.tolist() == [0]


def test_inputs_take_a_batch_of_probabilities():
    sketch, smoker = Sketch(), Struct("smoker")
    root = sketch.any(-sketch.add(Input(smoker)), sketch.fact(0.5))
    circuit = compile_circuit(sketch.formula, [root])
    joint, _ = log_probabilities(circuit, log_weights(circuit, sketch.formula, {smoker: [[0, 1, 0.5]]}))
    assert np.exp(joint[0]) == pytest.approx([1, 0.5, 0.75])


def test_the_first_impossible_piece_of_evidence_is_found():
    sketch = Sketch()
    heads, tails = sketch.disjunction(0.5, 0.5)
    rain, never = sketch.fact(0.5), sketch.fact(0.0)
    assert first_contradiction(sketch.formula, [heads, rain, tails, -rain]) == 2
    assert first_contradiction(sketch.formula, [never, rain]) == 0
    assert first_contradiction(sketch.formula, [heads, rain]) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("t(_)::a.", [0.5]),
        ("t(1/4)::a.", [0.25]),
        ("t(_)::a; t(_)::b; 0.5::c.", [0.25, 0.25, 0.5]),
        ("t(_)::a; t(0.2)::b.", [0.8, 0.2]),
        ("t(_)::a; 0.2::b.", [0.4, 0.2]),
    ],
)
def test_open_starts_share_what_is_left(text, expected):
    program = parse_program(text)
    assert starting_probabilities(program.clauses[0], program.source) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["t(1.5)::a.", "t(0.7)::a; t(0.7)::b.", "t(high)::a.", "t(1/0)::a."])
def test_a_start_that_is_no_probability_is_refused(text):
    with pytest.raises(ProgramError, match=":1:"):  # noqa: PT012
        program = parse_program(text)
        starting_probabilities(program.clauses[0], program.source)
