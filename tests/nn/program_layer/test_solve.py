import copy
import importlib.util
import math
import pickle
from functools import reduce
from pathlib import Path

import pandas as pd
import pytest
import torch
from torch import nn

import neurorules as nr
from neurorules.errors import DataError, InferenceError, LimitError, ProgramError, SettingError
from neurorules.nn.program_layer import planner
from tests.nn.program_layer.programs import (
    DEVICES,
    TOTAL,
    Counting,
    convolved,
    distributions,
    layer_of,
    listed,
)

WEATHER = "0.2::rain. 0.9::wet :- rain. 0.1::wet :- \\+ rain. linked(A, B) :- edge(A, B). edge(z, z)."
HEADS = """
nn(encoder, [X], Code)::encode(X, Code).
nn(shape, [Code], Shape, [round, square])::shape(Code, Shape).
nn(same, [First, Second])::same(First, Second).
round_twins(A, B) :- encode(A, First), encode(B, Second), shape(First, round), same(First, Second).
"""


def totals(network=None, **settings):
    return layer_of(TOTAL, networks={"net": network or nn.Identity()}, **settings)


def sum_of(rows):
    return reduce(convolved, rows[:, None])[0]


@pytest.fixture
def compiled(monkeypatch):
    """The goal of each circuit that is compiled."""
    goals, make = [], planner.CircuitPlan

    def noting(program, questions, *others, **settings):
        goals.append(str(questions.queries[0]))
        return make(program, questions, *others, **settings)

    monkeypatch.setattr(planner, "CircuitPlan", noting)
    return goals


@pytest.mark.parametrize("device", DEVICES)
def test_lists_of_any_length_get_the_convolution_and_its_gradient_from_one_pass(device):
    network, x = Counting(), distributions(7, 4).to(device).requires_grad_()
    examples = [([0, 1], 3), ([2, 3, 4], 7), ([5], 2), ([4, 0], 1), ([1, 5, 2], 0), ([3, 2], 6)]

    result = totals(network).to(device).solve([f"total({listed(xs)}, {n})" for xs, n in examples], x=x)

    expected = torch.stack([sum_of(x[xs])[n] for xs, n in examples]).log()
    torch.testing.assert_close(result, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), x) for each in (result, expected)))
    assert network.sizes == [6]


@pytest.mark.parametrize("device", DEVICES)
def test_what_is_read_moves_to_the_layers_device(device):
    layer = totals(nn.Sequential(nn.Linear(2, 4), nn.Softmax(-1)))
    x, queries = torch.rand(3, 2), ["total([x(0), x(2)], 3)", "total([y(1)], 2)"]
    expected = layer.solve(queries, x=x, y=x)
    torch.testing.assert_close(layer.to(device).solve(queries, x=x, y=list(x.numpy())), expected.to(device))


def test_an_item_that_is_named_twice_is_read_once():
    x = distributions(2, 4)
    result = totals().solve(
        ["total([x(1), x(1)], 4)", "total([x(1), x(1)], 3)", "total([x(0), x(1)], 9)"], x=x
    )
    assert result.exp().tolist() == pytest.approx([x[1, 2].item(), 0, 0])


def test_queries_of_one_shape_share_a_circuit_whatever_their_labels(compiled):
    layer, x = totals(), distributions(60, 4)
    for start in (0, 30):
        layer.solve([f"total([x({n}), x({n + 1})], {n % 7})" for n in range(start, start + 29)], x=x)
    assert compiled == ["total([x(0), x(1)], 0)", "total([x(0), x(1)], _Label)"]


def test_the_cache_drops_old_circuits_and_answers_stay_right(compiled, monkeypatch):
    monkeypatch.setattr(planner, "_CACHE_UNITS", 1000)
    layer = layer_of("0.5::heads(_). twice(N, _) :- heads(N), M is N + 1, heads(M).")
    for number in (*range(20), 19, 0):
        assert layer.solve([f"twice({number}, a)"]).exp().item() == pytest.approx(0.25)
    assert compiled[19:] == ["twice(19, a)", "twice(0, a)"]


def test_a_call_that_overflows_the_cache_compiles_again_only_what_was_dropped(compiled, monkeypatch):
    monkeypatch.setattr(planner, "_CACHE_UNITS", 1000)
    result = layer_of("P::chance(N, _) :- P is 1 / N.").solve([f"chance({n}, [])" for n in range(1, 11)])
    assert result.exp().tolist() == pytest.approx([1 / n for n in range(1, 11)])
    assert compiled[10:] == ["chance(1, [])", "chance(2, [])"]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("q(X, L) :- \\+ digit(X, L).", [0.9, 0.8, 0.7]),
        ("q(X, L) :- L \\= D, digit(X, D).", [0, 0, 0]),
        ("q(X, L) :- nonvar(L), digit(X, L).", [0.1, 0.2, 0.3]),
        ("q(X, L) :- digit(X, D), D > L.", [0.9, 0.7, 0.4]),
        ("q(X, _) :- digit(X, 3). q(X, 1) :- digit(X, 0).", [0.4, 0.5, 0.4]),
        ("q(X, L) :- digit(X, D), L is D / 1.", [0, 0, 0]),
    ],
)
@pytest.mark.parametrize("approximate", [False, True])
def test_a_label_is_left_open_only_where_that_changes_no_answer(rules, expected, approximate):
    layer = layer_of(TOTAL + rules, networks={"net": nn.Identity()}, approximate=approximate)
    result = layer.solve([f"q(x(0), {label})" for label in range(3)], x=torch.tensor([[0.1, 0.2, 0.3, 0.4]]))
    assert result.exp().tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "rule",
    [
        "first(x(I), x(J)) :- I < J, on(x(I)).",
        "first(A, B) :- A @< B, on(A).",
        "first(A, B) :- arg(1, A, I), arg(1, B, J), I < J, on(A).",
        "first(A, B) :- sort([A, B], [A, _]), on(A).",
    ],
)
def test_a_program_that_looks_at_an_index_sees_the_true_one(rule):
    layer = layer_of(f"nn(net, [X])::on(X). {rule}", networks={"net": nn.Identity()})
    result = layer.solve(["first(x(1), x(2))", "first(x(2), x(1))"], x=torch.tensor([0.1, 0.2, 0.3]))
    assert result.exp().tolist() == pytest.approx([0.2, 0])


def test_an_open_query_gives_each_answer_likeliest_first():
    x = distributions(5, 4)
    queries = ["total([x(4), x(2)], Sum)", "(member(Item, [x(3), x(1)]), digit(Item, 0))", "digit(x(0), 1)"]

    sums, items, ground = totals().solve(queries, x=x)

    expected = sum_of(x[[4, 2]])
    assert list(sums) == [f"total([x(4), x(2)], {n})" for n in expected.argsort(descending=True).tolist()]
    assert sums.best == {"Sum": expected.argmax().item()}
    assert sums["total([x(4),x(2)],5)"].exp().item() == pytest.approx(expected[5].item())
    assert items.best == {"Item": "x(3)" if x[3, 0] > x[1, 0] else "x(1)"}
    assert ground["digit(x(0), 1)"].exp().item() == pytest.approx(x[0, 1].item())


def test_an_open_query_may_have_no_answer():
    (found,) = layer_of(WEATHER).solve(["linked(a, Other)"])
    assert (dict(found), found.best) == ({}, None)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_every_query_trains_the_same_parameters(device):
    layer = layer_of("t(0.5)::heads(_). all([]). all([C|Cs]) :- heads(C), all(Cs).").to(device)
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.1)
    for _ in range(100):
        optimiser.zero_grad()
        (-layer.solve(["all([a])", "all([a, b, c])", "\\+ heads(d)"]).sum()).backward()
        optimiser.step()
    assert layer.trained_program().clauses[0].heads[0].probability.value == pytest.approx(0.8, abs=0.01)


def test_a_key_that_the_program_does_not_give_is_named():
    layer = layer_of("coin(a). t(_, C)::up(C) :- coin(C).")
    assert layer.solve(["up(a)"]).exp().item() == pytest.approx(0.5)
    with pytest.raises(ProgramError, match=r"no parameter for up\(b\)"):
        layer.solve(["up(b)"], facts="coin(b).")


def test_facts_and_evidence_hold_for_their_own_example_alone():
    result = layer_of(WEATHER).solve(
        ["rain", "rain", "rain", "linked(a, b)", "linked(a, b)", "wet"],
        facts=[None, None, None, "0.3::edge(a, b).", None, "rain."],
        evidence=["wet", {"wet": False}, None, None, None, None],
    )
    assert result.exp().tolist() == pytest.approx([0.18 / 0.26, 0.02 / 0.74, 0.2, 0.3, 0, 0.9])


def test_facts_and_evidence_may_come_from_a_table_with_gaps():
    table = pd.DataFrame({"query": "rain", "facts": ["", "0.5::rain.", ""], "wet": [1, math.nan, 0]})
    seen = table[["wet"]].to_dict("records")
    result = layer_of(WEATHER).solve(table["query"], facts=table["facts"], evidence=seen)
    assert result.exp().tolist() == pytest.approx([0.18 / 0.26, 0.6, 0.02 / 0.74])


def test_evidence_may_speak_of_tensors():
    x = distributions(4, 4)
    result = totals().solve(["digit(x(3), 1)"], evidence=["total([x(0), x(3)], 2)"], x=x)
    assert result.exp().item() == pytest.approx((x[3, 1] * x[0, 1] / sum_of(x[[0, 3]])[2]).item())


@pytest.mark.parametrize("device", DEVICES)
def test_one_encoder_feeds_several_heads(device):
    counting = Counting()
    encoder = nn.Sequential(counting, nn.Linear(3, 2))
    networks = {"encoder": encoder, "shape": nn.Softmax(-1), "same": lambda a, b: (a * b).sum(1).sigmoid()}
    layer, x = (
        layer_of(HEADS, "round_twins(a, b)", networks=networks).to(device),
        torch.randn(3, 3).to(device),
    )
    first, second = encoder[1](x[:2]), encoder[1](x[1:])
    expected = (first.softmax(1)[:, 0] * networks["same"](first, second)).log()

    for result in (
        layer.solve(["round_twins(x(0), x(1))", "round_twins(x(1), x(2))"], x=x),
        layer(a=x[:2], b=x[1:])[:, 0],
    ):
        torch.testing.assert_close(result, expected)
        torch.testing.assert_close(
            *(torch.autograd.grad(r.sum(), encoder[1].weight, retain_graph=True) for r in (result, expected))
        )
    assert counting.sizes == [3, 4]


def test_a_network_gets_text_as_a_list_of_strings():
    networks = {"net": lambda texts: torch.tensor([len(text) / 10 for text in texts])}
    layer = layer_of("nn(net, [Text])::long(Text).", networks=networks)
    result = layer.solve(['long("x(7)")', 'long("x(8), a")', "long(x(0))"], x=["ab"])
    assert result.exp().tolist() == pytest.approx([0.4, 0.7, 0.2])


@pytest.mark.parametrize("rules", ["", "name(x(Name), Name)."])
def test_a_source_may_be_read_by_name(rules):
    rows = distributions(3, 4)
    x = {"1, (a).png": rows[0], 'b\\"c".png': rows[1], "folder": rows}
    items = r'[tensor(x("1, (a).png")), x("b\\\"c\".png"), x("folder", 2)]'
    (found,) = layer_of(TOTAL + rules, networks={"net": nn.Identity()}).solve([f"total({items}, Sum)"], x=x)
    assert found[f"total({items}, 4)"].exp().item() == pytest.approx(sum_of(rows)[4].item())


def test_items_of_different_shapes_may_share_a_network():
    layer = layer_of("nn(net, [X])::on(X).", networks={"net": lambda inputs: inputs.sum(1)})
    x = [torch.full((size,), 0.1) for size in (2, 3, 2)]
    assert layer.solve(["on(x(1))", "on(tensor(x(0)))", "on(x(2))"], x=x).exp().tolist() == pytest.approx(
        [0.3, 0.2, 0.2]
    )


def test_queries_that_need_no_network_have_a_zero_gradient():
    x = distributions(1, 4).requires_grad_()
    result = totals().solve(["total([x(0)], 70)", "total([], 0)"], x=x)
    assert result.tolist() == [-math.inf, 0]
    assert not torch.autograd.grad(result.sum(), x)[0].any()


def test_a_circuit_first_used_in_inference_mode_can_still_train():
    layer, x = totals(), distributions(1, 4)
    with torch.inference_mode():
        layer.solve(["digit(x(0), 2)"], x=x)
    layer.solve(["digit(x(0), 2)"], x=x.requires_grad_()).backward()
    assert x.grad[0, 2].item() == pytest.approx(1 / x[0, 2].item())


def test_no_queries_give_no_results():
    assert totals().solve([], x=distributions(2, 4)).shape == (0,)


def test_a_layer_that_has_solved_can_be_copied_and_pickled():
    layer, x = totals(approximate=True, max_steps=400), torch.eye(4)
    query = [f"total({listed(range(4))}, Sum)"]
    layer.solve(query, x=x)
    for other in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert other.solve(query, x=x)[0].best == {"Sum": 6}


@pytest.mark.parametrize(
    ("queries", "settings", "error", "message"),
    [
        (["digit(x(0), 1)", "total([x(1), 2)"], {}, ProgramError, r"<query 1>(.|\n)*total\(\[x\(1\), 2\)"),
        (["digit(x(0), 1)"], {"facts": ["a :- ."]}, ProgramError, "<facts 0>"),
        (["digit(x(0), 1)"], {"evidence": "digit(x(1), 1"}, ProgramError, "<evidence>:1:6"),
        (["totl([x(0)], 1)"], {}, ProgramError, "did you mean total/2"),
        (["digit(x(2), 1)"], {}, DataError, r"reads x\(2\), but x has no such item"),
        (["digit(x(-1), 1)"], {}, DataError, r"reads x\(-1\), but x has no such item"),
        (["digit(y(0), 1)"], {}, DataError, "no tensor is called y"),
        (['digit(x("a"), 1)'], {}, DataError, r'reads x\("a"\), but x has no such item'),
        ([f"total([], {torch.tensor([3])})"], {}, SettingError, r"has tensor\(\[3\]\) in its text"),
        (["a"], {"evidence": {"a": "false"}}, SettingError, "True, False or None, not 'false'"),
        (["a"], {"evidence": {"a": 0.3}}, SettingError, "True, False or None, not 0.3"),
        ([7], {}, SettingError, "a query is text"),
        (["digit(x(0), 1)"], {"evidence": ["a", "b"]}, SettingError, "1 queries, but evidence has 2"),
        (["a"], {"facts": "t(_)::a."}, SettingError, "put what is learned in the program"),
        (["digit(x(0), 1)"] * 2, {"evidence": [None, "total([x(1)], 9)"]}, InferenceError, "in example 1"),
    ],
)
def test_a_mistake_is_named(queries, settings, error, message):
    with pytest.raises(error, match=message):
        totals().solve(queries, x=distributions(2, 4), **settings)


def test_a_query_past_the_budget_points_to_an_estimate():
    with pytest.raises(LimitError, match="approximate=True"):
        totals(max_steps=200).solve([f"total({listed(range(6))}, 5)"], x=distributions(6, 4))


@pytest.mark.slow
def test_deepproblogs_own_programs_load_and_its_word_problems_are_answered():
    if (package := importlib.util.find_spec("deepproblog")) is None:
        pytest.skip("DeepProbLog is not installed")
    programs = {path.name: nr.load(path) for path in Path(package.origin).parent.glob("examples/**/*.pl")}
    sizes = {"nn_permute": 6, "nn_op1": 4, "nn_swap": 2, "nn_op2": 4}
    heads = {name: lambda code, n=n: code.new_full((len(code), n), 1 / n) for name, n in sizes.items()}
    layer = nr.nn.ProgramLayer(programs["wap.pl"], networks={"rnn": lambda t: torch.ones(len(t)), **heads})
    # Only two products give 385, in each of the 6 orders, swapped or not.
    assert layer.solve(['wap("Some words .", 5, 7, 11, 385)']).item() == pytest.approx(math.log(1 / 16))
