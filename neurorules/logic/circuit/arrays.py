"""The circuit: sums of products, laid out layer by layer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, starmap
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurorules.logic.diagram import ALWAYS, NEVER, Diagram
from neurorules.logic.formula import Formula
from neurorules.logic.graph import Variable
from neurorules.logic.weights import outcome_count

Indices: TypeAlias = NDArray[Any]

# Named sums of (weight, child) products, each after those it uses. The lowest names are 0, 1 and the weights.
Sums: TypeAlias = dict[int, list[tuple[int, int]]]

FIRST_WEIGHT = 2


class Layer(NamedTuple):
    """Values that depend only on earlier ones. `starts` says where each one's products begin."""

    values: slice
    weights: Indices
    children: Indices
    starts: Indices

    @property
    def sizes(self) -> Indices:
        """How many products each value has."""
        return np.diff(self.starts, append=len(self.weights))


@dataclass(frozen=True, eq=False)
class Circuit:
    """A numbered list of values: 0, 1, a weight for each outcome of each variable, then the sums.

    The outcomes of `variables[i]` are the values from `outcome_bounds[i]` up to the next bound: one for
    each atom, then one for "none" where that can happen. Sum `j` adds `value[weights[e]] *
    value[children[e]]` for `e` from `product_bounds[j]` up to the next bound. A variable's weights must
    add up to 1, since a sum skips the variables that make no difference to it. In a diagram,
    each sum tests one variable, and all paths test them in one order.
    """

    variables: tuple[Variable, ...]
    outcome_bounds: Indices
    weights: Indices
    children: Indices
    product_bounds: Indices
    layer_bounds: Indices
    roots: Indices
    evidence: int
    is_diagram: bool = True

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
    nodes = diagram.reachable(results)
    levels = sorted({diagram.levels[node] for node in nodes})
    bounds = list(accumulate((diagram.sizes[level] for level in levels), initial=FIRST_WEIGHT))
    first_weights = dict(zip(levels, bounds, strict=False))
    names = {NEVER: 0, ALWAYS: 1} | {node: name for name, node in enumerate(nodes, bounds[-1])}
    sums: Sums = {}
    for node, branches in nodes.items():
        first = first_weights[diagram.levels[node]]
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


class CircuitWriter:
    """Collects a circuit's sums, many at a time. `weights` has the values of each variable's outcomes."""

    def __init__(self, formula: Formula, variables: Iterable[Variable]) -> None:
        self._variables = tuple(dict.fromkeys(variables))
        sizes = (outcome_count(formula, variable) for variable in self._variables)
        self._bounds = list(accumulate(sizes, initial=FIRST_WEIGHT))
        self.weights = dict(zip(self._variables, starmap(range, pairwise(self._bounds)), strict=True))
        self._value_count = self._bounds[-1]
        self._layers: dict[int, list[tuple[Indices, Indices, Indices, Indices]]] = {}

    def sums(self, left: Indices, right: Indices, is_first: NDArray[np.bool_], height: int) -> Indices:
        """The values of new sums of products. `is_first` marks where each begins.

        `height` must be above those of the factors.
        """
        starts = is_first.nonzero()[0]
        values = np.arange(self._value_count, self._value_count + len(starts), dtype=np.int32)
        self._value_count += len(starts)
        if len(starts):
            self._layers.setdefault(height, []).append((values, left, right, is_first))
        return values

    def total(self, terms: Indices, height: int) -> int:
        if len(terms := terms[terms != 0]) < 2:
            return int(terms.sum())
        return int(self.sums(terms, np.ones_like(terms), np.arange(len(terms)) == 0, height)[0])

    def circuit(self, roots: Sequence[int], evidence: int) -> Circuit:
        layers = [self._layers.pop(height) for height in sorted(self._layers)]
        sizes = [sum(len(block[0]) for block in layer) for layer in layers]
        nothing = np.zeros(0, dtype=np.int32)
        values, left, right, is_first = (
            np.concatenate([nothing, *(block[part] for layer in layers for block in layer)])
            for part in range(4)
        )
        del layers
        moved = np.arange(self._value_count)
        moved[values] = moved[self._bounds[-1] :].copy()
        return Circuit(
            self._variables,
            _indices(self._bounds),
            weights=moved[left],
            children=moved[right],
            product_bounds=np.append(is_first.nonzero()[0], len(left)),
            layer_bounds=_indices(accumulate(sizes, initial=0)),
            roots=moved[list(roots)],
            evidence=int(moved[evidence]),
            is_diagram=False,
        )


def _indices(values: Iterable[int]) -> Indices:
    return np.fromiter(values, dtype=np.int64)
