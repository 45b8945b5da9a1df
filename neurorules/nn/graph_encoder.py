"""A graph network from torch-geometric, which is an optional dependency."""

from __future__ import annotations

import importlib
import sys
import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError

_HEAD_WIDTH = 10


def graphs_extra(module: str) -> Any:
    if loaded := sys.modules.get(module):
        return loaded
    try:
        with warnings.catch_warnings():
            # torch-geometric's import uses parts of torch that are on their way out.
            warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
            return importlib.import_module(module)
    except ImportError:
        raise SettingError(
            'working with graphs needs an extra. In the neurorules folder, run: pip install ".[graphs]"'
        ) from None


def graph_batch(graphs: Sequence[Any], device: torch.device) -> Any:
    return graphs_extra("torch_geometric.data").Batch.from_data_list(graphs).to(device)


def split_graphs(nodes: Any, edge_index: Any, batch: Any) -> list[Any]:
    """The graphs of a torch-geometric `Batch`, from its `x`, `edge_index` and `batch` as arrays."""
    nodes, edges, owners = np.asarray(nodes), np.asarray(edge_index), np.asarray(batch)
    if nodes.ndim != 2 or nodes.dtype.kind not in "biuf":
        raise DataError(f"the inputs of graphs must be numbers of shape (nodes, features), not {nodes.shape}")
    is_numbering = owners.shape == nodes.shape[:1] and owners.dtype.kind in "iu" and len(owners) > 0
    if not is_numbering or owners[0] != 0 or not np.isin(np.diff(owners), (0, 1)).all():
        raise DataError("batch must give each node's graph, counted from 0, graph after graph")
    is_pairs = edges.ndim == 2 and len(edges) == 2 and edges.dtype.kind in "iu"
    if not is_pairs or ((edges < 0) | (edges >= len(nodes))).any() or np.diff(owners[edges], axis=0).any():
        raise DataError("edge_index must have shape (2, edges), and join nodes of one graph, counted from 0")
    edges = edges[:, np.argsort(owners[edges[0]], kind="stable")].astype(np.int64)
    graphs, data = np.arange(owners[-1] + 2), graphs_extra("torch_geometric.data")
    node_bounds, edge_bounds = (pairwise(np.searchsorted(of, graphs)) for of in (owners, owners[edges[0]]))
    return [
        data.Data(
            x=torch.tensor(nodes[first:last]).float(), edge_index=torch.tensor(edges[:, start:end] - first)
        )
        for (first, last), (start, end) in zip(node_bounds, edge_bounds, strict=True)
    ]


class GraphEncoder(nn.Module):
    """Graph convolutions that give each node an embedding. The defaults are those of the DCR paper.

    Shapes: `x` is (nodes, features) and `edge_index` (2, edges). The output is (nodes, width).
    """

    def __init__(self, features: int, *, width: int = 40, layers: int = 4) -> None:
        super().__init__()
        self.features, self.width = features, width
        convolution = graphs_extra("torch_geometric.nn").GraphConv
        self.layers = nn.ModuleList(convolution(size, width) for size in (features, *[width] * (layers - 1)))

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        for layer in self.layers:
            x = nn.functional.leaky_relu(layer(x, edge_index))
        return x


class GraphClassifier(nn.Module):
    """The mean of an encoder's node embeddings, read by a small head. It takes a torch-geometric `Batch`."""

    def __init__(self, encoder: nn.Module, width: int, outputs: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.width = width
        self.outputs = outputs
        self.head = nn.Sequential(
            nn.Linear(width, _HEAD_WIDTH), nn.LeakyReLU(), nn.Linear(_HEAD_WIDTH, outputs)
        )

    def forward(self, graphs: Any) -> Tensor:
        nodes = self.encoder(graphs.x, graphs.edge_index)
        return self.head(graphs_extra("torch_geometric.nn").global_mean_pool(nodes, graphs.batch))


class Nodes(NamedTuple):
    """The nodes of a batch of graphs. `owners` says which graph each is in."""

    embeddings: Tensor
    owners: Tensor
    concepts: Tensor
    distances: Tensor


class ClusterEncoder(nn.Module):
    """A graph's concepts from the clusters of its node embeddings. It takes a torch-geometric `Batch`.

    The output is (graphs, clusters, 2 × width + 1): for each cluster, the graph's node nearest to its centre
    or else zero, the mean of all the graph's nodes, and 1 or -1 for whether it has a node in the cluster.
    """

    frozen = True

    def __init__(self, encoder: nn.Module, centres: Tensor) -> None:
        super().__init__()
        self.encoder = encoder
        self.centres: Tensor
        self.register_buffer("centres", centres)

    def forward(self, graphs: Any) -> Tensor:
        return _per_graph(self.nodes(graphs), len(self.centres)).to(graphs.x.device)

    @torch.no_grad()
    def nodes(self, graphs: Any) -> Nodes:
        try:
            embeddings = self.encoder.eval()(graphs.x.float(), graphs.edge_index).cpu()
        except (AttributeError, RuntimeError, IndexError) as error:
            raise DataError(
                f"inputs must be graphs like those that the model learned from: {error}"
            ) from None
        distances, concepts = torch.cdist(embeddings, self.centres.cpu()).min(dim=1)
        return Nodes(embeddings, graphs.batch.cpu(), concepts, distances)


def _per_graph(nodes: Nodes, count: int) -> Tensor:
    graphs, width = int(nodes.owners[-1]) + 1, nodes.embeddings.shape[1]
    by_distance = nodes.distances.argsort(stable=True)
    cells, first = np.unique((nodes.owners * count + nodes.concepts)[by_distance].numpy(), return_index=True)
    nearest, truths = torch.zeros(graphs * count, width), torch.zeros(graphs * count, 1)
    nearest[cells], truths[cells] = nodes.embeddings[by_distance[first]], 1
    means = (
        torch.zeros(graphs, width).index_add(0, nodes.owners, nodes.embeddings)
        / nodes.owners.bincount()[:, None]
    )
    embeddings = torch.cat([nearest, means.repeat_interleave(count, dim=0), 2 * truths - 1], dim=1)
    return embeddings.view(graphs, count, -1)
