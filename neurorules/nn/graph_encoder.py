"""A graph network from torch-geometric, which is an optional dependency."""

from __future__ import annotations

import importlib
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from neurorules.errors import SettingError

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


class GraphEncoder(nn.Module):
    """Graph convolutions that give each node an embedding. The defaults are those of the DCR paper.

    Shapes: `x` is (nodes, features) and `edge_index` (2, edges). The output is (nodes, width).
    """

    def __init__(self, features: int, *, width: int = 40, layers: int = 4) -> None:
        super().__init__()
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
