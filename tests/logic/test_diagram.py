import pytest

from neurorules.logic.diagram import ALWAYS, NEVER, Diagram


@pytest.mark.parametrize("outcomes", [2, 5])
def test_diagrams_that_are_deeper_than_the_stack_combine_in_linear_time(outcomes):
    depth = 1500
    diagram = Diagram([outcomes] * depth)
    diagram.allowance = 20 * outcomes * depth
    firsts = [diagram.outcome(level, 0) for level in range(depth)]
    even, odd = diagram.disjoin(firsts[::2]), diagram.disjoin(firsts[1::2])
    either = diagram.disjoin([even, odd])
    assert either == diagram.disjoin(firsts)
    assert diagram.conjoin([either, diagram.negate(either)]) == NEVER
    assert diagram.disjoin([either, diagram.negate(odd)]) == ALWAYS
