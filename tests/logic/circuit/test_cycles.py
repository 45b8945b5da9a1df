import pytest
from hypothesis import given

from neurorules.errors import LimitError
from neurorules.logic.graph import without_cycles
from tests.logic.circuit.formulas import Sketch, formulas, truth, worlds


@given(formulas())
@pytest.mark.slow
def test_unrolling_keeps_the_meaning_and_puts_children_first(case):
    formula, roots, _ = case
    unrolled, refs = without_cycles(formula, roots)
    for index, node in enumerate(unrolled.nodes):
        assert all(abs(child) < index for child in getattr(node, "children", ()))
    for picks, _ in worlds(formula):
        assert list(map(truth(unrolled, picks), refs)) == list(map(truth(formula, picks), roots))


def test_a_cycle_too_large_to_unroll_is_refused():
    sketch = Sketch()
    atoms = [sketch.reserve() for _ in range(20)]
    link = sketch.fact(0.5)
    for atom in atoms:
        sketch.define(atom, *(sketch.all(other, link) for other in atoms))
    with pytest.raises(LimitError, match="420 goals"):
        without_cycles(sketch.formula, atoms, budget=1000)
