import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurorules.logic.marginals import log_marginals
from tests.logic.circuit.formulas import Sketch
from tests.logic.circuit.test_compiler import enumerated


@given(st.randoms(use_true_random=True))
def test_formulas_with_private_choices_agree_with_enumeration(rng):
    sketch = Sketch()
    unused = [sketch.fact(rng.choice([0, 0.125, 0.5, 0.75, 1])) for _ in range(4)]
    unused += sketch.disjunction(0.25, 0.5)[: rng.randint(1, 2)]
    rng.shuffle(unused)
    while len(unused) > 2:
        children = [unused.pop() if rng.random() < 0.85 else rng.choice(unused) for _ in range(2)]
        gate = rng.choice([sketch.all, sketch.any])(*(rng.choice([1, -1]) * ref for ref in children))
        unused.insert(rng.randint(0, len(unused)), gate)
    roots, evidence = unused[:1], unused[1:]
    joint, of_evidence = log_marginals(sketch.formula, roots, evidence)
    assert np.exp([*joint, of_evidence]) == pytest.approx(enumerated(sketch.formula, roots, evidence))


@pytest.mark.parametrize("chance", [1e-9, 1e-200])
def test_a_merged_choice_keeps_a_tiny_probability_either_way(chance):
    sketch = Sketch()
    either = sketch.any(*(sketch.all(sketch.fact(chance), sketch.fact(chance)) for _ in range(3)))
    neither = sketch.all(*(-sketch.all(sketch.fact(chance), sketch.fact(chance)) for _ in range(3)))
    joint, _ = log_marginals(sketch.formula, [either, -neither])
    assert joint == pytest.approx([math.log(3) + 2 * math.log(chance)] * 2, rel=1e-12)


def test_independent_facts_cost_no_steps():
    sketch = Sketch()
    root = sketch.any(*(sketch.fact(1e-4) for _ in range(5000)))
    assert log_marginals(sketch.formula, [-root], budget=10)[0] == pytest.approx([5000 * math.log1p(-1e-4)])
