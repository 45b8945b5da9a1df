import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights, shrink
from neurorules.logic.circuit.shrinking import Levels, _merge_neighbours, _swap
from tests.logic.circuit.formulas import Sketch, formulas


def results(circuit, formula):
    joint, of_evidence = log_probabilities(circuit, log_weights(circuit, formula))
    return np.exp([*joint, of_evidence])


@given(formulas(), st.lists(st.integers(0, 3), max_size=6))
def test_swapping_and_merging_levels_keeps_every_probability(case, places):
    formula, roots, evidence = case
    inner = range(max(1, len(formula.nodes) - 8), len(formula.nodes))
    circuit = compile_circuit(formula, [*roots, *inner], evidence=evidence)
    expected, diagram = results(circuit, formula), Levels(circuit)
    for place in places:
        if place + 1 < len(diagram.levels):
            _swap(diagram, place)
    assert results(diagram.circuit(), formula) == pytest.approx(expected, abs=1e-12)
    _merge_neighbours(diagram)
    assert results(diagram.circuit(), formula) == pytest.approx(expected, abs=1e-12)


def test_two_digit_addition_shrinks_to_column_sums():
    sketch, proofs = Sketch(), {}
    digits = [list(enumerate(sketch.disjunction(*[0.1] * 10))) for _ in range(4)]
    for picks in itertools.product(*digits):
        total = sum(scale * value for scale, (value, _) in zip([10, 1, 10, 1], picks, strict=True))
        proofs.setdefault(total, []).append(sketch.all(*(ref for _, ref in picks)))
    roots = [sketch.any(*refs) for refs in proofs.values()]
    circuit = compile_circuit(sketch.formula, roots)
    small = shrink(circuit)
    assert (len(small.weights), len(list(small.layers()))) == (10 * 10 + 10 * 10 + 19 * 19, 2)
    assert results(small, sketch.formula) == pytest.approx(results(circuit, sketch.formula))


def test_a_long_disjunction_becomes_a_shallow_tree():
    sketch = Sketch()
    root = sketch.any(*(sketch.fact(0.001) for _ in range(1024)))
    small = shrink(compile_circuit(sketch.formula, [root]))
    assert len(list(small.layers())) == 10
    assert results(small, sketch.formula)[0] == pytest.approx(1 - 0.999**1024)
