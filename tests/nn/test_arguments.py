import pytest
import torch
from hypothesis import given, settings
from torch import nn

from neurorules import parse, predict
from neurorules.argumentation.parts import Semantics
from neurorules.argumentation.solver import query_graph
from neurorules.errors import DataError, SettingError, UnsupportedError
from neurorules.nn.arguments import ArgumentNetwork, graph_from_mlp
from tests.argumentation.graphs import DIAMOND, LOAN, graphs, reference_strengths


@settings(max_examples=50)
@given(graphs(semantics=[Semantics.MLP]))
def test_a_network_gives_its_graphs_strengths(graph):
    network, expected = ArgumentNetwork(graph), reference_strengths(graph, 8)
    outputs = network(torch.tensor([expected[name] for name in network.inputs], dtype=torch.float64))
    assert outputs.tolist() == pytest.approx([expected[name] for name in network.outputs], abs=1e-12)


def test_a_classifying_graph_maps_its_inputs_to_its_classes():
    network = ArgumentNetwork(parse(LOAN + "argument(loan(refuse), 0.5)."))
    assert (network.inputs, network.outputs) == (("older", "idle", "owner"), ("loan(refuse)", "loan(grant)"))
    expected = predict(parse(LOAN), [{"age": 50, "job": "chef", "owner": 1}]).probabilities[0, 1]
    assert network(torch.tensor([[1.0, 0.0, 1.0]]))[0].tolist() == pytest.approx([0.5, expected])


@pytest.mark.parametrize("large_bias", [0.0, 60.0, -900.0])
def test_a_sigmoid_mlp_and_its_graph_have_equal_outputs(large_bias):
    torch.manual_seed(0)
    layers = [
        nn.Linear(3, 4),
        nn.Sigmoid(),
        nn.Linear(4, 4, bias=False),
        nn.Sigmoid(),
        nn.Linear(4, 2),
        nn.Sigmoid(),
    ]
    mlp, row = nn.Sequential(*layers).double(), torch.tensor([1.0, 0.25, 0.0], dtype=torch.float64)
    with torch.no_grad():
        mlp[0].bias[0] += large_bias
        mlp[0].weight[0, 0] -= large_bias
        mlp[0].weight[1, 1] = 0
    graph = parse(str(graph_from_mlp(mlp, outputs=["no", "yes"])))
    strengths = query_graph(
        graph, base_scores=dict(zip(["x1", "x2", "x3"], row.tolist(), strict=True))
    ).strengths
    assert [strengths["no"], strengths["yes"]] == pytest.approx(mlp(row).tolist(), abs=1e-12)
    assert graph.edge_count == 35 + bool(large_bias)
    assert ArgumentNetwork(graph)(row).tolist() == pytest.approx(mlp(row).tolist(), abs=1e-12)


def test_trained_weights_go_back_into_the_graph():
    network = ArgumentNetwork(
        parse(DIAMOND + "argument(sure, 1). attacks(b, sure, 1). supports(sure, y, 0.1).")
    )
    inputs, optimiser = (
        torch.tensor([0.8, 0.3], dtype=torch.float64),
        torch.optim.Adam(network.parameters(), 0.3, weight_decay=1e-6),
    )
    for _ in range(40):
        optimiser.zero_grad()
        (-network(inputs).log().sum()).backward()
        optimiser.step()
    strengths = query_graph(network.to_graph()).strengths
    assert strengths["y"] == pytest.approx(network(inputs).item(), abs=1e-12)
    assert (strengths["y"] > 0.99, strengths["sure"]) == (True, 1)


@pytest.mark.parametrize(
    ("text", "reason"), [(":- semantics(euler).", "under euler"), ("attacks(y, a, 1).", "has a cycle")]
)
def test_a_graph_that_is_no_network_is_refused(text, reason):
    with pytest.raises(UnsupportedError, match=reason):
        ArgumentNetwork(parse(DIAMOND + text))


@pytest.mark.parametrize("inputs", [[0.5], [0.5, 1.5], [0.5, float("nan")]])
def test_inputs_must_be_base_scores(inputs):
    with pytest.raises(DataError, match="base score"):
        ArgumentNetwork(parse(DIAMOND))(torch.tensor(inputs))


@pytest.mark.parametrize("layers", [[nn.Linear(2, 2), nn.ReLU()], [nn.Linear(2, 2)], []])
def test_only_sigmoid_networks_are_graphs(layers):
    with pytest.raises(SettingError, match="followed by a Sigmoid"):
        graph_from_mlp(nn.Sequential(*layers))
