"""Concepts for graphs with no concept labels: clusters of a graph network's node embeddings.

The method is GCExplainer (Magister et al. 2021), as Barbiero et al. use it on Mutagenicity.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.files import PathLike
from neurorules.language.vocabulary import Value
from neurorules.learn.concepts.examples import read_targets
from neurorules.learn.concepts.motifs import Motif, check_graphs, describe, draw_motifs
from neurorules.learn.run import Run, require_count
from neurorules.learn.training.checkpoint import Checkpoint
from neurorules.learn.training.loop import EarlyStopping, Schedule, hold_out, seeded, settings_from
from neurorules.models.concepts.arguments import checked_names
from neurorules.nn.devices import as_device, device_of
from neurorules.nn.graph_encoder import ClusterEncoder, GraphClassifier, GraphEncoder, Nodes, graph_batch

_BATCH = 256
_MOST_CLUSTERED = 50_000


@dataclass(frozen=True, eq=False)
class GraphConcepts:
    """What `learn_graph_concepts` returns. A concept is true of a graph that has a node in its cluster."""

    network: GraphClassifier = field(repr=False)
    class_names: tuple[Value, ...] | None
    centres: Tensor = field(repr=False)
    features: int
    motifs: tuple[Motif, ...] = field(default=(), repr=False)

    @property
    def concept_names(self) -> list[str]:
        return [motif.name for motif in self.motifs]

    def encode(self, graphs: Sequence[Any], *, context: bool = True) -> tuple[Tensor, Tensor]:
        """Embeddings and truths, as `learn_reasoner` takes them.

        The paper's embedding, with `context=False`, is that of the graph's node nearest to the cluster's
        centre, or zero where there is none. The context adds the mean of all its nodes, and the truth.
        """
        count, width = self.centres.shape
        parts = map(self._clusters, self._batches(graphs))
        embeddings = torch.cat([torch.empty(0, count, 2 * width + 1), *(part.cpu() for part in parts)])
        return embeddings if context else embeddings[..., :width].contiguous(), (embeddings[..., -1] + 1) / 2

    def node_concepts(self, graphs: Sequence[Any]) -> np.ndarray:
        """The concept of each node, graph after graph."""
        return torch.cat(
            [torch.empty(0, dtype=torch.long), *(n.concepts for n in self._nodes(graphs))]
        ).numpy()

    @torch.no_grad()
    def head_probabilities(self, graphs: Sequence[Any]) -> np.ndarray:
        """What the graph network's own head says, with no concepts: shape (graphs, outputs)."""
        none = torch.empty(0, self.network.outputs)
        scores = torch.cat([none, *(self.network(batch).cpu() for batch in self._batches(graphs))])
        return (scores.sigmoid() if self.class_names is None else scores.softmax(dim=1)).numpy()

    def draw(self, path: PathLike) -> None:
        """Draw each concept's typical subgraph in one picture, a `.png`, `.svg` or `.pdf` file."""
        draw_motifs(self.motifs, path)

    def _batches(self, graphs: Sequence[Any]) -> Iterator[Any]:
        graphs = check_graphs(graphs, self.features)
        for start in range(0, len(graphs), _BATCH):
            yield graph_batch(graphs[start : start + _BATCH], device_of(self.network))

    def _nodes(self, graphs: Sequence[Any]) -> Iterator[Nodes]:
        return map(self._clusters.nodes, self._batches(graphs))

    @property
    def _clusters(self) -> ClusterEncoder:
        return ClusterEncoder(self.network.encoder, self.centres)


def learn_graph_concepts(
    graphs: Sequence[Any],
    labels: Any,
    *,
    concepts: int = 30,
    encoder: nn.Module | None = None,
    node_names: Sequence[str] | None = None,
    epochs: int = 40,
    patience: int = 6,
    batch_size: int = 64,
    learning_rate: float = 5e-3,
    validation: float = 0.125,
    device: str | torch.device | None = None,
    checkpoint: PathLike | None = None,
    seed: int = 0,
    progress: bool = True,
) -> GraphConcepts:
    """Train a graph network on the labels, then cluster its node embeddings into `concepts` by k-means.

    Each graph is a torch-geometric `Data` with `x` and `edge_index`. `encoder(x, edge_index)` gives
    (nodes, width); the default is the paper's four graph convolutions. Where `x` is one-hot, `node_names`
    names its columns, and the concepts are named after their nodes. It needs the `graphs` extra.
    """
    require_count("concepts", concepts, 1)
    schedule, run = settings_from(Schedule, locals()), Run(seed=seed, progress=progress)
    graphs, where = check_graphs(graphs), as_device(device)
    targets = read_targets(labels, len(graphs)).to(where)
    features = graphs[0].x.shape[1]
    names = None if node_names is None else checked_names("node_names", node_names, features, "")
    with seeded(seed, where):
        split = hold_out(len(graphs), validation)
        encoder = (GraphEncoder(features) if encoder is None else encoder).to(where)
        width = _width(encoder, graph_batch(graphs[:2], where))
        network = GraphClassifier(encoder, width, targets.outputs).to(where)
        sizes = torch.tensor([(graph.num_nodes, graph.num_edges) for graph in graphs])
        saved = Checkpoint(checkpoint, sizes, targets.values, network, schedule, seed)

        def loss_of(batch: Tensor) -> Tensor:
            return targets.score_loss(network(graph_batch([graphs[i] for i in batch.tolist()], where)), batch)

        EarlyStopping(schedule, split, run, saved).train("Training the graph network", network, loss_of)
        found = GraphConcepts(network, targets.classes, torch.zeros(1, network.width), features)
        nodes = torch.cat([nodes.embeddings for nodes in found._nodes(graphs)])
        found = replace(found, centres=_centres(nodes, concepts, seed))
    distances, members = torch.cdist(nodes, found.centres).min(dim=1)
    return replace(found, motifs=describe(graphs, members.numpy(), distances.numpy(), names))


@torch.no_grad()
def _width(encoder: nn.Module, batch: Any) -> int:
    embeddings = encoder.eval()(batch.x.float(), batch.edge_index)
    if not isinstance(embeddings, Tensor) or embeddings.dim() != 2 or len(embeddings) != len(batch.x):
        raise DataError("encoder(x, edge_index) must give a tensor of shape (nodes, width)")
    return embeddings.shape[1]


def _centres(nodes: Tensor, count: int, seed: int) -> Tensor:
    sample = nodes[torch.randperm(len(nodes))[:_MOST_CLUSTERED]]
    # Nodes with equal surroundings have embeddings that differ only by rounding.
    if (distinct := len(np.unique(sample.numpy().round(3), axis=0))) < count:
        raise SettingError(f"concepts is {count}, but the network tells only {distinct} kinds of node apart")
    centres = torch.from_numpy(
        KMeans(count, n_init=3, random_state=seed % 2**32).fit(sample.numpy()).cluster_centers_
    )
    members = Counter(torch.cdist(nodes, centres).argmin(dim=1).tolist())
    return centres[[cluster for cluster, _ in members.most_common()]]
