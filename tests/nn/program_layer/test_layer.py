import copy
import math
import pickle

import pytest
import torch
from torch import nn
from torch.nn.functional import nll_loss, one_hot

from neurorules.errors import DataError, InferenceError, LimitError, NeurorulesWarning, SettingError
from neurorules.language.parser import parse_program
from neurorules.nn.program_layer import ProgramLayer
from tests.nn.program_layer.programs import (
    ADDITION,
    DEVICES,
    TOTAL,
    addition,
    carry,
    convolved,
    distributions,
    layer_of,
)

SWITCH = "nn(net, [X])::on(X). both :- on(a), on(b). either :- on(a). either :- on(b). "


def reader():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 10), nn.Softmax(-1))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_addition_and_its_gradient_equal_a_convolution(device, dtype):
    layer = addition(reader()).to(device, dtype)
    network = layer.networks["mnist_net"]
    a, b = (distributions(7, 4, seed=seed).to(device, dtype) for seed in range(2))
    sums = torch.arange(7, device=device) * 3
    result, expected = layer(a=a, b=b), convolved(network(a), network(b)).log()
    assert [str(answer) for answer in layer.answers] == [f"addition(a, b, {total})" for total in range(19)]
    torch.testing.assert_close(result, expected)
    ours, theirs = (torch.autograd.grad(nll_loss(r, sums), network[0].weight) for r in (result, expected))
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("zeros", [False, True])
def test_a_large_batch_equals_its_examples_one_by_one(zeros):
    layer, a = addition(), distributions(3000, 10).requires_grad_()
    b = torch.eye(10, dtype=torch.float64).repeat(300, 1) if zeros else distributions(3000, 10, seed=1)
    together, alone = layer(a=a, b=b)[-1:], layer(a=a[-1:], b=b[-1:])
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(*(torch.autograd.grad(r[0, 9] - r[0, 12], a) for r in (together, alone)))


def test_a_variable_picks_one_answer_for_each_example():
    text = ADDITION + "product(P) :- digit(a, X), digit(b, Y), P is X * Y."
    layer = layer_of(text, "product(P)", networks={"mnist_net": nn.Identity()})
    a, b = distributions(2, 10), distributions(2, 10, seed=1)
    expected = torch.stack([a[0, 9] * b[0, 9], a[1, 5] * b[1, 7] + a[1, 7] * b[1, 5]])
    torch.testing.assert_close(layer(a=a, b=b, P=torch.tensor([81, 35])).exp(), expected)
    with pytest.raises(DataError, match="no answer with P = 11, which example 1 asks for"):
        layer(a=a, b=b, P=torch.tensor([81, 11]))


def test_one_carry_circuit_scores_every_sum():
    a, b = distributions(1, 2, 10), distributions(1, 2, 10, seed=1)
    numbers = [(digits[:, 1, :, None] * digits[:, 0, None, :]).flatten(1) for digits in (a, b)]
    sums = torch.arange(199)[:, None] // torch.tensor([1, 10, 100]) % 10
    result = carry(2)(a=a.expand(199, -1, -1), b=b.expand(199, -1, -1), sum=sums)
    torch.testing.assert_close(result.exp().t(), convolved(*numbers))


@pytest.mark.parametrize("digits", [4, pytest.param(16, marks=pytest.mark.slow)])
def test_the_carry_circuit_is_linear_in_size_and_logarithmic_in_depth(digits):
    circuit = carry(digits)._plan.circuit
    assert circuit.product_count <= 150 * digits
    assert len(circuit.upward.spans) <= 3 + math.log2(digits)


@pytest.mark.slow
def test_thirty_digits_do_not_underflow_in_single_precision():
    logits = torch.zeros(2, 30, 10, requires_grad=True)
    sums = torch.zeros(2, 31, dtype=torch.long)
    result = carry(30)(a=logits.softmax(-1), b=logits.softmax(-1), sum=sums)
    result.sum().backward()
    assert result.dtype == torch.float32
    assert result.flatten().tolist() == pytest.approx([60 * math.log(0.1)] * 2)
    torch.testing.assert_close(logits.grad, 2 * (one_hot(sums[:, :30], 10) - 0.1))


def test_a_label_outside_the_domain_is_refused():
    a = distributions(2, 1, 10)
    with pytest.raises(DataError, match=r"sum\(1\) is 12 in example 1, but a label of label is one of 0, 1"):
        carry(1)(a=a, b=a, sum=torch.tensor([[0, 0], [3, 12]]))


@pytest.mark.parametrize(
    ("declaration", "query", "labels"),
    [
        ("nn(seen, [X], Y, [5, -1, 7])::is_a(X, Y).", "is_a(x, 7)", [7, -1]),
        ("nn(seen, [X], Y, [cat, dog])::is_a(X, Y).", "is_a(x, dog)", [1, 0]),
        ("nn(seen, [X])::wet(X).", "wet(x)", [True, False]),
    ],
)
def test_a_label_is_an_integer_value_or_a_place_or_a_truth(declaration, query, labels):
    result = layer_of(declaration, query, labels=["seen"])(x=torch.tensor(labels))
    assert result.exp().flatten().tolist() == [1, 0]


def test_evidence_conditions_every_answer():
    layer = layer_of(SWITCH + "evidence(either).", ["on(a)", "both"], networks={"net": nn.Identity()})
    result = layer(a=torch.tensor([0.5, 0.2]), b=torch.tensor([0.5, 0.0]))
    torch.testing.assert_close(result.exp(), torch.tensor([[2 / 3, 1 / 3], [1, 0]]))
    with pytest.raises(InferenceError, match="either has probability 0 in example 1"):
        layer(a=torch.tensor([0.5, 0.0]), b=torch.tensor([0.5, 0.0]))


def test_two_placeholders_with_one_tensor_stay_independent():
    half, networks = torch.tensor([0.5]), {"net": nn.Identity()}
    assert layer_of(SWITCH, "both", networks=networks)(a=half, b=half).exp().item() == pytest.approx(0.25)
    assert layer_of(SWITCH, "(on(a), on(a))", networks=networks)(a=half).exp().item() == pytest.approx(0.5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_exact_zeros_and_ones_give_the_true_gradient(dtype):
    layer = layer_of(SWITCH, ["either", "both"], networks={"net": nn.Identity()})
    a = torch.tensor([0.0, 1.0, 0.0], dtype=dtype, requires_grad=True)
    b = torch.tensor([0.5, 1.0, 0.0], dtype=dtype, requires_grad=True)
    result = layer(a=a, b=b)
    assert result.exp().flatten().tolist() == pytest.approx([0.5, 0, 1, 1, 0, 0])
    result.sum().backward()
    # An impossible answer contributes nothing; log(a + b - ab) and log(ab) give the rest.
    assert a.grad.tolist() == pytest.approx([1, 1, 0])
    assert b.grad.tolist() == pytest.approx([2, 1, 0])


def test_a_saturated_softmax_gets_a_finite_gradient():
    logits = (100 * one_hot(torch.tensor([3, 4]), 10).float()).requires_grad_()
    result = addition()(a=logits.softmax(-1), b=(2 * logits).softmax(-1))
    nll_loss(result, torch.tensor([5, 8])).backward()
    assert logits.grad.isfinite().all()
    assert logits.grad[0, 2] < 0


def test_results_below_the_range_of_a_double_are_exact():
    layer = layer_of(
        "1e-300::x. 1e-300::y. nn(net, [X])::on(X). q :- x, y, on(a).", "q", networks={"net": abs}
    )
    a = torch.tensor([0.25], requires_grad=True)
    result = layer.float()(a=a)
    result.backward()
    assert result.item() == pytest.approx(-600 * math.log(10) + math.log(0.25))
    assert a.grad.item() == pytest.approx(4)


def test_a_certain_answer_never_exceeds_one():
    text = ADDITION + "small :- addition(a, b, S), S < 18."
    a = distributions(500, 10, dtype=torch.float32) * torch.tensor([1.0] * 9 + [0.0])
    a = a / a.sum(1, keepdim=True)
    assert layer_of(text, "small", networks={"mnist_net": nn.Identity()})(a=a, b=a).max() <= 0


def test_an_empty_batch_gives_no_rows_and_a_zero_gradient():
    layer = addition(nn.Sequential(reader(), lambda_module(lambda x: x.view(len(x), -1))))
    empty = torch.zeros(0, 4)
    result = layer(a=empty, b=empty)
    result.sum().backward()
    assert result.shape == (0, 19)
    assert layer(a=empty, b=empty, Sum=torch.zeros(0, dtype=torch.long)).shape == (0,)
    assert all(not parameter.grad.any() for parameter in layer.parameters())


def lambda_module(function):
    module = nn.Module()
    module.forward = function
    return module


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (torch.linspace(-2, 3, 10), r"returned values from -2 to 3\. If these are logits.*Softmax"),
        (torch.zeros(10).log_softmax(0), "log probabilities"),
        (torch.full((10,), 0.5), "a row that adds up to 5"),
        (torch.full((10,), math.nan), "returned NaN"),
        (torch.full((5,), 0.2), r"shape \(2, 5\) for 2 inputs.*10 probabilities"),
    ],
)
def test_outputs_that_are_no_distribution_are_refused(output, message):
    with pytest.raises(DataError, match=f"mnist_net.*{message}"):
        addition()(a=output[None], b=output[None])


def test_a_logit_for_one_probability_is_refused():
    with pytest.raises(DataError, match=r"logits.*Sigmoid"):
        layer_of(SWITCH, "on(a)", networks={"net": nn.Identity()})(a=torch.tensor([2.5]))


def test_half_precision_outputs_are_accepted_under_autocast():
    layer, images = addition(reader()), distributions(5, 4, dtype=torch.float32)
    with torch.autocast("cpu", torch.bfloat16):
        result = layer(a=images, b=images)
    torch.testing.assert_close(result, layer(a=images, b=images), atol=0.05, rtol=0)


def test_a_layer_in_half_precision_answers_in_single_and_keeps_its_gradient():
    layer, a = layer_of(SWITCH, "on(a)", networks={"net": nn.Identity()}).half(), torch.tensor([0.25]).half()
    result = layer(a=a.requires_grad_())
    result.backward()
    assert (result.dtype, a.grad.item()) == (torch.float32, 4)


def test_a_layer_first_called_in_inference_mode_can_still_train():
    layer, a, sums = carry(1), distributions(1, 1, 10), torch.tensor([[0, 0]])
    with torch.inference_mode():
        layer(a=a, b=a, sum=sums)
    layer(a=a.requires_grad_(), b=a, sum=sums).backward()
    assert a.grad[0, 0, 0].item() == pytest.approx(2 / a[0, 0, 0].item())


def test_a_network_runs_once_for_all_its_placeholders():
    sizes = []
    layer = addition(lambda images: sizes.append(len(images)) or images)
    layer(a=distributions(3, 10), b=distributions(3, 10))
    assert sizes == [6]


def test_images_of_different_sizes_may_share_a_network():
    layer = layer_of(SWITCH, "both", networks={"net": lambda images: images.mean(1)})
    assert layer(a=torch.full((1, 2), 0.5), b=torch.full((1, 3), 0.2)).exp().item() == pytest.approx(0.1)


def test_a_network_may_take_numbers_lists_and_indexed_tensors():
    def network(pair, number, cell):
        return pair.prod(1) * cell / number

    text = "nn(net, [Pair, N, Cell])::on(Pair, N, Cell)."
    layer = layer_of(text, "on([tensor(a), b], 2, grid(1, 0))", networks={"net": network})
    result = layer(a=torch.tensor([0.5]), b=torch.tensor([0.8]), grid=torch.tensor([[[0, 0], [0.3, 0]]]))
    assert result.exp().item() == pytest.approx(0.06)


def test_constant_answers_and_unused_tensors_keep_the_batch():
    layer = layer_of("yes(_). no(_) :- fail. 0.25::maybe(_).", ["yes(a)", "no(a)", "maybe(a)"])
    assert layer(a=torch.zeros(2, 3)).exp().tolist() == [[1, 0, pytest.approx(0.25)]] * 2
    assert layer_of("yes. query(yes).")().tolist() == [[0]]


def test_a_layer_survives_copying_pickling_and_its_state_dict():
    layer, images = addition(reader()), distributions(3, 4, dtype=torch.float32)
    blank = addition(nn.Sequential(nn.Linear(4, 10), nn.Softmax(-1)))
    blank.load_state_dict(layer.state_dict())
    assert list(layer.state_dict()) == ["networks.mnist_net.0.weight", "networks.mnist_net.0.bias"]
    for other in (blank, copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert torch.equal(other(a=images, b=images), layer(a=images, b=images))


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"a": torch.zeros(2, 10)}, "pass b=..."),
        ({"a": torch.zeros(2, 10), "b": torch.zeros(3, 10)}, "a has 2, b has 3"),
        ({"a": torch.zeros(2, 10), "b": [1, 2]}, "b must be a tensor, not a list"),
        ({"a": torch.zeros(2, 10), "b": torch.tensor(1)}, "no batch dimension"),
        ({"a": torch.eye(10), "b": torch.eye(10), "sum": torch.zeros(10)}, "Did you mean Sum"),
        ({"a": torch.eye(10), "b": torch.eye(10), "Sum": torch.zeros(10, 1)}, "one label for each example"),
        ({"a": torch.eye(10), "b": torch.eye(10), "Sum": torch.full((10,), 0.5)}, "whole numbers"),
    ],
)
def test_wrong_tensors_are_named(tensors, message):
    with pytest.raises(DataError, match=message):
        addition()(**tensors)


def test_an_index_beyond_a_tensor_is_named():
    with pytest.raises(DataError, match=r"reads sum\(1\), but sum has the shape \(2, 1\)"):
        carry(1)(a=distributions(2, 1, 10), b=distributions(2, 1, 10), sum=torch.zeros(2, 1))


@pytest.mark.parametrize(
    ("query", "settings", "error", "message"),
    [
        ("addition(a, b, S)", {}, SettingError, "needs the network mnist_net"),
        ("addition(a, b, S)", {"networks": {"mnist": abs}}, SettingError, "Did you mean mnist_net"),
        ("addition(a, b, S)", {"networks": [abs]}, SettingError, "must map names to modules"),
        ("addition(f(x), b, S)", {"networks": {"mnist_net": abs}}, SettingError, r"cannot read f\(x\)"),
        ("(addition(a, b, S), S > 20)", {}, InferenceError, "has no answers"),
        ("7", {}, SettingError, "a query is a goal"),
        ("addition(a, b, S)", {"compile_budget": 50}, LimitError, "addition/3.*compile_budget="),
    ],
)
def test_wrong_settings_are_named(query, settings, error, message):
    with pytest.raises(error, match=message):
        ProgramLayer(parse_program(ADDITION), query, **settings)


def test_a_tensor_longer_than_the_query_reads_gets_a_warning():
    layer = layer_of(TOTAL, "total([x(0), x(1)], S)", networks={"net": nn.Identity()})
    with pytest.warns(NeurorulesWarning, match="x has 5 items along dimension 1, but the query reads only 2"):
        layer(x=distributions(3, 5, 4))


def test_a_layer_with_no_query_cannot_be_called():
    with pytest.raises(SettingError, match=r"needs a query.*layer\.solve"):
        layer_of(ADDITION)(a=distributions(1, 10))


def test_text_in_place_of_a_program_is_refused():
    with pytest.raises(SettingError, match=r"neurorules\.parse"):
        ProgramLayer(ADDITION, "addition(a, b, Sum)")
