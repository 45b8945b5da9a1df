import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from neurorules.errors import InferenceError
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.nn.program_layer.evaluation import CircuitFunction
from tests.logic.circuit.formulas import formulas
from tests.nn.program_layer.programs import layer_of

CHOICES = """
nn(pick, [X], Y, [0, 1, 2])::pick(X, Y).
nn(on, [X])::on(X).
t(0.3)::f. t(_)::g; t(0.2)::h; 0.1::i. 0.6::j. 1e-300::rare(_).
"""
BASE = ["pick(a, 0)", "pick(a, 2)", "pick(b, 1)", "on(c)", "f", "g", "h", "i", "j"]


@st.composite
def programs(draw):
    """Two strata with recursion, negation and learnable rules, then perhaps evidence."""
    lines, lower = [CHOICES], BASE
    for stratum in (["p", "q"], ["r", "s"]):
        literals = st.sampled_from([*stratum, *lower, *(f"\\+ {atom}" for atom in lower)])
        for atom in stratum:
            for body in draw(st.lists(st.lists(literals, min_size=1, max_size=3), min_size=1, max_size=3)):
                lines.append(f"{draw(st.sampled_from(['', '', 't(0.7)::']))}{atom} :- {', '.join(body)}.")
        lower = stratum + lower
    lines += [f"evidence({atom})." for atom in draw(st.lists(literals, max_size=1))]
    # This answer is too small for a double, which sends the whole batch through log space.
    lines.append("tiny :- rare(1), rare(2), (r ; f)." if draw(st.booleans()) else "tiny :- f.")
    return "\n".join(lines)


@pytest.mark.slow
@settings(max_examples=40)
@given(programs())
def test_gradients_of_networks_and_parameters_pass_gradcheck(text):
    networks = {"pick": torch.nn.Softmax(-1), "on": torch.nn.Sigmoid()}
    queries = ["r", "s", "\\+ p", "tiny", "pick(a, 1)", "pick(b, 1)", "on(c)"]
    layer = layer_of(text, queries, networks=networks).double()

    def finite_answers(a, b, c, logits):
        result = torch.func.functional_call(layer, {"learned.logits": logits}, (), {"a": a, "b": b, "c": c})
        return result[result.isfinite()]

    generator = torch.Generator().manual_seed(0)
    shapes = [(2, 3), (2, 3), (2,), layer.learned.logits.shape]
    inputs = [torch.randn(s, generator=generator, dtype=torch.float64, requires_grad=True) for s in shapes]
    try:
        finite_answers(*inputs)
    except InferenceError:
        assume(False)
    assert torch.autograd.gradcheck(finite_answers, inputs, fast_mode=True)


@pytest.mark.slow
@given(formulas())
def test_torch_and_numpy_evaluate_a_circuit_alike(case):
    formula, roots, evidence = case
    circuit = compile_circuit(formula, roots, evidence=evidence)
    weights = log_weights(circuit, formula)
    joint, of_evidence = log_probabilities(circuit, weights)
    function = CircuitFunction(circuit, np.arange(len(weights)), len(weights))
    table = torch.from_numpy(np.exp(weights))[:, None].requires_grad_()
    result = function(table, torch.float64)[:, 0]
    if of_evidence == -np.inf:
        assert result.isnan().all()
    else:
        torch.testing.assert_close(result, torch.from_numpy(joint - of_evidence))
        assert torch.autograd.grad(result.sum(), table)[0].isfinite().all()
