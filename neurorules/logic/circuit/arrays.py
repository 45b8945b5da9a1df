"""The circuit: a decision diagram laid out as sums of products, layer by layer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurorules.logic.diagram import ALWAYS, NEVER, Diagram
from neurorules.logic.graph import Variable

Indices: TypeAlias = NDArray[np.int64]

# Named sums of (weight, child) products, each after those it uses. The lowest names are 0, 1 and the weights.
Sums: TypeAlias = dict[int, list[tuple[int, int]]]

FIRST_WEIGHT = 2


class Layer(NamedTuple):
    """Values that depend only on earlier ones. `starts` says where each one's products begin."""

    values: slice
    weights: Indices
    children: Indices
    starts: Indices


@dataclass(frozen=True, eq=False)
class Circuit:
    """A numbered list of values: 0, 1, a weight for each outcome of each variable, then the sums.

    The outcomes of `variables[i]` are the values from `outcome_bounds[i]` up to the next bound: one for
    each atom, then one for "none" where that can happen. Sum `j` adds `value[weights[e]] *
    value[children[e]]` for `e` from `product_bounds[j]` up to the next bound. A variable's weights must
    add up to 1, since a sum skips the variables that make no difference to it.
    """

    variables: tuple[Variable, ...]
    outcome_bounds: Indices
    weights: Indices
    children: Indices
    product_bounds: Indices
    layer_bounds: Indices
    roots: Indices
    evidence: int

    @property
    def first_sum(self) -> int:
        return int(self.outcome_bounds[-1])

    @property
    def value_count(self) -> int:
        return self.first_sum + len(self.product_bounds) - 1

    def layers(self) -> Iterator[Layer]:
        first_sum, bounds = self.first_sum, self.product_bounds
        for first, stop in pairwise(self.layer_bounds.tolist()):
            products = slice(bounds[first], bounds[stop])
            yield Layer(
                slice(first_sum + first, first_sum + stop),
                self.weights[products],
                self.children[products],
                bounds[first:stop] - bounds[first],
            )


def flatten(diagram: Diagram, order: Sequence[Variable], results: Sequence[int]) -> Circuit:
    """The circuit of the nodes that `results` reach. The last result is the evidence."""
    nodes = _reachable(diagram, results)
    levels = sorted({diagram.levels[node] for node in nodes})
    bounds = list(accumulate((diagram.sizes[level] for level in levels), initial=FIRST_WEIGHT))
    first_weights = dict(zip(levels, bounds, strict=False))
    names = {NEVER: 0, ALWAYS: 1} | {node: name for name, node in enumerate(nodes, bounds[-1])}
    sums: Sums = {}
    for node in nodes:
        first, branches = first_weights[diagram.levels[node]], diagram.branches[node]
        sums[names[node]] = [(first + outcome, names[child]) for outcome, child in branches.items()]
    variables = tuple(order[level] for level in levels)
    return lay_out(variables, _indices(bounds), sums, [names[node] for node in results])


def lay_out(
    variables: tuple[Variable, ...], outcome_bounds: Indices, sums: Sums, results: Sequence[int]
) -> Circuit:
    """Put each sum in the lowest layer that it can be in. The last result is the evidence."""
    first_sum = int(outcome_bounds[-1])
    values = {value: value for value in range(first_sum)}
    heights = dict.fromkeys(values, 0)
    copies = {}
    for name, products in sums.items():
        if len(products) == 1 and products[0][1] == 1:  # a lone outcome is its own weight
            copies[name] = products[0][0]
            heights[name] = heights[copies[name]]
        else:
            heights[name] = 1 + max(heights[factor] for product in products for factor in product)
    ordered = sorted((name for name in sums if name not in copies), key=heights.__getitem__)
    values.update((name, value) for value, name in enumerate(ordered, first_sum))
    values.update((name, values[original]) for name, original in copies.items())
    layer_sizes = (len(list(layer)) for _, layer in groupby(ordered, heights.__getitem__))
    return Circuit(
        variables,
        outcome_bounds,
        weights=_indices(values[weight] for name in ordered for weight, _ in sums[name]),
        children=_indices(values[child] for name in ordered for _, child in sums[name]),
        product_bounds=_indices(accumulate((len(sums[name]) for name in ordered), initial=0)),
        layer_bounds=_indices(accumulate(layer_sizes, initial=0)),
        roots=_indices(values[name] for name in results[:-1]),
        evidence=values[results[-1]],
    )


def _reachable(diagram: Diagram, roots: Sequence[int]) -> list[int]:
    """The inner nodes, children first: a node is always made after its children."""
    seen: set[int] = set()
    pending = list(roots)
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += diagram.branches[node].values()
    return sorted(seen - {NEVER, ALWAYS})


def _indices(values: Iterable[int]) -> Indices:
    return np.fromiter(values, dtype=np.int64)
