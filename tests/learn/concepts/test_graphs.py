import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

import neurorules as nr
from neurorules.errors import DataError, SettingError
from neurorules.nn.graph_encoder import graphs_extra

pytestmark = pytest.mark.slow

Data = graphs_extra("torch_geometric.data").Data
NAMES = ["C", "N", "$<O>$"]


def chain(kinds):
    steps = torch.arange(len(kinds) - 1)
    edges = torch.stack([steps, steps + 1])
    return Data(x=torch.eye(3)[kinds], edge_index=torch.cat([edges, edges.flip(0)], dim=1))


@pytest.fixture(scope="module")
def planted():
    """Chains of C. A chain is active if it has an N with an O beside it; the others have them apart."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=200)
    graphs = [chain([0] * rng.integers(1, 5) + [1] + [0] * 2 * (1 - label) + [2]) for label in labels]
    return graphs, labels, nr.learn_graph_concepts(graphs, labels, concepts=8, node_names=NAMES, epochs=6)


def test_rules_over_discovered_concepts_find_a_planted_group(planted):
    graphs, labels, found = planted
    assert (found.head_probabilities(graphs).argmax(axis=1) == labels).all()
    encoded = found.encode(graphs)
    reasoner = nr.learn_reasoner(*encoded, labels, epochs=8)
    summary = nr.explain_reasoner(reasoner, *encoded, labels, concept_names=found.concept_names).summary()
    assert summary.accuracy == summary.network_accuracy == 1


def test_a_concepts_embedding_is_that_of_its_nearest_node(planted):
    graphs, _, found = planted
    embeddings, truths = found.encode(graphs[:5], context=False)
    for graph, own, true in zip(graphs, embeddings, truths, strict=False):
        nodes = found.network.encoder(graph.x, graph.edge_index).detach()
        distances = (nodes[:, None] - found.centres).norm(dim=-1)
        for k in range(8):
            members = (distances.argmin(dim=1) == k).nonzero()[:, 0]
            expected = nodes[members[distances[members, k].argmin()]] if len(members) else torch.zeros(40)
            assert true[k] == bool(len(members))
            torch.testing.assert_close(own[k], expected, atol=1e-4, rtol=1e-4)


def test_a_motif_is_a_real_node_of_its_cluster(planted):
    graphs, _, found = planted
    assert [motif.nodes for motif in found.motifs] == np.bincount(found.node_concepts(graphs)).tolist()
    for motif in found.motifs:
        neighbours = sorted(motif.kinds[b] for a, b in motif.edges if a == 0)
        assert motif.pattern == f"{motif.kinds[0]}({','.join(neighbours)})"


def test_the_drawing_keeps_names_as_text(planted, tmp_path):
    found = planted[2]
    with graphs_extra("matplotlib").rc_context({"svg.fonttype": "none"}):
        found.draw(tmp_path / "concepts.svg")
    assert {*found.concept_names, "$<O>$"} <= set(
        ElementTree.parse(tmp_path / "concepts.svg").getroot().itertext()
    )
    with pytest.raises(SettingError, match=r"\.png, \.svg or \.pdf"):
        found.draw(tmp_path / "concepts.txt")


def test_no_graphs_and_a_graph_with_no_edges_are_encoded(planted):
    found = planted[2]
    assert [part.shape for part in found.encode([])] == [(0, 8, 81), (0, 8)]
    assert found.encode([chain([0])])[1].sum() == 1


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (Data(x=torch.ones(2, 4), edge_index=torch.zeros(2, 0).long()), r"graphs\[1\].x .* \(nodes, 3\)"),
        (Data(x=torch.full((2, 3), torch.nan)), "NaN"),
        (Data(x=torch.ones(2, 3)), r"shape \(2, edges\)"),
        (Data(x=torch.ones(2, 3), edge_index=torch.tensor([[0], [2]])), "2 nodes from 0"),
    ],
)
def test_a_bad_graph_is_named(planted, graph, message):
    with pytest.raises(DataError, match=message):
        planted[2].encode([chain([0, 1]), graph])


def test_more_concepts_than_kinds_of_node_are_refused():
    with pytest.raises(SettingError, match="only 2 kinds of node"):
        nr.learn_graph_concepts([chain([0]), chain([1])] * 4, [0, 1] * 4, epochs=1)


def test_graphs_with_concept_labels_go_to_the_users_encoder(planted):
    class Pooled(torch.nn.Linear):
        def forward(self, batch):
            return super().forward(torch.zeros(len(batch), 3).index_add(0, batch.batch, batch.x))

    graphs = planted[0]
    long = np.array([graph.num_nodes > 5 for graph in graphs])
    torch.manual_seed(0)
    model = nr.learn_concepts(
        graphs, np.column_stack([long, ~long]), long, encoder=Pooled(3, 16), epochs=25, learning_rate=0.02
    )
    assert (model.predict(graphs) == long).all()


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_geometric.data", None)
    with pytest.raises(nr.NeurorulesError, match=r'pip install "\.\[graphs\]"'):
        nr.learn_graph_concepts([], [])
