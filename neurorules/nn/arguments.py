"""Potyka's correspondence, both ways: an acyclic argument graph under `mlp` is a sigmoid network.

A base score is the sigmoid of a bias, a support is a positive weight and an attack a negative one
(*Interpreting Neural Networks as Quantitative Argumentation Frameworks*, AAAI 2021).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.parts import Argument, Edge, Semantics, class_atoms
from neurorules.errors import DataError, SettingError, UnsupportedError
from neurorules.language.syntax import Struct, Term

# Near 1, a base score cannot hold all the digits of a bias that is larger than this.
_LARGEST_BIAS = 8.0
_SMALLEST_BIAS = -600.0
# The rest of such a bias is an edge from this argument.
_ALWAYS = Argument(Struct("always"), 1.0)


class ArgumentNetwork(nn.Module):
    """A graph as a sparse multilayer perceptron with skip connections, in float64.

    It maps the base scores of `inputs`, shape (..., inputs), to the strengths of `outputs`, shape
    (..., outputs). The inputs are the arguments that no edge leads into, other than a class's. The
    outputs are the classes' arguments, or in a graph with no target those that no edge leaves.

        network = ArgumentNetwork(graph)
        network(torch.tensor([[0.8, 0.3]]))
        network.to_graph()      # with the weights as they are now
    """

    def __init__(self, graph: ArgumentGraph) -> None:
        super().__init__()
        _require_network(graph)
        self.graph = graph
        target = graph.vocabulary.target if graph.vocabulary else None
        classes: list[Term] = [
            atom for atom in (class_atoms(target) if target else ()) if atom and atom in graph.index
        ]
        spoken = {name for edge in graph.edges for name in edge.sources}
        first, *later = graph.layers or ()
        plain = [graph.arguments[graph.index[name]] for name in first]
        constant = [a.name for a in plain if a == _ALWAYS or (a.name in classes and not a.is_input)]
        order = [name for name in first if name not in constant]
        self.inputs = tuple(map(str, order))
        self.layers = nn.ModuleList()
        for names in filter(None, [constant, *later]):
            self.layers.append(_Layer(graph, names, order))
            order += names
        outputs = classes or [name for name in graph.index if name not in spoken]
        self.outputs = tuple(map(str, outputs))
        self._output_places = [order.index(name) for name in outputs]

    def forward(self, base_scores: Tensor) -> Tensor:
        if base_scores.shape[-1:] != (len(self.inputs),):
            expected = f"(..., {len(self.inputs)}), for {', '.join(self.inputs)}"
            raise DataError(f"the base scores have the shape {tuple(base_scores.shape)}, not {expected}")
        if not bool(((base_scores >= 0) & (base_scores <= 1)).all()):
            raise DataError("a base score is NaN or outside [0, 1]")
        strengths = base_scores.to(next(self.parameters(), base_scores).dtype)
        for layer in self.layers:
            strengths = torch.cat([strengths, layer(strengths)], dim=-1)
        return strengths[..., self._output_places]

    def to_graph(self) -> ArgumentGraph:
        """An edge whose weight has changed sign changes between support and attack."""
        arguments = {argument.name: argument for argument in self.graph.arguments}
        weights: dict[Edge, float] = {}
        for layer in self.layers:
            assert isinstance(layer, _Layer)
            weights |= zip(layer.edges, layer.weight.tolist(), strict=True)
            for name, base in zip(layer.names, layer.biases().double().sigmoid().tolist(), strict=True):
                arguments[name] = replace(arguments[name], base=base)
        # A support and an attack on one route may have come to agree.
        routes: dict[tuple[frozenset[Term], Term, bool], Edge] = {}
        for edge in self.graph.edges:
            if weight := weights[edge]:
                key = (frozenset(edge.sources), edge.target, weight > 0)
                routes[key] = replace(edge, weight=weight + (routes[key].weight if key in routes else 0))
        return replace(self.graph, arguments=tuple(arguments.values()), edges=tuple(routes.values()))


class _Layer(nn.Module):
    """Arguments that hear only from `earlier` ones. It has one weight for each edge."""

    sources: Tensor
    targets: Tensor
    certain: Tensor

    def __init__(self, graph: ArgumentGraph, names: Sequence[Term], earlier: Sequence[Term]) -> None:
        super().__init__()
        self.names, self.edges = tuple(names), [edge for name in names for edge in graph.incoming[name]]
        places, joint = (
            {name: place for place, name in enumerate(earlier)},
            max((len(e.sources) for e in self.edges), default=1),
        )
        # Shorter edges are padded with a source of strength 1, which stands after the real ones.
        sources = [
            [places[s] for s in e.sources] + [len(earlier)] * (joint - len(e.sources)) for e in self.edges
        ]
        targets = [place for place, name in enumerate(names) for _ in graph.incoming[name]]
        self.register_buffer("sources", torch.tensor(sources, dtype=torch.long).reshape(-1, joint))
        self.register_buffer("targets", torch.tensor(targets, dtype=torch.long))
        self.weight = nn.Parameter(torch.tensor([edge.weight for edge in self.edges], dtype=torch.float64))
        biases = torch.tensor(
            [graph.arguments[graph.index[name]].base for name in names], dtype=torch.float64
        ).logit()
        # A base score of 0 or 1 is an infinite bias, which no optimiser may touch.
        self.register_buffer("certain", torch.where(biases.isinf(), biases, 0))
        self.bias = nn.Parameter(torch.where(biases.isinf(), 0, biases))

    def biases(self) -> Tensor:
        return self.bias + self.certain

    def forward(self, strengths: Tensor) -> Tensor:
        padded = nn.functional.pad(strengths, (0, 1), value=1.0)
        forces = padded[..., self.sources].prod(dim=-1) * self.weight
        return self.biases().expand(*strengths.shape[:-1], -1).index_add(-1, self.targets, forces).sigmoid()


def _require_network(graph: ArgumentGraph) -> None:
    moved = [argument.name for argument in graph.inputs if graph.incoming[argument.name]]
    if graph.semantics is not Semantics.MLP:
        message = (
            f"only a graph under the mlp semantics is a network, and this one is under {graph.semantics}"
        )
    elif graph.layers is None:
        message = "only an acyclic graph is a network, and this one has a cycle"
    elif moved:
        message = f"no edge may lead into a network's input, but one leads into {moved[0]}"
    else:
        return
    raise UnsupportedError(graph.source.diagnostic(None, message))


def graph_from_mlp(
    mlp: nn.Sequential, *, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
) -> ArgumentGraph:
    """The graph of `Linear, Sigmoid, Linear, Sigmoid, ...`, with an edge for each weight that is not 0.

    The network's inputs become base scores, at first 0.5. Arguments are named x1, x2, ..., h1_1, h1_2, ...
    and y1, y2, ..., unless `inputs` and `outputs` name them.
    """
    linears = list(_linears(mlp))
    below = _named(inputs, "inputs", "x", linears[0].in_features)
    arguments, edges = [Argument(name, 0.5) for name in below], []
    for depth, linear in enumerate(linears, 1):
        last = depth == len(linears)
        names = _named(
            outputs if last else None, "outputs", "y" if last else f"h{depth}_", linear.out_features
        )
        biases = (torch.zeros(len(names)) if linear.bias is None else linear.bias.detach()).double()
        kept = biases.clamp(_SMALLEST_BIAS, _LARGEST_BIAS)
        arguments += map(Argument, names, kept.sigmoid().tolist())
        for name, weights, rest in zip(names, linear.weight.tolist(), (biases - kept).tolist(), strict=True):
            pairs = zip([*below, _ALWAYS.name], [*weights, rest], strict=True)
            edges += [Edge((source,), name, weight) for source, weight in pairs if weight]
        below = names
    if any(edge.sources[0] is _ALWAYS.name for edge in edges):
        arguments.append(_ALWAYS)
    return ArgumentGraph(tuple(arguments), tuple(edges))


def _linears(mlp: nn.Sequential) -> Iterator[nn.Linear]:
    if not isinstance(mlp, nn.Sequential):
        raise SettingError(
            f"give a torch.nn.Sequential of Linear and Sigmoid layers, not {type(mlp).__name__}"
        )
    layers = [layer for layer in mlp if not isinstance(layer, nn.Dropout | nn.Identity)]
    for place in range(0, max(len(layers), 1), 2):
        pair = layers[place : place + 2]
        if len(pair) < 2 or not isinstance(pair[0], nn.Linear) or not isinstance(pair[1], nn.Sigmoid):
            found = " and ".join(type(layer).__name__ for layer in pair) or "no layer"
            raise SettingError(
                f"each Linear layer must be followed by a Sigmoid, but this network has {found}"
            )
        if not all(bool(parameter.isfinite().all()) for parameter in pair[0].parameters()):
            raise DataError(f"Linear layer {place // 2 + 1} has a weight that is NaN or infinite")
        if place and pair[0].in_features != layers[place - 2].out_features:
            raise SettingError(f"Linear layer {place // 2 + 1} does not fit the layer before it")
        yield pair[0]


def _named(names: Sequence[str] | None, role: str, prefix: str, count: int) -> list[Term]:
    if names is not None and len(names) != count:
        raise SettingError(f"the network has {count} {role}, but {len(names)} names were given")
    return [
        Struct(str(name))
        for name in (names if names is not None else [f"{prefix}{n + 1}" for n in range(count)])
    ]
