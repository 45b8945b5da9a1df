"""Each way to estimate, against the exact layer. Small budgets force it on programs that both can answer."""

import random

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn.functional import one_hot

from neurorules.errors import DataError, InferenceError, SettingError
from neurorules.nn.program_layer.planner import Method, Planner, Recipe
from tests.logic.random_programs import marginals, random_facts, random_rules, text_of
from tests.nn.program_layer.programs import (
    DEVICES,
    TOTAL,
    Counting,
    convolved,
    distributions,
    layer_of,
    listed,
)

NUMBERS = """
nn(net, [X], Y, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])::digit(X, Y).
value([], Value, Value).
value([X|Xs], Before, Value) :- digit(X, Digit), Next is 10 * Before + Digit, value(Xs, Next, Value).
add(Xs, Ys, Sum) :- value(Xs, 0, X), value(Ys, 0, Y), Sum is X + Y.
"""
SORTING = """
nn(net, [A, B])::lower(A, B).
sorted([], []).
sorted([X|Xs], Sorted) :- sorted(Xs, Rest), placed(X, Rest, Sorted).
placed(X, [], [X]).
placed(X, [Y|Ys], [X, Y|Ys]) :- lower(X, Y).
placed(X, [Y|Ys], [Y|Zs]) :- \\+ lower(X, Y), placed(X, Ys, Zs).
"""
METHODS = [Method.OPEN_NUMBERS, Method.SAMPLED, Method.RUN]
each_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def estimating(text, method, samples=4096, network=None):
    networks = {"net": network or nn.Identity()} if "nn(" in text else {}
    layer = layer_of(text, networks=networks, approximate=True, samples=samples)
    layer._planner._recipes = lambda shape, *_: iter([Recipe(method, shape)])
    return layer


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@each_method
def test_an_estimate_and_its_gradient_are_unbiased(method, device):
    text = TOTAL + "t(0.3)::slip. seen(Xs, N) :- total(Xs, N), \\+ slip. seen([X|_], _) :- slip, digit(X, 0)."
    x, query = distributions(3, 4).to(device).requires_grad_(), f"seen({listed(range(3))}, 4)"
    repeats, samples, tolerance = (40, 1000, 0.2) if method is Method.RUN else (4000, 16, 0.03)

    def mean_and_gradient(layer, count):
        mean = layer.to(device).solve([query] * count, x=x).exp().mean()
        return mean, *torch.autograd.grad(mean, [x, layer.learned.logits])

    found = mean_and_gradient(estimating(text, method, samples), repeats)

    expected = mean_and_gradient(layer_of(text, networks={"net": nn.Identity()}), 1)
    for ours, exact in zip(found, expected, strict=True):
        assert (ours - exact).norm() < tolerance * exact.norm()


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS[1:], ids=lambda method: method.name)
@pytest.mark.parametrize("seed", range(4))
def test_estimates_under_cycles_negation_and_evidence_match_brute_force(seed, method):
    generator = random.Random(seed)
    clauses = [*random_facts(generator), *random_rules(generator, most_worlds=4)]
    seen = min(atom for atom, chance in marginals(clauses).items() if 0.1 < chance < 0.95)
    atom = (*seen.replace("(", ",").replace(")", "").split(","),)
    expected = marginals(clauses, [(atom, True)])
    asked = sorted(expected)[-2:]

    result = estimating(text_of(clauses), method, samples=10**6).solve(asked, evidence=seen)

    assert result.exp().tolist() == pytest.approx([expected[each] for each in asked], abs=0.01)


def expressions(depth):
    leaves = st.sampled_from(["A", "B", "C", "2", "1.5"])
    if not depth:
        return leaves
    inner = expressions(depth - 1)
    forms = ["({} + {})", "({} - {})", "({} * {})", "min({}, {})", "({} / (1 + abs({})))"]
    forms += ["({} mod (1 + abs({})))", "({} // (1 + abs({})))", "round({} - {})", "({} ** 2 - {})"]
    return leaves | st.builds(str.format, st.sampled_from(forms), inner, inner)


@pytest.mark.slow
@settings(max_examples=25)
@example("min(A, B)", "N is {}")
@given(expressions(2), st.sampled_from(["N is {}", "N =:= {}", "N < {}", "M is {}, M \\= N"]))
def test_arithmetic_on_open_numbers_gives_the_exact_answer_or_gives_way(expression, goal):
    text = TOTAL + f"q(X, Y, Z, N) :- digit(X, A), digit(Y, B), digit(Z, C), {goal.format(expression)}."
    x, queries = distributions(3, 4), [f"q(x(0), x(1), x(2), {label})" for label in (0, 2, 2.0, 1.5)]
    layer = layer_of(text, networks={"net": nn.Identity()}, approximate=True).double()
    layer._planner._recipes = lambda *asked: (
        each for each in Planner._recipes(layer._planner, *asked) if each.method is not Method.TRIAL_CIRCUIT
    )
    expected = layer_of(text, networks={"net": nn.Identity()}).double().solve(queries, x=x)
    torch.testing.assert_close(layer.solve(queries, x=x).exp(), expected.exp())


@pytest.mark.parametrize(
    ("comparison", "digits"),
    [("6 / A > 2", [1, 2]), ("6 // A =\\= 3", [1, 3]), ("log(A) < 1", [1, 2]), ("sqrt(A - 2) =\\= 1", [2])],
)
def test_no_comparison_holds_of_an_open_number_that_has_no_value(comparison, digits):
    layer, x = estimating(TOTAL + f"q(X) :- digit(X, A), {comparison}.", METHODS[0]), distributions(1, 4)
    assert layer.solve(["q(x(0))"], x=x).exp().item() == pytest.approx(x[0, digits].sum().item())


@pytest.mark.slow
def test_a_recursion_that_counts_an_open_number_down_gives_way_within_the_budget():
    rules = """0.5::heads(_). tosses(0). tosses(K) :- K > 0, heads(K), J is K - 1, tosses(J).
    q(X, N) :- nonvar(N), digit(X, K), tosses(K)."""
    layer = layer_of(TOTAL + rules, networks={"net": nn.Identity()}, approximate=True, max_steps=200_000)
    result = layer.solve(["q(x(0), 1)"], x=torch.full((1, 4), 0.25))
    assert result.exp().item() == pytest.approx((1 + 1 / 2 + 1 / 4 + 1 / 8) / 4)


@pytest.mark.parametrize("device", DEVICES)
def test_three_digit_sums_need_no_carry_rules_and_one_pass_of_the_network(device):
    shown = torch.tensor([4, 7, 2, 3, 8, 9])
    x = (torch.randn(6, 10) + 6 * one_hot(shown, 10)).double().softmax(1).to(device)
    numbers = torch.einsum("ni,nj,nk->nijk", *x.view(2, 3, 10).unbind(1)).reshape(2, 1, 1000)
    exact = convolved(*numbers)[0, 861].item()
    network, sides = Counting(), f"{listed(range(3))}, {listed(range(3, 6))}"
    layer = layer_of(NUMBERS, networks={"net": network}, approximate=True, max_steps=20_000).to(device)

    assert layer.solve([f"add({sides}, 861)"], x=x).exp().item() == pytest.approx(exact, rel=1e-3)
    (found,) = layer.solve([f"add({sides}, Sum)"], x=x)
    assert found.best == {"Sum": 861}
    assert found[f"add({sides}, 861)"].exp().item() == pytest.approx(exact, rel=0.01)
    assert network.sizes == [6, 6]


def test_a_layer_whose_query_has_no_circuit_is_called_as_usual():
    query = "add([a(0), a(1), a(2)], [b(0), b(1), b(2)], Sum)"
    layer = layer_of(NUMBERS, query, networks={"net": nn.Identity()}, approximate=True, max_steps=20_000)
    a, b = one_hot(torch.tensor([[[1, 2, 3], [9, 9, 9]], [[4, 5, 6], [0, 0, 1]]]), 10).float()

    assert layer(a=a, b=b, Sum=torch.tensor([579, 999])).tolist() == pytest.approx([0, -100], abs=1e-6)
    with pytest.raises(DataError, match="too many answers to list"):
        layer(a=a, b=b)


@pytest.mark.parametrize("device", DEVICES)
def test_a_long_list_is_sorted_in_its_likeliest_world(device):
    networks = {"net": lambda a, b: 0.0001 + 0.9998 * (a < b)}
    layer = layer_of(SORTING, networks=networks, approximate=True, max_steps=8000).to(device)
    items = random.Random(0).sample(range(100), 14)
    assert layer.solve([f"sorted({items}, Sorted)"])[0].best == {"Sorted": sorted(items)}


def test_an_input_that_only_some_runs_meet_is_read_alone_and_keeps_its_gradient():
    text = (
        TOTAL
        + "next(Xs, X) :- digit(X, N), nth0(N, Xs, Other), digit(Other, 0). :- use_module(library(lists))."
    )
    network = nn.Sequential(nn.BatchNorm1d(4), nn.Softmax(-1))
    x = torch.randn(5, 4, requires_grad=True)

    estimating(text, Method.RUN, network=network).solve([f"next({listed(range(4))}, x(4))"], x=x).backward()

    assert x.grad.any(1).all()
    assert network[0].training


def test_a_query_that_has_a_small_circuit_stays_exact():
    x, query = distributions(8, 4), [f"total({listed(range(8))}, 11)"]
    layers = (
        layer_of(TOTAL, networks={"net": nn.Identity()}, approximate=a, samples=1) for a in (True, False)
    )
    torch.testing.assert_close(*(layer.solve(query, x=x) for layer in layers))


@each_method
def test_torchs_seed_repeats_an_estimate(method):
    layer, x, results = estimating(TOTAL, method, samples=16), distributions(4, 4), []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        results.append(layer.solve([f"total({listed(range(4))}, 6)"] * 3, x=x).tolist())
    assert results[0] == results[1] != results[2]


@each_method
def test_evidence_that_no_sample_has_is_named(method):
    layer = estimating(TOTAL + "1e-12::fluke(_).", method, samples=2)
    seen = ", ".join(f"fluke({n})" for n in range(12))
    with pytest.raises(InferenceError, match=r"no sampled world has the evidence.*raise samples"):
        layer.solve(["digit(x(0), 1)"], evidence=seen, x=distributions(1, 4))


def test_the_number_of_samples_is_checked():
    with pytest.raises(SettingError, match="samples must be at least 1"):
        layer_of(TOTAL, approximate=True, samples=0)
